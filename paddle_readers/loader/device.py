"""Copying batches to a GPU while the previous one trains.

The copies block their thread. An asynchronous path needs streams and events, and a GPU to prove it on.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.convert.tensors import share
from paddle_readers.loader.jobs import Loaded, Loading
from paddle_readers.workers.pool import Pool
from paddle_readers.workers.prefetch import ahead


def to_device(array: Any, place: Any) -> Any:
    """Return an array or tensor as a tensor on ``place``, by way of pinned memory for a GPU."""
    tensor = array if isinstance(array, paddle.Tensor) else share(array)
    if isinstance(place, paddle.CUDAPlace):
        return tensor.pin_memory().cuda(place.get_device_id(), blocking=True)
    return tensor if isinstance(place, paddle.CPUPlace) else paddle.to_tensor(tensor, place=place)


def converted_ahead(steps: Iterable[Loaded], convert: Callable[[Any], Any], depth: int) -> Loading:
    """Convert batches on a thread. Loading stays with the caller, whose global generators it may borrow."""
    with Pool([lambda step: replace(step, batch=convert(step.batch))]) as pool:
        for ticket in ahead(pool.submit_all(steps), depth):
            yield pool.result(ticket)
