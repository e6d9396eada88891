"""Conventions of Paddle 1.8 that many of its functions share."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NoReturn

import numpy as np
import paddle
from paddle import Tensor

from paddle_readers import fluid_names


def is_training() -> bool:
    """Read the one switch of the process that any layer's `train()` and `eval()` set, and `layers.dropout` follows."""
    # Paddle still sets it, also for a model that is a plain paddle.nn.Layer, but has no public way to read it.
    return not paddle.in_dynamic_mode() or bool(paddle.framework._dygraph_tracer()._train_mode)


def at_least_1d(x: Tensor) -> Tensor:
    """Give a scalar the shape [1], since Paddle 1.8 has no 0-d tensors."""
    return x if x.ndim else x.reshape([1])


def as_list(x: Tensor | Sequence[Tensor]) -> list[Tensor]:
    """Read an argument that is a list of tensors, or just one."""
    return [at_least_1d(item) for item in (x if isinstance(x, Sequence) else [x])]


def number(value: Any) -> Any:
    """Read a number, which may come as a tensor or an array of one element."""
    return np.asarray(value).item()


def ints(values: Any) -> list[int]:
    """Read a shape or a list of axes, which may be a number, a tensor or a list that mixes the two."""
    if isinstance(values, list | tuple):
        return [n for value in values for n in ints(value)]
    return [int(values)] if isinstance(values, int) else [int(n) for n in np.ravel(np.asarray(values))]


def per_axis(value: Any, count: int) -> list[int]:
    """Repeat a single size for each of `count` axes."""
    sizes = ints(value)
    return sizes * count if len(sizes) == 1 else sizes


def deliver(result: Tensor, out: Tensor | None) -> Tensor:
    """Write a result into the caller's `out` tensor, if there is one."""
    return result if out is None else paddle.assign(result, out)


def is_parameter(value: Any) -> bool:
    """Tell a parameter from a plain tensor, without Paddle's private class for it."""
    return isinstance(value, Tensor) and hasattr(value, "trainable")


def refuse(name: str) -> NoReturn:
    """Raise the error for a member that an object of this package lacks."""
    raise AttributeError(fluid_names.explain(name))
