"""Ending a worker process when its parent ends, however that happens."""

from __future__ import annotations

import contextlib
import multiprocessing
import os
import signal
import sys
import threading
import time
import weakref
from multiprocessing.connection import Connection

_POLL_SECONDS = 0.1

_held: weakref.WeakSet[Connection] = weakref.WeakSet()


class Lifeline:
    """On Linux, a pipe that only the parent holds open; the kernel kills the worker when it closes.

    No Python code has to run in the worker, so this works while native code holds the GIL. PR_SET_PDEATHSIG would
    not do: it fires when the thread that forked ends, and under forkserver it watches the server.
    """

    def __init__(self) -> None:
        self.workers_end: Connection | None = None
        self._parents_end: Connection | None = None
        if sys.platform == "linux":
            self.workers_end, self._parents_end = multiprocessing.Pipe(duplex=False)
            _held.add(self._parents_end)

    def handed_over(self) -> None:
        """Close the parent's copy of the worker's end."""
        if self.workers_end is not None:
            self.workers_end.close()

    def cut(self) -> None:
        if self._parents_end is not None:
            self._parents_end.close()


def die_with_parent(workers_end: Connection | None) -> None:
    """Call this in the worker, and keep ``workers_end`` open."""
    if sys.platform == "linux" and workers_end is not None:
        import fcntl

        with contextlib.suppress(OSError):  # An emulated kernel may lack these, which leaves the thread below.
            fcntl.fcntl(workers_end, fcntl.F_SETOWN, os.getpid())
            fcntl.fcntl(workers_end, fcntl.F_SETSIG, signal.SIGKILL)
            fcntl.fcntl(workers_end, fcntl.F_SETFL, os.O_ASYNC)
        if workers_end.poll():  # The parent ended before the signal was asked for.
            os._exit(1)
    threading.Thread(target=_watch, args=(os.getppid(),), daemon=True).start()


def _watch(parent_id: int) -> None:
    parent = multiprocessing.parent_process()
    while parent is not None and parent.is_alive() and os.getppid() == parent_id:
        time.sleep(_POLL_SECONDS)
    os._exit(1)


def _let_go() -> None:
    """Close a forked child's copies of the pipes, which would keep them open after the parent has ended."""
    for end in list(_held):
        with contextlib.suppress(OSError):
            end.close()


if sys.platform == "linux":
    os.register_at_fork(after_in_child=_let_go)
