"""Warnings about rows that can be read, but perhaps not as they were meant."""

from __future__ import annotations

import re
import warnings
from dataclasses import dataclass, field, replace
from typing import Any

from numpy.typing import NDArray

from paddle_readers.errors import FormatError
from paddle_readers.formats.csv.layout import Layout
from paddle_readers.formats.csv.numbers import changed_by_float32, is_number
from paddle_readers.formats.csv.rows import QUOTING_ADVICE, Row
from paddle_readers.formats.text import Block
from paddle_readers.randomness import Indices

_TRIAL_CHARACTERS = 1 << 16


@dataclass
class Doubts:
    """Warns once of rows that quotes have merged, and once for each column that float32 changes."""

    layout: Layout
    has_merged_rows: bool = False
    rounded_columns: set[int] = field(default_factory=set)

    def check_quotes(self, row: Row) -> None:
        """Warn if the lines of one row would each be a row, were its quotes ordinary characters."""
        if self.has_merged_rows or not (long_cells := [cell for cell in row.cells if "\n" in cell or "\r" in cell]):
            return
        dialect = self.layout.dialect
        # A program that writes CSV doubles the quotes within a cell, and prose has a space after a comma.
        prose = "" if dialect.spaced or dialect.delimiter not in ",;" else f"|{dialect.delimiter} "
        if any(re.search(f'"{prose}', cell) for cell in long_cells):
            return
        text = dialect.joined(row.cells)[:_TRIAL_CHARACTERS].encode("utf-8", "surrogateescape")
        lines = replace(dialect, quoted=False).split(Block(text, row.line), is_last=True)[0]
        numeric = [place for place, cell in enumerate(row.cells[: self.layout.width]) if is_number(cell)]
        whole = [line for line in lines if not self.layout.fault(line)]
        alike = sum(all(is_number(line.cells[place].strip() or "0") for place in numeric) for line in whole)
        if alike > 1 and 4 * alike > 3 * len(lines):
            self.has_merged_rows = True
            reason = f"quotes join lines {row.line} to {row.last_line} into one row, though each looks like a row."
            warnings.warn(str(FormatError(f"{reason} {QUOTING_ADVICE}", self.layout.file.path, row.line)), stacklevel=2)

    def check_digits(self, column: int, exact: NDArray[Any], lines: Indices) -> None:
        """Warn if float32 changes a digit before the point of a column's values, which are on these lines."""
        if column not in self.rounded_columns and (is_changed := changed_by_float32(exact)).any():
            self.rounded_columns.add(column)
            row = int(is_changed.argmax())
            reason = f"{rounding_of(exact[row])} The first rows chose that type; pass 'float64' in record_defaults=."
            warnings.warn(str(self.layout.error(int(lines[row]), column, reason, may_be_header=False)), stacklevel=2)


def rounding_of(value: Any) -> str:
    """Say what float32 makes of a large number."""
    return f"{value.item()!r} becomes {value.astype('float32').item():.0f} as float32."
