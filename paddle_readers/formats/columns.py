"""Columns: raw values that can be gathered by row."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Mapping, Set
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError
from paddle_readers.randomness import Indices

Values = NDArray[Any] | list[Any]
"""One field of several samples: stacked, or a list where they are text or may differ in shape."""


class Column(ABC):
    """The raw values of one field."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def take(self, rows: Indices) -> Values:
        """Return the values of some rows, in a container that the caller may change."""

    def pieces(self, size: int = 1 << 16) -> Iterator[Values]:
        """Yield all values a few at a time, since a copy of them all could be much of a narrow table's memory."""
        return (self.take(np.arange(start, min(start + size, len(self)))) for start in range(0, len(self), size))

    def origin(self, row: int) -> str | None:
        """Say where a row is listed, such as ``Train.csv line 18``."""
        return None


class ArrayColumn(Column):
    """The rows of an array, which is not copied."""

    def __init__(self, array: NDArray[Any]) -> None:
        self.array = array
        self._is_contiguous, self._holds_objects = array.flags.c_contiguous, array.dtype.kind in "OSUT"

    def __len__(self) -> int:
        return len(self.array)

    def take(self, rows: Indices) -> Values:
        # `take` is the faster gather, but it would copy a strided array whole on every call.
        values = self.array.take(rows, 0) if self._is_contiguous else self.array[rows]
        return values.tolist() if self._holds_objects else values


def object_array(values: Iterable[Any]) -> NDArray[np.object_]:
    """Return a one-dimensional array of the values themselves, however they are nested."""
    return np.fromiter(values, object)


def as_column(values: Any) -> Column:
    """Return the column of an array, a tensor, a pandas object or any sequence."""
    if isinstance(values, Column):
        return values
    if isinstance(values, str | bytes | Mapping | Set) or not hasattr(values, "__len__") or not np.iterable(values):
        raise DataError(f"A field needs one value for each sample, in a list or an array; got {values!r:.60}.")
    return ArrayColumn(np.asarray(values) if hasattr(values, "__array__") else object_array(values))
