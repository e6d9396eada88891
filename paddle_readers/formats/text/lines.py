"""Text files in any encoding, with any line ends, gzipped or not."""

from __future__ import annotations

import codecs
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.inflating import is_packed, open_bytes, require_modest
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.formats.storage import Stamp, existing, stamps_of
from paddle_readers.formats.text.encodings import announced_encoding, checked_encoding, encoding_of
from paddle_readers.formats.text.file_encoding import declared_encoding, found_encoding

MAX_LINE_BYTES = 16 << 20
BLOCK_BYTES = 1 << 20
UNDECODABLE = re.compile("[\udc80-\udcff]")
"""Finds what stands in ``Block.text`` for bytes that are not in the file's encoding."""

_LINE_END = re.compile(rb"\r\n?|\n")


def _marked_as_undecodable(error: UnicodeError) -> tuple[str, int]:
    assert isinstance(error, UnicodeDecodeError)
    # GBK and its kin would take the line end after half a character with it.
    return "\udcff", error.end if error.encoding.startswith("utf") else error.start + 1


codecs.register_error(_MARKING := "paddle_readers.mark", _marked_as_undecodable)


@dataclass(frozen=True)
class Block:
    """Whole lines in UTF-8, the first of which has the number ``line``. Reading could begin at ``mark``, before it."""

    data: bytes
    line: int
    mark: Mark | None = None

    @property
    def text(self) -> str:
        return self.data.decode("utf-8", "surrogateescape")

    @property
    def lines(self) -> list[str]:
        """The lines without their ends."""
        return _without_ends(io.TextIOWrapper(io.BytesIO(self.data), "utf-8", "surrogateescape").read())

    @property
    def is_valid(self) -> bool:
        """Whether ``UNDECODABLE`` would find nothing in the text."""
        try:
            return self.data.isascii() or bool(self.data.decode())
        except UnicodeDecodeError:
            return False

    def __add__(self, following: Block) -> Block:
        return Block(self.data + following.data, self.line) if self.data else following

    def cut(self, position: int) -> tuple[Block, Block]:
        """Return the lines before a byte position, and the others."""
        before = self.data[:position]
        return Block(before, self.line), Block(self.data[position:], self.line + count_line_ends(before))

    def pieces(self, size: int) -> Iterator[Block]:
        """Yield the same lines in blocks of about ``size`` bytes."""
        start, line = 0, self.line
        while start < len(self.data):
            line_end = _LINE_END.search(self.data, start + size)
            piece = self.data[start : line_end.end() if line_end else None]
            yield Block(piece, line)
            start, line = start + len(piece), line + count_line_ends(piece)

    def from_line(self, line: int) -> Block:
        """Return the block without the lines before ``line``."""
        if line <= self.line:
            return self
        for number, line_end in enumerate(_LINE_END.finditer(self.data), self.line + 1):
            if number == line:
                return Block(self.data[line_end.end() :], line)
        return Block(b"", line)


