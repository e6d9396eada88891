"""Arithmetic, comparisons, reductions and sorting."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import paddle
from paddle import Tensor

from paddle_readers.fluid._common import as_list, at_least_1d, deliver, ints
from paddle_readers.fluid._layers.activations import activate

_Binary = Callable[[Tensor, Tensor], Tensor]


def _elementwise(modern: _Binary) -> Callable[..., Tensor]:
    def function(x: Tensor, y: Tensor, axis: int = -1, act: str | None = None, name: str | None = None) -> Tensor:
        if axis != -1:
            x, y = _align(x, y.ndim, axis), _align(y, x.ndim, axis)
        return activate(modern(x, y), act)

    return function


def _align(x: Tensor, rank: int, axis: int) -> Tensor:
    """Pad the shape of the operand of lower rank, so that its first axis meets `axis` of the other."""
    return x if x.ndim >= rank else x.reshape([*x.shape, *[1] * rank][: rank - axis])


def _comparison(modern: _Binary) -> Callable[..., Tensor]:
    def function(x: Tensor, y: Tensor, cond: Tensor | None = None) -> Tensor:
        return deliver(modern(x, y), cond)

    return function


def _logical(modern: _Binary) -> Callable[..., Tensor]:
    def function(x: Tensor, y: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
        return deliver(modern(x, y), out)

    return function


def _reduction(modern: Callable[..., Tensor]) -> Callable[..., Tensor]:
    def function(input: Tensor, dim: Any = None, keep_dim: bool = False, name: str | None = None) -> Tensor:
        axes = None if dim is None else ints(dim) or None
        return at_least_1d(modern(at_least_1d(input), axis=axes, keepdim=keep_dim))

    return function


def _divide(x: Tensor, y: Tensor) -> Tensor:
    """Divide integers as C does, where today's `divide` may give floats."""
    return x / y if x.is_floating_point() else x.abs() // y.abs() * (1 - 2 * ((x < 0) != (y < 0)).astype(x.dtype))


def _keep_int32(total: Tensor, x: Tensor) -> Tensor:
    return total.astype("int32") if x.dtype == paddle.int32 else total


elementwise_add = _elementwise(paddle.add)
elementwise_div = _elementwise(_divide)
elementwise_floordiv = _elementwise(paddle.floor_divide)
elementwise_max = _elementwise(paddle.maximum)
elementwise_min = _elementwise(paddle.minimum)
elementwise_mod = _elementwise(paddle.remainder)
elementwise_mul = _elementwise(paddle.multiply)
elementwise_pow = _elementwise(paddle.pow)
elementwise_sub = _elementwise(paddle.subtract)

equal = _comparison(paddle.equal)
greater_equal = _comparison(paddle.greater_equal)
greater_than = _comparison(paddle.greater_than)
less_equal = _comparison(paddle.less_equal)
not_equal = _comparison(paddle.not_equal)

logical_and = _logical(paddle.logical_and)
logical_or = _logical(paddle.logical_or)
logical_xor = _logical(paddle.logical_xor)

reduce_all = _reduction(paddle.all)
reduce_any = _reduction(paddle.any)
reduce_max = _reduction(paddle.max)
reduce_mean = _reduction(paddle.mean)
reduce_min = _reduction(paddle.min)
reduce_prod = _reduction(paddle.prod)
reduce_sum = _reduction(lambda x, **how: _keep_int32(paddle.sum(x, **how), x))


def less_than(x: Tensor, y: Tensor, force_cpu: bool | None = None, cond: Tensor | None = None) -> Tensor:
    return deliver(paddle.less_than(x, y), cond)


def logical_not(x: Tensor, out: Tensor | None = None, name: str | None = None) -> Tensor:
    return deliver(paddle.logical_not(x), out)


def mean(x: Tensor, name: str | None = None) -> Tensor:
    return at_least_1d(paddle.mean(x))


def sum(x: Tensor | Sequence[Tensor]) -> Tensor:
    """Add a list of tensors to each other; the sum of one tensor's elements is `reduce_sum`."""
    return paddle.add_n(as_list(x))


def sums(input: Sequence[Tensor], out: Tensor | None = None) -> Tensor:
    return deliver(sum(input), out)


