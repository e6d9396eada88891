"""A dataset as a reader, whose passes are numbered like a loader's epochs."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any

from paddle_readers.core.batch import Batch
from paddle_readers.core.node import Node
from paddle_readers.errors import whole_number
from paddle_readers.randomness import derive, fresh_seed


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


def samples_of(batches: Iterator[Batch], node: Node) -> Iterator[Any]:
    """Iterate over the samples of a dataset's batches, as users get them."""
    if node.cost.leaves_python:
        batches = map(Batch.with_numpy_values, batches)
    return chain.from_iterable(map(Batch.samples, batches))


def fresh_key(node: Node) -> int:
    """Return a key for loading outside the loader; none is drawn from the user's ``np.random`` without need."""
    return fresh_seed() if node.cost.draws_keyed else 0