class TextFile:
    """A text file, read in blocks of whole lines."""

    def __init__(self, path: StrPath, encoding: str | None = None) -> None:
        self.path = existing(path)
        self.given_encoding = None if encoding is None else checked_encoding(encoding)
        self._guessed_at: Sequence[Stamp | None] = ()
        self._announced: set[str] = set()

    @cached_property
    def encoding(self) -> str:
        """The encoding given, else the one found."""
        encoding = self._declared or found_encoding(self.path)
        self._guessed_at = () if self._declared or _is_utf8(encoding) else stamps_of([self.path])
        return encoding

    def encoding_by(self, sample: bytes) -> str:
        """Return the encoding that a sample of the file shows. However often it is read, a guess is announced once."""
        if (found := encoding_of(sample)) not in self._announced:
            self._announced.add(announced_encoding(sample, self.path))
        return found

    def blocks(self, size: int = BLOCK_BYTES, first_line: int = 1) -> Iterator[Block]:
        """Yield the file from ``first_line`` on, in blocks of about ``size`` bytes."""
        return self.blocks_of(Piece(self), size, first_line)

    def blocks_of(self, piece: Piece[TextFile], size: int = BLOCK_BYTES, first_line: int = 1) -> Iterator[Block]:
        """Yield the blocks of a piece of this file; with ``piece.spacing``, those after the first may have marks.

        A file that is gzipped, or in an encoding such as UTF-16, gives no marks.
        """
        if self._guessed_at and self._guessed_at != stamps_of([self.path]):  # Its warning advises to save it anew.
            self._guessed_at = ()
            del self.encoding, self._declared
        last_offset = None
        for stored in self._stored_blocks(piece, size):
            if not (block := self._in_utf8(stored).from_line(first_line)).data:
                continue
            if piece.spacing and stored.mark:
                if last_offset is None:
                    last_offset = stored.mark.offset
                elif stored.mark.offset - last_offset + min(size, piece.spacing) // 2 >= piece.spacing:
                    block, last_offset = replace(block, mark=stored.mark), stored.mark.offset
            yield block

    def lines(self) -> list[str]:
        """Return all lines without their ends, for a file that is to be held in memory."""
        require_modest(self.path)
        return [line for block in self.blocks() for line in block.lines]

    def undecodable(self, text: str, line: int) -> FormatError:
        """Return the error for a line in which ``UNDECODABLE`` finds something."""
        shown = UNDECODABLE.sub("\ufffd", text[:60])
        reason = f"{shown!r} is not valid {self.encoding}. Mend the line, or pass the file's encoding= (such as 'gbk')."
        return FormatError(reason, self.path, line)

    @cached_property
    def _declared(self) -> str | None:
        return declared_encoding(self.path, self.given_encoding)

    def _stored_blocks(self, piece: Piece[TextFile], size: int) -> Iterator[Block]:
        """Yield lines as they are stored, each block with its mark; or in UTF-8, if only decoding finds their ends."""
        offset, line = piece.start or (0, 1)
        is_cut_as_stored = _has_plain_line_ends(self._declared)
        # Small blocks are asked for by those who look at the first lines only.
        spans = [piece.span] if size >= BLOCK_BYTES else []
        size = min(size, piece.spacing or size)
        with open_bytes(self.path, spans) as file:
            if not is_cut_as_stored:
                with io.TextIOWrapper(file, self._declared, _MARKING, newline="") as text:  # type: ignore[type-var]
                    yield from self._whole_lines(map(_as_utf8, iter(partial(text.read, size), "")), line)
                return
            if offset:
                file.seek(offset)
            for block in self._whole_lines(_reads(file, size, piece.stop and piece.stop.offset - offset), line):
                yield block if is_packed(file) else replace(block, mark=Mark(offset, block.line))
                offset += len(block.data)

    def _in_utf8(self, stored: Block) -> Block:
        data, declared = stored.data, self._declared
        # Most large files are ASCII throughout, and never need their encoding found.
        if _has_plain_line_ends(declared) and (declared or not data.isascii()) and not _is_utf8(self.encoding):
            data = _as_utf8(data.decode(self.encoding, _MARKING))
        return Block(data.removeprefix(codecs.BOM_UTF8) if stored.line == 1 else data, stored.line)

    def _whole_lines(self, pieces: Iterable[bytes], line: int) -> Iterator[Block]:
        rest = bytearray()
        for piece in pieces:
            if len(rest) + len(piece) > MAX_LINE_BYTES and not _LINE_END.search(rest + piece, 0, MAX_LINE_BYTES + 1):
                reason = f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB. Is this a text file?"
                raise FormatError(reason, self.path, line)
            last_feed = piece.rfind(b"\n")
            # A carriage return at the very end may be half of a line end.
            end = max(last_feed, piece.rfind(b"\r", last_feed + 1, -1)) + 1
            if not end:
                rest += piece
                continue
            data, rest = b"".join((rest, memoryview(piece)[:end])), bytearray(piece[end:])
            yield Block(data, line)
            line += count_line_ends(data)
        if rest := rest.removesuffix(b"\x1a"):  # The end-of-file mark of `copy a+b` on Windows.
            yield Block(bytes(rest), line)


@dataclass(frozen=True)
class Lines:
    """All lines of a file without their ends, so that line n is ``lines[n - 1]``, and the encoding used."""

    lines: list[str]
    encoding: str


def read_lines(path: StrPath, encoding: str | None = None) -> Lines:
    """Read a small text file."""
    file = TextFile(path, encoding)
    lines = file.lines()
    for number, line in enumerate(lines, 1):
        if not line.isascii() and UNDECODABLE.search(line):
            raise file.undecodable(line, number)
    return Lines(lines, file.encoding)


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF and CR only; ``str.splitlines`` would also split at form feeds and more."""
    return _without_ends(io.StringIO(text, newline=None).read() if "\r" in text else text)


def count_line_ends(data: bytes) -> int:
    """Count LF, CRLF and CR; numpy does it faster than ``bytes.count``, and without the GIL."""
    codes = np.frombuffer(data, np.uint8)
    is_feed = codes == 10
    if b"\r" not in data:
        return int(np.count_nonzero(is_feed))
    is_return = codes == 13
    return int(np.count_nonzero(is_feed | is_return) - np.count_nonzero(is_return[:-1] & is_feed[1:]))


def _without_ends(text: str) -> list[str]:
    lines = text.split("\n")
    return lines if lines[-1] else lines[:-1]


def _reads(file: io.BufferedIOBase, size: int, total: int | None) -> Iterator[bytes]:
    """Yield the next ``total`` bytes, or all that are left."""
    while data := file.read(size if total is None else min(size, total)):
        yield data
        total = total and total - len(data)


def _has_plain_line_ends(encoding: str | None) -> bool:
    """Tell whether lines end as in ASCII, and each can be decoded without those before it."""
    name = codecs.lookup(encoding or "utf-8").name
    return _is_utf8(name) or ("\r\n".encode(name) == b"\r\n" and not name.startswith(("iso2022", "hz", "utf-7")))


def _is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _as_utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
