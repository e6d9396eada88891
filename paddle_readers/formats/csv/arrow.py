"""Ordinary blocks of CSV, parsed by Arrow with no Python for each row.

Whatever Arrow refuses, or might read in another way than ``rows`` does, is declined and left to that module.
"""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pyarrow import csv

from paddle_readers.formats.csv.columns import ColumnType
from paddle_readers.formats.csv.rows import WHITESPACE, Dialect
from paddle_readers.formats.text.lines import Block
from paddle_readers.randomness import Indices

_LF, _CR, _QUOTE, _SPACE, _TAB, _ZERO = b'\n\r" \t0'
_STAND_IN = b"\x1f"  # For delimiters of several bytes, which Arrow does not take.


class Declined(Exception):
    """The block has to be read row by row."""


@dataclass(frozen=True)
class CSVParser:
    """Parses rows of ``length`` cells, of which those from ``width`` on must be empty."""

    dialect: Dialect
    columns: Sequence[tuple[int, ColumnType]]
    width: int
    length: int
    na_value: str
    decimal: str = "."

    def whole_rows(self, block: Block) -> tuple[Block, Block]:
        """Cut a block before a last row whose quotes are still open."""
        if not len(quotes := self._quotes(block.data)):
            return block, Block(b"", 0)
        padded = np.frombuffer(b"\n" + block.data + b"\n", np.uint8)
        neighbours = np.concatenate([padded[quotes[0::2]], padded[quotes[1::2] + 2]])
        if self._delimiter == _STAND_IN or not np.isin(neighbours, [_LF, _CR, _QUOTE, *self._delimiter]).all():
            raise Declined
        if len(quotes) % 2 == 0:
            return block, Block(b"", 0)
        return block.cut(int(self._row_starts(block.data)[0][-1]))

    def lines(self, block: Block) -> Indices:
        """Return the line on which each row of a parsed block starts."""
        return block.line + self._row_starts(self._normalised(block.data))[1]

    def long_rows(self, block: Block) -> Iterator[Block]:
        """Yield the rows of a parsed block that span lines."""
        if not len(quotes := self._quotes(block.data)):
            return
        starts = _line_starts(block.data)
        firsts = np.append(np.flatnonzero(np.searchsorted(quotes, starts) % 2 == 0), len(starts))
        bounds = np.append(starts, len(block.data))[firsts]
        for row in np.flatnonzero(np.diff(firsts) > 1):
            yield Block(block.data[bounds[row] : bounds[row + 1]], block.line + int(firsts[row]))

    def parse(self, block: Block) -> list[NDArray[Any]]:
        """Return one new array for each column."""
        data = self._normalised(block.data)
        if data.startswith(codecs.BOM_UTF8) or not block.is_valid:
            raise Declined
        names = list(map(str, range(self.length)))
        # Paddle sets OMP_NUM_THREADS=1, which leaves Arrow one thread, so the caller brings its own.
        read_options = csv.ReadOptions(column_names=names, block_size=len(data) + 1, use_threads=False)
        has_quotes = self.has_quoted_cell(data)
        parse_options = csv.ParseOptions(
            delimiter=self._delimiter.decode(), quote_char=has_quotes and '"', newlines_in_values=has_quotes
        )
        try:
            # Not read_csv, which on Python 3.10 searches the whole heap at each call, holding the GIL.
            table = csv.open_csv(pa.BufferReader(data), read_options, parse_options, self._convert_options()).read_all()
            if not len(table):
                raise Declined
            cells = [(_in_one_piece(table[str(index)]), kind) for index, kind in self.columns]
            if all(kind.is_text or column.null_count for column, kind in cells) and self._has_blank_row(data):
                raise Declined
            return [_to_numpy(column, kind) for column, kind in cells]
        except pa.ArrowInvalid:
            raise Declined from None

    @cached_property
    def _delimiter(self) -> bytes:
        delimiter = self.dialect.delimiter.encode()
        return delimiter if len(delimiter) == 1 else _STAND_IN

    def _normalised(self, data: bytes) -> bytes:
        if self.dialect.spaced:
            if len(self._quotes(data)):
                raise Declined
            data = data.replace(f"{self.dialect.delimiter} ".encode(), self.dialect.delimiter.encode())
        if self._delimiter != _STAND_IN:
            return data
        if _STAND_IN in data:
            raise Declined
        if self.dialect.delimiter == WHITESPACE:
            return _squeezed(data)
        return data.replace(self.dialect.delimiter.encode(), _STAND_IN)

    def _convert_options(self) -> Any:
        types = {str(index): pa.null() for index in range(self.width, self.length)}
        for index, kind in self.columns:
            # Integers come as text, since Arrow would accept 0x1F and drop leading zeros.
            wanted = pa.string() if kind.dtype.kind != "f" else pa.float32() if kind.dtype == "f4" else pa.float64()
            if types.setdefault(str(index), wanted) != wanted:
                raise Declined
        return csv.ConvertOptions(
            check_utf8=False,
            column_types=types,
            null_values=["", self.na_value],
            strings_can_be_null=True,
            decimal_point=self.decimal,
            include_columns=list(types),
        )

    def _has_blank_row(self, data: bytes) -> bool:
        blank = rb'[ \t"%b]+(?:[\r\n]|\Z)' % re.escape(self._delimiter)
        starts = [b"^", b"\n", b"\r"] if b"\r" in data else [b"^", b"\n"]  # A literal start is found much faster.
        return any(re.search(start + blank, data) for start in starts)

    def has_quoted_cell(self, data: bytes) -> bool:
        """Tell whether a quote may open a cell; those within a cell, as in prose, are ordinary characters."""
        if not self.dialect.quoted or b'"' not in data:
            return False
        starts = (rb"\A", b"\n", b"\r", re.escape(self._delimiter))
        opening = b' *"' if self._delimiter == b"\t" else b'[ \t]*"'
        return self._delimiter == _STAND_IN or any(re.search(start + opening, data) for start in starts)

    def _quotes(self, data: bytes) -> Indices:
        if self.has_quoted_cell(data):
            return np.flatnonzero(np.frombuffer(data, np.uint8) == _QUOTE)
        return np.empty(0, np.int64)

    def _row_starts(self, data: bytes) -> tuple[Indices, Indices]:
        """Return the byte and the line, both from 0, at which each row starts."""
        codes, starts = np.frombuffer(data, np.uint8), _line_starts(data)
        is_row = ~np.isin(codes[starts], [_LF, _CR]) & (np.searchsorted(self._quotes(data), starts) % 2 == 0)
        return starts[is_row], np.flatnonzero(is_row)


