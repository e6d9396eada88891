"""Random generators that a user's dataset holds, of which each worker process gets an equal copy."""

from __future__ import annotations

import random
import types
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import partial
from typing import Any

import numpy as np

from paddle_readers.randomness import derive

Generator = np.random.Generator | np.random.RandomState | random.Random

_MOST_OBJECTS = 2000
_MOST_ITEMS = 64  # A longer container holds data.
_ENTRY_POINTS = ("__getitem__", "__getitems__", "__iter__", "__call__", "read", "apply", "decode_batch")
_LEAVES = (str, bytes, int, float, type(None), type, types.ModuleType, np.ndarray, np.generic, random.SystemRandom)


def held_generators(roots: Iterable[Any]) -> list[Generator]:
    """Return the generators in some objects' attributes, and those that their functions name."""
    waiting, found = deque(roots), []
    # The global ones are seeded for each step. Objects are kept, so that no id is used again.
    seen = {id(owner): owner for owner in (getattr(draw, "__self__", None) for draw in (random.random, np.random.rand))}
    while waiting and len(seen) < _MOST_OBJECTS:
        value = waiting.popleft()
        if isinstance(value, _LEAVES) or id(value) in seen:
            continue
        seen[id(value)] = value
        if isinstance(value, Generator):
            found.append(value)
        else:
            waiting.extend(_parts_of(value))
    return found


def reseed(generator: Generator, key: int) -> None:
    """Give a generator a new state that depends on its old one, so that two which were equal stay equal."""
    seed = derive(key, repr(generator.random()))
    if isinstance(generator, np.random.Generator):
        generator.bit_generator.state = type(generator.bit_generator)(seed).state
    elif isinstance(generator, np.random.RandomState):
        generator.set_state(np.random.RandomState(seed >> 32).get_state())
    else:
        generator.seed(seed)


def _parts_of(value: Any) -> Iterator[Any]:
    if isinstance(value, list | tuple | dict):
        if len(value) <= _MOST_ITEMS:
            yield from value.values() if isinstance(value, dict) else value
    elif isinstance(value, partial):
        yield from (value.func, value.args, value.keywords)
    elif isinstance(value, types.MethodType):
        yield from (value.__self__, value.__func__)
    elif isinstance(value, types.FunctionType):
        yield from (value.__defaults__, value.__kwdefaults__, *map(value.__globals__.get, value.__code__.co_names))
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # The variable has no value yet.
                yield cell.cell_contents
    elif isinstance(value, types.BuiltinMethodType):
        yield value.__self__
    else:
        yield from getattr(value, "__dict__", {}).values()
        yield from _members_in_use(type(value))


def _members_in_use(kind: type) -> Iterator[Any]:
    """Yield the methods by which a sample is made, and the members of their class that those name."""
    members = {name: member for base in reversed(kind.__mro__) for name, member in vars(base).items()}
    names = deque(_ENTRY_POINTS)
    while names:
        if (member := members.pop(names.popleft(), None)) is not None:
            yield member
            names.extend(member.__code__.co_names if isinstance(member, types.FunctionType) else ())
