"""The protocol of everything that can be indexed."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.node import Loadable, Node
from paddle_readers.errors import DataError, StrPath
from paddle_readers.randomness import Draws, Indices


class Rows(Node, Loadable):
    """A length, and ``load(rows, draws)``, which gives a batch that shares no memory with the data."""

    @abstractmethod
    def __len__(self) -> int: ...

    @abstractmethod
    def load(self, items: Indices, draws: Draws) -> Batch: ...

    @property
    def is_empty(self) -> bool:
        return not len(self)

    def select(self, names: Sequence[str]) -> Rows | None:
        """Return the same rows with only these fields, or ``None`` if the others have to be loaded anyway."""
        return None

    def leaving_compact(self, name: str) -> Rows | None:
        """Return the same rows with a field of pictures in its decoder's compact form, if that can be had."""
        return None

    def cached(self, rows: Indices, root: StrPath | None) -> Rows:
        """Return the same, with the decoding of some rows kept on disk where that pays."""
        return self

    def checked(self, indices: Any) -> Indices:
        """Return the rows that a user's indices, slice or boolean mask stand for."""
        length = len(self)
        if isinstance(indices, slice):
            return np.arange(*indices.indices(length), dtype=np.int64)
        array = np.asarray(indices if hasattr(indices, "__len__") or not np.iterable(indices) else list(indices))
        if array.dtype == bool and array.shape == (length,):
            return np.flatnonzero(array)
        if array.ndim != 1 or (array.size and array.dtype.kind not in "iu"):
            raise DataError(f"Expected a list of integers, or a mask of {length} booleans; got {indices!r:.60}.")
        array = array.astype(np.int64)
        if (outside := (array < -length) | (array >= length)).any():
            raise IndexError(f"There is no sample {array[outside][0]}: the dataset has {length}.")
        array[array < 0] += length
        return array
