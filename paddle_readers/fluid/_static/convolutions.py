"""The convolutions of a static graph."""

from __future__ import annotations

import copy
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from paddle import Tensor
from paddle.nn import functional as F

from paddle_readers.fluid._common import ints, per_axis
from paddle_readers.fluid._layers.activations import activate
from paddle_readers.fluid._parameters import Normal
from paddle_readers.fluid._static.graph import Variable
from paddle_readers.fluid._static.inference import Result
from paddle_readers.fluid._static.inputs import channels_of
from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.recording import layer_name, parameter, record, tried


def conv2d(
    input: Variable,
    num_filters: int,
    filter_size: Any,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int | None = None,
    param_attr: Any = None,
    bias_attr: Any = None,
    use_cudnn: bool = True,
    act: str | None = None,
    name: str | None = None,
    data_format: str = "NCHW",
) -> Any:
    channels = channels_of(input, data_format)
    is_depthwise = channels == groups and num_filters % channels == 0 and not use_cudnn
    prefix = layer_name("depthwise_conv2d" if is_depthwise else "conv2d", name)
    settings = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups, "act": act}
    window = per_axis(filter_size, 2)
    return _convolved(prefix, input, num_filters, window, param_attr, bias_attr, data_format=data_format, **settings)


def conv3d(
    input: Variable,
    num_filters: int,
    filter_size: Any,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int | None = None,
    param_attr: Any = None,
    bias_attr: Any = None,
    use_cudnn: bool = True,
    act: str | None = None,
    name: str | None = None,
    data_format: str = "NCDHW",
) -> Any:
    prefix, window = layer_name("conv3d", name), per_axis(filter_size, 3)
    settings = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups, "act": act}
    return _convolved(prefix, input, num_filters, window, param_attr, bias_attr, data_format=data_format, **settings)


def _convolved(
    prefix: str, input: Variable, filters: int, window: list[int], param_attr: Any, bias_attr: Any, **settings: Any
) -> Any:
    channels = channels_of(input, settings["data_format"])
    shape = [filters, channels // (settings["groups"] or 1), *window]
    initializer = Normal(0.0, math.sqrt(2 / (math.prod(window) * channels)))
    weight = parameter(prefix, param_attr, shape, input.dtype, default_initializer=initializer)
    bias = parameter(prefix, bias_attr, [filters], input.dtype, is_bias=True)
    return _record(f"conv{len(window)}d", prefix, input, weight, bias, filters, settings)


def conv2d_transpose(
    input: Variable,
    num_filters: int,
    output_size: Any = None,
    filter_size: Any = None,
    padding: Any = 0,
    stride: Any = 1,
    dilation: Any = 1,
    groups: int | None = None,
    param_attr: Any = None,
    bias_attr: Any = None,
    use_cudnn: bool = True,
    act: str | None = None,
    name: str | None = None,
    data_format: str = "NCHW",
) -> Any:
    channels = channels_of(input, data_format)
    is_depthwise = channels == groups == num_filters and not use_cudnn
    prefix = layer_name("depthwise_conv2d_transpose" if is_depthwise else "conv2d_transpose", name)
    if filter_size is None:
        if output_size is None:
            raise ValueError("conv2d_transpose needs filter_size or output_size.")
        sizes = input.shape[2:] if data_format == "NCHW" else input.shape[1:3]
        filter_size = _window(sizes, output_size, padding, stride, dilation)
    shape = [channels, num_filters // (groups or 1), *per_axis(filter_size, 2)]
    weight = parameter(prefix, param_attr, shape, input.dtype)
    bias = parameter(prefix, bias_attr, [num_filters], input.dtype, is_bias=True)
    settings = {"stride": stride, "padding": padding, "dilation": dilation, "groups": groups, "act": act}
    settings |= {"data_format": data_format, "output_size": output_size}
    return _record("conv2d_transpose", prefix, input, weight, bias, num_filters, settings)


def _record(type: str, prefix: str, input: Variable, weight: Variable, bias: Any, filters: int, settings: Any) -> Any:
    """Record a convolution. Its shape is found with one channel and one filter, which is quick."""
    arguments = {"input": input, "weight": weight, "bias": bias, **settings}
    axis, groups = 1 if settings["data_format"].startswith("NC") else -1, settings["groups"] or 1
    if input.shape[axis] % groups or filters % groups:
        raise ValueError(f"{input.shape[axis]} channels and {filters} filters do not make groups={groups}.")
    thin = copy.copy(input)
    thin.shape = Result(input.shape, input.dtype).resized(axis, 1).shape
    window = np.ones([1, 1, *weight.shape[2:]], weight.numpy_dtype)
    result = tried(type, arguments, input=thin, weight=window, bias=None, groups=1)
    if result.shape.count(-1) > input.shape.count(-1):  # Paddle gives an axis of no elements, and no error.
        raise ValueError(f"A filter of size {list(weight.shape[2:])} does not fit into {input!r}: add padding.")
    return record(type, arguments, prefix, result.resized(axis, filters))


def _window(sizes: Sequence[int], output_size: Any, padding: Any, stride: Any, dilation: Any) -> list[int]:
    """Give the size of the filter with which a transposed convolution turns `sizes` into `output_size`."""
    sides = np.array(per_axis(0 if isinstance(padding, str) else padding, 2))
    margins = 2 * sides if len(sides) == 2 else sides.reshape(2, 2).sum(1)
    reach = np.array(per_axis(output_size, 2)) - (np.array(sizes) - 1) * per_axis(stride, 2) + margins
    return ints((reach - 1) // per_axis(dilation, 2) + 1)


def _convolution(modern: Any) -> Any:
    def convolve(
        input: Tensor, weight: Tensor, bias: Tensor | None, groups: int | None, act: str | None, **settings: Any
    ) -> Tensor:
        result = modern(input, weight, groups=groups or 1, **settings)
        if bias is not None:  # Paddle would give the bias the result's rank, which takes five times as long on a CPU.
            is_channels_first = settings.get("data_format", "NC").startswith("NC")
            result = result + (bias.reshape([-1, *[1] * (input.ndim - 2)]) if is_channels_first else bias)
        return activate(result, act)

    return convolve


operation("conv2d")(_convolution(F.conv2d))
operation("conv2d_transpose")(_convolution(F.conv2d_transpose))
operation("conv3d")(_convolution(F.conv3d))
