"""A file's rows as typed columns, a chunk at a time."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain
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

BLOCK_BYTES = 2 << 20
PIECE_BYTES = 64 << 10


@dataclass(frozen=True)
class Chunk:
    """Some rows: one array for each column and, if asked for, the line of each row; else no lines."""

    columns: list[NDArray[Any]]
    lines: Indices


Results = Iterable[Chunk | FormatError]


@dataclass(frozen=True)
class TypedReader:
    """Reads some columns of a file, each given by its position and type. A bad row's error comes in its place."""

    layout: Layout
    columns: Sequence[tuple[int, ColumnType]]
    na_value: str = ""
    with_lines: bool = False

    def __iter__(self) -> Iterator[Chunk | FormatError]:
        return chain.from_iterable(part() for part in self.parts())

    def parts(self) -> Iterator[Callable[[], Results]]:
        """Cut the file between rows, and yield for each part a function that parses it, on any thread."""
        rest = Block(b"", 0)
        for block in self.layout.file.blocks(BLOCK_BYTES, self.layout.first_line):
            if cut := self._whole_rows(rest + block):
                whole, rest = cut
                yield partial(self._read_whole, whole)
            else:
                rest = yield from self._piecemeal(rest + block, is_last=False)
        yield from self._piecemeal(rest, is_last=True)

    @cached_property
    def _arrow(self) -> ArrowParser:
        layout = self.layout
        return ArrowParser(
            layout.dialect, self.columns, layout.width, layout.length, self.na_value, layout.style.decimal
        )

    def _read_whole(self, block: Block) -> Results:
        if chunk := self._parse(block):
            return [chunk]
        return chain.from_iterable(part() for part in self._piecemeal(block, is_last=True))

    def _piecemeal(self, block: Block, is_last: bool) -> Generator[Callable[[], Results], None, Block]:
        """Read a block in pieces, so that one odd row slows only its neighbours; return an unfinished last row."""
        pieces, end = block.pieces(PIECE_BYTES), 0
        while piece := next(pieces, None):
            end += len(piece.data)
            if (cut := self._whole_rows(piece)) and (chunk := self._parse(cut[0])):
                rest = cut[1]
                yield partial(iter, [chunk])
            else:
                rows, rest = self.layout.dialect.split(piece, is_last=False)
                yield partial(self._convert, rows)
            if rest.data:  # A quote is open: only the lines below can tell a long cell from a mistake.
                unread = Block(block.data[end - len(rest.data) :], rest.line)
                rows, block = self.layout.dialect.split(unread, is_last, first_only=True)
                if not rows:
                    return block
                yield partial(self._convert, rows)
                pieces, end = block.pieces(PIECE_BYTES), 0
        return Block(b"", 0)

    def _whole_rows(self, block: Block) -> tuple[Block, Block] | None:
        try:
            whole, rest = self._arrow.whole_rows(block)
        except Declined:
            return None
        return (whole, rest) if len(rest.data) <= MAX_LINE_BYTES else None

    def _parse(self, block: Block) -> Chunk | None:
        try:
            columns = self._arrow.parse(block)
        except Declined:
            return None
        return Chunk(columns, self._arrow.lines(block) if self.with_lines else np.empty(0, np.int64))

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
