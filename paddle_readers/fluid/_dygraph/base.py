"""Entering dygraph mode, making tensors, and switching gradients."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np
import paddle
from paddle import Tensor
from paddle.utils import unique_name

from paddle_readers.decoders.casting import paddle_safe
from paddle_readers.fluid._common import is_training

enabled = paddle.in_dynamic_mode
grad = paddle.grad


# Today's Paddle starts in dygraph mode and Paddle 1.8 did not, so only this tells that a program asked for it.
_MODE = {"asked for": False}


def is_switched_on() -> bool:
    """Tell whether the program is inside `guard()`, or has called `enable_dygraph()`."""
    return _MODE["asked for"]


def _device(place: Any) -> str:
    if isinstance(place, paddle.CUDAPlace):
        return f"gpu:{place.get_device_id()}"
    if place is not None and not isinstance(place, paddle.CPUPlace):
        raise TypeError(f"place must be fluid.CPUPlace() or fluid.CUDAPlace(n), not {place!r}.")
    return str(paddle.get_device()) if place is None else "cpu"


@contextmanager
def on_place(place: Any) -> Iterator[None]:
    """Make new tensors on `place` for the length of a block."""
    with ExitStack() as on_exit:
        if (device := _device(place)) != (before := paddle.get_device()):
            on_exit.callback(paddle.set_device, before)
            paddle.set_device(device)
        yield


def enable_dygraph(place: Any = None) -> None:
    paddle.disable_static()
    paddle.set_device(_device(place))
    _MODE["asked for"] = True


def disable_dygraph() -> None:
    _MODE["asked for"] = False
    paddle.enable_static()


enable_imperative, disable_imperative = enable_dygraph, disable_dygraph


@contextmanager
def guard(place: Any = None) -> Iterator[None]:
    """Run a block on `place` in training mode, with layers numbered from 0, as optimizer checkpoints expect."""
    with ExitStack() as on_exit, unique_name.guard():
        on_exit.callback(_MODE.update, dict(_MODE))
        if not enabled():
            on_exit.callback(disable_dygraph)
        on_exit.callback(paddle.set_device, paddle.get_device())
        enable_dygraph(place)
        with _training(True):
            yield


def no_grad(func: Callable[..., Any] | None = None) -> Any:
    """Record no gradients, as a decorator or a context; `layers.dropout` acts as at inference meanwhile."""
    return _inference() if func is None else _inference()(func)


@contextmanager
def _inference() -> Iterator[None]:
    with paddle.no_grad(), _training(False):
        yield


@contextmanager
def _training(training: bool) -> Iterator[None]:
    switch = paddle.nn.Layer("mode")
    restore = switch.train if is_training() else switch.eval
    (switch.train if training else switch.eval)()
    try:
        yield
    finally:
        restore()


def to_variable(value: Any, name: str | None = None, zero_copy: bool | None = None) -> Tensor:
    """Make a tensor with the array's dtype; a tensor is returned as it is."""
    if isinstance(value, Tensor):
        return value
    return paddle.to_tensor(paddle_safe(np.atleast_1d(value)))
