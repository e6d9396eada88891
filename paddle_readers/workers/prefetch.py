"""Taking items from an iterator before they are asked for. An error keeps its place in the order."""

from __future__ import annotations

import contextlib
import queue
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator
from itertools import islice
from typing import Any, TypeVar

from paddle_readers.errors import WorkerError
from paddle_readers.seeding import is_lent
from paddle_readers.workers.status import STOP, adopt

T = TypeVar("T")

_POLL_SECONDS = 0.1  # On Windows, only a wait with a timeout lets Ctrl-C through.
_JOIN_SECONDS = 0.4


def ahead(items: Iterable[T], depth: int) -> Iterator[T]:
    """Stay ``depth`` items ahead of the consumer, in its own thread."""
    waiting: deque[T] = deque()
    try:
        for item in items:
            waiting.append(item)
            if len(waiting) > depth:
                yield waiting.popleft()
    except Exception:
        yield from waiting
        raise
    while waiting:
        yield waiting.popleft()


def in_lists(items: Iterable[T], size: int) -> Iterator[list[T]]:
    """Yield lists of ``size`` items. The last may be short, and so may the one before an error."""
    iterator = iter(items)
    while True:
        group: list[T] = []
        try:
            group.extend(islice(iterator, size))
        except Exception:
            if group:
                yield group
            raise
        is_last = len(group) < size
        if group:
            yield group
        if is_last:
            return


def in_background(make: Callable[[], Iterable[T]], depth: int) -> Generator[T, None, None]:
    """Stay up to ``depth`` items ahead (any number if 0) on a thread, which ends with this generator.

    While the loader has seeded ``random`` and ``np.random``, no thread is started, since it would go on using them
    after the program's own state is restored.
    """
    if is_lent():
        yield from make()
        return
    waiting: queue.Queue[tuple[Any, BaseException | None]] = queue.Queue(depth)
    status = [-1, 0]
    thread = threading.Thread(target=_fill, args=(make, waiting, status), name="paddle-readers-ahead", daemon=True)
    thread.start()
    try:
        while True:
            try:
                item, ending = waiting.get(timeout=_POLL_SECONDS)
            except queue.Empty:
                if thread.is_alive() or not waiting.empty():
                    continue
                raise WorkerError(
                    "This pass was begun before a fork, which its thread did not survive. Start a new one."
                ) from None
            if isinstance(ending, GeneratorExit):
                return
            if ending is not None:
                raise ending
            yield item
    finally:
        status[STOP] = 1
        with contextlib.suppress(queue.Empty):
            waiting.get_nowait()  # Room for the one item that the thread may be holding.
        if thread is not threading.current_thread():
            thread.join(_JOIN_SECONDS)


def _fill(make: Callable[[], Iterable[Any]], waiting: queue.Queue[Any], status: list[int]) -> None:
    adopt(status)
    ending: BaseException = GeneratorExit()
    try:
        for item in make():
            waiting.put((item, None))
            if status[STOP]:
                return
    except SystemExit as request:
        ending = WorkerError(f"The reader called sys.exit({request.code!r}).")
    except BaseException as error:
        ending = error
    waiting.put((None, ending))
