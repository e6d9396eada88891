"""The `sequence_*` layers.

They state the shapes of their results, since stand-ins of made-up lengths would not suit most of them.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_readers.fluid._common import per_axis
from paddle_readers.fluid._static.graph import Variable
from paddle_readers.fluid._static.inference import Result
from paddle_readers.fluid._static.recording import layer_name, parameter, record
from paddle_readers.fluid._static.sequences.kernels import POOL_TYPES


def steps(shape: Sequence[int], dtype: Any) -> Result:
    """Describe sequences whose steps have this shape."""
    return Result((-1, *shape), dtype, lod_level=1)


def width(x: Variable, layer: str) -> int:
    """Give the number of values in each step, for a layer that takes only vectors."""
    if len(x.shape) != 2:
        raise ValueError(f"{layer} needs an input of shape [steps, values], not {list(x.shape)}.")
    return x.shape[1]


def _like(x: Variable) -> Result:
    return steps(x.shape[1:], x.dtype)


def _add(kind: str, name: str | None, results: Any, **arguments: Any) -> Any:
    return record(kind, arguments, layer_name(kind, name), results)


def sequence_pool(input: Variable, pool_type: str, is_test: bool = False, pad_value: float = 0.0) -> Any:
    if pool_type.lower() not in POOL_TYPES:
        raise ValueError(f"pool_type must be one of {', '.join(POOL_TYPES)}, not {pool_type!r}.")
    result = Result((-1, *input.shape[1:]), input.dtype)
    return _add("sequence_pool", None, result, x=input, pool_type=pool_type.lower(), pad_value=pad_value)


def sequence_first_step(input: Variable) -> Any:
    return sequence_pool(input, "first")


def sequence_last_step(input: Variable) -> Any:
    return sequence_pool(input, "last")


def sequence_softmax(input: Variable, use_cudnn: bool = False, name: str | None = None) -> Any:
    return _add("sequence_softmax", name, _like(input), x=input)


def sequence_conv(
    input: Variable,
    num_filters: int,
    filter_size: int = 3,
    filter_stride: int = 1,
    padding: bool = True,
    padding_start: int | None = None,
    bias_attr: Any = None,
    param_attr: Any = None,
    act: str | None = None,
    name: str | None = None,
) -> Any:
    """Give a row for each step, with zeros outside its sequence. `padding` has no effect, as in 1.8.5."""
    if filter_stride != 1:
        raise ValueError(f"sequence_conv takes only filter_stride=1, as in Paddle 1.8, not {filter_stride}.")
    prefix = layer_name("sequence_conv", name)
    arguments = {
        "x": input,
        "weight": parameter(prefix, param_attr, [filter_size * width(input, prefix), num_filters], input.dtype),
        "bias": parameter(prefix, bias_attr, [num_filters], input.dtype, is_bias=True),
        "padding_start": -(filter_size // 2) if padding_start is None else padding_start,
        "act": act,
    }
    return record("sequence_conv", arguments, prefix, steps([num_filters], input.dtype))


def sequence_conv_pool(
    input: Variable,
    num_filters: int,
    filter_size: int,
    param_attr: Any = None,
    act: str | None = "sigmoid",
    pool_type: str = "max",
    bias_attr: Any = None,
) -> Any:
    features = sequence_conv(input, num_filters, filter_size, param_attr=param_attr, bias_attr=bias_attr, act=act)
    return sequence_pool(features, pool_type)


def row_conv(input: Variable, future_context_size: int, param_attr: Any = None, act: str | None = None) -> Any:
    prefix = layer_name("row_conv")
    weight = parameter(prefix, param_attr, [future_context_size + 1, width(input, prefix)], input.dtype)
    return record("row_conv", {"x": input, "weight": weight, "act": act}, prefix, _like(input))


def sequence_expand(x: Variable, y: Variable, ref_level: int = -1, name: str | None = None) -> Any:
    if ref_level not in (-1, 0):
        raise ValueError(f"ref_level={ref_level} needs sequences of sequences, which are not supported.")
    return _add("sequence_expand", name, Result((-1, *x.shape[1:]), x.dtype, x.lod_level), x=x, y=y)


def sequence_expand_as(x: Variable, y: Variable, name: str | None = None) -> Any:
    return _add("sequence_expand_as", name, _like(x), x=x, y=y)


def sequence_concat(input: Sequence[Variable], name: str | None = None) -> Any:
    return _add("sequence_concat", name, _like(input[0]), inputs=list(input))


def sequence_reverse(x: Variable, name: str | None = None) -> Any:
    return _add("sequence_reverse", name, _like(x), x=x)


def sequence_slice(input: Variable, offset: Variable, length: Variable, name: str | None = None) -> Any:
    return _add("sequence_slice", name, _like(input), x=input, offset=offset, length=length)


def sequence_pad(x: Variable, pad_value: Variable, maxlen: int | None = None, name: str | None = None) -> Any:
    """Give the padded batch and the lengths."""
    maxlen = None if maxlen == -1 else maxlen
    results = Result((-1, maxlen or -1, *x.shape[1:]), x.dtype), Result((-1,), np.int64)
    return _add("sequence_pad", name, results, x=x, pad_value=pad_value, maxlen=maxlen)


def sequence_unpad(x: Variable, length: Variable, name: str | None = None) -> Any:
    return _add("sequence_unpad", name, steps(x.shape[2:] or [1], x.dtype), x=x, length=length)


def sequence_reshape(input: Variable, new_dim: int) -> Any:
    width(input, "sequence_reshape")
    return _add("sequence_reshape", None, steps([new_dim], input.dtype), x=input, new_dim=new_dim)


def sequence_scatter(input: Variable, index: Variable, updates: Variable, name: str | None = None) -> Any:
    return _add("sequence_scatter", name, Result(input.shape, input.dtype), x=input, index=index, updates=updates)


def sequence_enumerate(input: Variable, win_size: int, pad_value: int = 0, name: str | None = None) -> Any:
    result = steps([win_size], input.dtype)
    return _add("sequence_enumerate", name, result, x=input, win_size=win_size, pad_value=pad_value)


def lod_reset(x: Variable, y: Variable | None = None, target_lod: Sequence[int] | None = None) -> Any:
    """Give `x` the lengths of `y`, or the offsets that `y` or `target_lod` holds."""
    if y is None and target_lod is None:
        raise ValueError("lod_reset needs y or target_lod.")
    return _add("lod_reset", None, _like(x), x=x, y=target_lod if y is None else y)


def im2sequence(
    input: Variable,
    filter_size: Any = 1,
    stride: Any = 1,
    padding: Any = 0,
    input_image_size: Variable | None = None,
    out_stride: Any = 1,
    name: str | None = None,
) -> Any:
    if input_image_size is not None:
        raise ValueError("im2sequence does not support input_image_size: batch images of one size.")
    size, sides = per_axis(filter_size, 2), (per_axis(padding, 2) * 2)[:4]
    result = steps([input.shape[1] * size[0] * size[1]], input.dtype)
    return _add("im2sequence", name, result, x=input, size=size, stride=per_axis(stride, 2), padding=sides)
