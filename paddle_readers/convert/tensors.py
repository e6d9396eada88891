"""Arrays to tensors, without a copy on the CPU."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from functools import partial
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


def to_place(values: Any, place: Any, *, static: bool = False) -> Any:
    """Return an array or tensor as a tensor on a place from ``resolve_place``; anything else, such as text, as it is.

    This is the one way by which a batch reaches a device. The copy has ended when it returns, so the source may be
    freed. On the CPU nothing is copied: give an array that nobody else holds. With ``static``, the result is the kind
    of tensor that a static program is fed.
    """
    if isinstance(values, np.ndarray):
        if place is CPU and not static:
            return share(values)
        array = tensor_ready(values)
    elif isinstance(values, paddle.Tensor):
        if not static and str(values.place) == str(place):
            return values
        array = values.numpy()  # Not tensor_ready, which would take the bits of bfloat16 for whole numbers.
    else:
        return values
    # Never paddle.to_tensor(tensor, place=place): it only starts the copy, which may then read freed memory.
    if isinstance(place, paddle.CUDAPlace) and not static:
        # Unlike `set`, these copies let other threads run Python while they wait for the GPU.
        return _eager(_stored(array, CPU), CPU).pin_memory().cuda(place.get_device_id(), blocking=True)
    storage = _stored(array, place, borrow=not static)
    return storage if static else _eager(storage, place)


def share(array: NDArray[Any]) -> Any:
    """Return a CPU tensor that takes over an array's memory."""
    if array.dtype not in _READY or not array.flags.carray:
        array = tensor_ready(array)
    # The same as paddle.Tensor(value=array, place=CPU, zero_copy=True), in half the time, which small batches feel.
    return _eager(_stored(array, CPU), CPU)


def _stored(array: NDArray[Any], place: Any, borrow: bool = True) -> Any:
    storage = _Storage()
    storage.set(array, place, borrow and place is CPU)
    return storage


def _eager(storage: Any, place: Any) -> Any:
    if not paddle.in_dynamic_mode():  # Where Paddle's constructor would crash the process.
        raise DataError("There are no eager tensors in static-graph mode. Feed the arrays of pr.to_arrays instead.")
    tensor = paddle.Tensor.__new__(paddle.Tensor)
    _initialise(tensor, storage, place)
    return tensor


def tensor_ready(array: NDArray[Any]) -> NDArray[Any]:
    """Return an array that Paddle can use in place: its in-place operations write even to a read-only one."""
    return np.require(paddle_safe(array), requirements=["C", "A", "W"])


def resolve_place(place: Any) -> Any:
    """Return the Paddle place that ``None``, a name such as ``"gpu:0"`` or ``"npu"``, or a place stands for."""
    if place is None:
        place = paddle.get_device()
    if isinstance(place, paddle.CPUPlace):
        return CPU
    if type(place) is paddle.base.core.Place:  # What `tensor.place` gives, and not every call of Paddle takes.
        place = str(place).removeprefix("Place(").removesuffix(")")
    return _named_place(place) if isinstance(place, str) else place


def _named_place(name: str) -> Any:
    kind, _, digits = name.lower().partition(":")
    if kind == "cpu":
        return CPU
    make: Callable[[int], Any]
    if kind in ("gpu", "cuda", "dcu"):
        count, make = paddle.device.cuda.device_count(), paddle.CUDAPlace
    elif kind == "gpu_pinned":
        count, make = paddle.device.cuda.device_count(), lambda number: paddle.CUDAPinnedPlace()
    elif kind == "xpu" and paddle.is_compiled_with_xpu():
        count, make = paddle.base.core.get_xpu_device_count(), paddle.XPUPlace
    elif kind in (paddle.device.get_all_custom_device_type() or ()):
        count, make = paddle.base.core.get_custom_device_count(kind), partial(paddle.CustomPlace, kind)
    else:
        raise DataError(f"{name!r} is no device that this Paddle has. Use 'cpu', or install Paddle's build for it.")
    if digits and not digits.isdecimal():
        raise DataError(f"{name!r} does not end in a device's number. Write it like '{kind}:0'.")
    # Paddle ends the process when it is asked for a device that is not there.
    if (number := int(digits or 0)) >= count:
        label = "GPU" if kind in ("cuda", "gpu_pinned") else kind.upper()
        raise DataError(f"{name!r} was asked for, but Paddle sees {count} {label}(s). Use 'cpu'.")
    return make(number)
