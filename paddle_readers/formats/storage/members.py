"""The members of a zip or an uncompressed tar, read in place.

Each read opens the archive anew, so there is no handle or file position for threads or processes to share.
"""

from __future__ import annotations

import io
import struct
import zipfile
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, BinaryIO, NamedTuple, TypeVar

from paddle_readers.errors import FormatError, StorageError
from paddle_readers.formats.storage.downloads import WHOLE, Span
from paddle_readers.formats.storage.growth import require_plausible
from paddle_readers.formats.storage.locations import Location, Stamp, Url
from paddle_readers.formats.storage.plain import open_plain, stamp_of
from paddle_readers.formats.storage.windows import Window

Result = TypeVar("Result")

MAX_MEMBER_BYTES = 1 << 30
COPY_AGAIN = "Copy or download the archive again."

_HEADER_BYTES = 1024  # More than the header before a zip member usually has.


class StoredFile(ABC):
    """A file that has no path of its own, such as a member of an archive; ``str`` names it."""

    __slots__ = ()

    @property
    @abstractmethod
    def container(self) -> Location:
        """The file on disk or at a URL that holds this one."""

    @abstractmethod
    def read_bytes(self) -> bytes: ...


class Archive(NamedTuple):
    """One version of an archive."""

    path: Location
    stamp: Stamp


@dataclass(frozen=True, slots=True)
class Member(StoredFile):
    """A file in a tar, whose bytes start at ``offset``."""

    archive: Archive
    name: str
    offset: int
    size: int

    def __str__(self) -> str:
        return str(self.archive.path / self.name)

    @property
    def container(self) -> Location:
        return self.archive.path

    def read_bytes(self) -> bytes:
        if self.size > MAX_MEMBER_BYTES:
            raise FormatError("it is larger than 1 GiB, the limit for a member. Unpack the archive.", str(self))
        with self._open_archive(WHOLE) as file:
            return self._read(file)

    def open(self, spans: Sequence[Span] = ()) -> BinaryIO:
        """Open it for reading and seeking. To seek backwards in a compressed member is to unpack it again."""
        file = self._open_archive(spans)
        try:
            return _Owning(self._content(file), file)
        except BaseException:
            file.close()
            raise

    def _open_archive(self, spans: Sequence[Span]) -> BinaryIO:
        path, stamp = self.archive
        if isinstance(path, Url):
            return open_plain(path, self._spans_in_archive(spans), stamp)
        file = open_plain(path)
        if stamp_of(file) != stamp:
            file.close()
            raise FormatError("the archive was changed after the dataset was made. Make it again.", str(self))
        return file

    def _spans_in_archive(self, spans: Sequence[Span]) -> list[Span]:
        return [(self.offset + start, self.offset + min(stop, self.size)) for start, stop in spans]

    def _content(self, file: BinaryIO) -> Window:
        return Window(file, self.offset, self.size)

    def _read(self, file: BinaryIO) -> bytes:
        file.seek(self.offset)
        return file.read(self.size)


@dataclass(frozen=True, slots=True)
class ZipMember(Member):
    """A file in a zip, whose local header starts at ``offset``."""

    method: int
    packed_size: int
    checksum: int

    def _spans_in_archive(self, spans: Sequence[Span]) -> list[Span]:
        if self.method != zipfile.ZIP_STORED:
            spans = [(0, stop) for _, stop in spans[-1:]]
        return [
            (self.offset + start, self.offset + min(stop, self.packed_size) + _HEADER_BYTES) for start, stop in spans
        ]

    def _content(self, file: BinaryIO) -> Window:
        start = self._enter(file)
        return _Unzipped(self, file, start, self._unpacker(_Packed(file, start, self.packed_size)))

    def _read(self, file: BinaryIO) -> bytes:
        self._enter(file)
        return self.unpacked(self._unpacker(file).read, self.size)

    def _enter(self, file: BinaryIO) -> int:
        """Go to the packed bytes, which follow a header of any length."""
        require_plausible(self.size, self.packed_size, self)
        self.unpacked(file.seek, self.offset)
        return file.seek(sum(self.unpacked(struct.unpack, "<26xHH", file.read(30))), io.SEEK_CUR)

    def _unpacker(self, packed: Any) -> zipfile.ZipExtFile:
        info = zipfile.ZipInfo()
        info.filename, info.compress_type, info.CRC = self.name, self.method, self.checksum
        info.file_size, info.compress_size = self.size, self.packed_size
        return self.unpacked(zipfile.ZipExtFile, packed, "r", info)

    def unpacked(self, step: Callable[..., Result], *arguments: Any) -> Result:
        """Take one step of unpacking, and name this member if that fails."""
        try:
            return step(*arguments)
        except StorageError:
            raise
        except NotImplementedError as error:
            raise FormatError("its compression method is not supported. Zip it with Deflate.", str(self)) from error
        except Exception as error:  # Each compression method has errors of its own.
            raise FormatError(f"it is damaged ({error}). {COPY_AGAIN}", str(self)) from error


class _Unzipped(Window):
    """The checksum is compared when a member is read through. An uncompressed one can also be entered anywhere."""

    def __init__(self, member: ZipMember, file: BinaryIO, start: int, unpacker: zipfile.ZipExtFile) -> None:
        super().__init__(file, start, member.size)
        self._member, self._unpacker = member, unpacker

    def read_at(self, position: int, count: int) -> bytes:
        if position >= self.size:
            return b""
        if position != self._unpacker.tell():
            if self._member.method == zipfile.ZIP_STORED:
                return super().read_at(position, count)
            self._member.unpacked(self._unpacker.seek, position)
        return self._member.unpacked(self._unpacker.read, count)


class _Packed(Window):
    """Reads without the copies that ``RawIOBase`` makes."""

    def read(self, size: int = -1) -> bytes:
        data = self.read_at(self.tell(), self.size if size < 0 else size)
        self.seek(len(data), io.SEEK_CUR)
        return data


class _Owning(io.BufferedReader):
    """Closes the archive with the member."""

    def __init__(self, content: Window, archive: BinaryIO) -> None:
        super().__init__(content)
        self._archive = archive

    def close(self) -> None:
        super().close()
        self._archive.close()
