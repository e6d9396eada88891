"""Checks of the arguments that transforms share."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np

from paddle_readers.errors import DataError, whole_number


def number_in(name: str, value: Any, low: float, high: float, hint: str = "") -> float:
    """Return an argument as a float from ``low`` to ``high``."""
    if isinstance(value, numbers.Real) and low <= float(value) <= high:
        return float(value)
    raise DataError(f"{name} must be a number from {low:.3g} to {high:.3g}, not {value!r}. {hint}".strip())


def numbers_of(name: str, value: Any) -> tuple[float, ...]:
    """Return one finite number, or several, as a tuple."""
    try:
        found = np.asarray(value, np.float64).reshape(-1)
    except (TypeError, ValueError):
        found = np.empty(0)
    if not found.size or not np.isfinite(found).all():
        raise DataError(f"{name} must be a number or a list of numbers, not {value!r}.")
    return tuple(found.tolist())


def interval(name: str, value: Any, low: float, high: float, centre: float | None = None) -> tuple[float, float]:
    """Return a ``(least, most)`` pair; where there is a ``centre``, one number stands for that much on either side."""
    if centre is not None and isinstance(value, numbers.Real):
        reach = number_in(name, value, 0, high - centre)
        return max(centre - reach, low), centre + reach
    ends = numbers_of(name, value)
    if len(ends) != 2 or not low <= ends[0] <= ends[1] <= high:
        raise DataError(f"{name} must be a pair (least, most) within {low:.3g} to {high:.3g}, not {value!r}.")
    return ends[0], ends[1]


def height_and_width(value: Any) -> tuple[int, int]:
    """Return ``(height, width)``; one number is a square."""
    sides = numbers_of("size", value)
    if len(sides) > 2:
        raise DataError(f"size is (height, width), or one number; got {value!r}.")
    return whole_number("Each side of size", sides[0], 1), whole_number("Each side of size", sides[-1], 1)
