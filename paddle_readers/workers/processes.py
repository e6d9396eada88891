"""A worker process, driven by a thread of its parent."""

from __future__ import annotations

import array
import contextlib
import gc
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
import types
import warnings
import weakref
from collections.abc import Iterator
from multiprocessing.connection import Connection
from typing import Any

from paddle_readers.errors import WorkerError
from paddle_readers.workers import wire
from paddle_readers.workers.lifeline import Lifeline, die_with_parent
from paddle_readers.workers.relay import Relayed, WarningCollector
from paddle_readers.workers.status import Stopped, adopt
from paddle_readers.workers.threads import Job, ThreadWorker

_SOCKET_BYTES = 4 << 20
_START_SECONDS = 60  # What a spawned child may spend on its imports before a timeout begins to count.

_started: weakref.WeakSet[Any] = weakref.WeakSet()


class ProcessWorker(ThreadWorker):
    """Runs ``job`` in a child process, which starts at once; its thread receives results while the caller works."""

    def __init__(self, job: Job, number: int) -> None:
        super().__init__(job, number)
        method = multiprocessing.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]
        context: Any = multiprocessing.get_context(method)
        # A forked child has the job already. Others get it as a message: as an argument, it would hold up
        # `start` until the child had imported everything, and for ever if the child died first.
        self._unsent_job = None if method == "fork" else _packed(job)
        self._pack = wire.pack if method == "fork" else wire.pack_by_value
        if method != "fork":
            self.ready_at = time.monotonic() + _START_SECONDS
        self.status = _shared_status(context)
        self._is_exchanging = False
        self._reaping = threading.Lock()  # Of two threads that ask for an exit code at once, one would get none.
        self._lifeline = Lifeline()
        self._socket, theirs = socket.socketpair()
        with theirs, contextlib.nullcontext() if method == "fork" else _main_module_hidden():
            for end in (self._socket, theirs):
                end.settimeout(None)
                if sys.platform == "win32":  # The pair is TCP, which would hold back the second piece of a message.
                    end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
                with contextlib.suppress(OSError):
                    end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
            arguments = (job if method == "fork" else None, theirs, self.status, self._lifeline.workers_end)
            self._process = context.Process(target=_serve, args=arguments, name=self.name, daemon=True)
            _started.add(self._process)
            gc.collect(0)  # Then none is due in a forked child before `_serve` begins.
            self._process.start()
        self._lifeline.handed_over()

    def stop(self) -> None:
        super().stop()
        with contextlib.suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def join(self, timeout: float) -> None:
        self._process.join(timeout / 2)
        self._process.kill()
        self._process.join()
        super().join(1)
        self._socket.close()
        super().join(1)  # On Windows, closing a socket wakes a reader that shutting it down did not.
        self._lifeline.cut()
        with contextlib.suppress(ValueError):  # At exit, multiprocessing may have taken the exit code itself.
            self._process.close()

    def poll(self) -> None:
        """Notice a death by the exit code, since the socket stays open while anyone has a copy of the worker's end.

        A child of the worker may have one, and on Windows so has this process, until the worker has taken it.
        """
        with self._reaping:
            has_ended = self._is_exchanging and self._process.exitcode is not None
        if has_ended:
            self._note_death()

    def _note_death(self) -> WorkerError:
        with self._reaping:
            if self.death is None:
                if self._process.exitcode is None:
                    self._process.join(0.5)
                self.death = WorkerError(f"Worker {self.number} (process {self._process.pid}) {self._fate()}")
            return self.death

    def _run(self, task: Any, warned: list[Relayed]) -> Any:
        if self._unsent_job is not None:
            self._exchange(self._unsent_job, warned)
            self._unsent_job, self.ready_at = None, time.monotonic()
        return self._exchange(self._pack(task), warned)

    def _exchange(self, pieces: list[Any], warned: list[Relayed]) -> Any:
        self._is_exchanging = True
        try:
            wire.send(self._socket, pieces)
            reply = wire.receive(self._socket)
        except (EOFError, OSError):
            raise self._note_death() from None
        finally:
            self._is_exchanging = False
        try:
            succeeded, value, relayed = wire.unpack(reply)
        except Exception as error:
            raise WorkerError(
                f"The result of worker {self.number} cannot be unpickled ({error!r}). "
                "Return arrays, numbers and text, or use threads."
            ) from error
        warned.extend(relayed)
        if succeeded:
            return value
        raise value

    def _fate(self) -> str:
        code = self._process.exitcode
        if code is None or code >= 0:
            return f"ended with exit code {code} before its work was done. Look for an exit call or a crash."
        name = next((known.name for known in signal.Signals if known == -code), f"signal {-code}")
        cause = "The system may be out of memory: try fewer workers." if name == "SIGKILL" else "Native code crashed."
        return f"was killed by {name} (exit code {code}). {cause}"


