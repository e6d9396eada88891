"""Seeding ``random`` and ``np.random`` for users' code, and leaving the caller's state as it was."""

from __future__ import annotations

import ctypes
import random
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import numpy as np

from paddle_readers.randomness import derive

T = TypeVar("T")

_MT19937_BYTES = 625 * 4  # 624 words and a position.
_numpy_random: Any = np.random  # Its stubs lack the two public calls for the bit generator.


def seed_globals(key: int) -> None:
    """Seed ``random`` and ``np.random``, which users' code draws from."""
    random.seed(key)
    np.random.seed(derive(key, "numpy") >> 32)


def call_seeded(key: int, function: Callable[..., T], *arguments: Any) -> T:
    """Call users' code with the global generators seeded."""
    callers = _Snapshot()
    seed_globals(key)
    try:
        return function(*arguments)
    finally:
        callers.restore()


def iterate_seeded(key: int, make: Callable[[], Iterable[T]]) -> Iterator[T]:
    """Iterate users' code on global generators of its own, which carry on from one item to the next."""
    own = call_seeded(key, _Snapshot)
    items = _lazily(make)
    while True:
        callers = _Snapshot()
        own.restore()
        try:
            item = next(items)
        except StopIteration:
            return
        finally:
            own = _Snapshot()
            callers.restore()
        yield item


def _lazily(make: Callable[[], Iterable[T]]) -> Iterator[T]:
    yield from make()


class _Snapshot:
    """The state of both generators; taking it disturbs them, so seed them or restore another next.

    numpy's ``get_state`` and ``set_state`` take 90 µs together, a third of a small batch's time, so the usual
    generator's state is copied as bytes through numpy's ctypes interface.
    """

    def __init__(self) -> None:
        self._python = random.getstate()
        self._generator: Any = _numpy_random.get_bit_generator()
        if type(self._generator) is not np.random.MT19937:
            self._numpy: Any = np.random.get_state(legacy=False)
            return
        address = self._generator.ctypes.state_address
        self._numpy = ctypes.string_at(address, _MT19937_BYTES)
        # Normals are made in pairs. One that comes without moving the generator was left over, and is state too.
        normal = np.random.standard_normal()
        self._normal = normal if ctypes.string_at(address, _MT19937_BYTES) == self._numpy else None

    def restore(self) -> None:
        random.setstate(self._python)
        _numpy_random.set_bit_generator(self._generator)  # Which also forgets any normal that is left over.
        if not isinstance(self._numpy, bytes):
            np.random.set_state(self._numpy)
        elif self._normal is None:
            ctypes.memmove(self._generator.ctypes.state_address, self._numpy, _MT19937_BYTES)
        else:
            *words, position = np.frombuffer(self._numpy, np.uint32).tolist()
            np.random.set_state(("MT19937", words, position, 1, self._normal))
