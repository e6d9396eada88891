"""The functions of `fluid.layers` that exist only in static graphs: `data`, and dense layers with parameters."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from paddle import Tensor
from paddle.nn import functional as F

from paddle_readers.fluid._dygraph.nn import rectify
from paddle_readers.fluid._layers.activations import activate
from paddle_readers.fluid._parameters import Constant
from paddle_readers.fluid._static import inputs
from paddle_readers.fluid._static.graph import Variable
from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.recording import layer_name, parameter, record, tried


def data(
    name: str,
    shape: Sequence[int | None],
    append_batch_size: bool = True,
    dtype: Any = "float32",
    lod_level: int = 0,
    type: Any = None,
    stop_gradient: bool = True,
) -> Variable:
    """Declare an input by the shape of one sample, unless that shape has an axis of any size already."""
    has_batch = not append_batch_size or any(size is None or size < 0 for size in shape)
    variable = inputs.data(name, shape if has_batch else [-1, *shape], dtype, lod_level)
    variable.checks_feed, variable.stop_gradient = False, stop_gradient
    return variable


def fc(
    input: Variable | Sequence[Variable],
    size: int,
    num_flatten_dims: int = 1,
    param_attr: Any = None,
    bias_attr: Any = None,
    act: str | None = None,
    name: str | None = None,
) -> Any:
    """Multiply each input, flattened from the axis `num_flatten_dims` on, by a weight of its own, and add them up."""
    prefix = layer_name("fc", name)
    sources = list(input) if isinstance(input, Sequence) else [input]
    attrs = list(param_attr) if isinstance(param_attr, Sequence) and not isinstance(param_attr, str) else [param_attr]
    dtype = sources[0].dtype
    num_flatten_dims = len(sources[0].shape) - 1 if num_flatten_dims == -1 else num_flatten_dims
    weights = [
        parameter(prefix, attr, [inputs.width_of(x, num_flatten_dims), size], dtype)
        for x, attr in zip(sources, attrs * len(sources) if len(attrs) == 1 else attrs, strict=True)
    ]
    bias = parameter(prefix, bias_attr, [size], dtype, is_bias=True)
    arguments = {"inputs": sources, "weights": weights, "bias": bias, "num_flatten_dims": num_flatten_dims, "act": act}
    columns = [np.ones([weight.shape[0], 1], weight.numpy_dtype) for weight in weights]
    return record("fc", arguments, prefix, tried("fc", arguments, weights=columns, bias=None).resized(-1, size))


@operation("fc")
def _fc(
    inputs: list[Tensor], weights: list[Tensor], bias: Tensor | None, num_flatten_dims: int, act: str | None
) -> Tensor:
    total = None
    for x, weight in zip(inputs, weights, strict=True):
        rows = x if x.ndim == num_flatten_dims + 1 else x.reshape([*x.shape[:num_flatten_dims], -1])
        total = F.linear(rows, weight, bias) if total is None else total + F.linear(rows, weight)
    return activate(total, act)


def embedding(
    input: Variable,
    size: Sequence[int],
    is_sparse: bool = False,
    is_distributed: bool = False,
    padding_idx: int | None = None,
    param_attr: Any = None,
    dtype: Any = "float32",
) -> Any:
    """Replace the last axis, whose size is 1, by the vectors; `fluid.embedding` appends an axis instead."""
    return inputs.look_up(input, size, padding_idx, param_attr, dtype, squeeze=True)


def prelu(x: Variable, mode: str, param_attr: Any = None, name: str | None = None) -> Any:
    """Learn the slope for negative values: one for "all", or one for each "channel" or "element"."""
    shapes = {"all": [1], "channel": [1, *x.shape[1:2], 1, 1], "element": [1, *x.shape[1:]]}
    if mode not in shapes:
        raise ValueError(f"prelu needs mode 'all', 'channel' or 'element', not {mode!r}.")
    prefix = layer_name("prelu", name)
    alpha = parameter(prefix, param_attr, shapes[mode], x.dtype, default_initializer=Constant(0.25))
    return record("prelu", {"x": x, "alpha": alpha, "mode": mode}, prefix)


operation("prelu")(rectify)


def bilinear_tensor_product(
    x: Variable,
    y: Variable,
    size: int,
    act: str | None = None,
    name: str | None = None,
    param_attr: Any = None,
    bias_attr: Any = None,
) -> Any:
    prefix = layer_name("bilinear_tensor_product", name)
    weight = parameter(prefix, param_attr, [size, x.shape[1], y.shape[1]], x.dtype)
    bias = parameter(prefix, bias_attr, [1, size], x.dtype, is_bias=True)
    return record("bilinear_tensor_product", {"x": x, "y": y, "weight": weight, "bias": bias, "act": act}, prefix)


@operation("bilinear_tensor_product")
def _bilinear_tensor_product(x: Tensor, y: Tensor, weight: Tensor, bias: Tensor | None, act: str | None) -> Tensor:
    return activate(F.bilinear(x, y, weight, bias), act)