def cumsum(x: Tensor, axis: int | None = None, exclusive: bool | None = None, reverse: bool | None = None) -> Tensor:
    axis = -1 if axis is None else axis
    totals = paddle.cumsum(x.flip(axis), axis).flip(axis) if reverse else paddle.cumsum(x, axis)
    return _keep_int32(totals, x) - x if exclusive else _keep_int32(totals, x)


def scale(
    x: Tensor,
    scale: float | Tensor = 1.0,
    bias: float = 0.0,
    bias_after_scale: bool = True,
    act: str | None = None,
    name: str | None = None,
) -> Tensor:
    """Scale and shift; `act` has no effect, as in 1.8.5's dygraph mode."""
    return paddle.scale(x, scale, bias, bias_after_scale)


def increment(x: Tensor, value: float = 1.0, in_place: bool = True) -> Tensor:
    return deliver(paddle.scale(x, bias=value), x if in_place else None)


def pow(x: Tensor, factor: float | Tensor = 1.0, name: str | None = None) -> Tensor:
    return paddle.pow(x, factor)


def clip(x: Tensor, min: float, max: float, name: str | None = None) -> Tensor:
    return paddle.clip(x, min, max)


def clamp(
    input: Tensor, min: Any = None, max: Any = None, output: Tensor | None = None, name: str | None = None
) -> Tensor:
    return deliver(paddle.clip(input, min, max), output)


def clip_by_norm(x: Tensor, max_norm: float, name: str | None = None) -> Tensor:
    return x * (max_norm / paddle.clip(x.square().sum().sqrt(), min=max_norm))


def l2_normalize(x: Tensor, axis: int, epsilon: float = 1e-12, name: str | None = None) -> Tensor:
    return x / paddle.sqrt(x.square().sum(axis if x.ndim > 1 else 0, keepdim=True) + epsilon)


def cos_sim(X: Tensor, Y: Tensor) -> Tensor:
    """Give the cosine of each row of X and that of Y, or Y's only row, with shape [rows, 1]."""
    x, y = X.reshape([X.shape[0], -1]), Y.reshape([Y.shape[0], -1])
    return (l2_normalize(x, 1, 1e-30) * l2_normalize(y, 1, 1e-30)).sum(1, keepdim=True)


def matmul(
    x: Tensor,
    y: Tensor,
    transpose_x: bool = False,
    transpose_y: bool = False,
    alpha: float = 1.0,
    name: str | None = None,
) -> Tensor:
    product = at_least_1d(paddle.matmul(x, y, transpose_x, transpose_y))
    return product if alpha == 1 else product * alpha


def bmm(x: Tensor, y: Tensor, name: str | None = None) -> Tensor:
    return paddle.bmm(x, y)


def mul(x: Tensor, y: Tensor, x_num_col_dims: int = 1, y_num_col_dims: int = 1, name: str | None = None) -> Tensor:
    rows, columns = x.shape[:x_num_col_dims], y.shape[y_num_col_dims:]
    product = x.reshape([math.prod(rows), -1]) @ y.reshape([-1, math.prod(columns)])
    return product.reshape([*rows, *columns])


def argmax(x: Tensor, axis: int = 0) -> Tensor:
    return paddle.argmax(x, axis)


def argmin(x: Tensor, axis: int = 0) -> Tensor:
    return paddle.argmin(x, axis)


def argsort(input: Tensor, axis: int = -1, descending: bool = False, name: str | None = None) -> tuple[Tensor, Tensor]:
    """Give the sorted values and their indices."""
    return paddle.sort(input, axis, descending), paddle.argsort(input, axis, descending)


def topk(input: Tensor, k: int | Tensor, name: str | None = None) -> tuple[Tensor, Tensor]:
    values, indices = paddle.topk(input, *ints(k))
    return values, indices


def where(condition: Tensor) -> Tensor:
    """Give the coordinates of the true elements, one row each."""
    return paddle.nonzero(condition)


def has_inf(x: Tensor) -> Tensor:
    return reduce_any(paddle.isinf(x))


def has_nan(x: Tensor) -> Tensor:
    return reduce_any(paddle.isnan(x))


def isfinite(x: Tensor) -> Tensor:
    return reduce_all(paddle.isfinite(x))
