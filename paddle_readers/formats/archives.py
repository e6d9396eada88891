"""The members of a zip or an uncompressed tar, read in place.

Each read opens the archive anew, so there is no handle or file position for threads or processes to share.
"""

from __future__ import annotations

import os
import posixpath
import struct
import tarfile
import threading
import unicodedata
import zipfile
import zlib
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from paddle_readers.errors import DataError, FormatError

MAX_MEMBER_BYTES = 1 << 30

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # Flags of a zip member.
_UNICODE_PATH = 0x7075
_PACKED = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bzip2",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"Rar!": "RAR",
    b"7z\xbc\xaf": "7z",
}
_COPY_AGAIN = "Copy or download the archive again."


class StoredFile(ABC):
    """A file that has no path of its own, such as a member of an archive; ``str`` names it."""

    __slots__ = ()

    @property
    @abstractmethod
    def container(self) -> str:
        """The path of the file on disk that holds this one."""

    @abstractmethod
    def read_bytes(self) -> bytes: ...


@dataclass(frozen=True, slots=True)
class _Archive:
    path: str
    size: int
    modified: int


@dataclass(frozen=True, slots=True)
class Member(StoredFile):
    """A file in a tar, whose bytes start at ``offset``."""

    archive: _Archive
    name: str
    offset: int
    size: int

    def __str__(self) -> str:
        return os.path.join(self.archive.path, *self.name.split("/"))

    @property
    def container(self) -> str:
        return self.archive.path

    def read_bytes(self) -> bytes:
        if self.size > MAX_MEMBER_BYTES:
            raise FormatError("it is larger than 1 GiB, the limit for a member. Unpack the archive.", str(self))
        return self.read_start(self.size)

    def read_start(self, count: int) -> bytes:
        """Return up to ``count`` bytes, without unpacking the rest."""
        with open(self.archive.path, "rb") as file:
            status = os.fstat(file.fileno())
            if (status.st_size, status.st_mtime_ns) != (self.archive.size, self.archive.modified):
                raise FormatError("the archive was changed after the dataset was made. Make it again.", str(self))
            file.seek(self.offset)
            return self._read(file, min(count, self.size))

    def _read(self, file: BinaryIO, count: int) -> bytes:
        return file.read(count)


@dataclass(frozen=True, slots=True)
class ZipMember(Member):
    """A file in a zip, whose local header starts at ``offset``."""

    method: int
    packed_size: int
    checksum: int

    def _read(self, file: BinaryIO, count: int) -> bytes:
        info = zipfile.ZipInfo()
        info.filename, info.compress_type, info.CRC = self.name, self.method, self.checksum
        info.file_size, info.compress_size = self.size, self.packed_size
        try:
            file.seek(sum(struct.unpack("<26xHH", file.read(30))), os.SEEK_CUR)
            return zipfile.ZipExtFile(file, "r", info).read(count)
        except NotImplementedError as error:
            raise FormatError("its compression method is not supported. Zip it with Deflate.", str(self)) from error
        except Exception as error:  # Each compression method has errors of its own.
            raise FormatError(f"it is damaged ({error}). {_COPY_AGAIN}", str(self)) from error


_indexes: dict[str, tuple[_Archive, dict[str, Member | None] | str]] = {}  # Or why there is none.
_locks: dict[int, threading.Lock] = {}  # By process, since a fork may copy a lock that is held.


