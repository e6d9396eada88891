"""Cutting an epoch into steps: global batches first, then a contiguous slice for each rank."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.errors import DataError
from paddle_readers.randomness import Indices, derive
from paddle_readers.seeding import iterate_seeded


@dataclass(slots=True)
class Task:
    """One step of one rank.

    ``ids`` are indices, or places in a stream, whose samples are then in ``raw``. The step moves the epoch's offset
    by ``span`` to ``end``. ``errors`` are those of samples that were skipped on the way.
    """

    key: int
    ids: Any
    span: int
    end: int
    raw: Batch | None = None
    errors: tuple[DataError, ...] = ()

    def take(self, rows: Indices) -> Task:
        """Return the task of some of its samples."""
        ids = self.ids[rows] if isinstance(self.ids, np.ndarray) else [self.ids[row] for row in rows]
        return replace(self, ids=ids, raw=None if self.raw is None else self.raw.take(rows))


@dataclass(frozen=True)
class Plan:
    """How many samples a step has, and which of them are this rank's."""

    batch_size: int
    drop_last: bool
    rank: int
    world_size: int
    even: bool

    @property
    def global_size(self) -> int:
        return self.batch_size * self.world_size

    def count_steps(self, length: int) -> int:
        whole, rest = divmod(length, self.global_size)
        return whole + bool(len(self._share(rest)))

    def indexed(self, order: Indices, key: int, offset: int) -> Iterator[Task]:
        """Yield the tasks of an epoch's order from ``offset`` on."""
        size, mine = self.batch_size, self.rank * self.batch_size
        span, end = self.global_size, offset
        for end in range(offset + span, len(order) + 1, span):
            start = end - span + mine
            yield Task(key, order[start : start + size], span, end)
        if len(rows := self._share(max(len(order) - end, 0))):
            yield Task(key, order[(end + rows) % len(order)], len(order) - end, len(order))

    def streamed(self, batches: Iterable[Batch], key: int, offset: int) -> Iterator[Task]:
        """Yield the tasks of a stream's global batches, the first of which starts at ``offset``."""
        size, mine = self.batch_size, self.rank * self.batch_size
        for batch in batches:
            count = len(batch)
            if count == self.global_size:
                ids = np.arange(offset + mine, offset + mine + size, dtype=np.int64)
                yield Task(
                    key, ids, count, offset + count, batch if self.world_size == 1 else batch[mine : mine + size]
                )
            elif len(rows := self._share(count) % count):
                yield Task(key, offset + rows, count, offset + count, batch.take(rows))
            offset += count

    def _share(self, count: int) -> Indices:
        """Return this rank's rows of a short last batch; with ``even``, those from ``count`` on are repeats."""
        if self.drop_last:
            count = 0
        elif self.even:
            count += -count % self.world_size
        return np.array_split(np.arange(count, dtype=np.int64), self.world_size)[self.rank]


def sampled(sampler: Iterable[Iterable[Any]], key: int, offset: int, check: Callable[[Any], Any]) -> Iterator[Task]:
    """Yield the tasks of a user's batch sampler, which is seeded so that it repeats itself on resume."""
    end = 0
    for ids in iterate_seeded(derive(key, "sampler"), partial(map, _as_list, sampler)):
        start, end = end, end + len(ids)
        if ids and end > offset:
            yield Task(key, check(ids[max(offset - start, 0) :]), len(ids), end)


def _as_list(ids: Any) -> list[Any]:
    if not np.iterable(ids):
        raise DataError(f"batch_sampler gave {ids!r}, not a list of indices. Wrap it in paddle.io.BatchSampler.")
    return list(ids.tolist() if hasattr(ids, "tolist") else ids)
