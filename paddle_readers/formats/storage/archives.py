"""The index of a zip or an uncompressed tar.

fsspec's file systems for them share one handle, cannot decode old names, and take a cut tar for a shorter one.
"""

from __future__ import annotations

import os
import posixpath
import re
import struct
import tarfile
import threading
import unicodedata
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from pathlib import PurePosixPath
from typing import BinaryIO

from paddle_readers.errors import DataError, FormatError, warn
from paddle_readers.formats.storage.downloads import WHOLE
from paddle_readers.formats.storage.locations import Location
from paddle_readers.formats.storage.members import COPY_AGAIN, Archive, Member, ZipMember
from paddle_readers.formats.storage.plain import open_plain
from paddle_readers.formats.storage.transfers import Entries
from paddle_readers.formats.text.encodings import checked_encoding, encoding_of

ARCHIVE_SUFFIXES = (".zip", ".tar", ".tgz", ".tar.gz", ".tar.bz2", ".tar.xz", ".rar", ".7z")

_ENCRYPTED, _UTF8_NAME = 0x1, 0x800  # Flags of a zip member.
_UNICODE_PATH = 0x7075
_WINDOWS = (0, 10, 11, 14)  # The systems on which a zip can say that it was made: FAT, NTFS in two numberings, VFAT.
_RENAME = (
    "If they read wrongly, unpack the archive or pack it with names in UTF-8. ImageFolder and Images also take the "
    "names' encoding=."
)
_PACKED = {
    b"\x1f\x8b": "gzip",
    b"BZh": "bzip2",
    b"\xfd7zXZ": "xz",
    b"\x28\xb5\x2f\xfd": "zstd",
    b"Rar!": "RAR",
    b"7z\xbc\xaf": "7z",
}


class Index(dict[str, Member | None]):
    """The members by name, with ``/`` between its parts; a folder is ``None``."""

    @cached_property
    def listings(self) -> dict[str, Entries]:
        """What is in each folder, by the start that its members' names share, such as ``train/``."""
        listings: dict[str, Entries] = defaultdict(Entries)
        for key, member in self.items():
            folder, slash, name = key.rpartition("/")
            if member is not None:
                listings[folder + slash].files[name] = None
                key = folder
            while key:
                key, slash, name = key.rpartition("/")
                if name in (known := listings[key + slash].folders):
                    break
                known.add(name)
        return dict(listings)

    def refuse_nested(self, name: str, archive: Location) -> None:
        """Refuse a name that leads into, or is, a member which is an archive itself."""
        for inner in (name, *map(str, PurePosixPath(name).parents)):
            if inner.lower().endswith(ARCHIVE_SUFFIXES) and self.get(inner) is not None:
                raise FormatError("it is an archive within an archive. Unpack the outer one.", archive / inner)


_indexes: dict[tuple[Location, str | None], tuple[Archive, Index | str]] = {}  # Or why there is none.
_locks: dict[int, threading.Lock] = {}  # By process, since a fork may copy a lock that is held.


def is_archive(path: Location) -> bool:
    """Tell whether a file is named like an archive, or starts like a zip or a tar."""
    if path.name.lower().endswith(ARCHIVE_SUFFIXES):
        return True
    with open_plain(path) as file:
        start = file.read(262)
    return start.startswith(b"PK\x03\x04") or start[257:] == b"ustar"


def index_of(archive: Archive, encoding: str | None = None) -> Index:
    """Return an archive's index, which a process reads once for as long as the archive stays the same."""
    key = archive.path, encoding
    with _locks.setdefault(os.getpid(), threading.Lock()):
        if key not in _indexes or _indexes[key][0] != archive:
            try:
                _indexes[key] = archive, _read_index(archive, encoding)
            except FormatError as error:
                _indexes[key] = archive, error.reason
        index = _indexes[key][1]
    if isinstance(index, str):
        raise FormatError(index, archive.path)
    return index


def _read_index(archive: Archive, encoding: str | None) -> Index:
    with open_plain(archive.path, stamp=archive.stamp) as file:
        start = file.read(262)
        is_tar = start[257:] == b"ustar"
        for magic, kind in _PACKED.items():
            if start.startswith(magic) and not is_tar:
                advice = "Unpack it, or pack it as a zip or an uncompressed tar."
                raise FormatError(f"a {kind} archive cannot be read in place. {advice}")
        try:
            is_zip = not is_tar and (start.startswith(b"PK") or zipfile.is_zipfile(file))
            return _zip_index(archive, file, encoding) if is_zip else _tar_index(archive, encoding)
        except (zipfile.BadZipFile, tarfile.TarError, UnicodeDecodeError, NotImplementedError) as error:
            raise FormatError(f"not a folder, a whole zip or a whole tar ({error}). {COPY_AGAIN}") from error


def _zip_index(archive: Archive, file: BinaryIO, encoding: str | None) -> Index:
    with zipfile.ZipFile(file) as opened:
        infos = opened.infolist()
    if any(info.flag_bits & _ENCRYPTED for info in infos):
        raise FormatError("it needs a password. Unpack it, or zip it without one.", archive.path)
    is_from_windows = any(info.create_system in _WINDOWS for info in infos)
    names = _decode_names([_zip_name(info) for info in infos], encoding, archive.path, is_from_windows)
    index = Index()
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


def _tar_index(archive: Archive, encoding: str | None) -> Index:
    file = open_plain(archive.path, WHOLE, archive.stamp)  # A request for each header would take longer.
    with file, tarfile.open(fileobj=file, mode="r:", encoding="utf-8") as tar:
        infos = tar.getmembers()
        file.seek(tar.offset)
        if file.read(tarfile.BLOCKSIZE) != bytes(tarfile.BLOCKSIZE):  # tarfile takes a broken header for the end.
            raise tarfile.ReadError(f"it breaks off after {len(infos)} members")
    by_name = {posixpath.normpath(info.name): info for info in infos}
    names = _decode_names([info.name.encode("utf-8", "surrogateescape") for info in infos], encoding, archive.path)
    index = Index()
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


def _decode_names(
    names: Sequence[str | bytes], encoding: str | None, archive: Location, is_from_windows: bool = False
) -> list[str]:
    """Decode all names alike, since one name alone is often valid in several encodings."""
    raw = b"\n".join(name for name in names if isinstance(name, bytes))
    chosen = checked_encoding(encoding) if encoding else encoding_of(raw)
    if not encoding and is_from_windows and chosen == "utf-8" and 0x80 <= max(raw, default=0) < 0xE0:
        chosen = "gb18030"  # Windows marks the names that it writes in UTF-8, and 图片 in GBK only passes for "ͼƬ".
    try:
        text = raw.decode(chosen)
    except UnicodeDecodeError:
        if encoding:
            reason = f"The names in {archive} are not in the encoding {encoding!r}. Leave encoding= out."
            raise DataError(reason) from None
        warn(f"Some names in {archive} are not {chosen} like the others, and keep their bytes. {_RENAME}")
    else:
        if not encoding and chosen != "utf-8":
            sample = [*dict.fromkeys(part for part in re.split("[/\n]", text) if not part.isascii())][:3]
            warn(f"The names in {archive} are not UTF-8, and are read as {chosen}, a guess: {sample!r:.80}. {_RENAME}")
    return [name.decode(chosen, "surrogateescape") if isinstance(name, bytes) else name for name in names]
