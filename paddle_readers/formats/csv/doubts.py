"""Warnings about rows that can be read, but perhaps not as they were meant."""

from __future__ import annotations

import re
from dataclasses import dataclass, field, replace
from typing import Any

from numpy.typing import NDArray

from paddle_readers.errors import FormatError, warn
from paddle_readers.formats.csv.layout import Layout
from paddle_readers.formats.csv.numbers import changed_by_float32, is_number
from paddle_readers.formats.csv.rows import QUOTING_ADVICE, Row
from paddle_readers.formats.text.lines import Block
from paddle_readers.randomness import Indices

MERGED_ROWS, TOTALS, NULS = TOPICS = "merged rows", "totals", "NULs"
ENOUGH_LONG_ROWS = 30
"""So many sound rows of several lines show that a file's quotes are meant."""

_TRIAL_CHARACTERS = 1 << 16
_TOTAL = re.compile(r"((grand )?totals?|sum|[合总總][计計])[:：]?", re.IGNORECASE)


@dataclass
class RowWarnings:
    """Warns about one file. ``said`` has the topics that need no other warning, and may be shared among files."""

    layout: Layout
    said: set[object] = field(default_factory=set)
    long_rows: int = 0

    @property
    def distrusts_quotes(self) -> bool:
        return self.long_rows < ENOUGH_LONG_ROWS and MERGED_ROWS not in self.said

    def check_quotes(self, row: Row) -> None:
        """Warn if the lines of one row would each be a row, were its quotes ordinary characters."""
        long_cells = [cell for cell in row.cells if "\n" in cell or "\r" in cell]
        if not long_cells or not self.distrusts_quotes:
            return
        self.long_rows += 1
        dialect = self.layout.dialect
        # A program that writes CSV doubles the quotes within a cell, and prose has a space after a comma.
        signs_of_care = '"' if dialect.spaced else f'"|{dialect.delimiter} '
        if dialect.delimiter in ",;" and any(re.search(signs_of_care, cell) for cell in long_cells):
            return
        text = dialect.joined(row.cells)[:_TRIAL_CHARACTERS].encode("utf-8", "surrogateescape")
        lines = replace(dialect, quoted=False).split(Block(text, row.line), is_last=True)[0]
        numeric = [place for place, cell in enumerate(row.cells[: self.layout.width]) if is_number(cell)]
        whole = [line for line in lines if not self.layout.fault(line)]
        alike = sum(all(is_number(line.cells[place].strip() or "0") for place in numeric) for line in whole)
        if alike > 1 and 4 * alike > 3 * len(lines):
            reason = f"quotes join lines {row.line} to {row.last_line} into one row, though each looks like a row."
            self._say(MERGED_ROWS, FormatError(f"{reason} {QUOTING_ADVICE}", self.layout.file.path, row.line))

    def check_nuls(self, block: Block) -> None:
        """Warn of a NUL, which cannot be seen but stays in its cell."""
        if NULS not in self.said and (position := block.data.find(0)) >= 0:
            reason = "it has a NUL character, which is kept in its cell. If that is padding, take it out of the file."
            self._say(NULS, FormatError(reason, self.layout.file.path, block.cut(position)[1].line))

    def check_end(self, block: Block) -> None:
        """Warn if the last block of a file ends with a spreadsheet's row of totals."""
        filled = block.data.rstrip(b" \t\r\n,;")
        start = max(filled.rfind(b"\n"), filled.rfind(b"\r")) + 1
        rows = self.layout.dialect.sample(Block(filled[start : start + _TRIAL_CHARACTERS], 0))
        cells = [cell.strip() for row in rows for cell in row.cells if cell.strip()]
        if cells[1:] and _TOTAL.fullmatch(cells[0]) and all(map(is_number, cells[1:])):
            reason = f"the last row, {cells[0]!r}, is read as a sample. If it sums up the others, remove it."
            self._say(TOTALS, FormatError(reason, self.layout.file.path, block.cut(start)[1].line))

    def check_digits(self, column: int, exact: NDArray[Any], lines: Indices) -> None:
        """Warn if float32 changes a digit before the point of a column's values, which are on these lines."""
        if (is_changed := changed_by_float32(exact)).any():
            row = int(is_changed.argmax())
            reason = f"{rounding_of(exact[row])} To keep it, give the column 'float64' in record_defaults=."
            self._say(column, self.layout.error(int(lines[row]), column, reason, may_be_header=False))

    def _say(self, topic: object, doubt: FormatError) -> None:
        if topic not in self.said:
            self.said.add(topic)
            warn(str(doubt))


def rounding_of(value: Any) -> str:
    """Say what float32 makes of a large number."""
    return f"{value.item()!r} becomes {value.astype('float32').item():.0f} as float32."
