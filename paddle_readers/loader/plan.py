"""Cutting an epoch into steps: global batches first, then a share for each rank, from a saved offset on."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any

import numpy as np

from paddle_readers._paddle import paddle
from paddle_readers.core.batch import Batch
from paddle_readers.errors import DataError, whole_number
from paddle_readers.loader.fingerprint import Fingerprint
from paddle_readers.loader.state import RESTART
from paddle_readers.randomness import Draws, Indices
from paddle_readers.workers.prefetch import in_lists


@dataclass(slots=True)
class Task:
    """The work of one step of one rank.

    ``items`` are row numbers, or a stream's raw samples. ``draws.indices`` are the numbers by which errors name them.
    The step covers ``span`` samples of all ranks together, and leaves the epoch's offset at ``end``. ``errors`` are
    those of samples that were skipped while reading, and ``fingerprint`` is the checksum of a stream or a sampler up to
    ``end``.
    """

    draws: Draws
    items: Any
    span: int
    end: int
    errors: tuple[DataError, ...] = ()
    fingerprint: int | None = None

    @property
    def key(self) -> int:
        return self.draws.key

    def with_rows(self, rows: Indices) -> Task:
        """Return the same step with other rows."""
        return replace(self, draws=Draws(self.key, rows), items=rows)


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
        return whole + bool(len(self.last_rows(rest, rest)))

    def count_rounds(self, batches: int) -> int:
        """Return this rank's number of steps when a batch sampler's batches go to the ranks in turn."""
        return -(-(batches - (0 if self.even else self.rank)) // self.world_size)

    def indexed(self, order: Draws, offset: int) -> Iterator[Task]:
        """Yield the tasks of an epoch's rows from ``offset`` on."""
        size, mine, length = self.batch_size, self.rank * self.batch_size, len(order.indices)
        span, end = self.global_size, offset
        for end in range(offset + span, length + 1, span):
            draws = order[end - span + mine : end - span + mine + size]
            yield Task(draws, draws.indices, span, end)
        rest = max(length - end, 0)
        if len(rows := self.last_rows(rest, rest)):
            draws = order[(end + rows) % length]
            yield Task(draws, draws.indices, length - end, length)

    def dealt(self, batches: Iterable[Draws], offset: int) -> Iterator[Task]:
        """Yield this rank's tasks from a batch sampler's batches, which go to the ranks in turn.

        With ``even``, a rank that gets none in the last round repeats another's. Each task has the fingerprint of the
        indices up to its end. A resumed epoch begins with an empty task, which has the fingerprint of the indices
        before ``offset``.
        """
        fingerprint = Fingerprint([])
        rounds = in_lists(_after(batches, offset, fingerprint), self.world_size)
        first = list(islice(rounds, 1))
        if offset:
            nothing = np.zeros(0, np.int64)
            yield Task(Draws(0, nothing), nothing, 0, offset, (), fingerprint.up_to(offset))
        for round_ in chain(first, rounds):
            if self.even or self.rank < len(round_):
                draws, end = round_[self.rank % len(round_)][0], round_[-1][2]
                yield Task(draws, draws.indices, end - round_[0][1], end, (), fingerprint.up_to(end))

    def streamed(self, batches: Iterable[Batch], key: int, offset: int) -> Iterator[Task]:
        """Yield the tasks of a stream's global batches, the first of which starts at ``offset``.

        The last is empty if this rank has no share of it, so that every rank sees where the stream ends.
        """
        size, mine = self.batch_size, self.rank * self.batch_size
        for batch in batches:
            count = len(batch)
            if count == self.global_size:
                draws = Draws(key, np.arange(offset + mine, offset + mine + size, dtype=np.int64))
                yield Task(draws, batch if self.world_size == 1 else batch[mine : mine + size], count, offset + count)
            else:
                rows = self.last_rows(count, count) % count
                yield Task(Draws(key, offset + rows), batch.take(rows), count if len(rows) else 0, offset + count)
            offset += count

    def last_rows(self, count: int, held: int, groups: int = 1) -> Indices:
        """Return which rows this rank takes of an epoch's last global batch, which has only ``count`` samples.

        The rank's group (see ``LaneShare``) has ``held`` of them; without lanes, that is all. With ``even``, rows from
        ``held`` on may be returned, and the caller replaces them with repeats.
        """
        ranks = self.world_size // groups
        rows = 0 if self.drop_last else -(-count // self.world_size) * ranks if self.even else held
        return np.array_split(np.arange(rows, dtype=np.int64), ranks)[self.rank // groups]


def rank_and_world_size(shard: Any) -> tuple[int, int]:
    """Return what the loader's ``shard`` argument stands for."""
    if shard is None or shard is False:
        return 0, 1
    if shard is True:
        return paddle.distributed.get_rank(), paddle.distributed.get_world_size()
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise DataError(f"shard must be True or (rank, world_size), not {shard!r}.")
    rank = whole_number("The rank in shard", shard[0], 0)
    return rank, whole_number(f"The world size for rank {rank}", shard[1], rank + 1)


def _after(batches: Iterable[Draws], offset: int, fingerprint: Fingerprint) -> Iterator[tuple[Draws, int, int]]:
    """Yield what is left of each batch after ``offset``, with the places where the whole of it starts and ends."""
    end = 0
    for draws in batches:
        start, end = end, end + len(draws.indices)
        fingerprint.note(Batch({"index": draws.indices}))
        if end > max(start, offset):
            yield draws[offset - start :] if offset > start else draws, start, end
    if end < offset:
        raise DataError(
            f"The state is at sample {offset} of its epoch, but batch_sampler ends after {end}. "
            f"Resume with the same sampler, {RESTART}."
        )
