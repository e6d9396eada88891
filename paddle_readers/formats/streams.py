"""The files of a stream: finding them, and opening them whether gzipped or not."""

from __future__ import annotations

import errno
import glob
import gzip
import io
import os
import zlib
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from isal import igzip, isal_zlib

from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.formats.paths import existing

Files = StrPath | Iterable[StrPath]

_CLUTTER = ("__MACOSX", "__pycache__", "_SUCCESS", "Thumbs.db", "desktop.ini")


def find_files(files: Files, suffixes: Collection[str] = ()) -> tuple[Path, ...]:
    """Return the files that a path, a folder, a glob or a list of those stands for.

    A folder gives the files below it in sorted order: those with one of ``suffixes``, if it has any.
    """
    entries = list(files) if isinstance(files, Iterable) and not isinstance(files, str | bytes) else [files]
    if not entries or not all(isinstance(entry, str | os.PathLike) for entry in entries):
        raise DataError(f"Expected a path, a folder, a glob or a list of one or more of them; got {files!r:.60}.")
    return tuple(path for entry in entries for path in _expand(entry, suffixes))


def plain_suffix(path: Path) -> str:
    """Return a file's suffix in lower case, looking past ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


@contextmanager
def open_bytes(path: Path) -> Iterator[io.BufferedIOBase]:
    """Open a file for reading, and unpack it on the way if it is gzipped, whatever its name."""
    with open(path, "rb") as file:
        if not _is_gzip(path, file.peek(1024)):
            yield file
            return
        try:
            with igzip.open(file) as unpacked:  # type: ignore[no-untyped-call]
                yield unpacked
        except (EOFError, gzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
            raise FormatError(f"the gzip data is damaged or cut short ({error}). Copy it again.", path) from error


def _is_gzip(path: Path, start: bytes) -> bool:
    if not start.startswith(b"\x1f\x8b\x08"):
        return False
    try:
        zlib.decompressobj(wbits=31).decompress(start, 1024)
    except zlib.error:  # Binary records may start with those three bytes by chance.
        return path.suffix.lower() == ".gz"
    return True


def _expand(entry: StrPath, suffixes: Collection[str]) -> list[Path]:
    pattern = os.path.expanduser(entry)
    if os.path.exists(pattern) or not any(char in pattern for char in "*?["):
        matches = [existing(pattern)]
    else:
        named = Path(pattern).parts
        globbed = map(Path, sorted(glob.glob(pattern, recursive=True)))
        matches = [existing(m) for m in globbed if not any(_is_clutter(part) and part not in named for part in m.parts)]
        matches = [match for match in matches if not match.is_dir()] or matches
    found = [path for match in matches for path in (_below(match, suffixes) if match.is_dir() else [match])]
    if not found:
        raise FileNotFoundError(errno.ENOENT, "No files were found", os.path.abspath(pattern))
    return list(dict.fromkeys(found))


def _below(folder: Path, suffixes: Collection[str]) -> list[Path]:
    paths = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not _is_clutter(name)]
        paths += [Path(parent, name) for name in names if not _is_clutter(name)]
    return sorted([path for path in paths if plain_suffix(path) in suffixes] or paths, key=lambda path: path.parts)


def _is_clutter(name: str) -> bool:
    return name.startswith((".", "~$")) or name in _CLUTTER
