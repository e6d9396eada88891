"""Scopes, which keep the values of persistable variables between runs."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
import paddle
from numpy.typing import NDArray
from paddle import Tensor

from paddle_readers.fluid._dygraph.base import on_place
from paddle_readers.fluid._static.values import eagerly


class Scope:
    """Tensors by the names of their variables."""

    def __init__(self) -> None:
        self.tensors: dict[str, Tensor] = {}

    def var(self, name: str) -> _Slot:
        return _Slot(self, name)

    def find_var(self, name: str) -> _Slot | None:
        return _Slot(self, name) if name in self.tensors else None

    def drop_kids(self) -> None:
        """Do nothing, since a run leaves only persistable variables behind."""


class _Slot:
    """One name in a scope. It stands for both the variable of Paddle 1.8 and that variable's tensor."""

    def __init__(self, scope: Scope, name: str) -> None:
        self._tensors, self._name = scope.tensors, name

    def get_tensor(self) -> _Slot:
        return self

    def set(self, array: Any, place: Any = None) -> None:
        with eagerly(), on_place(place):
            self._tensors[self._name] = paddle.to_tensor(np.atleast_1d(array))

    def shape(self) -> list[int]:
        return list(np.shape(self.__array__()))

    _get_dims = shape  # Private in Paddle 1.8 too, but programs use both to reset a metric.

    def _place(self) -> Any:
        return paddle.CPUPlace()

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        if self._name not in self._tensors:
            raise ValueError(f"{self._name!r} has no value in this scope: run the startup program first.")
        with eagerly():
            return np.asarray(self._tensors[self._name].numpy(), dtype)

    def __repr__(self) -> str:
        return f"{self._name}: {self.__array__() if self._name in self._tensors else 'no value'}"


_SCOPES = [Scope()]


def global_scope() -> Scope:
    return _SCOPES[-1]


@contextmanager
def scope_guard(scope: Scope) -> Iterator[None]:
    _SCOPES.append(scope)
    try:
        yield
    finally:
        _SCOPES.pop()
