"""The bytes and the stamp of a file, wherever it is kept."""

from __future__ import annotations

import errno
import os
from collections.abc import Callable, Sequence
from typing import Any, BinaryIO

from paddle_readers.errors import DataError, FormatError, StrPath, without_controls
from paddle_readers.formats.storage.archives import ARCHIVE_SUFFIXES, index_of, normalise
from paddle_readers.formats.storage.downloads import Span
from paddle_readers.formats.storage.locations import (
    Location,
    Stamp,
    Url,
    is_url,
    location_of,
    name_below,
    without_credentials,
)
from paddle_readers.formats.storage.members import Archive, Member, StoredFile, ZipMember
from paddle_readers.formats.storage.plain import open_plain, plain_stamp
from paddle_readers.formats.storage.remote import fetch, stamps_at
from paddle_readers.formats.storage.transfers import changed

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
        return without_controls(str(self.strerror))


def is_file_value(raw: Any) -> bool:
    """Tell whether a raw value is a file: its path, its bytes or a member of an archive."""
    return isinstance(raw, str | bytes | bytearray | memoryview | os.PathLike | StoredFile)


def path_of_value(raw: Any) -> str | None:
    """Return the path of a raw value, if it has one."""
    if is_url(raw):
        return without_credentials(str(raw))
    return os.fsdecode(raw) if isinstance(raw, os.PathLike) else str(raw) if isinstance(raw, str | StoredFile) else None


def read_contents(raw: Any) -> tuple[bytes, str | None]:
    """Return a file's bytes, and its name if it has one. A path or a URL may lead into an archive."""
    if isinstance(raw, bytes | bytearray | memoryview):
        return bytes(raw), None
    if isinstance(raw, StoredFile):
        return raw.read_bytes(), str(raw)
    file = location_of(raw) if is_url(raw) else os.fsdecode(raw)
    name = str(file)
    try:
        if isinstance(file, Url):
            member = member_at(file)
            return fetch(file).data() if member is None else member.read_bytes(), name
        with open(file, "rb", buffering=0) as opened:
            return opened.read(), name
    except IsADirectoryError:
        raise FormatError(_FOLDER, name) from None
    except MissingFile:
        raise
    except (FileNotFoundError, NotADirectoryError):
        if isinstance(file, Url):
            raise MissingFile.at(name) from None
        if (member := member_at(full := location_of(os.path.abspath(file)))) is None:
            raise MissingFile.at(str(full), namesake(name)) from None
    return member.read_bytes(), name


def read_small(file: str | Url | Member, limit: int) -> bytes | None:
    """Return the bytes of a root's file, or ``None`` if it has more than ``limit``."""
    if not isinstance(file, Url):
        return read_contents(file)[0] if size_of(file) <= limit else None
    data = fetch(file, 0, limit + 1).data()
    return data if len(data) <= limit else None


def open_raw(file: Location, spans: Sequence[Span] = ()) -> BinaryIO:
    """Open a file's bytes as they are stored, for reading and seeking.

    ``spans`` are the starts and stops of what will be read, if that is known. At a URL they are fetched ahead.
    """
    if isinstance(file, Url):
        return open_plain(file, spans) if (member := member_at(file)) is None else member.open(spans)
    try:
        return open_plain(file)
    except (FileNotFoundError, NotADirectoryError):
        if (member := member_at(location_of(file))) is None:
            raise
    return member.open()


def stamps_of(files: Sequence[StrPath]) -> list[Stamp | None]:
    """Return the stamps that some files have now; ``None`` for one that is gone."""
    stamps = [None if isinstance(file, Url) else plain_stamp(file) for file in files]
    others = {place: location_of(files[place]) for place, stamp in enumerate(stamps) if stamp is None}
    archives = {parent: archive_at(parent) for parent in {location.parent for location in others.values()}}
    urls = {}
    for place, location in others.items():
        if (archive := archives[location.parent]) is not None:
            member = index_of(archive).get(normalise(name_below(archive.path, location)))
            stamps[place] = None if member is None else Stamp(member.size, archive.stamp)
        elif isinstance(location, Url):
            urls[place] = location
    for place, stamp in zip(urls, stamps_at(list(urls.values())), strict=True):
        stamps[place] = stamp
    return stamps


def require_unchanged(file: Location, stamp: Stamp | None) -> None:
    """Refuse a file that no longer has the stamp that it had when a dataset was made."""
    if stamps_of([file])[0] != stamp:
        raise changed(file)


def size_of(file: StrPath | Member) -> int:
    """Return the size of a file that exists."""
    if isinstance(file, Member):
        return file.size
    if (stamp := stamps_of([file])[0]) is None:
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(file))
    return stamp.size


def packed_size_of(file: Location) -> int:
    """Return the room that a file takes, which in a zip is less than its size."""
    member = member_at(file)
    return member.packed_size if isinstance(member, ZipMember) else size_of(file)


def archive_at(location: Location) -> Archive | None:
    """Return the file that a location names or leads into. At a URL, only one named like an archive is looked for."""
    for path in (location, *location.parents):
        may_be = not isinstance(path, Url) or path.name.lower().endswith(ARCHIVE_SUFFIXES)
        if may_be and (stamp := plain_stamp(path)) is not None:
            return Archive(path, stamp)
    return None


def container_of(location: Location) -> Location | None:
    """Return the file on disk or at a URL that a location names or leads into, as ``a.zip/1.jpg`` does."""
    if (archive := archive_at(location)) is not None:
        return archive.path
    return location if isinstance(location, Url) and plain_stamp(location) is not None else None


def member_at(location: Location) -> Member | None:
    """Return the member that a location names, or ``None`` if it leads into no archive."""
    if (archive := archive_at(location.parent)) is None:
        return None
    index, name = index_of(archive), normalise(name_below(archive.path, location))
    if (member := index.get(name)) is not None:
        return member
    if name in index:
        raise FormatError(_FOLDER, location)
    index.refuse_nested(name, archive.path)
    raise MissingFile.at(str(location), namesake(name, index.__contains__))


def namesake(name: str, exists: Callable[[str], bool] = os.path.isfile) -> str | None:
    """Return the last part of a name that differs from this one only in its suffix, if there is such a file."""
    stem = os.path.splitext(name)[0]
    others = (stem + spelling for suffix in (*IMAGE_SUFFIXES, ".npy", ".npz") for spelling in (suffix, suffix.upper()))
    return next(map(os.path.basename, filter(exists, others)), None)
