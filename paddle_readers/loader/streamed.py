"""Epochs of a stream."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from paddle_readers.core.batch import Batch
from paddle_readers.core.sources import Pass, ReaderSource, Source, rechunk
from paddle_readers.errors import DataError
from paddle_readers.loader.crew import Crew
from paddle_readers.loader.jobs import Job, Loaded, Loading, OwnJob
from paddle_readers.loader.plan import Plan, Task
from paddle_readers.loader.skipping import too_many
from paddle_readers.randomness import derive
from paddle_readers.seeding import iterate_seeded
from paddle_readers.workers.pool import Pool, Puller
from paddle_readers.workers.prefetch import in_background

_CHUNKS_AHEAD = 2


class _Start(NamedTuple):
    """Asks a worker for the next step of a pass; ``number`` tells a repeated epoch from the one before."""

    key: int
    offset: int
    number: int


@dataclass
class StreamedEpochs:
    """One worker reads the stream, or each reads its part if ``self_sharding``; costly steps go to all of them.

    Every rank reads the whole stream and keeps its slice of each global batch, so their steps are equal.
    """

    job: Job
    plan: Plan
    crew: Crew
    self_sharding: bool
    seeded: bool
    read_ahead: bool
    passes: int = 0

    def start_workers(self) -> list[Pool]:
        crew, dataset = self.crew, self.job.dataset
        if not crew.count:
            return []
        if isinstance(self.job, OwnJob) and dataset._has_costly_steps:
            finishers = crew.start([(self.job, dataset)] * crew.count)
            reader = replace(crew, processes=crew.processes and self._source.users_code, init_fn=None)
            return [reader.start([(Puller(self._tasks), dataset)]), finishers]
        if not self._is_split:
            return [crew.start([(Puller(self._load), dataset)])]
        # Copies, since a worker_init_fn may tell a dataset its part by changing it.
        parts = [replace(self, job=replace(self.job, dataset=copy.copy(dataset))) for _ in range(crew.count)]
        jobs = [(Puller(partial(part._load, worker=number)), part.job.dataset) for number, part in enumerate(parts)]
        return [crew.start(jobs)]

    def run(self, pools: list[Pool], key: int, offset: int) -> Loading:
        self.passes += 1
        start = _Start(key, offset, self.passes)
        if not pools:
            steps = self._load(start)
        elif len(pools) == 2:
            steps = self._load_in_two_stages(pools[0], pools[1], start)
        elif self._is_split:
            steps = _merged(pools[0].interleave(start._replace(offset=0), self.crew.prefetch), offset)
        else:
            steps = pools[0].interleave(start, self.crew.prefetch)
        return _without_gaps(steps) if self.job.refill else steps

    @property
    def needs_seed(self) -> bool:
        """If not, none is drawn, so that a migrated program's ``np.random`` gives the numbers that it always did."""
        return bool(self.seeded or self.crew.count or self.job.seeding != "none" or self._source.is_random)

    @property
    def _is_split(self) -> bool:
        return self.self_sharding and self.crew.count > 1 and not isinstance(self.job, OwnJob)

    @property
    def _source(self) -> Source:
        dataset = self.job.dataset
        source: Source = dataset._source if isinstance(self.job, OwnJob) else ReaderSource(partial(iter, dataset))
        return source

    def _load(self, start: _Start, worker: int = 0) -> Loading:
        return (self.job(task) for task in self._tasks(start, worker))

    def _load_in_two_stages(self, reader: Pool, finishers: Pool, start: _Start) -> Loading:
        tasks = reader.interleave(start, self.crew.prefetch)
        with closing(in_background(lambda: finishers.submit_all(tasks), self.crew.prefetch * len(finishers))) as ready:
            for ticket in ready:
                yield finishers.result(ticket)

    def _tasks(self, start: _Start, worker: int = 0) -> Iterator[Task]:
        if self.seeded and self._source.users_code:
            return iterate_seeded(derive(start.key, "stream", worker), partial(self._cut, start))
        return self._cut(start)

    def _cut(self, start: _Start) -> Iterator[Task]:
        errors: list[DataError] = []
        reported, end = 0, start.offset

        def on_error(error: DataError) -> None:
            if self.job.max_errors is None:
                raise error
            errors.append(error)
            if len(errors) > self.job.max_errors:  # Now, since a stream of bad rows might never fill a batch.
                raise too_many(error, self.job.max_errors)

        read = partial(self._source.chunks, Pass(start.key, self.plan.global_size, on_error))
        chunks = in_background(read, _CHUNKS_AHEAD) if self.read_ahead else (chunk for chunk in read())
        with closing(chunks):
            for task in self.plan.streamed(rechunk(chunks, self.plan.global_size, end), start.key, end):
                task.errors = tuple(errors[reported:])
                reported, end = reported + len(task.errors), task.end
                yield task
        if len(errors) > reported:
            yield Task(start.key, [], 0, end, Batch({}), tuple(errors[reported:]))


def _merged(steps: Iterable[Loaded], offset: int) -> Loading:
    """Count the steps of several workers as one stream, and drop those before ``offset``."""
    end = 0
    for step in steps:
        start, end = end, end + step.span
        if start < offset < end:
            raise DataError("A self-sharding stream resumes only with the batch size, workers and ranks it had.")
        if start >= offset:
            yield replace(step, end=end)


def _without_gaps(steps: Iterable[Loaded]) -> Loading:
    """Repeat the first good batch for each step that has no good sample, since the other ranks take that step."""
    spare: Loaded | None = None
    owed: list[int] = []
    for step in steps:
        if step.size and spare is None:
            spare = copy.deepcopy(replace(step, errors=()))
        if step.span and not step.size:
            yield step  # For its errors.
            owed.append(step.end)
        while spare and owed:
            yield replace(copy.deepcopy(spare), end=owed.pop(0))
        if step.size or not step.span:
            yield step
    if owed:
        raise DataError("This rank found no good sample to repeat, so it cannot keep step. See loader.errors.")
