"""Finds the shapes and dtypes of an operation's results by trying it twice on stand-ins.

The two trials have other sizes in the place of -1, and an axis of a result that differs between them has any size.
"""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
import paddle

from paddle_readers.decoders.casting import as_dtype
from paddle_readers.fluid._static.graph import Example, Variable
from paddle_readers.fluid._static.operations import Operation
from paddle_readers.fluid._static.values import Sequences, eagerly, leaves, mapped, rows_of

_BATCH_SIZES = 2, 3
_INNER_SIZES = 64, 96  # They still differ after being halved five times, as pictures are.
_LONGEST_SHAPE = 9
_MOST_ELEMENTS = 2**25

_Sizing = Callable[[Variable], Sequence[int]]


@dataclass
class Result:
    """What is known of a result before the program runs."""

    shape: tuple[int, ...]
    dtype: Any
    lod_level: int = 0
    examples: Sequence[Example] = ()

    def resized(self, axis: int, size: int) -> Result:
        shape = list(self.shape)
        shape[axis] = size
        return replace(self, shape=tuple(shape))


def infer(operation: Operation, arguments: Mapping[str, Any]) -> Any:
    """Give a `Result` in the place of each tensor that the operation returns, or raise its error."""
    variables = [value for value in leaves(arguments) if isinstance(value, Variable)]
    with eagerly(), paddle.no_grad():
        trials, sizing = _trials(operation, arguments, variables)
        # If only one size fits, a first axis of that size is taken for the batch.
        batches = {sizing(v)[0] for v in variables if v.shape[:1] == (-1,) and len(trials) == 1}
        alike = zip(*map(leaves, trials), strict=False)
        results = (_result(values, batches) for values in alike)
        return mapped(trials[0], lambda _: next(results))


def _trials(
    operation: Operation, arguments: Mapping[str, Any], variables: Sequence[Variable]
) -> tuple[list[Any], _Sizing]:
    """Give the results of two trials, or of one if no other size fits, and the sizes of the last."""
    errors: list[Exception] = []
    single = None
    for integer in (0, 1):  # The first is a valid index, and the second a valid size or divisor.
        for sizings in _sizings(arguments, variables):
            trials: list[Any] = []
            for sizing in sizings:
                try:
                    trials.append(operation(mapped(arguments, partial(_stand_in, sizing, len(trials), integer))))
                except Exception as error:  # Paddle raises many kinds.
                    errors.append(error)
                    continue
                if len(trials) == 2:
                    return trials, sizing
                single = single or (trials[:], sizing)
        if single:
            return single
    raise errors[0]


def _sizings(arguments: Mapping[str, Any], variables: Sequence[Variable]) -> Iterator[list[_Sizing]]:
    """Yield groups of ways to replace -1, the likeliest first; trials of one group can be compared."""

    def is_cheap(sizing: _Sizing) -> bool:
        return all(-1 not in v.shape or math.prod(sizing(v)) <= _MOST_ELEMENTS for v in variables)

    yield [sizing for sizing in (partial(_traced, 0), partial(_traced, 1)) if is_cheap(sizing)]
    # Separate inputs may have to agree, another operand may fix the size, or an axis may have to be divisible.
    sizes = [n for value in leaves(arguments) for n in getattr(value, "shape", [value]) if type(n) is int]
    first = (12, 18) if any(-1 in variable.shape[1:] for variable in variables) else _BATCH_SIZES
    others = dict.fromkeys([*(n * times for times in (1, 2) for n in sizes if n > 1), *_INNER_SIZES])
    yield [
        *(partial(_uniform, size) for size in first),
        *filter(is_cheap, (partial(_uniform, size) for size in others if size not in first)),
    ]
    yield [partial(_uniform, 1)]


def _traced(trial: int, variable: Variable) -> list[int]:
    """Give the shape that a variable had in the trial that made it, so that related sizes stay related."""
    shapes = [example.shape for example in variable.examples if len(example.shape) == len(variable.shape)]
    sizes = []
    for axis, size in enumerate(variable.shape):
        seen = [shape[axis] for shape in shapes]
        choices = seen if len(set(seen) - {0}) == 2 else _INNER_SIZES if axis else _BATCH_SIZES
        sizes.append(choices[trial] if size < 0 else size)
    return sizes


def _uniform(size: int, variable: Variable) -> list[int]:
    return [size if n < 0 else n for n in variable.shape]


def _stand_in(sizing: _Sizing, trial: int, integer: int, value: Any) -> Any:
    if not isinstance(value, Variable):
        return paddle.to_tensor(value) if isinstance(value, np.ndarray) else value
    if value.examples and (known := value.examples[trial % len(value.examples)].values) is not None:
        rows = paddle.to_tensor(known)
    else:
        # Floats are valid as probabilities and as coordinates in a picture. A fed size must differ between trials.
        filling = 0.5 if value.numpy_dtype.kind == "f" else integer * (trial + 1)
        rows = paddle.full(sizing(value), filling, value.numpy_dtype.name)
    return Sequences(rows, (1,) * rows.shape[0]) if value.lod_level else rows


def _result(trials: Sequence[Any], batches: set[int]) -> Result | None:
    if trials[0] is None:
        return None
    tensors = [rows_of(value) for value in trials]
    shapes = [tuple(tensor.shape) or (1,) for tensor in tensors]
    shape = tuple(n if n == other > 0 else -1 for n, other in zip(shapes[0], shapes[-1], strict=True))
    lod_level = int(all(isinstance(value, Sequences) for value in trials))
    if lod_level or shape[0] in batches:
        shape = (-1, *shape[1:])
    may_be_shape = len(shape) == 1 and 0 < shape[0] <= _LONGEST_SHAPE
    values = [np.atleast_1d(tensor.numpy()) if may_be_shape else None for tensor in tensors]
    return Result(shape, as_dtype(tensors[0].dtype), lod_level, list(map(Example, shapes, values)))
