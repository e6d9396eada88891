"""A worker thread."""

from __future__ import annotations

import math
import threading
from collections.abc import Callable
from concurrent.futures import Future
from queue import SimpleQueue
from typing import Any

from paddle_readers.errors import WorkerError
from paddle_readers.workers.relay import Relayed
from paddle_readers.workers.status import POSITION, STOP, adopt

Job = Callable[[Any], Any]


class Outcome(Future[Any]):
    """A task's result or error, and the warnings that are still to be issued for it."""

    def __init__(self) -> None:
        super().__init__()
        self.warnings: list[Relayed] = []


class ThreadWorker:
    """Runs ``job`` on each task in turn. It is a daemon, since a stuck thread cannot be killed."""

    def __init__(self, job: Job, number: int) -> None:
        self.number, self.name = number, f"paddle-readers-{number}"
        self.status: Any = [-1, 0]
        self.task: Any = None
        self.death: WorkerError | None = None
        self.ready_at = -math.inf  # A timeout is counted from no earlier than this.
        self._job = job
        self._tasks: SimpleQueue[tuple[Outcome, Any] | None] = SimpleQueue()
        self._thread = threading.Thread(target=self._serve, name=self.name, daemon=True)

    def start(self) -> None:
        self._thread.start()

    def submit(self, task: Any) -> Outcome:
        future = Outcome()
        self._tasks.put((future, task))
        return future

    def stop(self) -> None:
        """Ask the worker to end; ``join`` waits for that."""
        self.status[STOP] = 1
        self._tasks.put(None)

    def join(self, timeout: float) -> None:
        if self._thread.is_alive() and self._thread is not threading.current_thread():
            self._thread.join(timeout)

    def poll(self) -> None:
        """Check on a worker that is taking long."""

    def _run(self, task: Any, warned: list[Relayed]) -> Any:
        return self._job(task)

    def _serve(self) -> None:
        adopt(self.status)
        while (entry := self._tasks.get()) is not None and not self.status[STOP] and self.death is None:
            future, self.task = entry
            self.status[POSITION] = -1
            try:
                future.set_result(self._run(self.task, future.warnings))
            except SystemExit as request:  # Raised again in the caller, it would end the program in silence.
                future.set_exception(WorkerError(f"Worker {self.number} called sys.exit({request.code!r})."))
            except BaseException as error:
                future.set_exception(error)
            del entry, future  # Or this thread would keep the batch in memory.
        del self._job
