"""One rank's steps of an epoch that is cut into lanes."""

from __future__ import annotations

import math
from collections.abc import Iterator, Sequence
from itertools import count

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Feed, Pass
from paddle_readers.core.feeds.cursor import Cursor
from paddle_readers.core.feeds.lanes import Lane
from paddle_readers.loader.plan import Plan, Task
from paddle_readers.randomness import Draws


class LaneShare:
    """Decides which lanes this rank reads, and which of their samples it keeps.

    Usually there is one lane for each rank, and a rank keeps all of its lane. After a resume on another world size, the
    ranks form ``gcd(lanes, world_size)`` groups. All ranks of a group read the same lanes, which together give every
    ``groups``-th sample of the epoch, and each keeps its own slice of every step.
    """

    def __init__(self, feed: Feed, plan: Plan, lanes: int, run: Pass) -> None:
        self._feed, self._plan, self._lanes, self._run = feed, plan, lanes, run
        self._groups = math.gcd(lanes, plan.world_size)
        self._member, self._group = divmod(plan.rank, self._groups)
        self.length = self._feed.length

    def chunks(self, offset: int) -> Iterator[Batch]:
        """Yield the group's samples from an offset of the epoch on."""
        places = range(offset + self._group, offset + self._lanes, self._groups)
        return _in_turn([self._from(place, offset) for place in places], self._plan.global_size // self._lanes + 1)

    def tasks(self, cursor: Cursor, offset: int) -> Iterator[Task]:
        """Cut what ``chunks`` gives into this rank's steps."""
        plan, length = self._plan, self.length
        spare: tuple[Batch, Draws] | None = None
        for begin in count(offset, plan.global_size) if length is None else range(offset, length, plan.global_size):
            end = begin + plan.global_size if length is None else min(begin + plan.global_size, length)
            draws = Draws(self._run.key, np.arange(begin + self._group, end, self._groups, dtype=np.int64))
            pieces = list(cursor.pieces(len(draws.indices)))
            batch, size = Batch.join(pieces or [Batch({})]), plan.batch_size
            if end - begin == plan.global_size:
                mine = slice(self._member * size, (self._member + 1) * size)
                batch, draws = batch[mine], draws[mine]
                if length is not None and length - end <= self._group:  # The last step will need a repeat.
                    spare = batch.take(np.zeros(1, np.int64)).copied(), draws[:1]
            elif not pieces and plan.even and not plan.drop_last:
                batch, draws = spare or self._sample_at(begin)
            else:
                rows = plan.last_rows(end - begin, len(batch), self._groups) % max(len(batch), 1)
                batch, draws = batch.take(rows), draws[rows]
            yield Task(draws, batch, end - begin if len(draws.indices) else 0, end)
        for _ in cursor.rest():  # There may be bad rows after the last sample.
            pass

    def _from(self, place: int, offset: int) -> Iterator[Batch]:
        """Yield the rest, after the epoch's ``offset``, of the lane that gives the epoch's sample number ``place``."""
        lane = Lane(place % self._lanes, self._lanes)
        return self._feed.lane_chunks(self._run, lane, lane.share(offset))

    def _sample_at(self, place: int) -> tuple[Batch, Draws]:
        return next(Cursor(self._from(place, place)).pieces(1)), Draws(self._run.key, np.array([place], np.int64))


def _in_turn(lanes: Sequence[Iterator[Batch]], size: int) -> Iterator[Batch]:
    """Yield a sample of each lane in turn, taking ``size`` from each at a time. No lane is longer than those before."""
    if len(lanes) == 1:
        yield from lanes[0]
        return
    cursors = [Cursor(lane) for lane in lanes]
    while batches := [Batch.join(pieces) for cursor in cursors if (pieces := list(cursor.pieces(size)))]:
        yield Batch.interleave(batches, np.arange(sum(map(len, batches)), dtype=np.int64) % len(batches))
