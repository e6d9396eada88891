"""What a worker and its owner tell each other while a task runs."""

from __future__ import annotations

import threading
from collections.abc import Iterable, Iterator
from typing import Any, TypeVar

T = TypeVar("T")

# The two integers of a worker's status: which item of its task it is at (-1: none), and whether it should stop.
POSITION, STOP = 0, 1

_this_thread = threading.local()


class Stopped(BaseException):
    """Ends a task whose result nobody waits for; not an Exception, so that no sample is blamed for it."""


def adopt(status: Any) -> None:
    """Make the calling thread report to ``status``."""
    _this_thread.status = status


def tracked(items: Iterable[T]) -> Iterable[T]:
    """Iterate so that a worker's owner can name the item that it is stuck at, and stop it between two."""
    status = getattr(_this_thread, "status", None)
    return items if status is None else _tracked(items, status)


def _tracked(items: Iterable[T], status: Any) -> Iterator[T]:
    for status[POSITION], item in enumerate(items):
        if status[STOP]:
            raise Stopped
        yield item
    status[POSITION] = -1
