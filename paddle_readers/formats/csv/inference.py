"""The types of columns that nobody declared."""

from __future__ import annotations

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError
from paddle_readers.formats.csv.columns import FLOAT32, FLOAT64, INT64, TEXT, ColumnType
from paddle_readers.formats.csv.doubts import TOPICS
from paddle_readers.formats.csv.layout import Layout
from paddle_readers.formats.csv.numbers import (
    EXACT_IN_FLOAT32,
    GAP_WORDS,
    INTEGER,
    LEADING_ZERO,
    NumberStyle,
    is_number,
)
from paddle_readers.formats.csv.reader import Chunk, TypedReader
from paddle_readers.formats.csv.rows import Row

Sample = tuple[Layout, int, Sequence[Row]]
"""The first rows of one file, and the position of a column in them."""

Located = tuple[Layout, list[tuple[int, ColumnType]]]
"""A file's layout, and the position and type of each column in it."""

_EXACT_IN_FLOAT64 = 2**53
_MOST_CELLS = 1 << 20  # A small file may be gzipped.


class Inferred(NamedTuple):
    """The name of a column's dtype, and a warning if it is in doubt."""

    dtype: str
    warning: str = ""

    @property
    def kind(self) -> ColumnType:
        """An empty cell is ``""`` in text, NaN among floats, and an error among integers."""
        dtype = np.dtype(self.dtype)
        return ColumnType(dtype, {"O": "", "f": math.nan}.get(dtype.kind), is_inferred=True)


def infer_type(samples: Sequence[Sample], na_value: str) -> Inferred:
    """Return the type that a column's first cells call for."""
    cells = {(row.cells[index].strip(), layout.style) for layout, index, rows in samples for row in rows}
    filled = {(cell, style) for cell, style in cells if cell not in ("", na_value.strip())}
    numbers = [style.plain(cell) or "" for cell, style in filled]
    integers = [number for number in numbers if INTEGER.fullmatch(number)]
    has_digits = any(not number[-1:].isalpha() for number in numbers)  # Nan and Inf are also names.
    if not has_digits or any(map(_is_code, integers)):
        return Inferred(TEXT.name)
    if not all(numbers):
        return Inferred(TEXT.name, _stray_text(samples, na_value))
    return _number_type(numbers, has_gaps=len(filled) < len(cells))


def widened(types: Sequence[ColumnType], files: Iterable[Located], na_value: str) -> list[ColumnType]:
    """Read files whole, and choose again for the columns of integers, which may have a fraction or a gap further down.

    Any other odd cell stays a bad row.
    """
    if not (places := [place for place, kind in enumerate(types) if kind.dtype == INT64]):
        return list(types)
    numbers: dict[int, set[str]] = {place: set() for place in places}
    with_gaps: set[int] = set()
    for style, columns in _as_text(files, places, na_value):
        for place, column in zip(places, columns, strict=True):
            cells = set(map(str.strip, column.tolist()))
            filled = cells - {"", na_value.strip()}
            numbers[place].update(filter(None, map(style.plain, filled)))
            if filled != cells:
                with_gaps.add(place)
    return [_number_type(numbers[n], n in with_gaps).kind if n in numbers else kind for n, kind in enumerate(types)]


def _as_text(
    files: Iterable[Located], places: Sequence[int], na_value: str
) -> Iterator[tuple[NumberStyle, list[NDArray[Any]]]]:
    """Yield some columns of the good rows. Errors and doubts are left to come when the samples are read."""
    count, text = 0, Inferred(TEXT.name).kind
    with suppress(FormatError):
        for layout, columns in files:
            wanted = [(columns[place][0], text) for place in places]
            for chunk in TypedReader(layout, wanted, na_value, said=set(TOPICS)):
                if isinstance(chunk, Chunk):
                    yield layout.style, chunk.columns
                if (count := count + (sum(map(len, chunk.columns)) if isinstance(chunk, Chunk) else 1)) > _MOST_CELLS:
                    return


def _is_code(integer: str) -> bool:
    return bool(LEADING_ZERO.fullmatch(integer)) or len(integer) > 20 or abs(int(integer)) >= 2**63


def _number_type(numbers: Collection[str], has_gaps: bool) -> Inferred:
    """Return float32 if any number has a fraction. Integers with gaps get the narrowest type that keeps them."""
    if not all(map(INTEGER.fullmatch, numbers)):
        return Inferred(FLOAT32.name)
    if not has_gaps:
        return Inferred(INT64.name)
    largest = max((abs(float(number)) for number in numbers), default=0)
    return Inferred((FLOAT32 if largest <= EXACT_IN_FLOAT32 else FLOAT64 if largest < _EXACT_IN_FLOAT64 else TEXT).name)


def _stray_text(samples: Sequence[Sample], na_value: str) -> str:
    """Return a warning that names the first word in a column that has mostly numbers."""
    cells = [(layout, index, row, row.cells[index].strip()) for layout, index, rows in samples for row in rows]
    values = [cell for *_, cell in cells if cell not in ("", na_value) and cell.lower() not in GAP_WORDS]
    if values and 4 * sum(map(is_number, values)) >= 3 * len(values):
        for layout, index, row, cell in cells:
            if cell not in ("", na_value.strip()) and not layout.style.plain(cell):
                error = layout.error(row.line, index, layout.style.complaint(cell, allows_gaps=True))
                return f"{error} The column is read as text; record_defaults= sets its type."
    return ""
