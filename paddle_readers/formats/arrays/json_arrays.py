"""A huge JSON file of nested arrays, cut into slices that are each valid JSON."""

from __future__ import annotations

import codecs
import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError
from paddle_readers.formats.inflating import inflate
from paddle_readers.formats.storage import Location

try:
    import simdjson
except ImportError:  # It has no wheel for Python 3.14, where the standard parser does all the work.
    simdjson = None

MAX_NESTING = 16
MAX_SLICE_BYTES = 32 << 20
PIECE_BYTES = 1 << 19


@dataclass(frozen=True)
class Slice:
    """The text from the end of one row to the end of a later one; a row is an array inside ``depth`` others.

    Opened with an empty stand-in for the row before it and closed with brackets, it is a document of its own.
    """

    path: Location
    text: bytes
    offset: int
    depth: int
    is_first: bool
    is_last: bool
    levels: NDArray[np.int64]  # The nesting after each of its brackets.

    def parse(self) -> Any:
        """Return the document; unless the slice is the first, it starts with the stand-in."""
        opening = b"" if self.is_first else b"[" * self.depth + b"[]"
        closing = b"" if self.is_last else b"]" * self.depth
        text = (opening + self.text + closing).decode("latin-1")
        try:
            return json.loads(text)
        except ValueError as error:
            position = getattr(error, "pos", 0)
            if self.is_last and position >= len(text.rstrip()):
                raise FormatError("the JSON is truncated. Download or copy the file again.", self.path) from error
            raise FormatError(
                f"the JSON is damaged at byte {self.offset + position - len(opening):,}, near "
                f"{text[max(position - 20, len(opening)) : position + 20]!r}: {getattr(error, 'msg', error)}. "
                "Download or write the file again.",
                self.path,
            ) from error

    def rows(self, parser: Any, height: int, width: int) -> NDArray[np.float64] | None:
        """Return the slice as flat rows, fast, if it is nothing but rows of that size, flat or nested."""
        if parser is None or self.is_first or self.is_last or self.levels.min() < self.depth:
            return None
        before, _, text = self.text.partition(b",")
        try:
            rows = parser.parse(b"".join([b"[", text, b"]"]))
            arrays = len(self.levels) // 2
            if arrays == len(rows):
                is_regular = set(map(len, rows)) == {height * width}
            else:
                is_regular = arrays == len(rows) * (1 + height) and set(map(len, rows)) == {height}
                is_regular = is_regular and all(set(map(len, row)) == {width} for row in rows)
            if not is_regular or before.strip(b" \t\r\n"):
                return None
            return np.frombuffer(rows.as_buffer(of_type="d"), np.float64).reshape(len(rows), height * width)
        except (ValueError, TypeError, RuntimeError):
            return None  # `parse` will say what is wrong.


def fast_parser() -> Any:
    """Return a parser for ``Slice.rows``, which keeps its buffers from one slice to the next."""
    return simdjson and simdjson.Parser()


def read_slices(path: Location, depth: int) -> Iterator[Slice]:
    """Yield slices that together are the whole file."""
    text, offset, levels = b"", 0, np.zeros(0, np.int64)
    level, is_first = 0, True
    for number, piece in enumerate(inflate(path, PIECE_BYTES)):
        if number == 0:
            piece = piece.removeprefix(codecs.BOM_UTF8)
        if is_first and not level and not len(levels):
            _require_array(piece, path)
        places, new_levels = _brackets(piece, level)
        if len(places):
            level = int(new_levels[-1])
            if new_levels.max() > MAX_NESTING:
                place = offset + len(text) + places[np.argmax(new_levels > MAX_NESTING)]
                raise FormatError(f"at byte {place:,}, its nesting is deeper than the limit of {MAX_NESTING}.", path)
        row_ends = np.flatnonzero((new_levels == depth) & (np.frombuffer(piece, np.uint8)[places] == ord("]")))
        if not len(row_ends):
            text, levels = text + piece, np.concatenate([levels, new_levels])
            if len(text) > MAX_SLICE_BYTES:
                raise FormatError(
                    f"from byte {offset:,}, no array inside {depth} others ends within the limit of "
                    f"{MAX_SLICE_BYTES:,} bytes. Check how the file is nested.",
                    path,
                )
            continue
        count, cut = row_ends[-1] + 1, places[row_ends[-1]] + 1
        text += memoryview(piece)[:cut]
        yield Slice(path, text, offset, depth, is_first, False, np.concatenate([levels, new_levels[:count]]))
        text, offset, levels, is_first = piece[cut:], offset + len(text), new_levels[count:], False
    if is_first and not text.strip():
        raise FormatError("the file is empty. Download or copy it again.", path)
    yield Slice(path, text, offset, depth, is_first, True, levels)


def _require_array(start: bytes, path: Location) -> None:
    start = start.lstrip()
    if start[:1] not in (b"[", b""):
        kind = "an HTML page, as a failed download leaves" if start.startswith(b"<") else "something else"
        raise FormatError(f"expected a JSON array, found {kind}: it starts with {start[:40]!r}. Get it again.", path)


def _brackets(piece: bytes, level: int) -> tuple[NDArray[np.int64], NDArray[np.int64]]:
    """Return the place of each bracket, and the nesting after it."""
    codes = np.frombuffer(piece, np.uint8)
    places = np.flatnonzero(codes >= ord("["))  # One pass over the digits; the few letters are dropped next.
    places = places[(codes[places] == ord("[")) | (codes[places] == ord("]"))]
    return places, level + np.cumsum(np.where(codes[places] == ord("["), 1, -1), dtype=np.int64)
