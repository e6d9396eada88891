"""Functions that make a tensor, or copy one."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from paddle_readers.decoders.casting import as_dtype
from paddle_readers.fluid import _framework
from paddle_readers.fluid._common import deliver, ints, number
from paddle_readers.fluid._dygraph.layer import Layer


def _name(dtype: Any) -> str:
    """Spell a dtype in the one way that every version of Paddle takes everywhere."""
    return as_dtype(dtype).name


def create_tensor(dtype: Any, name: str | None = None, persistable: bool = False) -> Tensor:
    """Make an empty tensor for `assign` to fill."""
    return paddle.zeros([0], _name(dtype))


def create_parameter(
    shape: Sequence[int],
    dtype: Any,
    name: str | None = None,
    attr: Any = None,
    is_bias: bool = False,
    default_initializer: Any = None,
) -> Tensor:
    attr = paddle.ParamAttr(name=name) if attr is None else attr
    return Layer("create_parameter").create_parameter(shape, attr, _name(dtype), is_bias, default_initializer)


def create_global_var(
    shape: Any, value: float, dtype: Any, persistable: bool = False, force_cpu: bool = False, name: str | None = None
) -> Tensor:
    variable = fill_constant(shape, dtype, value)
    variable.persistable, variable.name = True, name or variable.name  # A static graph may yet adopt it.
    return variable


def assign(input: Any, output: Tensor | None = None) -> Tensor:
    return paddle.assign(paddle.to_tensor(input) if isinstance(input, np.ndarray) else input, output)


def cast(x: Tensor, dtype: Any) -> Tensor:
    return paddle.cast(x, _name(dtype))


def fill_constant(shape: Any, dtype: Any, value: Any, force_cpu: bool = False, out: Tensor | None = None) -> Tensor:
    return deliver(paddle.full(ints(shape), number(value), _name(dtype)), out)


def fill_constant_batch_size_like(
    input: Tensor,
    shape: Sequence[int],
    dtype: Any,
    value: float,
    input_dim_idx: int = 0,
    output_dim_idx: int = 0,
    force_cpu: bool = False,
) -> Tensor:
    return fill_constant(_batch_shape(input, shape, input_dim_idx, output_dim_idx), dtype, value)


def _batch_shape(input: Tensor, shape: Sequence[int], input_axis: int, output_axis: int) -> list[int]:
    sizes = ints(shape)
    sizes[output_axis] = input.shape[input_axis]
    return sizes


def ones(shape: Any, dtype: Any, force_cpu: bool = False) -> Tensor:
    return fill_constant(shape, dtype, 1)


def zeros(shape: Any, dtype: Any, force_cpu: bool = False) -> Tensor:
    return fill_constant(shape, dtype, 0)


def ones_like(x: Tensor, out: Tensor | None = None) -> Tensor:
    return deliver(paddle.ones_like(x), out)


def zeros_like(x: Tensor, out: Tensor | None = None) -> Tensor:
    return deliver(paddle.zeros_like(x), out)


def range(start: Any, end: Any, step: Any, dtype: Any) -> Tensor:
    return paddle.arange(number(start), number(end), number(step), _name(dtype))


def arange(start: Any, end: Any, step: Any = 1, dtype: Any = None, name: str | None = None) -> Tensor:
    return range(start, end, step, "float32" if dtype is None else dtype)


def linspace(start: Any, stop: Any, num: Any, dtype: Any) -> Tensor:
    return paddle.linspace(number(start), number(stop), number(num), _name(dtype))


def eye(
    num_rows: int, num_columns: int | None = None, batch_shape: Sequence[int] | None = None, dtype: Any = "float32"
) -> Tensor:
    matrix = paddle.eye(num_rows, num_columns, _name(dtype))
    return matrix if batch_shape is None else paddle.tile(matrix, [*batch_shape, 1, 1])


def diag(diagonal: Any) -> Tensor:
    return paddle.diag(assign(diagonal))


def tril(input: Tensor, diagonal: int = 0, name: str | None = None) -> Tensor:
    return paddle.tril(input, diagonal)


def triu(input: Tensor, diagonal: int = 0, name: str | None = None) -> Tensor:
    return paddle.triu(input, diagonal)


def one_hot(input: Tensor, depth: int | Tensor, allow_out_of_range: bool = False) -> Tensor:
    """Replace the last axis, whose size is 1, by one of size `depth`."""
    if input.shape[-1] != 1:
        raise ValueError(
            f"layers.one_hot needs a last axis of size 1, not shape {list(input.shape)}; use fluid.one_hot."
        )
    return _framework.one_hot(input.squeeze(-1), depth, allow_out_of_range)


def sequence_mask(x: Tensor, maxlen: Any = None, dtype: Any = "int64", name: str | None = None) -> Tensor:
    return paddle.nn.functional.sequence_mask(x, None if maxlen is None else number(maxlen), _name(dtype))


def uniform_random(shape: Any, dtype: Any = "float32", min: float = -1.0, max: float = 1.0, seed: int = 0) -> Tensor:
    return paddle.uniform(ints(shape), _name(dtype), float(min), float(max), seed)


def gaussian_random(shape: Any, mean: float = 0.0, std: float = 1.0, seed: int = 0, dtype: Any = "float32") -> Tensor:
    return paddle.randn(ints(shape), _name(dtype)) * std + mean


def uniform_random_batch_size_like(
    input: Tensor,
    shape: Sequence[int],
    dtype: Any = "float32",
    input_dim_idx: int = 0,
    output_dim_idx: int = 0,
    min: float = -1.0,
    max: float = 1.0,
    seed: int = 0,
) -> Tensor:
    return uniform_random(_batch_shape(input, shape, input_dim_idx, output_dim_idx), dtype, min, max, seed)


def gaussian_random_batch_size_like(
    input: Tensor,
    shape: Sequence[int],
    input_dim_idx: int = 0,
    output_dim_idx: int = 0,
    mean: float = 0.0,
    std: float = 1.0,
    seed: int = 0,
    dtype: Any = "float32",
) -> Tensor:
    return gaussian_random(_batch_shape(input, shape, input_dim_idx, output_dim_idx), mean, std, seed, dtype)
