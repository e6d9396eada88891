"""Files that are on a disk or at a URL themselves, and not in an archive."""

from __future__ import annotations

import io
import os
import stat
from collections.abc import Sequence
from pathlib import Path
from typing import BinaryIO, cast

from paddle_readers.errors import StrPath
from paddle_readers.formats.storage.downloads import LEAST_BYTES, RemoteFile, Span, download_of
from paddle_readers.formats.storage.locations import Location, Stamp, Url
from paddle_readers.formats.storage.remote import stamp_at
from paddle_readers.formats.storage.windows import Window


def open_plain(file: StrPath, spans: Sequence[Span] = (), stamp: Stamp | None = None) -> BinaryIO:
    """Open a file. At a URL, ``spans`` are fetched ahead, and any other version than ``stamp`` is an error."""
    if isinstance(file, Url):
        return io.BufferedReader(RemoteFile(download_of(file, spans, stamp)), LEAST_BYTES)
    return open(file, "rb")


def plain_stamp(file: StrPath) -> Stamp | None:
    """Return a file's stamp, or ``None`` for a folder and for what is not there."""
    if isinstance(file, Url):
        return stamp_at(file)
    try:
        status = os.stat(file)
    except (OSError, ValueError):
        return None
    return None if stat.S_ISDIR(status.st_mode) else _local_stamp(status)


def stamp_of(opened: BinaryIO) -> Stamp:
    """Return the stamp of the version that an open file reads; for a member, that of its archive."""
    raw = getattr(opened, "raw", opened)
    if isinstance(raw, io.FileIO):
        return _local_stamp(os.fstat(raw.fileno()))
    return stamp_of(raw.file) if isinstance(raw, Window) else cast(RemoteFile, raw).stamp


def path_on_disk(file: Location) -> Path | None:
    """Return the path for a library that opens or maps a file by itself, if the file has one."""
    return file if isinstance(file, Path) and file.is_file() else None


def _local_stamp(status: os.stat_result) -> Stamp:
    return Stamp(status.st_size, status.st_mtime_ns)
