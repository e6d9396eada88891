"""Several workers that take tasks in turn, so that results come in order."""

from __future__ import annotations

import itertools
import os
import time
import weakref
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent import futures
from contextlib import nullcontext
from typing import Any

from paddle_readers.errors import WorkerError, WorkerTimeout
from paddle_readers.seeding import sharers_paused
from paddle_readers.workers import relay
from paddle_readers.workers.processes import ProcessWorker
from paddle_readers.workers.status import POSITION
from paddle_readers.workers.threads import Job, Outcome, ThreadWorker

Ticket = tuple[ThreadWorker, Outcome]

_POLL_SECONDS = 0.05
_DEATH_GRACE_SECONDS = 0.4  # How long results that were due before a dead worker's are still waited for.
_JOIN_SECONDS = 0.4


class Pool:
    """One thread or process for each job. It closes when it is told to, collected, or the program ends.

    ``describe(task, position)`` says what a dead or stuck worker was doing.
    """

    def __init__(
        self,
        jobs: Sequence[Job],
        *,
        processes: bool = False,
        timeout: float = 0,
        describe: Callable[[Any, int], str] = lambda task, position: "",
    ) -> None:
        self._timeout, self._describe = timeout, describe
        self._workers: list[ThreadWorker] = []
        self._owner = os.getpid()
        self.close = weakref.finalize(self, _close, self._workers, self._owner)
        # A lock that another loader's thread held at the fork, such as np.random's, would stay locked in the child.
        with sharers_paused() if processes else nullcontext():
            for number, job in enumerate(jobs):
                self._workers.append(ProcessWorker(job, number) if processes else ThreadWorker(job, number))
        for worker in self._workers:  # Only now, so that no process is forked beside our threads.
            worker.start()

    def __len__(self) -> int:
        return len(self._workers)

    def __enter__(self) -> Pool:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    @property
    def is_ours(self) -> bool:
        """Whether the workers can still serve this process: not once closed, and not in a forked child."""
        return self._owner == os.getpid() and self.close.alive

    def submit_all(self, tasks: Iterable[Any]) -> Iterator[Ticket]:
        """Yield a ticket for each task. A task is submitted when its ticket is taken, so taking several prefetches."""
        for worker, task in zip(itertools.cycle(self._workers), tasks):
            yield worker, worker.submit(task)

    def interleave(self, task: Any, depth: int) -> Generator[Any, None, None]:
        """Yield an item from each worker in turn until all have ended; the jobs are ``Puller`` objects."""
        tickets = deque((worker, worker.submit(task)) for _ in range(depth) for worker in self._workers)
        while tickets:
            worker, _ = ticket = tickets.popleft()
            if items := self.result(ticket):
                tickets.append((worker, worker.submit(task)))
                yield items[0]

    def result(self, ticket: Ticket) -> Any:
        """Wait for a ticket's result, or raise the reason why there will be none.

        The warnings that a worker process raised for it are issued here, in the calling thread.
        """
        if self._owner != os.getpid():  # Before the future is touched: its lock may have been held at the fork.
            raise WorkerError(
                f"These workers belong to process {self._owner}, from which this one was forked. "
                "Start a new loop over the loader or reader here, instead of going on with the parent's."
            )
        worker, future = ticket
        started = time.monotonic()
        while True:
            try:
                error = future.exception(_POLL_SECONDS)
                break
            except futures.TimeoutError:
                pass
            self._check(worker, started)
        if future.warnings:
            relayed, future.warnings = future.warnings, []
            relay.issue(relayed)
        if error is None:
            return future.result()
        self._require_open()  # Closing ends a task with an error that is nobody's fault.
        raise self._obituary(worker) if error is worker.death else error

    def _require_open(self) -> None:
        if not self.close.alive:
            raise WorkerError(
                "The workers were closed before this result was ready. Start a new loop over the loader or reader."
            )

    def _check(self, awaited: ThreadWorker, started: float) -> None:
        self._require_open()
        now = time.monotonic()
        for worker in self._workers:
            worker.poll()
            if worker.death is not None and now - started > _DEATH_GRACE_SECONDS:
                raise self._obituary(worker)
        if self._timeout and now - max(started, awaited.ready_at) > self._timeout:
            raise WorkerTimeout(
                f"Worker {awaited.number} timed out: it gave nothing for {self._timeout} s.{self._activity(awaited)} "
                "Raise timeout if loading is merely slow."
            )

    def _obituary(self, worker: ThreadWorker) -> WorkerError:
        return WorkerError(f"{worker.death}{self._activity(worker)}")

    def _activity(self, worker: ThreadWorker) -> str:
        activity = self._describe(worker.task, worker.status[POSITION])
        return f" It was loading {activity}." if activity else ""


class Puller:
    """A job that gives the next item of ``make(task)`` as a 1-tuple, or ``()`` at the end; a new task starts anew."""

    def __init__(self, make: Callable[[Any], Iterable[Any]]) -> None:
        self._make = make
        self._task: Any = None
        self._items: Iterator[Any] | None = None

    def __call__(self, task: Any) -> tuple[Any, ...]:
        if self._items is None or task != self._task:
            self._task, self._items = task, iter(())  # Stays empty if `make` raises.
            self._items = iter(self._make(task))
        return tuple(itertools.islice(self._items, 1))


def _close(workers: list[ThreadWorker], owner: int) -> None:
    if os.getpid() != owner:  # A forked child has a copy of the pool, but the workers are not its own.
        return
    for worker in workers:
        worker.stop()
    deadline = time.monotonic() + _JOIN_SECONDS
    for worker in workers:
        worker.join(max(deadline - time.monotonic(), 0))
