"""A file's rows as typed columns, a chunk at a time."""

from __future__ import annotations

import warnings
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.csv.arrow import ArrowParser, Declined
from paddle_readers.formats.csv.columns import ColumnType
from paddle_readers.formats.csv.layout import Layout
from paddle_readers.formats.csv.rows import Row
from paddle_readers.formats.text import MAX_LINE_BYTES, Block
from paddle_readers.randomness import Indices

BLOCK_BYTES = 4 << 20
PIECE_BYTES = 64 << 10


@dataclass(frozen=True)
class Chunk:
    """Some rows: one array for each column and, if asked for, the line of each row; else no lines."""

    columns: list[NDArray[Any]]
    lines: Indices


@dataclass(frozen=True)
class TypedReader:
    """Reads some columns of a file, each given by its position and type. A bad row's error comes in its place."""

    layout: Layout
    columns: Sequence[tuple[int, ColumnType]]
    na_value: str = ""
    with_lines: bool = False

    def __iter__(self) -> Iterator[Chunk | FormatError]:
        rest = Block(b"", 0)
        for block in self.layout.file.blocks(BLOCK_BYTES, self.layout.first_line):
            rest = yield from self._read_block(rest + block)
        yield from self._convert(self.layout.dialect.split(rest, is_last=True)[0])

    @cached_property
    def _arrow(self) -> ArrowParser:
        layout = self.layout
        return ArrowParser(
            layout.dialect, self.columns, layout.width, layout.length, self.na_value, layout.style.decimal
        )

    def _read_block(self, block: Block) -> Generator[Chunk | FormatError, None, Block]:
        """Yield the rows of a block, and return the start of one that it leaves unfinished."""
        if parsed := self._parse_quickly(block):
            yield from parsed[0]
            return parsed[1]
        rest = Block(b"", 0)
        for piece in block.pieces(PIECE_BYTES):  # So that one odd row slows only its neighbours.
            unread = rest + piece
            if 0 < len(rest.data) <= MAX_LINE_BYTES and b'"' not in piece.data:
                rest = unread  # An open quote is looked at again only when it may have closed.
            elif parsed := self._parse_quickly(unread):
                yield from parsed[0]
                rest = parsed[1]
            else:
                rows, rest = self.layout.dialect.split(unread, is_last=False)
                yield from self._convert(rows)
        return rest

    def _parse_quickly(self, block: Block) -> tuple[list[Chunk], Block] | None:
        try:
            whole, rest = self._arrow.whole_rows(block)
            if len(rest.data) > MAX_LINE_BYTES:
                return None
            if not whole.data:
                return [], rest
            columns = self._arrow.parse(whole)
        except Declined:
            return None
        return [Chunk(columns, self._arrow.lines(whole) if self.with_lines else np.empty(0, np.int64))], rest

    def _convert(self, rows: Sequence[Row]) -> Iterator[Chunk | FormatError]:
        good: list[tuple[Any, ...]] = []
        for row in rows:
            if not row.extent and not self._is_row_of_defaults(row):
                continue
            try:
                good.append((row.line, *self._values(row)))
            except FormatError as error:
                yield from self._chunk(good)
                yield error
                good = []
        yield from self._chunk(good)

    def _is_row_of_defaults(self, row: Row) -> bool:
        """Tell whether a row of delimiters alone is a sample, as in TensorFlow, or a spreadsheet's blank row."""
        if len(row.cells) < self.layout.width or any(c.is_inferred or c.default is None for _, c in self.columns):
            return False
        warnings.warn(
            f"{self.layout.file.path} has rows whose cells are all empty, which give samples of defaults. "
            "To pass over such rows, mark one column as required in record_defaults.",
            stacklevel=2,
        )
        return True

    def _values(self, row: Row) -> Iterator[Any]:
        if fault := self.layout.fault(row):
            raise fault
        for index, kind in self.columns:
            try:
                yield kind.read(row.cells[index], self.layout.style, self.na_value)
            except DataError as error:
                raise self.layout.error(row.line, index, str(error)) from None

    def _chunk(self, rows: Sequence[tuple[Any, ...]]) -> Iterator[Chunk]:
        if rows:
            lines, *columns = zip(*rows, strict=True)
            arrays = [kind.array(values) for (_, kind), values in zip(self.columns, columns, strict=True)]
            yield Chunk(arrays, np.array(lines if self.with_lines else (), np.int64))
