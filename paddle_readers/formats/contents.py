"""The bytes that a raw value stands for, wherever they are kept."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable
from typing import Any

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.archives import StoredFile as StoredFile
from paddle_readers.formats.archives import normalise, remembered_index

IMAGE_SUFFIXES = (
    *(".jpg", ".jpeg", ".jpe", ".jfif", ".png", ".bmp", ".webp", ".tif", ".tiff", ".gif"),
    *(".ppm", ".pgm", ".pbm", ".pnm", ".jp2", ".avif", ".heic", ".heif"),
)
_FOLDER = "this is a folder, not a file. Name a file in it."


class MissingFile(FileNotFoundError, DataError):
    """A sample's file is not there; ``strerror`` is the whole message."""

    @classmethod
    def at(cls, path: str, namesake: str | None = None, advice: str = "Restore it, or mend its name.") -> MissingFile:
        """Return the error for a path, beside which there may be a file with another suffix."""
        hint = f"There is a {namesake}. " if namesake else ""
        return cls(errno.ENOENT, f"{path} does not exist. {hint}{advice}", path)

    def __str__(self) -> str:
        return str(self.strerror)


def is_file_value(raw: Any) -> bool:
    """Tell whether a raw value is a file: its path, its bytes or a member of an archive."""
    return isinstance(raw, str | bytes | bytearray | memoryview | os.PathLike | StoredFile)


def path_of_value(raw: Any) -> str | None:
    """Return the path of a raw value, if it has one."""
    return os.fsdecode(raw) if isinstance(raw, os.PathLike) else str(raw) if isinstance(raw, str | StoredFile) else None


def read_contents(raw: Any) -> tuple[bytes, str | None]:
    """Return a file's bytes, and its name if it has one. A path may lead into an archive."""
    if isinstance(raw, bytes | bytearray | memoryview):
        return bytes(raw), None
    if isinstance(raw, StoredFile):
        return raw.read_bytes(), str(raw)
    path = os.fsdecode(raw)
    try:
        with open(path, "rb", buffering=0) as file:
            return file.read(), path
    except IsADirectoryError:
        raise FormatError(_FOLDER, path) from None
    except (FileNotFoundError, NotADirectoryError):
        full = os.path.abspath(path)
        if (archive := container_of(full)) is None or archive == full:
            raise MissingFile.at(full, namesake(path)) from None
    return _member(full, archive).read_bytes(), path


def container_of(path: str) -> str | None:
    """Return the file on disk that an absolute path names or leads into, as ``a.zip/1.jpg`` does."""
    while not os.path.isfile(path):
        if (parent := os.path.dirname(path)) == path:
            return None
        path = parent
    return path


def _member(path: str, archive: str) -> StoredFile:
    index, name = remembered_index(archive), normalise(path[len(archive) :])
    if (member := index.get(name)) is not None:
        return member
    if name in index:
        raise FormatError(_FOLDER, path)
    raise MissingFile.at(path, namesake(name, index.__contains__))


def namesake(name: str, exists: Callable[[str], bool] = os.path.isfile) -> str | None:
    """Return the last part of a name that differs from this one only in its suffix, if there is such a file."""
    stem = os.path.splitext(name)[0]
    others = (stem + spelling for suffix in (*IMAGE_SUFFIXES, ".npy", ".npz") for spelling in (suffix, suffix.upper()))
    return next(map(os.path.basename, filter(exists, others)), None)
