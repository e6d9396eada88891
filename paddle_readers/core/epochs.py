"""A dataset as a reader: numbered passes, loaded in pieces."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

from paddle_readers.core.batch import Batch
from paddle_readers.errors import SampleError, whole_number
from paddle_readers.randomness import Indices, derive, fresh_seed

_PIECE_BYTES = 8 << 20  # From 4 MiB on, numpy asks for huge pages.


class EpochReader:
    """A reader whose k-th pass has the key of the loader's epoch k; without a seed, each has a fresh one."""

    def __init__(self, read: Callable[[int], Iterator[Any]], seed: int | None, is_random: bool) -> None:
        self._read = read
        self._seed = None if seed is None else whole_number("seed", seed, 0)
        self._is_random = is_random
        self._epoch = 0

    def __call__(self) -> Iterator[Any]:
        if self._seed is None:
            return self._read(fresh_seed() if self._is_random else 0)
        self._epoch += 1
        return self._read(derive(self._seed, self._epoch - 1))


def in_growing_pieces(load: Callable[[Indices], Batch], order: Indices, most: int) -> Iterator[Batch]:
    """Load an order in pieces that grow from one sample, so that the first comes at once and the rest cheaply."""
    start, size = 0, 1
    while start < len(order):
        try:
            piece = load(order[start : start + size])
        except SampleError:
            if size == 1:
                raise
            size = most = 1  # The samples before the bad one are still due.
            continue
        sample_bytes = sum(getattr(values[0], "nbytes", 0) for values in piece.columns.values())
        yield piece
        start += size
        size = min(4 * size, most, 1 + _PIECE_BYTES // max(sample_bytes, 1))