def _shared_status(context: Any) -> Any:
    try:
        return context.RawArray("q", [-1, 0])
    except OSError:  # There is no usable /dev/shm, so an error will name a batch instead of one sample.
        return array.array("q", [-1, 0])


def _packed(job: Job) -> list[Any]:
    try:
        return wire.pack_by_value(job)
    except Exception as error:
        raise WorkerError(
            f"The dataset or reader cannot be sent to a worker process ({error}). Open files and locks on first use "
            'instead of in __init__, or use worker_type="thread".'
        ) from error


@contextlib.contextmanager
def _main_module_hidden() -> Iterator[None]:
    """Keep a spawned child from running the user's script again; cloudpickle carries what it defines."""
    main = sys.modules["__main__"]
    sys.modules["__main__"] = types.ModuleType("__main__")
    try:
        yield
    finally:
        sys.modules["__main__"] = main


def _serve(job: Job | None, connection: socket.socket, status: Any, lifeline: Connection | None) -> None:
    gc.freeze()  # The parent's garbage is not ours to collect: Paddle's executors crash without their threads.
    die_with_parent(lifeline)
    _settle_in()
    adopt(memoryview(status).cast("B").cast("q"))
    collector = WarningCollector()
    with contextlib.suppress(EOFError, OSError, Stopped):
        while True:
            request = wire.receive(connection)
            try:
                if job is None:
                    job, succeeded, value = _unpack_quietly(request), True, None
                else:
                    succeeded, value = True, job(wire.unpack(request))
            except (Exception, KeyboardInterrupt) as error:
                succeeded, value = False, error
            wire.send(connection, _packed_reply(succeeded, value, collector.take()))
            del value


def _packed_reply(succeeded: bool, value: Any, relayed: list[Relayed]) -> list[Any]:
    try:
        return wire.pack((succeeded, value, relayed))
    except Exception as cause:
        error = WorkerError(
            f"A worker process cannot send its result back ({cause}). Return arrays, numbers and text, or use threads."
        )
        error.__cause__ = cause
        return wire.pack((False, error, relayed))


def _unpack_quietly(pieces: list[Any]) -> Any:
    with warnings.catch_warnings():  # The parent has shown the warnings of these imports already.
        warnings.simplefilter("ignore")
        return wire.unpack(pieces)


def _settle_in() -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the whole group; the parent acts on it.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # Instead of Paddle's C++ stack trace.
    multiprocessing.current_process().daemon = False  # So that a dataset may start processes of its own.
    if cv2 := sys.modules.get("cv2"):
        cv2.setNumThreads(0)  # Its thread pool does not survive a fork, and setNumThreads(1) would wait for it.


def _disown() -> None:
    """Keep a child of ``os.fork`` from ending its parent's workers.

    At exit, multiprocessing terminates every daemon on its list, and it has no public way to take one off.
    """
    multiprocessing.process._children.difference_update(_started)  # type: ignore[attr-defined]


if sys.platform != "win32":
    os.register_at_fork(after_in_child=_disown)
