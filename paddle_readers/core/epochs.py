"""Readers whose passes are numbered."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any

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
