"""The functions that a program's nodes name, and how the lengths of sequences pass through them."""

from __future__ import annotations

import pkgutil
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from importlib import import_module
from typing import Any, TypeVar

from paddle_readers.errors import DataError
from paddle_readers.fluid._static.values import Sequences, leaves, mapped, on_no_rows, rows_of

_Function = TypeVar("_Function", bound=Callable[..., Any])


@dataclass(frozen=True)
class Operation:
    """A function of tensors and constants that gives a tensor, several, or None."""

    function: Callable[..., Any]
    takes_sequences: bool = False  # It is given `Sequences` as they are, and makes those that it returns.
    has_effect: bool = False  # It runs even if nothing uses its results.

    def __call__(self, arguments: Mapping[str, Any]) -> Any:
        """Call the function; a result with a row for each row of the first sequences gets their lengths."""
        first = next((value for value in leaves(arguments) if isinstance(value, Sequences)), None)
        if first is None or self.takes_sequences:
            return self.function(**arguments)

        def with_lengths(x: Any) -> Any:
            return Sequences(x, first.lengths) if x is not None and x.shape[:1] == first.rows.shape[:1] else x

        if not first.rows.shape[0]:
            return mapped(on_no_rows(self.function, dict(arguments)), with_lengths)
        return mapped(self.function(**mapped(arguments, rows_of)), with_lengths)


_OPERATIONS: dict[str, Operation] = {}


def operation(name: str, takes_sequences: bool = False, has_effect: bool = False) -> Callable[[_Function], _Function]:
    """Register a function. Saved models hold its name and those of its arguments, so both are kept for good."""

    def register(function: _Function) -> _Function:
        if name in _OPERATIONS:
            raise ValueError(f"Two operations are named {name!r}.")
        _OPERATIONS[name] = Operation(function, takes_sequences, has_effect)
        return function

    return register


def find(name: str) -> Operation:
    """Give the operation of this name, from whichever module of this package registers it."""
    if name not in _OPERATIONS:
        for module in pkgutil.walk_packages(import_module(__package__).__path__, f"{__package__}."):
            import_module(module.name)
    if name not in _OPERATIONS:
        raise DataError(f"paddle_readers.fluid has no operation named {name!r}.")
    return _OPERATIONS[name]
