"""``shuffle``: a new order within a sliding window."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Feed, Pass, Stage
from paddle_readers.cost import KEYED
from paddle_readers.randomness import Draws, derive


@dataclass(frozen=True, eq=False)
class Shuffled(Stage):
    """Each sample delayed by a random number of places below ``window``.

    A sample leaves at ``max(position, window - 1) + uniform(0, window)``. So the order does not depend on how the
    feed cuts its chunks, and a stream no longer than the window is shuffled uniformly.
    """

    window: int

    own_cost = KEYED

    @property
    def length(self) -> int | None:
        return self.feed.length

    def unshuffled(self) -> Feed:
        return self.feed.unshuffled()

    def chunks(self, run: Pass) -> Iterator[Batch]:
        key = derive(run.key, "shuffle")
        held: list[Batch] = []
        times = np.empty(0)
        timed = read = 0
        for chunk in itertools.chain(self.feed.chunks(run.fork("shuffled")), [None]):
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