def is_archive(path: Path) -> bool:
    """Tell whether a file starts like a zip or a tar, or is named like a compressed tar."""
    with open(path, "rb") as file:
        start = file.read(262)
    is_named_so = path.name.lower().endswith((".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".rar", ".7z"))
    return is_named_so or start.startswith(b"PK\x03\x04") or start[257:] == b"ustar"


def read_index(path: Path, encoding: str | None = None) -> dict[str, Member | None]:
    """Return the members by name, with ``/`` between its parts; a folder is ``None``."""
    status = os.stat(path)
    archive = _Archive(os.fspath(path), status.st_size, status.st_mtime_ns)
    with open(path, "rb") as file:
        start = file.read(262)
    is_tar = start[257:] == b"ustar"
    for magic, kind in _PACKED.items():
        if start.startswith(magic) and not is_tar:
            raise FormatError(
                f"a {kind} archive cannot be read in place. Unpack it, or pack it as a zip or an uncompressed tar.",
                path,
            )
    try:
        is_zip = not is_tar and (start.startswith(b"PK") or zipfile.is_zipfile(path))
        return _zip_index(archive, encoding) if is_zip else _tar_index(archive, encoding)
    except (zipfile.BadZipFile, tarfile.TarError, UnicodeDecodeError, NotImplementedError) as error:
        raise FormatError(f"not a folder, a whole zip or a whole tar ({error}). {_COPY_AGAIN}", path) from error


def remembered_index(path: str) -> dict[str, Member | None]:
    """Return an archive's index, which a process reads once for as long as the archive stays the same."""
    status = os.stat(path)
    archive = _Archive(path, status.st_size, status.st_mtime_ns)
    with _locks.setdefault(os.getpid(), threading.Lock()):
        if path not in _indexes or _indexes[path][0] != archive:
            try:
                _indexes[path] = archive, read_index(Path(path))
            except FormatError as error:
                _indexes[path] = archive, error.reason
        index = _indexes[path][1]
    if isinstance(index, str):
        raise FormatError(index, path)
    return index


def _zip_index(archive: _Archive, encoding: str | None) -> dict[str, Member | None]:
    with zipfile.ZipFile(archive.path) as file:
        infos = file.infolist()
    if any(info.flag_bits & _ENCRYPTED for info in infos):
        raise FormatError("it needs a password. Unpack it, or zip it without one.", archive.path)
    from_windows = all(info.create_system == 0 for info in infos)
    names = _decode_names([_zip_name(info) for info in infos], encoding, from_windows)
    index: dict[str, Member | None] = {}
    for name, info in zip(names, infos, strict=True):
        key = normalise(name)
        packing = info.compress_type, info.compress_size, info.CRC
        is_folder = name.endswith(("/", "\\"))
        index[key] = None if is_folder else ZipMember(archive, key, info.header_offset, info.file_size, *packing)
    return index


def _zip_name(info: zipfile.ZipInfo) -> str | bytes:
    """The name, or its bytes if the archive does not say how they are encoded."""
    if info.flag_bits & _UTF8_NAME:
        return info.orig_filename
    raw, extra = info.orig_filename.encode("cp437"), info.extra
    while len(extra) >= 4:
        tag, length = struct.unpack_from("<HH", extra)
        if tag == _UNICODE_PATH and length > 5 and extra[5:9] == zlib.crc32(raw).to_bytes(4, "little"):
            return extra[9 : 4 + length].decode("utf-8")
        extra = extra[4 + length :]
    return raw


def _tar_index(archive: _Archive, encoding: str | None) -> dict[str, Member | None]:
    with open(archive.path, "rb") as file, tarfile.open(fileobj=file, mode="r:", encoding="utf-8") as tar:
        infos = tar.getmembers()
        file.seek(tar.offset)
        if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):  # tarfile takes a broken header for the end.
            raise tarfile.ReadError(f"it breaks off after {len(infos)} members")
    by_name = {posixpath.normpath(info.name): info for info in infos}
    names = _decode_names([info.name.encode("utf-8", "surrogateescape") for info in infos], encoding, False)
    index: dict[str, Member | None] = {}
    for name, info in zip(map(normalise, names), infos, strict=True):
        if info.islnk() or info.issym():
            target = posixpath.join(posixpath.dirname(info.name) if info.issym() else "", info.linkname)
            info = by_name.get(posixpath.normpath(target), info)
        # What has no plain bytes here is kept as an empty file, so that reading it is an error and not a gap.
        size = info.size if info.isreg() and not info.issparse() else 0
        index[name] = None if info.isdir() else Member(archive, name, info.offset_data, size)
    return index


def normalise(name: str) -> str:
    """Return the form of a member's name by which it is looked up; macOS stores accents apart from their letters."""
    return unicodedata.normalize("NFC", posixpath.normpath(name.replace("\\", "/")).lstrip("/"))


def _decode_names(names: Sequence[str | bytes], encoding: str | None, from_windows: bool) -> list[str]:
    """Decode all names alike, since one name alone is often valid in several encodings."""

    def decoded(chosen: str) -> list[str] | None:
        try:
            return [name.decode(chosen) if isinstance(name, bytes) else name for name in names]
        except UnicodeDecodeError:
            return None

    if encoding is not None:
        try:
            result = decoded(encoding)
        except LookupError:
            result = None
        if result is None:
            raise DataError(f"The names in the archive are not in the encoding {encoding!r}. Leave encoding= out.")
        return result
    as_utf8, as_gbk = decoded("utf-8"), decoded("gb18030")
    # Chinese in UTF-8 takes three bytes a character; pairs that merely pass for UTF-8 come from Windows' GBK.
    if from_windows and all(max(name, default=0) < 0xE0 for name in names if isinstance(name, bytes)):
        return as_gbk or as_utf8 or decoded("cp437") or []
    return as_utf8 or as_gbk or decoded("cp437") or []
