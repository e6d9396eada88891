"""The one dtype of a column of numbers, and the numbers that it can hold."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError

DTYPES = ("int64", "float32", "float64")

_FLOAT32 = np.finfo(np.float32)
_TINIEST, _LARGEST = float(_FLOAT32.tiny), float(_FLOAT32.max)
_WHOLE_32, _WHOLE_64 = 2**24, 2**53  # Up to these, floats hold every whole number.
_NUMBERS = {int, float, type(None)}


@dataclass(frozen=True)
class Numbers:
    """How a column's numbers, and its lists of nothing but numbers, are delivered. Its other values stay as they are.

    A float32 is rounded to about seven digits. Unless it ``is_asked`` for, the rounding may not reach the digits
    before the point.
    """

    name: str
    dtype: str
    is_asked: bool = False

    @classmethod
    def inferred(cls, name: str, values: Iterable[Any]) -> Numbers | None:
        """Return what suits some values, if they are all numbers, lists of numbers, or gaps."""
        leaves = _leaves(list(values))
        numbers = [leaf for leaf in leaves if leaf is not None]
        if not numbers or not set(map(type, numbers)) <= _NUMBERS:
            return None
        if set(map(type, numbers)) == {int}:
            return cls(name, "int64")
        if any(type(number) is int and abs(number) > _WHOLE_64 for number in numbers):
            return None
        sizes = (abs(number) for number in numbers if number and math.isfinite(number))
        return cls(name, "float32" if all(_TINIEST <= size <= _WHOLE_32 for size in sizes) else "float64")

    def fitted(self, value: Any) -> Any:
        """Return a value as it is delivered, or raise a ``DataError`` if that would change it."""
        if type(value) in (int, float):
            number = self._exact(value)
            is_too_large = type(number) is int and not -(2**63) <= number < 2**63
            return number if is_too_large else _SCALARS[self.dtype](number)
        return self._in_lists(value) if type(value) is list and set(map(type, _leaves(value))) <= _NUMBERS else value

    def surely_fit(self, floats: NDArray[np.float64]) -> bool:
        """Tell whether ``fitted`` would accept these, whether they were written as whole numbers or not."""
        sizes = np.abs(floats)
        if self.dtype == "float64" or self.is_asked:
            return bool((sizes < _WHOLE_64).all())
        return bool(((sizes <= _WHOLE_32) & ((sizes >= _TINIEST) | (sizes == 0))).all())

    def _in_lists(self, value: Any) -> Any:
        if type(value) is list:
            return list(map(self._in_lists, value))
        if value is None:
            return None
        # A batch makes float32 of Python's own floats.
        return np.float64(self._exact(value)) if self.dtype == "float64" else self._exact(value)

    def _exact(self, number: float) -> float:
        size, is_float = abs(number), type(number) is float
        if self.dtype == "int64":
            fits = not is_float or (number.is_integer() and size < _WHOLE_64)
        elif self.dtype == "float64":
            fits = is_float or size <= _WHOLE_64
        elif size <= _LARGEST:
            fits = self.is_asked or _TINIEST <= size <= _WHOLE_32 or float(np.float32(number)) == number
        else:
            fits = is_float and not math.isfinite(number)
        if fits:
            return int(number) if self.dtype == "int64" else float(number)
        cure = "float32" if self.dtype == "int64" else "float64" if is_float or size <= _WHOLE_64 else "object"
        origin = "as was asked" if self.is_asked else "by the first records"
        raise DataError(
            f"{self.name!r} is {self.dtype}, {origin}, and cannot hold {number!r:.40}. "
            f"Give its type: dtypes={{{self.name!r}: {cure!r}}}."
        )


_SCALARS: dict[str, Any] = {name: np.dtype(name).type for name in DTYPES}


def _leaves(values: list[Any]) -> list[Any]:
    if list not in map(type, values):
        return values
    return [leaf for value in values for leaf in (_leaves(value) if type(value) is list else [value])]
