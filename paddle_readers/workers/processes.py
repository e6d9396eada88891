"""A worker process, driven by a thread of its parent."""

from __future__ import annotations

import array
import contextlib
import multiprocessing
import os
import signal
import socket
import sys
import threading
import time
import types
import warnings
from collections.abc import Iterator
from typing import Any

from paddle_readers.errors import WorkerError
from paddle_readers.workers import wire
from paddle_readers.workers.status import Stopped, adopt
from paddle_readers.workers.threads import Job, ThreadWorker

_SOCKET_BYTES = 4 << 20
_POLL_SECONDS = 0.1
_START_SECONDS = 60  # What a spawned child may spend on its imports before a timeout begins to count.


class ProcessWorker(ThreadWorker):
    """Runs ``job`` in a child process, which starts at once; its thread receives results while the caller works."""

    def __init__(self, job: Job, number: int) -> None:
        super().__init__(self._call, number)
        method = multiprocessing.get_start_method(allow_none=True) or multiprocessing.get_all_start_methods()[0]
        context: Any = multiprocessing.get_context(method)
        # A forked child has the job already. Others get it as a message: as an argument, it would hold up
        # `start` until the child had imported everything, and for ever if the child died first.
        self._unsent_job = None if method == "fork" else _packed(job)
        self._pack = wire.pack if method == "fork" else wire.pack_by_value
        if method != "fork":
            self.ready_at = time.monotonic() + _START_SECONDS
        self.status = _shared_status(context)
        self._socket, theirs = socket.socketpair()
        with theirs, contextlib.nullcontext() if method == "fork" else _main_module_hidden():
            for end in (self._socket, theirs):
                end.settimeout(None)
                with contextlib.suppress(OSError):
                    end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _SOCKET_BYTES)
            arguments = (job if method == "fork" else None, theirs, self.status)
            self._process = context.Process(target=_serve, args=arguments, name=self._thread.name, daemon=True)
            self._process.start()

    def stop(self) -> None:
        super().stop()
        self._hang_up()

    def join(self, timeout: float) -> None:
        self._process.join(timeout / 2)
        self._process.kill()
        self._process.join()
        super().join(1)
        self._socket.close()
        with contextlib.suppress(ValueError):  # At exit, multiprocessing may have taken the exit code itself.
            self._process.close()

    def poll(self) -> None:
        """Notice a death that the socket hides, as it does when a child of the worker has inherited it."""
        if self._process.exitcode is not None:
            self._hang_up(socket.SHUT_RD)

    def _hang_up(self, how: int = socket.SHUT_RDWR) -> None:
        with contextlib.suppress(OSError):
            self._socket.shutdown(how)

    def _call(self, task: Any) -> Any:
        if self._unsent_job is not None:
            self._exchange(self._unsent_job)
            self._unsent_job, self.ready_at = None, time.monotonic()
        return self._exchange(self._pack(task))

    def _exchange(self, pieces: list[Any]) -> Any:
        try:
            wire.send(self._socket, pieces)
            reply = wire.receive(self._socket)
        except (EOFError, OSError):
            self._process.join(0.5)
            self.death = WorkerError(f"Worker {self.number} (process {self._process.pid}) {self._fate()}")
            raise self.death from None
        succeeded, value = wire.unpack(reply)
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


def _serve(job: Job | None, connection: socket.socket, status: Any) -> None:
    _settle_in()
    adopt(memoryview(status).cast("B").cast("q"))
    with contextlib.suppress(EOFError, OSError, Stopped):
        while True:
            request = wire.receive(connection)
            try:
                if job is None:
                    job, reply = _unpack_quietly(request), wire.pack((True, None))
                else:
                    reply = _packed_result(job(wire.unpack(request)))
            except (Exception, KeyboardInterrupt) as error:
                reply = wire.pack((False, error))
            wire.send(connection, reply)
            del reply


def _packed_result(result: Any) -> list[Any]:
    try:
        return wire.pack((True, result))
    except Exception as error:
        raise WorkerError(
            f"A worker process cannot send its result back ({error}). Return arrays, numbers and text, or use threads."
        ) from error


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
    threading.Thread(target=_die_with_parent, args=(os.getppid(),), daemon=True).start()


def _die_with_parent(parent_id: int) -> None:
    parent = multiprocessing.parent_process()
    while parent is not None and parent.is_alive() and os.getppid() == parent_id:
        time.sleep(_POLL_SECONDS)
    os._exit(1)
