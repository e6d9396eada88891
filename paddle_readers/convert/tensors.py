"""Arrays to tensors, without a copy on the CPU."""

from __future__ import annotations

import re
from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers._paddle import paddle
from paddle_readers.convert.arrays import PerField, to_arrays
from paddle_readers.decoders.casting import paddle_safe
from paddle_readers.errors import DataError

CPU = paddle.CPUPlace()
_Storage = paddle.base.Tensor
_initialise = getattr(paddle, "original_init", paddle.Tensor.__init__)  # 3.3 wraps the constructor in Python.
_READY = frozenset(map(np.dtype, ("bool", "uint8", "int8", "int16", "int32", "int64", "float16", "float32", "float64")))


def to_tensors(samples: Iterable[Any], shapes: PerField = None, dtypes: PerField = None, place: Any = None) -> Any:
    """Stack samples as ``to_arrays`` does, into tensors on ``place`` (by default Paddle's current device).

    >>> x, y = to_tensors([([0.5, 1.5], 1), ([2.5, 3.5], 0)])
    >>> y.tolist()
    [1, 0]
    """
    arrays = to_arrays(samples, shapes, dtypes)
    target = resolve_place(place)
    if isinstance(arrays, dict):
        return {key: to_place(values, target) for key, values in arrays.items()}
    return tuple(to_place(values, target) for values in arrays)


def to_place(values: Any, place: Any) -> Any:
    """Return a tensor of an array that nobody else holds; anything else, such as text, as it is."""
    if not isinstance(values, np.ndarray):
        return values
    tensor = share(values)
    return tensor if place is CPU else paddle.to_tensor(tensor, place=place)


def share(array: NDArray[Any]) -> Any:
    """Return a CPU tensor that takes over an array's memory."""
    if not paddle.in_dynamic_mode():  # Where Paddle's constructor would crash the process.
        raise DataError("There are no eager tensors in static-graph mode. Feed the arrays of pr.to_arrays instead.")
    if array.dtype not in _READY or not array.flags.carray:
        array = tensor_ready(array)
    # The same as paddle.Tensor(value=array, place=CPU, zero_copy=True), in half the time, which small batches feel.
    storage, tensor = _Storage(), paddle.Tensor.__new__(paddle.Tensor)
    storage.set(array, CPU, True)
    _initialise(tensor, storage, CPU)
    return tensor


def tensor_ready(array: NDArray[Any]) -> NDArray[Any]:
    """Return an array that Paddle can use in place: its in-place operations write even to a read-only one."""
    return np.require(paddle_safe(array), requirements=["C", "A", "W"])


def resolve_place(place: Any) -> Any:
    """Return the Paddle place that ``None``, a name such as ``"gpu:0"`` or a place stands for."""
    if place is None:
        place = paddle.get_device()
    if not isinstance(place, str):
        return CPU if "cpu" in str(place).lower() else place
    if place == "cpu":
        return CPU
    if gpu := re.fullmatch(r"(?:gpu|cuda)(?::(\d+))?", place):
        number = int(gpu[1] or 0)
        # Paddle ends the process when it is asked for a GPU that is not there.
        if number >= (count := paddle.device.cuda.device_count()):
            raise DataError(f"{place!r} was asked for, but Paddle sees {count} GPU(s). Use 'cpu'.")
        return paddle.CUDAPlace(number)
    return place
