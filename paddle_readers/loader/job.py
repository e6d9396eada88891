"""Turning a task into a batch of arrays, leaving bad samples out if asked to."""

from __future__ import annotations

from collections.abc import Generator
from dataclasses import dataclass, replace
from enum import Enum, auto
from typing import Any

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.node import Loadable, without
from paddle_readers.core.rows.base import Rows
from paddle_readers.errors import DataError, RaggedError, SampleError
from paddle_readers.loader.collators import Collator
from paddle_readers.loader.plan import Task
from paddle_readers.randomness import Indices, derive
from paddle_readers.seeding import call_seeded, seed_globals

_WITNESSES = 8  # How many samples it takes to tell the usual shape. A smaller batch loads its neighbours to compare.


class Seeding(Enum):
    """How ``random`` and ``np.random`` are seeded while a step loads."""

    NONE = auto()
    BORROW = auto()  # Seeded for the step; the program's own state is restored afterwards.
    OWN = auto()  # Seeded for the step, in a worker process, where nothing needs restoring.


@dataclass(slots=True)
class Loaded:
    """The result of a task; ``size`` is 0 if it has no sample, or every one was skipped."""

    batch: Any
    size: int
    span: int
    end: int
    errors: tuple[DataError, ...] = ()
    fingerprint: int | None = None


Loading = Generator[Loaded, None, None]
"""The steps of an epoch; closing it ends any thread that reads ahead."""


@dataclass(frozen=True)
class Job:
    """Loads and collates tasks, in whichever thread or process it is called.

    ``max_errors`` is ``None`` unless bad samples are skipped; ``refill`` replaces them with repeats of good ones.
    """

    source: Loadable
    collator: Collator
    max_errors: int | None
    refill: bool
    seeding: Seeding
    rank: int

    def __call__(self, task: Task) -> Loaded:
        if self.seeding is Seeding.NONE:
            return self._load(task)
        key = derive(task.key, "step", task.span, task.end, self.rank)
        if self.seeding is Seeding.BORROW:
            return call_seeded(key, self._load, task)
        seed_globals(key)
        return self._load(task)

    def _load(self, task: Task) -> Loaded:
        size = len(task.draws.indices)
        if size and self.max_errors is None:
            batch = self.collator(self.source.load(task.items, task.draws), task.draws.indices)
            return Loaded(batch, size, task.span, task.end, (), task.fingerprint)
        loaded = self._load_good(task, size)
        if self.refill and size and not loaded.size:
            for row in self._neighbours(task, (self.max_errors or 0) + 1):
                if (found := self._load_good(task.with_rows(row[None]), size)).size:
                    return replace(found, errors=loaded.errors)  # A bad neighbour is listed in its own step.
        return loaded

    def _load_good(self, task: Task, size: int) -> Loaded:
        batch, kept, errors = self.source.sift(task.items, task.draws)
        ids, good = task.draws.indices[kept], np.arange(len(kept), dtype=np.int64)
        result, rows = None, good[:0]
        while len(good):
            try:
                rows = np.resize(good, size) if self.refill else good
                is_whole = len(rows) == len(good) == len(batch)
                result = self.collator(batch if is_whole else batch.take(rows), ids[rows])
                break
            except SampleError as failure:
                error = self._culprit(failure, task, batch.take(good), ids[good])
                good, rows = without(error, ids, good), good[:0]
                errors.append(error)
        return Loaded(result, len(rows), task.span, task.end, (*task.errors, *errors), task.fingerprint)

    def _culprit(self, error: SampleError, task: Task, batch: Batch, ids: Indices) -> SampleError:
        """Return the error of the sample to skip. If shapes vary throughout, none is to blame, and the epoch ends."""
        if not isinstance(error, RaggedError):
            return error
        rows = self._neighbours(task, _WITNESSES - len(ids))
        others = task.with_rows(rows[[row not in ids.tolist() for row in rows.tolist()]] if len(rows) else rows)
        if len(others.items):
            witnesses, kept, _ = self.source.sift(others.items, others.draws)
            try:
                self.collator(Batch.join([batch, witnesses]), [*ids.tolist(), *others.items[kept].tolist()])
            except DataError as second:
                if type(second) is SampleError and second.index in ids.tolist():
                    return second
        error.reason += " Most samples of this batch differ in shape, so none of them is skipped."
        raise error

    def _neighbours(self, task: Task, most: int) -> Indices:
        """Return up to ``most`` rows after a task's last one; none for a stream, or if its keys are not numbers."""
        last = task.draws.indices[-1]
        if not isinstance(self.source, Rows) or not isinstance(last, int | np.integer):
            return np.zeros(0, np.int64)
        return (last + np.arange(1, min(most + 1, len(self.source)), dtype=np.int64)) % max(len(self.source), 1)
