"""Writing predictions as CSV."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Sequence
from typing import Any

from paddle_readers.errors import warn

# A sign alone and a signed number are common class names, and no formula.
_FORMULA = re.compile(r"(?![-+=@]\Z|[-+][0-9.]+\Z)(\s*[-+=@]|[\t\r])")


def without_formulas(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """Put an apostrophe before each cell that a spreadsheet would run as a formula, and warn of it."""
    if formulas := [cell for row in rows for cell in row if _FORMULA.match(cell)]:
        warn(
            f"{len(formulas)} cell(s), such as {formulas[0]!r}, got a ' in front so that a spreadsheet does not run "
            "them as formulas. Pass --verbatim if a program reads the result, as in a competition."
        )
    return [[f"'{cell}" if _FORMULA.match(cell) else cell for cell in row] for row in rows]


def as_csv(rows: Sequence[Sequence[str]]) -> str:
    """Return rows that end in a line feed."""
    file = io.StringIO()
    for row in rows:
        # Older Pythons quote a carriage return only if it is part of lineterminator.
        quoting: Any = csv.QUOTE_ALL if any("\r" in cell for cell in row) else csv.QUOTE_MINIMAL
        csv.writer(file, lineterminator="\n", quoting=quoting).writerow(row)
    return file.getvalue()
