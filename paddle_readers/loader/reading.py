"""Reading a stream's feed into tasks, from a saved offset on."""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterator
from contextlib import closing
from dataclasses import dataclass
from functools import partial

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Feed, Pass
from paddle_readers.core.feeds.cursor import Cursor
from paddle_readers.errors import DataError, warn
from paddle_readers.loader.epochs import with_set_epoch
from paddle_readers.loader.fingerprint import Fingerprint, fingerprint_of
from paddle_readers.loader.lanes import LaneShare
from paddle_readers.loader.plan import Plan, Task
from paddle_readers.loader.skipping import too_many
from paddle_readers.loader.state import RESTART, Start
from paddle_readers.randomness import Draws, derive
from paddle_readers.seeding import Snapshot, iterate_seeded
from paddle_readers.workers.prefetch import in_background

_CHUNKS_AHEAD = 2

Tasks = Generator[Task, None, None]


@dataclass(frozen=True)
class StreamReader:
    """Reads a feed and cuts it into this rank's tasks: only the rank's lanes if it has lanes, or else all of it.

    With ``borrows``, ``random`` and ``np.random`` are seeded while the feed runs. With ``reads_ahead`` it runs on a
    thread. ``is_copy`` says that the feed is a persistent worker's copy, which the loader's calls of ``set_epoch`` on
    the original do not reach.
    """

    feed: Feed
    plan: Plan
    max_errors: int | None
    borrows: bool
    reads_ahead: bool
    is_copy: bool
    worker: int = 0

    def tasks(self, start: Start) -> Iterator[Task]:
        if self.is_copy and start.told is not None:
            for listener in with_set_epoch(*self.feed.users_objects):
                listener.set_epoch(start.told)
        if self.borrows:
            return iterate_seeded(derive(start.key, "stream", self.worker), partial(self._cut, start))
        is_unguarded = self.feed.cost.draws_globally and self.plan.world_size > 1
        return _warning_of_draws(self._cut(start)) if is_unguarded else self._cut(start)

    def _cut(self, start: Start) -> Iterator[Task]:
        errors: list[DataError] = []
        reported, end = 0, start.offset

        def on_error(error: DataError) -> None:
            if self.max_errors is None:
                raise error
            errors.append(error)
            if len(errors) > self.max_errors:  # Now, since a stream of bad rows might never fill a batch.
                raise too_many(error, self.max_errors)

        run, fingerprint = Pass(start.key, self.plan.global_size, on_error), start.fingerprint
        with closing(self._whole(start, run) if start.lanes is None else self._in_lanes(start, run)) as tasks:
            for task in tasks:
                task.errors = tuple(errors[reported:])
                reported, end, fingerprint = reported + len(task.errors), task.end, task.fingerprint
                yield task
        if len(errors) > reported:
            nothing = Draws(start.key, np.zeros(0, np.int64))
            yield Task(nothing, Batch({}), 0, end, tuple(errors[reported:]), fingerprint)

    def _whole(self, start: Start, run: Pass) -> Tasks:
        """Read all of the feed, and keep this rank's share of each global batch."""
        fingerprint = Fingerprint(self.feed.signature())
        with self._reading(partial(self.feed.chunks, run)) as chunks:
            cursor, passed = Cursor(fingerprint.watching(chunks)), 0
            for piece in cursor.pieces(start.offset):
                fingerprint.up_to(passed := passed + len(piece))
            require_same_stream(start, passed, fingerprint.up_to(passed))
            for task in self.plan.streamed(cursor.batches(self.plan.global_size), start.key, start.offset):
                task.fingerprint = fingerprint.up_to(task.end)
                yield task

    def _in_lanes(self, start: Start, run: Pass) -> Tasks:
        """Read this rank's lanes. No rank sees all samples, so the fingerprint covers the files and their order."""
        feed, plan, offset = self.feed, self.plan, start.offset
        if not feed.has_lanes:
            raise DataError(f"The state is for a stream with counts, and this one has none. Resume on it, {RESTART}.")
        is_random = feed.cost.draws_keyed or feed.cost.draws_globally
        fingerprint = fingerprint_of([start.key if is_random else 0, *feed.identity()])
        require_same_stream(start, offset, fingerprint)
        if start.lanes == 1 and not offset:  # All of it is wanted, so nothing needs counting.
            with self._reading(partial(feed.chunks, run)) as chunks:
                yield from _marked(plan.streamed(Cursor(chunks).batches(plan.global_size), run.key, 0), fingerprint)
            return
        share = LaneShare(feed.counted(), plan, start.lanes or 1, run)
        require_same_stream(start, offset if share.length is None else share.length, fingerprint)
        with self._reading(partial(share.chunks, offset)) as chunks:
            yield from _marked(share.tasks(Cursor(chunks), offset), fingerprint)

    def _reading(self, read: Callable[[], Iterator[Batch]]) -> closing[Generator[Batch, None, None]]:
        return closing(in_background(read, _CHUNKS_AHEAD) if self.reads_ahead else (chunk for chunk in read()))


def _marked(tasks: Iterator[Task], fingerprint: int) -> Iterator[Task]:
    for task in tasks:
        task.fingerprint = fingerprint
        yield task


def require_same_stream(start: Start, passed: int, fingerprint: int | None) -> None:
    """Refuse to resume if the stream is shorter than the saved offset, or its fingerprint is not the saved one."""
    if passed < start.offset:
        raise DataError(
            f"The state is at sample {start.offset} of its epoch, but the stream now ends after {passed}. "
            f"Resume on the same data, {RESTART}."
        )
    if start.fingerprint not in (None, fingerprint):
        raise DataError(
            f"This is not the stream that the state was saved on: its files, or its first {start.offset} samples, "
            f"differ. Resume on the same data, {RESTART}. A reader that shuffles repeats itself only "
            "with seed=, and not on worker threads. To go on regardless, set the state's 'fingerprint' to None."
        )


def _warning_of_draws(tasks: Iterator[Task]) -> Iterator[Task]:
    while True:
        before = Snapshot()
        if (task := next(tasks, None)) is None:
            return
        if not before.is_current():
            warn(
                "The stream seems to draw from random or np.random, which cannot be seeded for worker threads. Its "
                "order then differs between the ranks, and samples are lost. "
                'Pass worker_type="process" or num_workers=0.'
            )
            yield task
            yield from tasks
            return
        yield task
