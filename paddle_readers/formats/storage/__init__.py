"""The one door to users' files: nothing else opens, lists or stats them."""

from __future__ import annotations

import os
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path
from typing import Any, BinaryIO, NamedTuple

from paddle_readers.errors import StrPath
from paddle_readers.formats import paths
from paddle_readers.formats.paths import Files as Files
from paddle_readers.formats.paths import plain_suffix as plain_suffix

Location = Path
StorageOptions = Mapping[str, Any] | None


class Stamp(NamedTuple):
    """A file's size, and something that changes when the file does."""

    size: int
    version: object


def existing(path: StrPath | Location, storage_options: StorageOptions = None) -> Location:
    """Return the location of something that exists."""
    return paths.existing(path)


def find_files(
    files: Files, suffixes: Collection[str] = (), storage_options: StorageOptions = None
) -> tuple[Location, ...]:
    """Return the files that a path, a folder, a glob or a list of those stands for."""
    return paths.find_files(files, suffixes)


def open_raw(file: Location) -> BinaryIO:
    """Open a file's bytes as they are stored, for reading and seeking."""
    return open(file, "rb")


def stamps_of(files: Sequence[StrPath | Location]) -> list[Stamp | None]:
    """Return the stamps that some files have now; ``None`` for one that is gone."""
    statuses = (os.stat(file) if os.path.exists(file) else None for file in files)
    return [status and Stamp(status.st_size, status.st_mtime_ns) for status in statuses]
