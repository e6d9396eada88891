"""Epochs of a stream."""

from __future__ import annotations

import copy
import zlib
from collections.abc import Iterable
from contextlib import closing
from dataclasses import replace
from functools import partial
from typing import Any

from paddle_readers.core.stream import flow_of, is_our_stream
from paddle_readers.cost import Work
from paddle_readers.errors import DataError, warn
from paddle_readers.loader.collators import Collator
from paddle_readers.loader.epochs import Epochs, LoadSettings, with_set_epoch
from paddle_readers.loader.generators import held_generators
from paddle_readers.loader.job import Job, Loaded, Loading, Seeding
from paddle_readers.loader.plan import Plan
from paddle_readers.loader.reading import StreamReader, require_same_stream
from paddle_readers.loader.running import on_a_thread
from paddle_readers.loader.state import Identity, Start
from paddle_readers.workers.pool import Pool, Puller
from paddle_readers.workers.prefetch import in_background


class StreamedEpochs(Epochs):
    """Epochs of a stream. One worker reads it, or each reads its part if it is ``self_sharding``.

    Costly ops, such as decoding, are shared among all the workers.
    """

    identity = Identity(shuffle=False, length=None)

    def __init__(self, dataset: Any, plan: Plan, settings: LoadSettings, self_sharding: bool) -> None:
        self._dataset, self._flow = dataset, flow_of(dataset)
        feed, ops = self._flow.feed, self._flow.pipeline
        if feed.batch_size and settings.is_batched and not isinstance(settings.collate_fn, Collator):
            raise DataError(
                "This dataset is batched already, and the loader would batch it twice. Pass batch_size=None."
            )
        collator = settings.collator(self._flow)
        loading, reading = ops.cost | collator.cost, feed.cost
        self.crew = crew = settings.crew(loading, reading)
        self._job = settings.job(ops, collator, crew.seeding(loading), plan)
        self._is_split = self_sharding and crew.count > 1 and not is_our_stream(dataset)
        self.listeners = with_set_epoch(dataset, *feed.users_objects)

        # A legacy reader draws from the program's generators, unless seeds, ranks or workers are asked for.
        is_untouched = not (settings.has_seed or settings.is_sharded or crew.count) and settings.num_workers is None
        self.is_seeded = not (feed.is_legacy and is_untouched)
        borrows = self.is_seeded and crew.seeding(reading) is not Seeding.NONE
        self.needs_seed = borrows or crew.count > 0 or loading.draws_globally or self._flow.cost.draws_keyed

        may_use_threads = not crew.count and not reading.draws_globally
        reads_ahead = may_use_threads and reading.work is not Work.LIGHT
        reads_ahead &= settings.num_workers is None or settings.ahead > 0
        self._ahead = settings.ahead if may_use_threads and loading.work and not loading.draws_globally else 0
        is_copy = settings.is_persistent and (crew.processes or self._is_split)
        self._reader = StreamReader(feed, plan, settings.max_errors, borrows, reads_ahead, is_copy)
        self._has_two_stages = ops.cost.work is not Work.LIGHT or ops.cost.draws_globally
        if crew.processes and not (settings.is_persistent or crew.init_fn):
            if reading.draws_globally and not self.listeners and held_generators([feed]):
                _warn_of_copied_generator("The stream", ", or give the stream a set_epoch method that seeds it")
            elif collator.cost.draws_globally and not self._has_two_stages and held_generators([settings.collate_fn]):
                _warn_of_copied_generator("collate_fn", "")

    @property
    def lanes(self) -> int | None:
        return self._reader.plan.world_size if self._flow.feed.has_lanes else None

    def start_workers(self) -> list[Pool]:
        crew, dataset, reader = self.crew, self._dataset, self._reader
        if not crew.count:
            return []
        if self._has_two_stages:
            finishers = crew.start([(self._job, dataset)] * crew.count)
            is_python = reader.feed.cost.draws_globally or reader.feed.cost.work is Work.PYTHON
            readers = replace(crew, processes=crew.processes and is_python, init_fn=None)
            return [readers.start([(Puller(reader.tasks), dataset)]), finishers]
        if not self._is_split:
            return [crew.start([(Puller(partial(_load, reader, self._job)), dataset)])]
        # Copies, since a worker_init_fn may tell a dataset its part by changing it.
        parts = [copy.copy(dataset) for _ in range(crew.count)]
        own = [replace(reader, feed=flow_of(part).feed, worker=number) for number, part in enumerate(parts)]
        return [
            crew.start([(Puller(partial(_load, one, self._job)), part) for one, part in zip(own, parts, strict=True)])
        ]

    def run(self, pools: list[Pool], start: Start) -> Loading:
        if not pools:
            steps = self._load_here(start)
        elif len(pools) == 2:
            steps = self._load_in_two_stages(pools[0], pools[1], start)
        elif self._is_split:
            steps = _merged(pools[0].interleave(start._replace(offset=0, fingerprint=None), self.crew.prefetch), start)
        else:
            steps = pools[0].interleave(start, self.crew.prefetch)
        return _without_gaps(steps) if self._job.refill else steps

    def _load_here(self, start: Start) -> Loading:
        yield from on_a_thread(self._job, self._reader.tasks(start), self._ahead)

    def _load_in_two_stages(self, reader: Pool, finishers: Pool, start: Start) -> Loading:
        tasks = reader.interleave(start, self.crew.prefetch)
        with closing(in_background(lambda: finishers.submit_all(tasks), self.crew.prefetch * len(finishers))) as ready:
            for ticket in ready:
                yield finishers.result(ticket)


def _load(reader: StreamReader, job: Job, start: Start) -> Loading:
    return (job(task) for task in reader.tasks(start))


def _warn_of_copied_generator(holder: str, other_cure: str) -> None:
    warn(
        f"{holder} holds a random generator of its own. A worker process gets a copy of it in each epoch, and so draws "
        f"the same numbers every time. Draw from np.random, which the loader seeds{other_cure}."
    )


def _merged(steps: Iterable[Loaded], start: Start) -> Loading:
    """Count the steps of several workers as one stream, and drop those before the offset."""
    end = fingerprint = 0
    for step in steps:
        before, end = end, end + step.span
        if before < start.offset < end:
            raise DataError("A self-sharding stream resumes only with the batch size, workers and ranks it had.")
        fingerprint = zlib.crc32(b"%d" % (step.fingerprint or 0), fingerprint) if step.span else fingerprint
        if before < start.offset == end:
            require_same_stream(start, end, fingerprint)
        if before >= start.offset:
            yield replace(step, end=end, fingerprint=fingerprint)
    if end < start.offset:
        require_same_stream(start, end, fingerprint)


def _without_gaps(steps: Iterable[Loaded]) -> Loading:
    """Repeat the first good batch for each step that has no good sample, since the other ranks take that step."""
    spare: Loaded | None = None
    owed: list[Loaded] = []
    for step in steps:
        if step.size and spare is None:
            spare = copy.deepcopy(replace(step, errors=()))
        if step.span and not step.size:
            yield step  # For its errors.
            owed.append(step)
        while spare and owed:
            gap = owed.pop(0)
            yield replace(copy.deepcopy(spare), end=gap.end, fingerprint=gap.fingerprint)
        if step.size or not step.span:
            yield step
    if owed:
        raise DataError("This rank found no good sample to repeat, so it cannot keep step. See loader.errors.")
