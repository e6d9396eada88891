"""A small table, as cells of text."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError
from paddle_readers.formats.csv.doubts import RowWarnings
from paddle_readers.formats.csv.layout import Layout
from paddle_readers.formats.csv.rows import Row


@dataclass(frozen=True)
class CellTable:
    """The rows of a table as they were typed, less titles, the header and blank rows, and the line of each.

    A column is given by its number, from 0, or by its name in any letter case and spacing.
    """

    layout: Layout
    rows: list[list[str]]
    lines: list[int]

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def encoding(self) -> str:
        """The encoding that the file was read in."""
        return self.layout.file.encoding

    @property
    def header(self) -> tuple[str, ...] | None:
        """The names of the columns, if the file has them."""
        return self.layout.header

    def texts(self, column: int | str) -> list[str]:
        """Return the cells of a column."""
        index = self.layout.index(column)
        return [row[index] for row in self.rows]

    def numbers(self, column: int | str) -> NDArray[np.float64]:
        """Return a column of finite numbers; any other cell is a ``FormatError``."""
        values = []
        for row, cell in enumerate(self.texts(column)):
            if not math.isfinite(value := float(self.layout.style.plain(cell) or "nan")):
                found = f"{cell[:60]!r} is not a number" if cell.strip() else "the cell is empty, but needs a number"
                raise self.error(row, column, f"{found}. Mend or remove the row.")
            values.append(value)
        return np.array(values, np.float64)

    def error(self, row: int, column: int | str, reason: str) -> FormatError:
        """Return the error for one cell, with its file, line and column."""
        return self.layout.error(self.lines[row], self.layout.index(column), reason, may_be_header=False)


def filled_rows(layout: Layout, first_line: int) -> list[Row]:
    """Return the rows that are not blank, from a line on."""
    return [row for row in layout.dialect.rows(layout.file.blocks(first_line=first_line)) if row.extent]


def table_of(layout: Layout, rows: Sequence[Row]) -> CellTable:
    """Return the table of some rows; one that does not fit the layout is a ``FormatError``."""
    doubts = RowWarnings(layout)
    for row in rows:
        if error := layout.fault(row):
            raise error
        doubts.check_quotes(row)
    return CellTable(layout, [row.cells[: layout.width] for row in rows], [row.line for row in rows])
