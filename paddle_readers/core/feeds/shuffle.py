"""``shuffle``: a new order within a sliding window."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Feed, Pass, Reordering
from paddle_readers.core.feeds.cursor import Cursor
from paddle_readers.core.feeds.lanes import WHOLE, Lane
from paddle_readers.cost import KEYED
from paddle_readers.randomness import Draws, derive


@dataclass(frozen=True, eq=False)
class Shuffled(Reordering):
    """Each sample delayed by a random number of places below ``window``.

    A sample leaves at ``max(position, window - 1) + uniform(0, window)``. So the order does not depend on how the
    feed cuts its chunks, and a stream no longer than the window is shuffled uniformly.
    """

    window: int

    verb = "shuffle"
    own_cost = KEYED

    @property
    def length(self) -> int | None:
        return self.feed.length

    def unshuffled(self) -> Feed:
        return self.feed.unshuffled()

    def chunks(self, run: Pass) -> Iterator[Batch]:
        return self._delayed(self.feed.chunks(run.fork("shuffled")), derive(run.key, "shuffle"), 0)

    def lane_chunks(self, run: Pass, lane: Lane, start: int) -> Iterator[Batch]:
        # Past the first two windows, all that lay a window back has left, and the rest keeps its order without it.
        first = start - self.window if start >= 2 * self.window else 0
        key = derive(run.key, "shuffle", *(() if lane == WHOLE else lane))
        cursor = Cursor(self._delayed(self.feed.lane_chunks(run.fork("shuffled"), lane, first), key, first))
        cursor.pass_over(start - first)
        yield from cursor.rest()

    def _delayed(self, chunks: Iterator[Batch], key: int, first: int) -> Iterator[Batch]:
        held: list[Batch] = []
        times = np.empty(0)
        timed = read = first
        for chunk in itertools.chain(chunks, [None]):
            if chunk is not None:
                held.append(chunk)
                read += len(chunk)
                if read - timed < self.window:
                    continue
            if not held:
                return
            positions = np.arange(timed, read)
            delays = Draws(key, positions).uniform(1, 0, self.window)[:, 0]
            times = np.concatenate([times, np.maximum(positions, self.window - 1) + delays])
            # Nothing that is yet to be read can leave before `read`.
            is_due = times < (np.inf if chunk is None else read)
            due, later = np.flatnonzero(is_due), np.flatnonzero(~is_due)
            pool = Batch.join(held)
            yield pool.take(due[np.argsort(times[due])])
            held, times, timed = [pool.take(later)], times[later], read
