"""Epochs of a dataset that can be indexed."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_readers.loader.crew import Crew
from paddle_readers.loader.jobs import Job, Loading, OwnJob
from paddle_readers.loader.plan import Plan, Task, sampled
from paddle_readers.randomness import epoch_order
from paddle_readers.workers.pool import Pool
from paddle_readers.workers.prefetch import ahead


@dataclass
class IndexedEpochs:
    """The order is cut into tasks here, and the workers get only indices."""

    job: Job
    plan: Plan
    crew: Crew
    shuffle: bool
    batch_sampler: Iterable[Any] | None

    def start_workers(self) -> list[Pool]:
        count = self.crew.count
        return [self.crew.start([(self.job, self.job.dataset)] * count)] if count else []

    def run(self, pools: list[Pool], key: int, offset: int) -> Loading:
        tasks = self._tasks(key, offset)
        if not pools:
            return (self.job(task) for task in tasks)
        [pool] = pools
        return (pool.result(ticket) for ticket in ahead(pool.submit_all(tasks), self.crew.prefetch * len(pool)))

    def _tasks(self, key: int, offset: int) -> Iterator[Task]:
        if self.batch_sampler is not None:
            check = self.job.dataset._checked if isinstance(self.job, OwnJob) else list
            return sampled(self.batch_sampler, key, offset, check)
        length = len(self.job.dataset)
        order = epoch_order(length, key) if self.shuffle else np.arange(length, dtype=np.int64)
        return self.plan.indexed(order, key, offset)
