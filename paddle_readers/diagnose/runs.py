"""A set of sample numbers that takes almost no memory where they follow one another."""

from __future__ import annotations

from array import array
from collections.abc import Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray


class Runs:
    """Numbers in the order that they were added.

    >>> runs = Runs.of(np.array([1, 2, 5]))
    >>> runs.extend(Runs.of(np.array([6])))
    >>> list(runs), len(runs)
    ([1, 2, 5, 6], 4)
    """

    def __init__(self) -> None:
        self._bounds, self._count = array("q"), 0  # The start and stop of each run.

    @classmethod
    def of(cls, numbers: NDArray[Any]) -> Runs:
        """Return the runs of one or more numbers."""
        runs, breaks = cls(), np.flatnonzero(np.diff(numbers) != 1)
        starts, stops = numbers[np.append(0, breaks + 1)], numbers[np.append(breaks, -1)] + 1
        runs._bounds, runs._count = array("q", np.column_stack([starts, stops]).ravel().tolist()), len(numbers)
        return runs

    def extend(self, other: Runs) -> None:
        if self._bounds and other._bounds and self._bounds[-1] == other._bounds[0]:
            self._bounds[-1:] = other._bounds[1:]
        else:
            self._bounds += other._bounds
        self._count += other._count

    def __len__(self) -> int:
        return self._count

    def __iter__(self) -> Iterator[int]:
        return chain.from_iterable(map(range, self._bounds[::2], self._bounds[1::2]))
