"""A file's rows as typed columns, a chunk at a time."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from itertools import chain, islice
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError, FormatError, warn
from paddle_readers.formats.csv.arrow import CSVParser, Declined
from paddle_readers.formats.csv.columns import FLOAT32, FLOAT64, ColumnType
from paddle_readers.formats.csv.doubts import ENOUGH_LONG_ROWS, RowWarnings
from paddle_readers.formats.csv.layout import Layout
from paddle_readers.formats.csv.numbers import has_large
from paddle_readers.formats.csv.rows import Row
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.formats.text.lines import MAX_LINE_BYTES, Block, TextFile, count_line_ends
from paddle_readers.randomness import Indices

BLOCK_BYTES = 2 << 20
PIECE_BYTES = 64 << 10
_MOST_LINES_PER_ROW = 32


@dataclass(frozen=True)
class Chunk:
    """Some rows: one array for each column and, if asked for, the line of each row; else no lines."""

    columns: list[NDArray[Any]]
    lines: Indices


Results = Iterable[Chunk | FormatError | Mark]


@dataclass(frozen=True)
class TypedReader:
    """Reads some columns of a file, each given by its position and type. A bad row's error comes in its place.

    ``said`` is that of ``RowWarnings``.
    """

    layout: Layout
    columns: Sequence[tuple[int, ColumnType]]
    na_value: str = ""
    with_lines: bool = False
    said: set[object] = field(default_factory=set)

    def __iter__(self) -> Iterator[Chunk | FormatError]:
        results = chain.from_iterable(part() for part in self.parts(Piece(self.layout.file)))
        return (result for result in results if not isinstance(result, Mark))

    def parts(self, piece: Piece[TextFile]) -> Iterator[Callable[[], Results]]:
        """Cut a piece of the file between rows, and yield for each part a function that parses it, on any thread."""
        # A mark is of no use within a row, so rows of several lines need more of them to choose from.
        choices = min(self.layout.lines_per_row, _MOST_LINES_PER_ROW) if piece.spacing else 1
        finer = replace(piece, spacing=piece.spacing and piece.spacing // choices + 1)
        blocks = self.layout.file.blocks_of(finer, BLOCK_BYTES, self.layout.first_line)
        block = rest = Block(b"", 0)
        for first in blocks:
            if first.mark and not rest.data:
                yield partial(iter, [first.mark])
            block = first if choices == 1 else _with_following(first, blocks, choices, is_open=bool(rest.data))
            self._doubts.check_nuls(block)
            if rest.data and b'"' not in block.data and len(rest.data) + len(block.data) <= MAX_LINE_BYTES:
                rest += block  # Nothing here can close its quote.
            elif cut := self._whole_rows(rest + block):
                whole, rest = cut
                yield partial(self._read_whole, whole)
            else:
                rest = yield from self._piecemeal(rest + block, is_last=False)
        yield from self._piecemeal(rest, is_last=True)
        if piece.stop is None:
            self._doubts.check_end(block)

    @cached_property
    def _doubts(self) -> RowWarnings:
        return RowWarnings(self.layout, self.said)

    @cached_property
    def _narrow_floats(self) -> list[int]:
        """The places among ``columns`` of those that are float32 only because the first rows allowed it."""
        return [place for place, (_, kind) in enumerate(self.columns) if kind.is_inferred and kind.dtype == FLOAT32]

    @cached_property
    def _arrow(self) -> CSVParser:
        layout = self.layout
        return CSVParser(layout.dialect, self.columns, layout.width, layout.length, self.na_value, layout.style.decimal)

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
            self._check_digits(block, columns)
        except Declined:
            return None
        self._check_quotes(block, len(columns[0]))
        return Chunk(columns, self._arrow.lines(block) if self.with_lines else np.empty(0, np.int64))

    def _check_quotes(self, block: Block, row_count: int) -> None:
        if self._doubts.distrusts_quotes and b'"' in block.data and row_count <= count_line_ends(block.data.rstrip()):
            for lines in islice(self._arrow.long_rows(block), ENOUGH_LONG_ROWS):
                self._doubts.check_quotes(self.layout.dialect.split(lines, is_last=True)[0][0])

    def _check_digits(self, block: Block, columns: Sequence[NDArray[Any]]) -> None:
        """Parse the float32 columns that have large numbers once more, to see whether any was changed."""
        doubtful = {self.columns[place][0]: columns[place] for place in self._narrow_floats}
        if unchecked := [index for index, values in doubtful.items() if index not in self.said and has_large(values)]:
            wide = replace(self._arrow, columns=[(index, ColumnType(FLOAT64, 0.0)) for index in unchecked])
            lines = wide.lines(block)
            for index, exact in zip(unchecked, wide.parse(block), strict=True):
                self._doubts.check_digits(index, exact, lines)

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
        warn(
            f"{self.layout.file.path} has rows whose cells are all empty, which give samples of defaults. "
            "To pass over such rows, mark one column as required in record_defaults."
        )
        return True

    def _values(self, row: Row) -> Iterator[Any]:
        if fault := self.layout.fault(row):
            raise fault
        self._doubts.check_quotes(row)
        for index, kind in self.columns:
            try:
                yield kind.read(row.cells[index], self.layout.style, self.na_value)
            except DataError as error:
                raise self.layout.error(row.line, index, str(error)) from None

    def _chunk(self, rows: Sequence[tuple[Any, ...]]) -> Iterator[Chunk]:
        if rows:
            lines, *columns = zip(*rows, strict=True)
            for place in self._narrow_floats:
                self._doubts.check_digits(self.columns[place][0], np.array(columns[place]), np.array(lines))
            arrays = [kind.array(values) for (_, kind), values in zip(self.columns, columns, strict=True)]
            yield Chunk(arrays, np.array(lines if self.with_lines else (), np.int64))


def _with_following(first: Block, blocks: Iterator[Block], count: int, is_open: bool) -> Block:
    """Join ``count`` blocks or a few more, so that the last is likely to end outside quotes."""
    parts: list[bytes] = []
    for block in chain([first], islice(blocks, 4 * count)):
        parts.append(block.data)
        is_open ^= block.data.count(b'"') % 2 == 1
        if len(parts) >= count and not is_open:
            break
    return Block(b"".join(parts), first.line)
