"""Lending ``random`` and ``np.random`` to users' code with a seed, and giving them back as they were.

A process has one of each, so they can be lent only to the calling thread, and only while no other thread draws.
"""

from __future__ import annotations

import os
import random
import threading
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, TypeVar

import numpy as np

from paddle_readers.randomness import derive

T = TypeVar("T")

_PATIENCE_SECONDS = 60  # How long a loan waits for another loader's thread, which may be stuck for good.


def seed_globals(key: int) -> None:
    """Seed ``random`` and ``np.random``, which users' code draws from."""
    random.seed(key)
    np.random.seed(derive(key, "numpy") >> 32)


class Snapshot:
    """The state of both generators."""

    def __init__(self) -> None:
        self._python = random.getstate()
        self._numpy: Any = np.random.get_state(legacy=False)
        words = self._numpy["state"]
        # numpy reads a list three times as fast as an array, and lists can be compared.
        words.update({name: value.tolist() for name, value in words.items() if isinstance(value, np.ndarray)})

    def restore(self) -> None:
        random.setstate(self._python)
        np.random.set_state(self._numpy)

    def is_current(self) -> bool:
        """Tell whether nothing has been drawn since."""
        now = Snapshot()
        return bool(now._python == self._python and now._numpy["state"] == self._numpy["state"])


def call_seeded(key: int, function: Callable[..., T], *arguments: Any) -> T:
    """Call users' code with the global generators seeded."""
    with _loan():
        seed_globals(key)
        return function(*arguments)


def call_aside(function: Callable[..., T], *arguments: Any) -> T:
    """Call users' code to look at a sample, without using up the program's random numbers."""
    if threading.current_thread() is not threading.main_thread():  # The program may be drawing at this moment.
        return function(*arguments)
    return call_seeded(0, function, *arguments)


def iterate_seeded(key: int, make: Callable[[], Iterable[T]]) -> Iterator[T]:
    """Iterate users' code on global generators of its own, which carry on from one item to the next."""
    own, items = None, _lazily(make)
    while True:
        with _loan():
            seed_globals(key) if own is None else own.restore()
            try:
                item = next(items)
            except StopIteration:
                return
            own = Snapshot()
        yield item


def lend_for_good() -> None:
    """Count the generators as lent to this thread from now on, in a child process that has no program of its own."""
    _turns.borrowers.append(threading.get_ident())


def is_lent() -> bool:
    """Tell whether the calling code runs on lent generators, and so must not leave a thread drawing from them."""
    return threading.get_ident() in _turns.borrowers


class Sharer:
    """Lets one thread draw from the program's own generators, except while they are lent."""

    def __init__(self) -> None:
        self._thread: int | None = None
        self._takes_turns = True

    def call(self, function: Callable[[Any], T], argument: Any) -> T:
        turns, self._thread = _turns, threading.get_ident()
        with turns.changed:
            turns.changed.wait_for(lambda: not (turns.borrowers and self._takes_turns))
            if self._takes_turns:
                turns.drawers.add(self._thread)
        try:
            return function(argument)
        finally:
            self._leave()

    def close(self) -> None:
        """Stop taking turns, so that neither this thread nor a loan waits for the other."""
        self._takes_turns = False
        self._leave()

    def _leave(self) -> None:
        with _turns.changed:
            _turns.drawers.discard(self._thread)
            _turns.changed.notify_all()


class _Turns:
    """The threads that have borrowed the generators or are waiting to, and those that draw from the program's."""

    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.borrowers: list[int] = []
        self.drawers: set[int | None] = set()


_turns = _Turns()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=lambda: globals().update(_turns=_Turns()))


@contextmanager
def sharers_paused() -> Iterator[None]:
    """Wait until the threads that load ahead are between two steps, and keep them there."""
    turns, thread = _turns, threading.get_ident()
    turns.borrowers.append(thread)
    try:
        with turns.changed:
            if not turns.changed.wait_for(lambda: turns.drawers <= {thread}, _PATIENCE_SECONDS):
                turns.drawers.clear()
        yield
    finally:
        with turns.changed:
            turns.borrowers.remove(thread)
            turns.changed.notify_all()


@contextmanager
def _loan() -> Iterator[None]:
    with sharers_paused():
        callers = Snapshot()
        try:
            yield
        finally:
            callers.restore()


def _lazily(make: Callable[[], Iterable[T]]) -> Iterator[T]:
    yield from make()
