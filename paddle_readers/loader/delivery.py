"""Batches of arrays to what the caller gets: tensors, or the feeds of a static program."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np

from paddle_readers._paddle import paddle
from paddle_readers.convert.tensors import CPU, share, to_place
from paddle_readers.errors import DataError
from paddle_readers.loader.collate import map_arrays


def converter(place: Any, feed_list: Sequence[Any] | None, return_list: bool) -> Callable[[Any], Any]:
    """Return the function that makes a delivered batch of a loaded one, in Paddle's present mode."""
    if paddle.in_dynamic_mode():
        return _shared if place is CPU else partial(map_arrays, partial(to_place, place=place))
    if return_list:
        return partial(map_arrays, partial(to_place, place=place, static=True))
    return partial(_feed, [variable.name for variable in feed_list or ()], place)


def _shared(batch: Any) -> Any:
    """The usual batch, a flat list or dict, is spared the cost of recursion."""
    if type(batch) is list:
        return [share(field) if type(field) is np.ndarray else map_arrays(_to_cpu, field) for field in batch]
    if type(batch) is dict:
        return dict(zip(batch, _shared(list(batch.values())), strict=True))
    return map_arrays(_to_cpu, batch)


def _to_cpu(array: Any) -> Any:
    return to_place(array, CPU)


def _feed(names: list[str], place: Any, batch: Any) -> list[dict[str, Any]]:
    tensors: list[Any] = []
    map_arrays(lambda array: tensors.append(to_place(array, place, static=True)), batch)
    if len(tensors) != len(names):
        raise DataError(f"A batch has {len(tensors)} arrays, but feed_list names {names}. Give a variable for each.")
    return [dict(zip(names, tensors, strict=True))]
