"""Epochs of a dataset that can be indexed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice
from typing import Any

import numpy as np

from paddle_readers.errors import SampleError
from paddle_readers.loader.crew import Crew
from paddle_readers.loader.jobs import Job, Loaded, Loading, OwnJob
from paddle_readers.loader.plan import Plan, Task, sampled
from paddle_readers.randomness import epoch_order
from paddle_readers.workers.pool import Pool
from paddle_readers.workers.prefetch import ahead

_GROUP_BYTES = 3 << 20  # More gains nothing, and a batch that is kept keeps its whole group alive.
_GROUP_STEPS = 32


@dataclass
class IndexedEpochs:
    """The order is cut into tasks here, and the workers get only indices."""

    job: Job
    plan: Plan
    crew: Crew
    shuffle: bool
    batch_sampler: Iterable[Any] | None

    needs_seed = True

    def start_workers(self) -> list[Pool]:
        count = self.crew.count
        return [self.crew.start([(self.job, self.job.dataset)] * count)] if count else []

    def run(self, pools: list[Pool], key: int, offset: int) -> Loading:
        tasks = self._tasks(key, offset)
        if not pools and self._is_light:
            return _in_groups(self.job, tasks)
        if not pools:
            return (self.job(task) for task in tasks)
        [pool] = pools
        return (pool.result(ticket) for ticket in ahead(pool.submit_all(tasks), self.crew.prefetch * len(pool)))

    @property
    def _is_light(self) -> bool:
        """Whether a step is only a few array operations, whose overhead may be a large part of it."""
        job = self.job
        is_plain = job.batched and job.collate_fn is None and job.max_errors is None and self.batch_sampler is None
        return is_plain and isinstance(job, OwnJob) and not (job.dataset._users_code or job.dataset._threaded)

    def _tasks(self, key: int, offset: int) -> Iterator[Task]:
        if self.batch_sampler is not None:
            check = self.job.dataset._checked if isinstance(self.job, OwnJob) else list
            return sampled(self.batch_sampler, key, offset, check)
        length = len(self.job.dataset)
        order = epoch_order(length, key) if self.shuffle else np.arange(length, dtype=np.int64)
        return self.plan.indexed(order, key, offset)


def _in_groups(job: Job, tasks: Iterator[Task]) -> Loading:
    """Load several small batches as one and cut it up, which gives the same samples, as their draws are keyed."""
    count = 1
    while group := list(islice(tasks, count)):
        try:
            fields = job(replace(group[0], ids=np.concatenate([task.ids for task in group]))).batch
        except SampleError:  # The steps before the bad one are still due, and shapes need agree only within a step.
            yield from map(job, group)
            continue
        end = 0
        for task in group:
            start, end = end, end + len(task.ids)
            yield Loaded([field[start:end] for field in fields], end - start, task.span, task.end, ())
        size = sum(getattr(field, "nbytes", 0) for field in fields)
        count = min(_GROUP_BYTES * len(group) // max(size, 1) + 1, _GROUP_STEPS)
