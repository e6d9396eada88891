"""Telling what kind of dataset a user's object is."""

from __future__ import annotations

from typing import Any

from paddle_readers._paddle import paddle

_BASES = (paddle.io.Dataset, paddle.io.IterableDataset)


def defines(source: Any, method: str) -> bool:
    """Tell whether an object has a method, apart from the placeholders in Paddle's base classes, which raise."""
    owner = next((base for base in type(source).__mro__ if method in vars(base)), None)
    return owner is not None and owner not in _BASES and vars(owner)[method] is not None


def is_indexable(source: Any) -> bool:
    """Tell whether samples are to be got by index rather than by iterating."""
    if isinstance(source, paddle.io.IterableDataset) or not defines(source, "__getitem__"):
        return False
    return defines(source, "__len__") or not defines(source, "__iter__")
