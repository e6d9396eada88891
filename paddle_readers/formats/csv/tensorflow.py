"""TensorFlow's ``decode_csv``, with its strictness."""

from __future__ import annotations

import numbers
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import Any

from numpy.typing import NDArray

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.csv.arrow import CSVParser, Declined
from paddle_readers.formats.csv.columns import ColumnType, declared_types
from paddle_readers.formats.csv.numbers import FLOAT
from paddle_readers.formats.csv.rows import QUOTED, Dialect
from paddle_readers.formats.text.lines import Block

_FEW_LINES = 16  # Python is done with these before Arrow has started.


def decode_csv(
    lines: str | bytes | Iterable[str | bytes],
    record_defaults: Sequence[Any],
    field_delim: str = ",",
    use_quote_delim: bool = True,
    na_value: str = "",
    select_cols: Sequence[int] | None = None,
) -> list[Any]:
    """Parse one line into a list of scalars, or several into a list of columns, as ``tf.io.decode_csv`` does.

    A column of numbers is an array, and one of text a list. Lines come without their ends. ``record_defaults`` is
    that of ``CSVDataset``, which is the tolerant way to read whole files.

    >>> name, weight = decode_csv("cat,", [["None"], [4.0]])
    >>> name, float(weight)
    ('cat', 4.0)
    >>> decode_csv(["cat,1", ",2"], [["None"], "int32"])
    [['cat', 'None'], array([1, 2], dtype=int32)]
    """
    if not isinstance(field_delim, str) or len(field_delim) != 1 or field_delim in "\r\n":
        raise DataError(f"field_delim must be one character, not {field_delim!r}.")
    types = declared_types(record_defaults)
    columns = list(zip(_positions(select_cols, len(types)), types, strict=True))
    parser = _LineParser(Dialect(field_delim, use_quote_delim), columns, na_value, select_cols is not None)
    if isinstance(lines, str | bytes) or not isinstance(lines, Iterable):
        return [column[0] for column in parser.parse([_as_text(lines)], is_single=True)]
    arrays = parser.parse([line if type(line) is str else _as_text(line) for line in lines], is_single=False)
    return [array.tolist() if array.dtype == object else array for array in arrays]


def _positions(select_cols: Sequence[int] | None, count: int) -> Sequence[int]:
    if select_cols is None:
        return range(count)
    chosen = list(select_cols)
    if not all(isinstance(c, numbers.Integral) for c in chosen) or any(a >= b for a, b in pairwise([-1, *chosen])):
        raise DataError(f"select_cols must be increasing column numbers from 0, not {select_cols!r:.60}.")
    if len(chosen) != count:
        raise DataError(
            f"select_cols has {len(chosen)} columns and record_defaults {count}. Give one default for each."
        )
    return chosen


def _as_text(line: object) -> str:
    if isinstance(line, str):
        return str(line)
    if not isinstance(line, bytes):
        raise DataError(f"decode_csv takes a line of text or a list of lines, but found {line!r:.60}.")
    try:
        return line.decode()
    except UnicodeDecodeError:
        raise DataError(f"{line[:60]!r} is not UTF-8. Decode it first, or use CSVDataset.") from None


@dataclass(frozen=True)
class _LineParser:
    dialect: Dialect
    columns: Sequence[tuple[int, ColumnType]]
    na_value: str
    is_selection: bool

    def parse(self, lines: list[str], is_single: bool) -> list[NDArray[Any]]:
        if len(lines) > _FEW_LINES:
            with suppress(Declined):
                return self._parse_together(lines)
        rows = []
        for number, line in enumerate(lines, 1):
            try:
                rows.append(self._values(line))
            except DataError as error:
                raise FormatError(f"{error} The line is {line[:60]!r}.", line=None if is_single else number) from None
        return [kind.array([row[place] for row in rows]) for place, (_, kind) in enumerate(self.columns)]

    def _parse_together(self, lines: list[str]) -> list[NDArray[Any]]:
        data = "\n".join(lines).encode("utf-8", "surrogatepass")
        length = max(lines[0].count(self.dialect.delimiter) if self.is_selection else 0, self.columns[-1][0]) + 1
        arrow = CSVParser(self.dialect, self.columns, length, length, self.na_value)
        if b"\r" in data or data.count(b"\n") >= len(lines) or arrow.whole_rows(Block(data, 1))[1].data:
            raise Declined
        if self.dialect.quoted and b'"' in data and not arrow.has_quoted_cell(data):
            raise Declined  # TensorFlow refuses a quote within a cell.
        arrays = arrow.parse(Block(data, 1))
        if len(arrays[0]) != len(lines):
            raise Declined
        return arrays

    def _values(self, line: str) -> list[Any]:
        needed = self.columns[-1][0] + 1
        cells = list(islice(self._cells(line), needed if self.is_selection else None))
        if len(cells) != needed:
            raise DataError(f"it has {len(cells)} cell(s) instead of {needed}. Check field_delim and record_defaults.")
        values = []
        for index, kind in self.columns:
            try:
                values.append(self._value(cells[index], kind))
            except DataError as error:
                raise DataError(f"column {index}: {error}") from None
        return values

    def _value(self, cell: str, kind: ColumnType) -> Any:
        if cell in ("", self.na_value):
            return kind.fill(cell)
        if kind.is_text:
            return cell
        if not FLOAT.fullmatch(number := cell.strip(" \t\r\n\v\f")):
            raise DataError(f"{cell[:60]!r} is not a number. Mend it, or pass it as na_value.")
        return kind.convert(number, cell)

    def _cells(self, line: str) -> Iterator[str]:
        delimiter, quoted = self.dialect.delimiter, self.dialect.quoted
        start = 0
        while line and start <= len(line):
            if quoted and line.startswith('"', start):
                match = QUOTED.match(line, start)
                if not match or line[match.end() : match.end() + 1] not in ("", delimiter):
                    raise DataError("a quoted cell must end with a quote, before the delimiter. Double those within.")
                cell, start = match[1].replace('""', '"'), match.end() + 1
            else:
                end = line.find(delimiter, start)
                cell = line[start : None if end < 0 else end]
                if re.search('["\r\n]' if quoted else "[\r\n]", cell):
                    raise DataError("a cell with a quote or a line end must be in quotes. Strip the line's end first.")
                start += len(cell) + 1
            yield cell
