"""Text files in any encoding, with any line ends, gzipped or not."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain

import numpy as np

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.encodings import checked_encoding, detect_encoding, marked_encoding, sample_of
from paddle_readers.formats.inflating import open_bytes
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.formats.storage import existing

MAX_LINE_BYTES = 16 << 20
BLOCK_BYTES = 1 << 20
UNDECODABLE = re.compile("[\udc80-\udcff]")
"""Finds what stands in ``Block.text`` for bytes that are not in the file's encoding."""

_LINE_END = re.compile(rb"\r\n?|\n")
_BINARY = re.compile(rb"[\0-\x08]")
_NOT_TEXT = {
    b"PK\x03\x04": "an Excel workbook or a zip archive. Save it as CSV, or unpack it",
    b"\xd0\xcf\x11\xe0": "an Excel workbook. Save it as CSV",
    b"\xfd7zXZ\0": "packed with xz. Unpack it, or use gzip",
    b"BZh91AY&SY": "packed with bzip2. Unpack it, or use gzip",
}

codecs.register_error("paddle_readers.mark", lambda error: ("\udcff", error.end))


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

    @cached_property
    def encoding(self) -> str:
        """The encoding given, else the one found, for which the whole file may have to be searched."""
        if declared := self._declared:
            return declared
        return detect_encoding(sample_of(block.data for block in self._whole_lines(self._read(BLOCK_BYTES))), self.path)

    def blocks(self, size: int = BLOCK_BYTES, first_line: int = 1) -> Iterator[Block]:
        """Yield the file from ``first_line`` on, in blocks of about ``size`` bytes."""
        declared = self._declared
        is_transcoded = declared is not None and not _is_utf8(declared)
        for block in self._whole_lines(self._transcoded(size) if is_transcoded else self._read(size)):
            # Most large files are ASCII throughout, and never need their encoding found.
            if declared is None and not block.data.isascii() and not _is_utf8(self.encoding):
                block = Block(_as_utf8(block.data.decode(self.encoding, "paddle_readers.mark")), block.line)
            if block.line == 1:
                block = Block(block.data.removeprefix(codecs.BOM_UTF8), 1)
            if (block := block.from_line(first_line)).data:
                yield block

    def blocks_of(self, piece: Piece[TextFile], size: int = BLOCK_BYTES, first_line: int = 1) -> Iterator[Block]:
        """Yield the blocks of a piece of this file; with ``piece.spacing``, those after the first may have marks."""
        return self.blocks(size, first_line)

    def undecodable(self, text: str, line: int) -> FormatError:
        """Return the error for a line in which ``UNDECODABLE`` finds something."""
        shown = UNDECODABLE.sub("\ufffd", text[:60])
        reason = f"{shown!r} is not valid {self.encoding}. Mend the line, or pass the file's encoding= (such as 'gbk')."
        return FormatError(reason, self.path, line)

    @cached_property
    def _declared(self) -> str | None:
        with open_bytes(self.path) as file:
            start = file.read(4096)
        for magic, what in _NOT_TEXT.items():
            if start.startswith(magic):
                raise FormatError(f"this is not text, but {what}.", self.path)
        marked = marked_encoding(start)
        if marked is None and self.given_encoding is None and b"\0" in start:
            marked = wide if (wide := detect_encoding(start, self.path)).startswith(("utf-16", "utf-32")) else None
        if (
            self.given_encoding is not None
            and codecs.lookup(self.given_encoding).name == "utf-16"
            and marked != "utf-16"
        ):
            return marked or ("utf-16-be" if start[::2].count(0) > start[1::2].count(0) else "utf-16-le")
        if self.given_encoding is None and marked is None and len(_BINARY.findall(start)) > 2 + len(start) // 100:
            raise FormatError("this is not text: it is full of control codes. If it is, pass its encoding=.", self.path)
        return self.given_encoding or marked

    def _read(self, size: int) -> Iterator[bytes]:
        with open_bytes(self.path) as file:
            yield from iter(partial(file.read, size), b"")

    def _transcoded(self, size: int) -> Iterator[bytes]:
        return map(_as_utf8, codecs.iterdecode(self._read(size), self.encoding, "paddle_readers.mark"))

    def _whole_lines(self, pieces: Iterable[bytes]) -> Iterator[Block]:
        rest, line = bytearray(), 1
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
    lines = list(chain.from_iterable(split_lines(block.text) for block in file.blocks()))
    for number, line in enumerate(lines, 1):
        if not line.isascii() and UNDECODABLE.search(line):
            raise file.undecodable(line, number)
    return Lines(lines, file.encoding)


def split_lines(text: str) -> list[str]:
    """Split at LF, CRLF and CR only; ``str.splitlines`` would also split at form feeds and more."""
    lines = (text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text).split("\n")
    return lines if lines[-1] else lines[:-1]


def count_line_ends(data: bytes) -> int:
    """Count LF, CRLF and CR; numpy does it faster than ``bytes.count``, and without the GIL."""
    codes = np.frombuffer(data, np.uint8)
    is_feed = codes == 10
    if b"\r" not in data:
        return int(np.count_nonzero(is_feed))
    is_return = codes == 13
    return int(np.count_nonzero(is_feed | is_return) - np.count_nonzero(is_return[:-1] & is_feed[1:]))


def _is_utf8(encoding: str) -> bool:
    return codecs.lookup(encoding).name in ("utf-8", "utf-8-sig")


def _as_utf8(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")
