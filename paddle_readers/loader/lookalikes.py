"""The parts of Paddle's own loader that other code reaches for: its batch sampler, and its iterator."""

from __future__ import annotations

import copy
import itertools
from collections.abc import Generator, Iterator, Sized
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.errors import DataError
from paddle_readers.loader.orders.base import Order
from paddle_readers.loader.plan import Plan
from paddle_readers.loader.state import Start
from paddle_readers.randomness import derive

_timer = paddle.profiler.timer.benchmark()


class NoLength(DataError, TypeError):
    """A ValueError, as from Paddle, and a TypeError, which ``list`` and ``tqdm`` expect."""

    def __init__(self, message: str = "A loader of an IterableDataset has no length.") -> None:
        super().__init__(message)


class PlannedBatches(paddle.io.BatchSampler):
    """``loader.batch_sampler`` where the user gave none. Its k-th pass has the rows of the loader's epoch k.

    The loader does not iterate it, but takes ``batch_size`` and ``drop_last`` from it, as Paddle's does.
    """

    def __init__(self, plan: Plan, shuffle: bool) -> None:
        self.batch_size, self.drop_last, self.shuffle = plan.batch_size, plan.drop_last, shuffle
        self._acc_steps = 1  # Paddle's auto-parallel code reads it.
        self._passes = 0
        self.follow(plan, None, 0)

    def follow(self, plan: Plan, order: Order | None, seed: int) -> None:
        """Take over a loader's parts; a stream has no order."""
        self._plan, self._order, self._seed = plan, order, seed

    @property
    def sampler(self) -> list[Any]:
        """The rows of the next pass, one at a time."""
        return [] if self._order is None else [row for rows in copy.copy(self) for row in rows]

    def __iter__(self) -> Iterator[list[Any]]:
        if self._order is None:
            return itertools.repeat([None] * self.batch_size)
        start, self._passes = Start(derive(self._seed, self._passes)), self._passes + 1
        return (task.items.tolist() for task in self._order.tasks(self._plan, start))

    def __len__(self) -> int:
        if self._order is None:
            raise NoLength
        return self._order.count_steps(self._plan)

    def __bool__(self) -> bool:
        return self._order is None or len(self) > 0


class EpochIterator:
    """One epoch. Dropping it stops its workers. It has a length, and reports to ``paddle.profiler``, as Paddle's."""

    def __init__(self, loader: Sized, dataset: Any, batches: Generator[Any, None, None]) -> None:
        self._loader, self._batches = loader, batches
        self._identity = _Reader(dataset)

    def __iter__(self) -> EpochIterator:
        return self

    def __next__(self) -> Any:
        if _timer.current_event is None:
            return next(self._batches)
        _timer.check_if_need_record(self._identity)
        _timer.before_reader()
        with paddle.profiler.RecordEvent("DataLoader", paddle.profiler.TracerEventType.Dataloader):
            batch = next(self._batches)
        _timer.after_reader()
        return batch

    def __len__(self) -> int:
        return len(self._loader)

    def close(self) -> None:
        self._batches.close()


class _Reader:
    """What the profiler keeps to tell training from evaluation. Holding the iterator would keep its workers alive."""

    def __init__(self, dataset: Any) -> None:
        self._dataset = id(dataset)
