"""Conventions of Paddle 1.8 that many of its functions share."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, NoReturn

import numpy as np
import paddle
from paddle import Tensor

from paddle_readers.migrate import names


@dataclass
class _Mode:
    training: bool = True


# Paddle 1.8 has one switch for the process, which any layer's train() and eval() set and `layers.dropout` reads.
mode = _Mode()


def at_least_1d(x: Tensor) -> Tensor:
    """Give a scalar the shape [1], since Paddle 1.8 has no 0-d tensors."""
    return x if x.ndim else x.reshape([1])


def ints(values: Any) -> list[int]:
    """Read a shape or a list of axes, which may be a number, a tensor or a list that mixes the two."""
    if isinstance(values, list | tuple):
        return [number for value in values for number in ints(value)]
    return [int(values)] if isinstance(values, int) else [int(number) for number in np.ravel(np.asarray(values))]


def per_axis(value: Any, count: int) -> list[int]:
    """Repeat a single size for each of `count` axes."""
    sizes = ints(value)
    return sizes * count if len(sizes) == 1 else sizes


def deliver(result: Tensor, out: Tensor | None) -> Tensor:
    """Write a result into the caller's `out` tensor, if there is one."""
    return result if out is None else paddle.assign(result, out)


def refuse(name: str) -> NoReturn:
    """Raise the error for a member that an object of this package lacks."""
    raise AttributeError(names.explain(name))
