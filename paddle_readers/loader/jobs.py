"""Turning a task into a batch of arrays, leaving bad samples out if asked to."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Generator, Iterator
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from paddle_readers.convert.stacking import for_each, name_samples
from paddle_readers.core.batch import Batch
from paddle_readers.core.steps import with_numpy_values
from paddle_readers.errors import NONE_SAMPLE, DataError, SampleError, blame
from paddle_readers.loader.collate import collate, collate_with, detach
from paddle_readers.loader.plan import Task
from paddle_readers.randomness import derive
from paddle_readers.seeding import call_seeded, seed_globals
from paddle_readers.workers.status import tracked

Seeding = Literal["none", "borrow", "own"]
"""Whether the global generators are left alone, seeded for a step and put back, or ours to seed."""


@dataclass(slots=True)
class Loaded:
    """The result of a task; ``size`` is 0 if every sample was skipped."""

    batch: Any
    size: int
    span: int
    end: int
    errors: tuple[DataError, ...]


Loading = Generator[Loaded, None, None]
"""The steps of an epoch; closing it ends any thread that reads ahead."""


class BatchCollator(ABC):
    """A ``collate_fn`` that takes the unstacked columns and the samples' indices, as ``check`` needs to."""

    @abstractmethod
    def __call__(self, batch: Batch, ids: Any) -> Any: ...


@dataclass
class Job:
    """Loads tasks from a user's stream, whose samples are in the task already.

    ``max_errors`` is ``None`` unless bad samples are skipped; ``refill`` replaces them with repeats of good ones.
    """

    dataset: Any
    collate_fn: Callable[..., Any] | None
    batched: bool
    max_errors: int | None
    refill: bool
    seeding: Seeding
    rank: int

    def __call__(self, task: Task) -> Loaded:
        if self.seeding == "none":
            return self._load(task)
        key = derive(task.key, "step", task.span, task.end, self.rank)
        if self.seeding == "borrow":
            return call_seeded(key, self._load, task)
        seed_globals(key)
        return self._load(task)

    def _load(self, task: Task) -> Loaded:
        if self.max_errors is None:
            return Loaded(self._assemble(self._fetch(task)), len(task.ids), task.span, task.end, ())
        loaded = self._load_good(task, len(task.ids))
        if self.refill and not loaded.size and len(task.ids):
            for spare in self._spares(task, self.max_errors + 1):
                if (found := self._load_good(spare, len(task.ids))).size:
                    return replace(found, errors=loaded.errors)  # A bad spare is listed in its own step.
        return loaded

    def _load_good(self, task: Task, size: int) -> Loaded:
        task = self._fetch(task)
        while count := len(task.ids):
            try:
                filled = task.take(np.arange(size) % count) if self.refill and count < size else task
                return Loaded(self._assemble(filled), len(filled.ids), task.span, task.end, task.errors)
            except SampleError as error:
                good = np.flatnonzero([index != error.index for index in task.ids])
                if len(good) == count:
                    raise
                task = replace(task.take(good), errors=(*task.errors, error))
        return Loaded(None, 0, task.span, task.end, task.errors)

    def _spares(self, task: Task, most: int) -> Iterator[Task]:
        """Yield tasks of other samples, for a step that has no good one."""
        length = len(self.dataset) if task.raw is None else 0
        for distance in range(1, min(most + 1, length)):
            yield replace(task, ids=(task.ids[-1:] + distance) % length)

    def _fetch(self, task: Task) -> Task:
        return task

    def _assemble(self, task: Task) -> Any:
        assert task.raw is not None
        if isinstance(self.collate_fn, BatchCollator):
            return self.collate_fn(task.raw, task.ids)
        return self._collate(list(task.raw.columns["sample"]), task.ids)

    def _collate(self, samples: list[Any], ids: Any) -> Any:
        if not self.batched:
            return for_each(self._convert_one, samples, ids)[0]
        return collate(samples, ids) if self.collate_fn is None else collate_with(self.collate_fn, samples, ids)

    def _convert_one(self, sample: Any) -> Any:
        if self.collate_fn is None and sample is None:
            raise DataError(NONE_SAMPLE)
        return detach(sample if self.collate_fn is None else self.collate_fn(sample))


class IndexedJob(Job):
    """Loads tasks from anything that has ``__getitem__``."""

    def _fetch(self, task: Task) -> Task:
        ids = task.ids.tolist() if isinstance(task.ids, np.ndarray) else task.ids
        if not (self.batched and callable(getattr(type(self.dataset), "__getitems__", None))):
            return self._fetch_singly(task, ids, self.dataset.__getitem__)
        try:
            samples = self._get_items(ids)
        except Exception as cause:
            task = self._fetch_singly(task, ids, lambda index: self._get_items([index])[0])
            if len(task.ids) == len(ids):
                raise SampleError(f"__getitems__ failed on {name_samples(ids)}: {cause!r}") from cause
            return task
        return replace(task, raw=Batch({"sample": samples}))

    def _get_items(self, ids: list[Any]) -> list[Any]:
        samples = list(self.dataset.__getitems__(ids))
        if len(samples) != len(ids):
            raise DataError(f"__getitems__ gave {len(samples)} samples for {len(ids)} indices. Return one for each.")
        return samples

    def _fetch_singly(self, task: Task, ids: list[Any], get: Callable[[Any], Any]) -> Task:
        samples: list[Any] = []
        errors: dict[int, DataError] = {}
        for index in tracked(ids):
            try:
                samples.append(get(index))
            except Exception as cause:
                if self.max_errors is None:
                    raise blame(cause, index)  # noqa: B904 (blame sets the cause)
                errors[len(samples)] = blame(cause, index)
                samples.append(None)
        task = Task(task.key, task.ids, task.span, task.end, Batch({"sample": samples}), tuple(errors.values()))
        return task.take(np.delete(np.arange(len(ids)), list(errors))) if errors else task


class OwnJob(Job):
    """Loads whole batches from our own datasets and streams."""

    def _assemble(self, task: Task) -> Any:
        if task.raw is None:
            batch = self.dataset._load(task.ids, task.key)
        else:
            batch = self.dataset._finish(task.raw, task.ids, task.key)
        if self.collate_fn is not None or not self.batched:
            if isinstance(self.collate_fn, BatchCollator):
                return self.collate_fn(batch, task.ids)
            return self._collate(list(with_numpy_values(batch).samples()), task.ids)
        fields = batch.stacked(task.ids)
        if batch.form == "tuple":
            return fields
        return dict(zip(batch.columns, fields, strict=True)) if batch.form == "dict" else fields[0]
