"""Which worker is running, as ``paddle.io.get_worker_info`` reports it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from paddle_readers._paddle import paddle

T = TypeVar("T")

# Paddle's public function reads a private global of this module, and offers no other way to set it.
_paddles: Any = import_module(paddle.io.get_worker_info.__module__)
_this_thread = threading.local()
_thread_users: list[object] = []


@dataclass(frozen=True)
class WorkerInfo:
    """The attributes of Paddle's own record; ``seed`` is the same in all the workers of an epoch."""

    id: int
    num_workers: int
    dataset: Any
    seed: int


def get_worker_info() -> Any:
    """Return the running worker's ``id``, ``num_workers``, ``dataset`` and ``seed``, or ``None`` outside one.

    It works in the workers of either loader.

    >>> get_worker_info() is None
    True
    """
    info = getattr(_this_thread, "info", None) or _paddles._worker_info
    return None if info is _BY_THREAD else info


def set_worker_info(info: WorkerInfo, *, whole_process: bool) -> None:
    """Make ``info`` the answer in this process, or in this thread."""
    if whole_process:
        _this_thread.info, _paddles._worker_info = None, info
    else:
        _this_thread.info = info


@contextmanager
def answers_by_thread() -> Iterator[None]:
    """Make Paddle's single global record give each worker thread its own answer."""
    if _paddles._worker_info is None:
        _paddles._worker_info = _BY_THREAD
    _thread_users.append(None)
    try:
        yield
    finally:
        _thread_users.pop()
        if not _thread_users and _paddles._worker_info is _BY_THREAD:
            _paddles._worker_info = None


def as_only_worker(make: Callable[[], Iterable[T]]) -> Iterator[T]:
    """Iterate while ``get_worker_info()`` reports one worker, so that a source which splits itself gives everything."""
    real = get_worker_info()
    alone = WorkerInfo(0, 1, real.dataset, real.seed)
    whole_process = real is _paddles._worker_info
    set_worker_info(alone, whole_process=whole_process)
    try:
        for item in make():
            set_worker_info(real, whole_process=whole_process)
            yield item
            set_worker_info(alone, whole_process=whole_process)
    finally:
        set_worker_info(real, whole_process=whole_process)


class _ByThread:
    """Looks like the calling thread's record; in other threads, like that of a lone worker."""

    def __bool__(self) -> bool:
        return getattr(_this_thread, "info", None) is not None

    def __getattr__(self, name: str) -> Any:
        return getattr(getattr(_this_thread, "info", None) or WorkerInfo(0, 1, None, 0), name)


_BY_THREAD = _ByThread()
