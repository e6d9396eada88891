"""Arrays that may differ in shape and dtype, or be missing, as the rows of one cache entry."""

from __future__ import annotations

import json
import math
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.formats.cache.entries import Arrays, CacheEntry
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Indices

_GAP = -1


def pack_rows(runs: Iterable[Sequence[NDArray[Any] | None]]) -> Iterator[Arrays]:
    """Yield the pieces of an entry: the rows' bytes, where each starts, and its kind (a dtype and a shape)."""
    kinds: dict[tuple[str, tuple[int, ...]], int] = {}
    offset = 0
    yield {"bytes": np.zeros(0, np.uint8)}
    for run in runs:
        places = np.full((len(run), 2), _GAP, np.int64)
        for place, row in zip(places, run, strict=True):
            if row is not None:
                place[:] = offset, kinds.setdefault((row.dtype.str, row.shape), len(kinds))
                offset += row.nbytes
                yield {"bytes": np.ascontiguousarray(row).reshape(-1).view(np.uint8)}
        yield {"places": places}
    yield {"kinds": np.frombuffer(json.dumps(list(kinds)).encode(), np.uint8)}


class RaggedRows:
    """Reads what ``pack_rows`` wrote; pickled without its data."""

    def __init__(self, entry: CacheEntry) -> None:
        self._entry = entry
        self._bytes, self._places = entry.arrays["bytes"], entry.arrays["places"]
        self._kinds = [(np.dtype(dtype), shape) for dtype, shape in json.loads(entry.arrays["kinds"].tobytes())]

    def __reduce__(self) -> tuple[Any, ...]:
        return RaggedRows, (self._entry,)

    def gaps(self) -> Indices:
        """Return the rows that are missing."""
        return np.flatnonzero(self._places[:, 1] == _GAP)

    def take(self, rows: Indices) -> Values | None:
        """Return a copy of some rows, stacked if all rows are alike; ``None`` if one of them is missing."""
        offsets, kinds = self._places[rows].T
        if (kinds == _GAP).any():
            return None
        if len(self._kinds) == 1 and len(self._bytes):
            dtype, shape = self._kinds[0]
            alike: NDArray[Any] = self._bytes.view(dtype).reshape(-1, *shape)
            places: Indices = offsets // (math.prod(shape) * dtype.itemsize)
            return alike.take(places, 0)
        return [self._row(offset, *self._kinds[kind]) for offset, kind in zip(offsets, kinds, strict=True)]

    def _row(self, offset: int, dtype: np.dtype[Any], shape: list[int]) -> NDArray[Any]:
        return self._bytes[offset : offset + math.prod(shape) * dtype.itemsize].copy().view(dtype).reshape(shape)