def _line_starts(data: bytes) -> Indices:
    codes = np.frombuffer(data, np.uint8)
    ends = codes[:-1] == _LF
    if b"\r" in data:
        ends |= (codes[:-1] == _CR) & (codes[1:] != _LF)
    return np.append(0, np.flatnonzero(ends) + 1)


def _squeezed(data: bytes) -> bytes:
    """Put one stand-in for each run of spaces and tabs between cells, and drop the other runs."""
    codes = np.frombuffer(b"\n" + data + b"\n", np.uint8)
    is_blank = (codes == _SPACE) | (codes == _TAB)
    codes = codes[np.concatenate([[True], ~(is_blank[1:] & is_blank[:-1])])]
    is_blank, is_end = (codes == _SPACE) | (codes == _TAB), (codes == _LF) | (codes == _CR)
    codes[is_blank] = _STAND_IN[0]
    return bytes(codes[1:-1][~(is_blank[1:-1] & (is_end[:-2] | is_end[2:]))].data)


def _in_one_piece(column: Any) -> Any:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _to_numpy(cells: Any, kind: ColumnType) -> NDArray[Any]:
    if cells.null_count and kind.default is None:
        raise Declined
    if kind.is_text:
        values: NDArray[Any] = cells.to_numpy(zero_copy_only=False)
    else:  # From the buffer, because to_numpy imports pandas, and makes floats of integers with gaps.
        numbers = cells if kind.dtype.kind == "f" else _integers(cells, kind)
        stored = np.frombuffer(numbers.buffers()[1], f"{kind.dtype.kind}{numbers.type.bit_width // 8}", len(cells))
        values = np.require(stored, kind.dtype, "W")
    if cells.null_count:
        is_present = np.unpackbits(np.frombuffer(cells.buffers()[0], np.uint8), count=len(cells), bitorder="little")
        values[is_present == 0] = kind.default
    return values


def _integers(texts: Any, kind: ColumnType) -> Any:
    try:
        integers = texts.cast(kind.dtype.name)
    except pa.ArrowInvalid:
        texts = pc.ascii_trim(texts, " \t")
        integers = texts.cast(kind.dtype.name)
    if texts.null_count < len(texts):
        offsets = np.frombuffer(texts.buffers()[1], np.int32, len(texts) + 1)
        characters = np.frombuffer(texts.buffers()[2], np.uint8, offsets[-1])
        if characters.max() >= ord("X"):
            raise Declined
        if kind.is_inferred and ((characters.take(offsets[:-1], mode="clip") == _ZERO) & (np.diff(offsets) > 1)).any():
            raise Declined
    return integers
