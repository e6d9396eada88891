"""Index arithmetic on the lengths of a batch of sequences."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError

Ints = NDArray[np.int64]
Array = NDArray[Any]


def from_offsets(offsets: Any) -> Ints:
    """Give the lengths for the rows at which sequences begin, followed by the number of rows."""
    bounds = np.asarray(offsets, np.int64).ravel()
    if bounds[:1].tolist() != [0] or (np.diff(bounds) < 0).any():
        raise DataError(f"A LoD holds offsets that rise from 0, like [0, 2, 5] for lengths 2 and 3, not {bounds}.")
    return np.diff(bounds)


def starts(lengths: Ints) -> Ints:
    """Give the row at which each sequence begins."""
    return np.cumsum(lengths) - lengths


def owners(lengths: Ints) -> Ints:
    """Give, for each row, the number of its sequence."""
    return np.repeat(np.arange(len(lengths)), lengths)


def positions(lengths: Ints) -> Ints:
    """Give, for each row, its place within its sequence."""
    return np.arange(lengths.sum()) - np.repeat(starts(lengths), lengths)


def runs(firsts: Ints, counts: Ints) -> Ints:
    """Give `counts[i]` consecutive rows from each `firsts[i]` on."""
    return np.repeat(firsts, counts) + positions(counts)


def windows(lengths: Ints, first: int, size: int) -> Ints:
    """Give each row's `size` neighbours from the offset `first` on; one outside its sequence is the row after the last.

    >>> windows(np.array([2, 1]), -1, 3).tolist()
    [[3, 0, 1], [0, 1, 3], [3, 2, 3]]
    """
    offsets, total = np.arange(first, first + size), lengths.sum()
    places = positions(lengths)[:, None] + offsets
    is_inside = (places >= 0) & (places < np.repeat(lengths, lengths)[:, None])
    return np.where(is_inside, np.arange(total)[:, None] + offsets, total)


class Schedule:
    """The rows of a batch in the order in which a recurrence visits them: by time, and the longest sequence first.

    The sequences that are still running at any time are then the first ones of the time before, so nothing is padded.
    A table of states has one initial row for each sequence, followed by one row for each visit.

    >>> schedule = Schedule(np.array([1, 0, 2]))
    >>> schedule.rows.tolist(), schedule.sequences.tolist(), schedule.previous.tolist()
    ([1, 0, 2], [2, 0, 1], [0, 1, 3])
    """

    def __init__(self, lengths: Ints, is_reverse: bool = False) -> None:
        self.sequences = np.argsort(-lengths, kind="stable")
        running = len(lengths) - np.cumsum(np.bincount(lengths))[:-1]
        self.ranks, times = positions(running), owners(running)
        visited = self.sequences[self.ranks]
        self.rows = starts(lengths)[visited] + (lengths[visited] - 1 - times if is_reverse else times)
        self.visits = np.empty_like(self.rows)
        self.visits[self.rows] = np.arange(len(self.rows))

        bounds = [0, *np.cumsum(running).tolist()]
        earlier = np.array([0, *(len(lengths) + bound for bound in bounds)])[: len(running)]
        self.previous = runs(earlier, running)
        # For each time: its visits, and the rows of a table of states that they read and write.
        self.times = [
            (slice(begin, end), slice(before, before + end - begin), slice(len(lengths) + begin, len(lengths) + end))
            for (begin, end), before in zip(pairwise(bounds), earlier.tolist(), strict=True)
        ]
