"""Random generators that a user's dataset holds, of which each worker process gets an equal copy."""

from __future__ import annotations

import random
import sysconfig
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
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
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
        yield from (value.__defaults__, value.__kwdefaults__, *_globals_in_use(value))
        for cell in value.__closure__ or ():
            with suppress(ValueError):  # The variable has no value yet.
                yield cell.cell_contents
    elif isinstance(value, types.BuiltinMethodType):
        yield value.__self__
    else:
        yield from getattr(value, "__dict__", {}).values()
        for kind in type(value).__mro__:
            for slot in vars(kind).values() if "__slots__" in vars(kind) else ():
                with suppress(AttributeError):  # It has no value yet.
                    yield slot.__get__(value) if isinstance(slot, types.MemberDescriptorType) else None
        yield from _members_in_use(type(value))


def _globals_in_use(function: types.FunctionType) -> Iterator[Any]:
    """Yield the globals that a function names, also as members of a class or of one of the program's own modules."""
    names = _names_in(function.__code__)
    for value in map(function.__globals__.get, names):
        yield value
        if isinstance(value, type) or (isinstance(value, types.ModuleType) and not _is_installed(value)):
            yield from (_unwrapped(vars(value).get(name)) for name in names)


def _members_in_use(kind: type) -> Iterator[Any]:
    """Yield the methods by which a sample is made, and the members of their class that those name."""
    names, seen = deque(_ENTRY_POINTS), set()
    while names:
        if (name := names.popleft()) not in seen:
            seen.add(name)
            for member in (_unwrapped(vars(base)[name]) for base in kind.__mro__ if name in vars(base)):
                yield member
                names.extend(_names_in(member.__code__) if isinstance(member, types.FunctionType) else ())


def _names_in(code: types.CodeType) -> list[str]:
    """Return the globals and attributes that some code names, its lambdas and comprehensions included."""
    inner = [constant for constant in code.co_consts if isinstance(constant, types.CodeType)]
    return [*code.co_names, *(name for part in inner for name in _names_in(part))]


def _unwrapped(member: Any) -> Any:
    if isinstance(member, property):
        return member.fget
    return member.__func__ if isinstance(member, staticmethod | classmethod) else member


def _is_installed(module: types.ModuleType) -> bool:
    file = vars(module).get("__file__")
    return file is None or file.startswith(_STANDARD_LIBRARY) or "-packages" in file
