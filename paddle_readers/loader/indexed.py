"""Epochs of a dataset that can be indexed."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from paddle_readers.core.dataset import rows_of
from paddle_readers.cost import LIGHT, Work
from paddle_readers.errors import DataError
from paddle_readers.loader.epochs import Epochs, LoadSettings, with_set_epoch
from paddle_readers.loader.job import Loading, Seeding
from paddle_readers.loader.orders.base import Order, RowOrder
from paddle_readers.loader.orders.choosing import Sampling
from paddle_readers.loader.orders.sampled import Sampled
from paddle_readers.loader.plan import Plan, Task
from paddle_readers.loader.running import in_pool, on_a_thread, while_quick
from paddle_readers.loader.state import RESTART, Identity, Start
from paddle_readers.workers.pool import Pool

_SAMPLER_LOOKAHEAD = 8


class IndexedEpochs(Epochs):
    """The order is cut into tasks in the caller's thread, and the workers get only row numbers."""

    needs_seed = True

    def __init__(
        self, dataset: Any, plan: Plan, settings: LoadSettings, shuffle: bool, sampling: Sampling, sampler: Any
    ) -> None:
        self._dataset, self._plan, self._shuffle = dataset, plan, shuffle
        self._rows = rows = rows_of(dataset, in_batches=settings.is_batched)
        collator = settings.collator(rows)
        self._cost = rows.cost | collator.cost
        self.crew = settings.crew(self._cost, LIGHT)
        # All threads share random and np.random, so users' code can be seeded or loaded ahead, but not both.
        may_look_ahead = settings.ahead > 0 and not settings.has_seed
        self.is_seeded = self.crew.count > 0 or not (self._cost.draws_globally and may_look_ahead)
        seeding = self.crew.seeding(self._cost) if self.is_seeded else Seeding.NONE
        self._ahead = 0 if seeding is Seeding.BORROW else settings.ahead
        self._job = settings.job(rows, collator, seeding, plan)
        self.listeners = with_set_epoch(sampler)
        # Such a sampler gives other indices on each rank, and one rank's state is restored on all.
        self._is_by_rank = getattr(sampler, "nranks", 1) > 1
        self.order: Order = (
            sampling.order(dataset, rows, shuffle, skips=settings.max_errors is not None)
            if sampler is None
            else Sampled(rows, sampler, _SAMPLER_LOOKAHEAD if may_look_ahead else 1)
        )

    @property
    def identity(self) -> Identity:
        return Identity(self._shuffle, len(self._rows), self.order.name)

    def start_workers(self) -> list[Pool]:
        count = self.crew.count
        return [self.crew.start([(self._job, self._dataset)] * count)] if count else []

    def run(self, pools: list[Pool], start: Start) -> Loading:
        start = start._replace(fingerprint=None) if self._is_by_rank else start
        tasks = _from_same_sampler(self.order.tasks(self._plan, start), start)
        if pools:
            return in_pool(pools[0], tasks, self.crew.prefetch * self.crew.count)
        if self._cost.work is not Work.LIGHT or self._cost.draws_globally:
            return on_a_thread(self._job, tasks, self._ahead)
        in_groups = isinstance(self.order, RowOrder) and self._job.max_errors is None
        return while_quick(self._job, tasks, self._ahead, in_groups=in_groups)


def _from_same_sampler(tasks: Iterator[Task], start: Start) -> Iterator[Task]:
    """Pass tasks on, after checking by a resumed epoch's empty first task that the sampler has repeated itself."""
    for task in tasks:
        if task.span:
            yield task
        elif start.fingerprint not in (None, task.fingerprint):
            raise DataError(
                f"batch_sampler's first {start.offset} indices are not those that the state was saved after, so "
                f"samples would be lost and repeated. Let it shuffle by its set_epoch, random or np.random, {RESTART}. "
                "To go on regardless, set the state's 'fingerprint' to None."
            )
