"""Finds the shapes and dtypes of an operation's results by trying it on stand-ins.

It is tried with two sizes in place of -1, and an axis of a result that differs between the two has any size.
"""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import paddle

from paddle_readers.decoders.casting import as_dtype
from paddle_readers.fluid._static.graph import Variable
from paddle_readers.fluid._static.operations import Operation
from paddle_readers.fluid._static.values import Sequences, eagerly, leaves, mapped, rows_of

_SMALL_SIZES, _LARGE_SIZES = (2, 3), (64, 96)
_LONGEST_SHAPE = 9
_MOST_ELEMENTS = 2**24


@dataclass
class Result:
    """What is known of a result before the program runs."""

    shape: tuple[int, ...]
    dtype: Any
    lod_level: int = 0
    # A few numbers may be a shape, which decides that of a later result: their values, by the size tried.
    examples: dict[int, Any] = field(default_factory=dict)


def infer(operation: Operation, arguments: Mapping[str, Any]) -> Any:
    """Give a `Result` in the place of each tensor that the operation returns, or raise its error."""
    variables = [value for value in leaves(arguments) if isinstance(value, Variable)]
    varies = any(-1 in variable.shape or variable.examples for variable in variables)
    has_batch = any(variable.shape[:1] == (-1,) for variable in variables)
    trials: dict[int, Any] = {}
    errors: list[Exception] = []
    with eagerly(), paddle.no_grad():
        for size, integer in _settings(arguments, varies):
            if size == 1 and trials:  # It fits anything by broadcasting, so it tells nothing.
                continue
            try:
                trials[size] = operation(mapped(arguments, lambda v: _stand_in(v, size, integer)))  # noqa: B023
            except Exception as error:  # Paddle raises many kinds; the first is raised if no size fits.
                errors.append(error)
            if len(trials) > varies:
                break
        if not trials:
            raise errors[0]
        alike = zip(*map(leaves, trials.values()), strict=False)
        results = (_result(dict(zip(trials, values, strict=True)), has_batch) for values in alike)
        return mapped(next(iter(trials.values())), lambda _: next(results))


def _settings(arguments: Mapping[str, Any], varies: bool) -> Iterator[tuple[int, int]]:
    """Yield sizes for -1, each with a value for integers: 0 is a valid index, and 1 a valid size or divisor."""
    # Another operand may fix the batch size, and a window or a split may need a larger or a divisible axis.
    sizes = [n for value in leaves(arguments) for n in getattr(value, "shape", [value]) if type(n) is int]
    fitting = [n * times for times in (1, 2) for n in sizes if 1 < n <= 4096]
    shapes = [value.shape for value in leaves(arguments) if isinstance(value, Variable) and -1 in value.shape]
    cheap = [n for n in (*fitting, *_LARGE_SIZES) if all(math.prod(_sized(s, n)) <= _MOST_ELEMENTS for s in shapes)]
    for integer in (0, 1):
        for size in dict.fromkeys([*_SMALL_SIZES, *cheap, 1] if varies else _SMALL_SIZES[:1]):
            yield size, integer


def _sized(shape: tuple[int, ...], size: int) -> list[int]:
    return [size if n < 0 else n for n in shape]


def _stand_in(value: Any, size: int, integer: int) -> Any:
    if not isinstance(value, Variable):
        return paddle.to_tensor(value) if isinstance(value, np.ndarray) else value
    if value.examples:
        rows = paddle.to_tensor(value.examples.get(size, next(iter(value.examples.values()))))
    else:
        shape = _sized(value.shape, size)
        rows = paddle.full(shape, 1 if value.numpy_dtype.kind == "f" else integer, value.numpy_dtype.name)
    return Sequences(rows, (1,) * rows.shape[0]) if value.lod_level else rows


def _result(trials: Mapping[int, Any], has_batch: bool) -> Result | None:
    tensors = {size: rows_of(value) for size, value in trials.items()}
    first, last = next(iter(tensors.values())), [*tensors.values()][-1]
    if first is None:
        return None
    shape = tuple(n if n == other > 0 else -1 for n, other in zip(first.shape, last.shape, strict=True)) or (1,)
    result = Result(shape, as_dtype(first.dtype), int(all(isinstance(v, Sequences) for v in trials.values())))
    # If only one size fitted, a first axis of that size is taken for the batch.
    if result.lod_level or (has_batch and [*trials] == [shape[0]]):
        result.shape = (-1, *shape[1:])
    elif len(shape) == 1 and 0 < shape[0] <= _LONGEST_SHAPE:
        result.examples = {size: np.atleast_1d(tensor.numpy()) for size, tensor in tensors.items()}
    return result
