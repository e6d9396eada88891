"""The types of columns that nobody declared."""

from __future__ import annotations

import math
import re
from collections.abc import Collection, Iterable, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from paddle_readers.errors import FormatError
from paddle_readers.formats.csv.columns import FLOAT32, FLOAT64, INT64, TEXT, ColumnType
from paddle_readers.formats.csv.layout import Layout
from paddle_readers.formats.csv.numbers import (
    EXACT_IN_FLOAT32,
    GAP_WORDS,
    INTEGER,
    LEADING_ZERO,
    NumberStyle,
    changed_by_float32,
    is_number,
)
from paddle_readers.formats.csv.reader import Chunk, TypedReader
from paddle_readers.formats.csv.rows import Row

Sample = tuple[Layout, int, Sequence[Row]]
"""The first rows of one file, and the position of a column in them."""

Located = tuple[Layout, list[tuple[int, ColumnType]]]
"""A file's layout, and the position and type of each column in it."""

_LONG_INTEGER = re.compile(r"([+-]?[0-9]{16,20})(?:\.0*)?")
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
    """Return the first of int64, float32, float64 and text that holds a column's first cells."""
    cells = {(row.cells[index].strip(), layout.style) for layout, index, rows in samples for row in rows}
    filled = {(cell, style) for cell, style in cells if cell not in ("", na_value.strip())}
    numbers = [style.plain(cell) or "" for cell, style in filled]
    integers = [number for number in numbers if INTEGER.fullmatch(number)]
    has_digits = any(not number[-1:].isalpha() for number in numbers)  # Nan and Inf are also names.
    if not has_digits or any(map(_is_code, integers)):
        return Inferred(TEXT.name)
    if not all(numbers):
        return Inferred(TEXT.name, _stray_text(samples, na_value))
    return Inferred(INT64.name) if len(integers) == len(cells) else _float_type(numbers)


def widened(types: Sequence[ColumnType], files: Iterable[Located], na_value: str) -> list[ColumnType]:
    """Read files whole, and make floats of the columns of integers that have a fraction or a gap further down.

    Any other odd cell stays a bad row.
    """
    cells: dict[int, dict[NumberStyle, set[str]]] = {n: {} for n, kind in enumerate(types) if kind.dtype == INT64}
    count, text = 0, Inferred(TEXT.name).kind
    with suppress(FormatError):  # It is raised again when the samples are read, in its place among them.
        for layout, columns in files if cells else ():
            for chunk in TypedReader(layout, [(columns[n][0], text) for n in cells], na_value):
                if isinstance(chunk, Chunk):
                    for found, column in zip(cells.values(), chunk.columns, strict=True):
                        found.setdefault(layout.style, set()).update(column.tolist())
                        count += len(column)
                if (count := count + 1) > _MOST_CELLS:
                    break
    return [_wider(cells[n], na_value) if n in cells else kind for n, kind in enumerate(types)]


def _wider(cells: dict[NumberStyle, set[str]], na_value: str) -> ColumnType:
    odd = [(cell.strip(), style) for style, found in cells.items() for cell in found if not cell.isdigit()]
    if all(cell not in ("", na_value.strip()) and INTEGER.fullmatch(style.plain(cell) or "0") for cell, style in odd):
        return Inferred(INT64.name).kind
    numbers = [number for style, found in cells.items() for cell in found if (number := style.plain(cell))]
    return _float_type(numbers).kind


def _is_code(integer: str) -> bool:
    return bool(LEADING_ZERO.fullmatch(integer)) or len(integer) > 20 or abs(int(integer)) >= 2**63


def _float_type(numbers: Collection[str]) -> Inferred:
    """Return the narrowest type that keeps the digits before the point of numbers that are not all integers."""
    long_ones = (int(match[1]) for number in numbers if (match := _LONG_INTEGER.fullmatch(number)))
    if any(abs(integer) > 2**53 for integer in long_ones):
        return Inferred(TEXT.name)
    values = np.array(list(map(float, numbers)))
    are_large_integers = np.abs(values).max() > EXACT_IN_FLOAT32 and all(map(INTEGER.fullmatch, numbers))
    return Inferred((FLOAT64 if are_large_integers or changed_by_float32(values).any() else FLOAT32).name)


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
