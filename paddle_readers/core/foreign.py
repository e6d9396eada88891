"""Telling what kind of dataset a user's object is."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.decoders.casting import describe
from paddle_readers.errors import DataError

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


def is_reader(source: Any) -> bool:
    """Tell a function that gives samples from a dataset, which may be callable too."""
    return callable(source) and not is_indexable(source) and not defines(source, "__iter__")


def is_stream(dataset: Any) -> bool:
    """Tell an iterable dataset from an indexable one, and refuse what is neither."""
    if is_indexable(dataset):
        return False
    if isinstance(dataset, paddle.io.IterableDataset):
        return True
    if isinstance(dataset, Iterator):
        raise DataError("A generator object can be read only once. Pass its function to pr.from_reader.")
    if defines(dataset, "__iter__"):
        return True
    advice = "For a reader, use pr.from_reader(reader)." if callable(dataset) else "Define __len__ and __getitem__."
    if defines(dataset, "parts") and defines(dataset, "read"):
        advice = "For a source, use pr.IterableDataset(source)."
    raise DataError(f"Expected a dataset, got {describe(dataset)}. {advice}")


def length_of(dataset: Any) -> int:
    """Return the length of an indexable dataset."""
    try:
        return len(dataset)
    except Exception as error:
        advice = f"It raised {error!r}." if defines(dataset, "__len__") else "Define it."
        raise DataError(f"{type(dataset).__name__} has __getitem__, but no working __len__. {advice}") from error
