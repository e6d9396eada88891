"""Numbers as they are written in tables."""

from __future__ import annotations

import re
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

INTEGER = re.compile(r"[+-]?[0-9]+")
LEADING_ZERO = re.compile(r"0[0-9]+")
FLOAT = re.compile(r"[+-]?(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:e[+-]?[0-9]+)?|inf(?:inity)?|nan)", re.I | re.A)
GAP_WORDS = frozenset(["na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "--", "\\n"])
"""What people write for a missing number, in lower case."""

EXACT_IN_FLOAT32 = 2**24
"""Beyond this, float32 lacks some of the whole numbers."""

_SPACES = " \xa0\u202f'’"
_GROUPED = {
    mark: re.compile(rf"[+-]?[1-9][0-9]{{0,2}}(?:[{separator}{_SPACES}][0-9]{{3}})+(?:[{mark}][0-9]*)?")
    for mark, separator in (".,", ",.")
}
_EITHER_WAY = re.compile(r"[+-]?[1-9][0-9]{0,2}[.,][0-9]{3}")
_TO_ASCII = str.maketrans("０１２３４５６７８９．＋－−", "0123456789.+--")
_SWAP_MARKS = str.maketrans(".,", ",.")


@dataclass(frozen=True)
class NumberStyle:
    """A file's decimal mark. Thousands separators are accepted only if the mark ``is_certain``.

    >>> NumberStyle(",", is_certain=True).plain(" 1.234,5"), NumberStyle().plain("1,234")
    ('1234.5', None)
    """

    decimal: str = "."
    is_certain: bool = False

    def plain(self, cell: str) -> str | None:
        """Return a number as Python writes it, or ``None`` if the cell holds none."""
        text = cell.strip() if cell.isascii() else cell.strip().translate(_TO_ASCII)
        swapped = text if self.decimal == "." else text.translate(_SWAP_MARKS)
        if FLOAT.fullmatch(swapped):
            return swapped
        if self.is_certain and _GROUPED[self.decimal].fullmatch(text):
            return re.sub(f"[,{_SPACES}]", "", swapped)
        return None

    def complaint(self, cell: str, allows_gaps: bool) -> str:
        """Say why a cell is not a number, and what to do."""
        other = "," if self.decimal == "." else "."
        if NumberStyle(other, is_certain=True).plain(cell):
            advice = f"Mend it, or pass decimal={other!r} if that is the file's decimal mark."
        elif allows_gaps and cell.strip().lower() in GAP_WORDS:
            advice = f"Mend it, or pass na_value={cell!r} if it marks a missing value."
        else:
            advice = "Mend or remove the row."
        return f"{cell[:60]!r} is not a number. {advice}"


POINT, COMMA = NumberStyle(".", is_certain=True), NumberStyle(",", is_certain=True)


def is_number(cell: str) -> bool:
    """Tell whether a cell is a number with either decimal mark."""
    return bool(POINT.plain(cell) or COMMA.plain(cell))


def is_ambiguous(cell: str) -> bool:
    """Tell whether a cell is like ``1,234``, whose value depends on the decimal mark."""
    return "," in cell and bool(_EITHER_WAY.fullmatch(cell.strip()))


def has_large(values: NDArray[Any]) -> bool:
    """Tell, quickly, whether float32 may change a digit before the point of any of some floats."""
    return bool(np.fmax.reduce(np.abs(values), axis=None, initial=0) >= EXACT_IN_FLOAT32)


def changed_by_float32(values: NDArray[Any]) -> NDArray[np.bool_]:
    """Tell which numbers get other digits before the point as float32. Those past int64 are measures, not ids.

    >>> changed_by_float32(np.array([20240101, 20240102, 0.1, 1e30])).tolist()
    [True, False, False, False]
    """
    sizes = np.abs(values)
    with np.errstate(over="ignore"):
        return np.asarray((sizes > EXACT_IN_FLOAT32) & (sizes < 2.0**63) & (values.astype(np.float32) != values))


def sniff_style(cells: Collection[str], delimiter: str) -> NumberStyle:
    """Return the style of a table with these cells, which is uncertain if none of them shows it."""
    if delimiter == ",":
        return POINT
    marked = [cell for cell in cells if "," in cell or "." in cell]
    lead = sum(bool(COMMA.plain(cell)) - bool(POINT.plain(cell)) for cell in marked)
    if lead:
        return COMMA if lead > 0 else POINT
    # Spreadsheets turn to semicolons just where the comma is the decimal mark.
    return COMMA if delimiter == ";" and any(map(is_ambiguous, marked)) else NumberStyle()
