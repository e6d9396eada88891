"""Copying an exception to another process as faithfully as can be.

Pickle calls an exception's constructor with its ``args``, which fails for many classes, and one bad attribute fails
the whole. Here no constructor of a user's runs, and each part travels alone, so that only a bad part is lost.
"""

from __future__ import annotations

import builtins
import contextlib
import inspect
import pickle
import traceback
from collections.abc import Callable
from contextvars import ContextVar
from functools import lru_cache
from typing import Any, NamedTuple

_LOST: Any = object()

_being_reduced: ContextVar[tuple[int, ...]] = ContextVar("being_reduced", default=())


class WorkerTraceback(Exception):
    """Shows where an exception was raised in a worker process."""


class _Class(NamedTuple):
    address: int
    module: str
    name: str
    pickled: bytes | None


class _Parts(NamedTuple):
    classes: list[_Class]  # Its own, then its bases.
    arguments: bytes | None
    attributes: dict[str, bytes | None]
    text: str
    cause: bytes | None
    traceback: str | None


def reduce_exception(error: BaseException, dumps: Callable[[Any], bytes]) -> tuple[Any, ...]:
    """Return what ``__reduce__`` would, keeping the type, message, attributes and cause."""

    def part(value: Any) -> bytes | None:
        try:
            return dumps(value)
        except Exception:
            return None

    if id(error) in (outer := _being_reduced.get()):
        raise pickle.PicklingError("an exception refers to itself")
    token = _being_reduced.set((*outer, id(error)))
    try:
        kinds = [kind for kind in type(error).__mro__ if issubclass(kind, BaseException)]
        arguments, attributes = _state(error)
        parts = _Parts(
            [_Class(id(kind), kind.__module__, kind.__qualname__, part(kind)) for kind in kinds],
            part(arguments),
            {name: part(value) for name, value in attributes.items()},
            _text(error) or "",
            None if error.__cause__ is None else part(error.__cause__),
            None if error.__traceback__ is None else "\n" + "".join(traceback.format_exception(error)).rstrip(),
        )
    finally:
        _being_reduced.reset(token)
    return _revive, (parts,)


def _state(error: BaseException) -> tuple[Any, dict[str, Any]]:
    # These two keep file and module names outside both `args` and `vars`.
    base: Any = next(kind for kind in (OSError, ImportError, BaseException) if isinstance(error, kind))
    _, arguments, *more = base.__reduce__(error)
    attributes = dict(*more)
    for kind in type(error).__mro__:
        if "__slots__" in vars(kind):
            for name, slot in vars(kind).items():
                if inspect.ismemberdescriptor(slot) and hasattr(error, name):
                    attributes[name] = getattr(error, name)
    return arguments, attributes


def _revive(parts: _Parts) -> BaseException:
    arguments = _load(parts.arguments)
    attributes = {name: _load(value) for name, value in parts.attributes.items()}
    is_whole = all(value is not _LOST for value in (arguments, *attributes.values()))
    if arguments is _LOST:
        arguments = (parts.text,)
    cause = _with_traceback(_load(parts.cause), parts.traceback)

    def build(kind: type[BaseException]) -> BaseException:
        error = _construct(kind, arguments)
        for name, value in (*attributes.items(), ("__cause__", cause)):
            if value is not _LOST:
                with contextlib.suppress(Exception):
                    object.__setattr__(error, name, value)  # Its own __setattr__ may refuse, as a frozen one does.
        return error

    own = parts.classes[0]
    for described in parts.classes:
        with contextlib.suppress(Exception):  # Then the next base is tried.
            kind = _inherited(*described[:3]) or _load(described.pickled)
            if described is own:
                text = _text(error := build(kind))
                # A whole copy may read differently, since a message can hold an object's address.
                if text == parts.text or (is_whole and text is not None):
                    return error
            return build(_stand_in(kind, own, parts.text))
    return RuntimeError(f"{own.name}: {parts.text}")


def _with_traceback(cause: Any, text: str | None) -> Any:
    """End a chain of causes with the worker's traceback, unless a cause has brought its own."""
    ending = None if text is None else WorkerTraceback(text)
    if cause is _LOST:
        return ending
    last = cause
    while last.__cause__ is not None:
        last = last.__cause__
    if not isinstance(last, WorkerTraceback):
        object.__setattr__(last, "__cause__", ending)
    return cause


def _construct(kind: type[BaseException], arguments: tuple[Any, ...]) -> BaseException:
    bases: list[Any] = [base for base in kind.__mro__ if getattr(builtins, base.__name__, None) is base]
    for base in bases[:-1]:  # Python lets only a base with the right memory layout make the instance.
        with contextlib.suppress(TypeError):
            error: BaseException = base.__new__(kind, *arguments)
            object.__setattr__(error, "args", error.args or arguments)
            with contextlib.suppress(TypeError):
                base.__init__(error, *arguments)
            return error
    raise TypeError(f"{kind.__name__} can be made only by its own constructor")


def _stand_in(base: type[BaseException], own: _Class, text: str) -> type[BaseException]:
    """Return a subclass that has the lost class's name and message."""
    members = {"__module__": own.module, "__qualname__": own.name, "__str__": lambda self: text}
    return type(own.name.rpartition(".")[2], (base,), members)


@lru_cache(maxsize=256)
def _inherited(address: int, module: str, name: str) -> type[BaseException] | None:
    """Find a class that a forked worker shares with us, even a local one, of which pickle could only make a copy."""
    kinds = [BaseException]
    while kinds:
        kind = kinds.pop()
        if id(kind) == address and (kind.__module__, kind.__qualname__) == (module, name):
            return kind
        kinds.extend(type.__subclasses__(kind))
    return None


def _load(pickled: bytes | None) -> Any:
    try:
        return _LOST if pickled is None else pickle.loads(pickled)
    except Exception:
        return _LOST


def _text(error: BaseException) -> str | None:
    try:
        return str(error)
    except Exception:
        return None
