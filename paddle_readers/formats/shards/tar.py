"""The members of a tar file, in one pass.

``tarfile`` takes a file that is cut between two members, or has a damaged header, for one that ends there.
"""

from __future__ import annotations

import io
import re
import zlib
from collections.abc import Iterator

from paddle_readers.errors import FormatError
from paddle_readers.formats.storage import Location

MAX_MEMBER_BYTES = 256 << 20

_BLOCK = 512
_ZEROS = bytes(_BLOCK)
_MOST_HEADER_BYTES = 1 << 20
_MOST_PADDING = 65 << 10  # Writers fill up the last record, of 10 KiB as a rule. More zeros are a hole.
_FIRST_READ, _LARGEST_READ = 16 << 10, 1 << 20
_FILES, _LINKS, _EMPTY, _PAX, _HEADERS = map(frozenset, (b"0\x007", b"12", b"123456", b"xX", b"xXgKL"))
_SPARSE, _LONG_NAME = b"SL"
_NEEDED_RECORD = re.compile(rb" (path=|size=|GNU\.sparse\.)")

Entry = tuple[int, str, bytes | None]
"""Where a member's headers begin, its name, and its bytes; ``None`` for a link or a sparse file."""


def read_members(file: io.BufferedIOBase, path: Location, start: int = 0, stop: int | None = None) -> Iterator[Entry]:
    """Yield the files from ``start``, where ``file`` stands, up to ``stop`` or the end. Folders are passed over."""
    ahead = _Ahead(file, None if stop is None else stop - start)
    offset = begin = start
    name = ""
    extended: dict[bytes, bytes] = {}
    while offset != stop:
        header = ahead.take(_BLOCK)
        if header == _ZEROS and stop is None and offset == begin:
            _require_end(ahead, path, offset)
            return
        if len(header) < _BLOCK and (offset or not header):
            raise _cut_short(path, f"after {name!r}" if name else f"at byte {offset + len(header):,}")
        try:
            size, kind = _size_in(header), header[156]
            is_header = kind in _HEADERS
            if not is_header:
                name = (extended.get(b"path") or _name_in(header)).decode("utf-8", "surrogateescape")
                size = 0 if kind in _EMPTY else int(extended.get(b"size", size))
            if size < 0 or (is_header and size > _MOST_HEADER_BYTES):
                raise ValueError(size)
        except ValueError:
            raise _damaged(path, header, offset) from None
        if size > MAX_MEMBER_BYTES:
            raise FormatError(
                f"the member {name!r} has {size:,} bytes, more than the limit of {MAX_MEMBER_BYTES:,}. "
                "Cut it into smaller samples, or keep such files outside the shards.",
                str(path),
            )
        if len(content := ahead.take(size, -size % _BLOCK)) < size:
            raise _cut_short(path, f"at byte {offset:,}" if is_header else f"within {name!r}")
        if kind == _LONG_NAME:
            extended[b"path"] = content.partition(b"\0")[0]
        elif kind in _PAX and _NEEDED_RECORD.search(content):
            try:
                extended.update(_pax_records(content))
            except ValueError:
                raise _damaged(path, header, offset) from None
        offset += _BLOCK + size + -size % _BLOCK
        if is_header:
            continue
        if kind in _LINKS or kind == _SPARSE or (extended and any(b"GNU.sparse." in key for key in extended)):
            yield begin, extended.get(b"GNU.sparse.name", b"").decode("utf-8", "surrogateescape") or name, None
        elif kind in _FILES and not name.endswith("/"):
            yield begin, name, content
        begin, extended = offset, {}


class _Ahead:
    """Serves small pieces from large reads, which start small in case only a few members are wanted."""

    def __init__(self, file: io.BufferedIOBase, most: int | None) -> None:
        self._file, self._left = file, most
        self._held, self._place, self._read_size = b"", 0, _FIRST_READ

    def take(self, size: int, padding: int = 0) -> bytes:
        """Return the next bytes, fewer at the end, and pass over the padding after them."""
        if self._place + size + padding > len(self._held):
            rest = self._held[self._place :]
            wanted = max(size + padding - len(rest), self._read_size)
            if self._left is not None:
                wanted = min(wanted, self._left)
                self._left -= wanted
            self._held, self._place = rest + self._file.read(wanted), 0
            self._read_size = min(2 * self._read_size, _LARGEST_READ)
        start = self._place
        self._place += size + padding
        return self._held[start : start + size]


def _size_in(header: bytes) -> int:
    """Return the size that a header gives, or raise ``ValueError`` if its checksum is wrong."""
    stated = header[148:156]
    # The low half of Adler-32 is 1 plus the sum of the bytes, modulo 65521. The checksum counts itself as spaces.
    total = (zlib.adler32(header) & 0xFFFF) - 1 - sum(stated) + 8 * 32
    if len(header) < _BLOCK or (total - int(stated.rstrip(b"\0 "), 8)) % 65521:
        raise ValueError(stated)
    if header[124] == 0x80:  # GNU's form of a large number.
        return int.from_bytes(header[125:136], "big")
    return int(header[124:136].rstrip(b"\0 ") or b"0", 8)


def _name_in(header: bytes) -> bytes:
    name = header[:100].partition(b"\0")[0]
    has_folder = header[345] and header[257:263] == b"ustar\0"  # GNU's headers keep times there.
    return header[345:500].partition(b"\0")[0] + b"/" + name if has_folder else name


def _pax_records(content: bytes) -> Iterator[tuple[bytes, bytes]]:
    """Each record is ``LENGTH KEY=VALUE`` and a line feed."""
    start = 0
    while start < len(content) and content[start]:
        space = content.index(b" ", start)
        if not space < (end := start + int(content[start:space])) <= len(content):
            raise ValueError(end)
        key, _, value = content[space + 1 : end - 1].partition(b"=")
        yield key, value
        start = end


def _require_end(ahead: _Ahead, path: Location, offset: int) -> None:
    rest = ahead.take(_MOST_PADDING + 1)
    if rest.strip(b"\0"):
        raise FormatError(
            f"it has an end mark at byte {offset:,}, but goes on. If several tar files were joined, keep them apart; "
            "otherwise it is damaged, so copy it again.",
            str(path),
        )
    if len(rest) > _MOST_PADDING:
        raise FormatError(
            f"it has a long run of zeros from byte {offset:,}, as an unfinished download has. Copy it again.", str(path)
        )


def _cut_short(path: Location, where: str) -> FormatError:
    return FormatError(f"the tar file is cut short {where}. Copy it again, or close whatever writes it.", str(path))


def _damaged(path: Location, header: bytes, offset: int) -> FormatError:
    if offset:
        return FormatError(f"the tar header at byte {offset:,} is damaged. Copy the file again.", str(path))
    reason = f"expected a tar file, plain or gzipped, but it starts with {header[:16]!r}. Is it the right file?"
    return FormatError(reason, str(path))
