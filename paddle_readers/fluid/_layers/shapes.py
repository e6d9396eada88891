"""Functions that rearrange, join and pick elements."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import paddle
from paddle import Tensor

from paddle_readers.fluid._common import as_list, at_least_1d, ints
from paddle_readers.fluid._layers.activations import activate


def shape(input: Tensor) -> Tensor:
    return paddle.to_tensor(list(at_least_1d(input).shape), "int32")


def size(input: Tensor) -> Tensor:
    return paddle.to_tensor([math.prod(input.shape)], "int64")


def reshape(
    x: Tensor,
    shape: Any,
    actual_shape: Tensor | None = None,
    act: str | None = None,
    inplace: bool = False,
    name: str | None = None,
) -> Tensor:
    return activate(paddle.reshape(x, ints(shape if actual_shape is None else actual_shape)), act)


def flatten(x: Tensor, axis: int = 1, name: str | None = None) -> Tensor:
    """Make a matrix, with the axes before `axis` as its rows."""
    return x.reshape([math.prod(x.shape[:axis]), math.prod(x.shape[axis:])])


def squeeze(input: Tensor, axes: Sequence[int], name: str | None = None) -> Tensor:
    return at_least_1d(paddle.squeeze(input, ints(axes) or None))


def unsqueeze(input: Tensor, axes: Any, name: str | None = None) -> Tensor:
    return paddle.unsqueeze(at_least_1d(input), ints(axes))


def transpose(x: Tensor, perm: Sequence[int], name: str | None = None) -> Tensor:
    return paddle.transpose(x, ints(perm))


def concat(input: Sequence[Tensor], axis: int | Tensor = 0, name: str | None = None) -> Tensor:
    return paddle.concat(as_list(input), *ints(axis))


def stack(x: Sequence[Tensor], axis: int = 0) -> Tensor:
    return paddle.stack(as_list(x), axis)


def split(input: Tensor, num_or_sections: Any, dim: int | Tensor = -1, name: str | None = None) -> list[Tensor]:
    sections = ints(num_or_sections)
    return list(paddle.split(input, sections if isinstance(num_or_sections, Sequence) else sections[0], *ints(dim)))


def unstack(x: Tensor, axis: int = 0, num: int | None = None) -> list[Tensor]:
    return as_list(paddle.unstack(x, axis, num))


def expand(x: Tensor, expand_times: Any, name: str | None = None) -> Tensor:
    """Repeat each axis so many times, like today's `tile`."""
    return paddle.tile(x, ints(expand_times))


def expand_as(x: Tensor, target_tensor: Tensor, name: str | None = None) -> Tensor:
    if x.ndim != target_tensor.ndim or any(
        want % have for have, want in zip(x.shape, target_tensor.shape, strict=True)
    ):
        raise ValueError(f"Repeating shape {list(x.shape)} cannot give shape {list(target_tensor.shape)}.")
    return expand(x, [want // have for have, want in zip(x.shape, target_tensor.shape, strict=True)])


def slice(input: Tensor, axes: Sequence[int], starts: Any, ends: Any) -> Tensor:
    return paddle.slice(input, ints(axes), ints(starts), ints(ends))


def crop(x: Tensor, shape: Any = None, offsets: Any = None, name: str | None = None) -> Tensor:
    """Cut out a block of `shape`, or of that tensor's shape. A size of -1 keeps the rest of its axis."""
    sizes = shape.shape if isinstance(shape, Tensor) else ints(shape)
    firsts = [0] * x.ndim if offsets is None else ints(offsets)
    ends = [whole if size == -1 else first + size for first, size, whole in zip(firsts, sizes, x.shape, strict=True)]
    if min(firsts) < 0 or any(end > whole for end, whole in zip(ends, x.shape, strict=True)):
        raise ValueError(f"A block of shape {sizes} at {firsts} does not fit in shape {list(x.shape)}.")
    return paddle.slice(x, list(range(x.ndim)), firsts, ends)


def strided_slice(input: Tensor, axes: Sequence[int], starts: Any, ends: Any, strides: Any) -> Tensor:
    return paddle.strided_slice(input, ints(axes), ints(starts), ints(ends), ints(strides))


def reverse(x: Tensor, axis: int | Sequence[int]) -> Tensor:
    return paddle.flip(x, ints(axis))


def gather(input: Tensor, index: Tensor, overwrite: bool = True) -> Tensor:
    return paddle.gather(input, index.reshape([-1]))


def gather_nd(input: Tensor, index: Tensor, name: str | None = None) -> Tensor:
    return at_least_1d(paddle.gather_nd(input, index))


def gather_tree(ids: Tensor, parents: Tensor) -> Tensor:
    return paddle.nn.functional.gather_tree(ids, parents)


def scatter(input: Tensor, index: Tensor, updates: Tensor, name: str | None = None, overwrite: bool = True) -> Tensor:
    return paddle.scatter(input, index, updates, overwrite)


def pad(x: Tensor, paddings: Sequence[int], pad_value: float = 0.0, name: str | None = None) -> Tensor:
    return paddle.nn.functional.pad(x, ints(paddings), value=float(pad_value))


def pad_constant_like(x: Tensor, y: Tensor, pad_value: float = 0.0, name: str | None = None) -> Tensor:
    return pad(y, [n for want, have in zip(x.shape, y.shape, strict=True) for n in (0, want - have)], pad_value)
