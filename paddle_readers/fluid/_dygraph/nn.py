"""The layers of `fluid.dygraph.nn`, except normalisation.

Parameters have the names, shapes and initial values of Paddle 1.8, and so do the private attributes that courses print.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import paddle
from paddle import Tensor
from paddle.nn import functional as F

from paddle_readers.fluid._common import per_axis
from paddle_readers.fluid._dygraph.layer import Layer
from paddle_readers.fluid._layers.activations import activate, drop
from paddle_readers.fluid._layers.cells import gru_step
from paddle_readers.fluid._layers.images import pool2d
from paddle_readers.fluid._parameters import Constant, Normal


class Linear(Layer):
    def __init__(
        self,
        input_dim: int,
        output_dim: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: str | None = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self._act = act
        self.weight = self.create_parameter([input_dim, output_dim], param_attr, dtype)
        self.bias = self.create_parameter([output_dim], bias_attr, dtype, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        return activate(F.linear(input, self.weight, self.bias), self._act)


class _Convolution(Layer):
    _rank: int

    def __init__(
        self,
        num_channels: int,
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
        dtype: Any = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self._num_channels, self._num_filters, self._filter_size = num_channels, num_filters, filter_size
        self._stride, self._padding, self._dilation = (per_axis(v, self._rank) for v in (stride, padding, dilation))
        self._groups, self._act, self._bias_attr = groups or 1, act, bias_attr
        if num_channels % self._groups:
            raise ValueError(f"num_channels={num_channels} is not a multiple of groups={groups}.")
        shape, initializer = self._weight(per_axis(filter_size, self._rank))
        self.weight = self.create_parameter(shape, param_attr, dtype, default_initializer=initializer)
        self.bias = self.create_parameter([num_filters], bias_attr, dtype, is_bias=True)

    def _weight(self, window: list[int]) -> tuple[list[int], Any]:
        deviation = math.sqrt(2 / (math.prod(window) * self._num_channels))
        return [self._num_filters, self._num_channels // self._groups, *window], Normal(0.0, deviation)

    def _convolve(self, modern: Any, input: Tensor, bias: Tensor | None, **extra: Any) -> Tensor:
        settings = {
            "stride": self._stride,
            "padding": self._padding,
            "dilation": self._dilation,
            "groups": self._groups,
        }
        return activate(modern(input, self.weight, bias, **settings, **extra), self._act)


class Conv2D(_Convolution):
    _rank = 2

    def forward(self, input: Tensor) -> Tensor:
        return self._convolve(F.conv2d, input, self.bias)


class Conv3D(_Convolution):
    _rank = 3

    def forward(self, input: Tensor) -> Tensor:
        return self._convolve(F.conv3d, input, self.bias)


class _TransposedConvolution(_Convolution):
    def __init__(
        self,
        num_channels: int,
        num_filters: int,
        filter_size: Any,
        padding: Any = 0,
        stride: Any = 1,
        *args: Any,
        **kwargs: Any,
    ) -> None:
        """Take the arguments of a convolution, but `padding` before `stride`."""
        super().__init__(num_channels, num_filters, filter_size, stride, padding, *args, **kwargs)

    def _weight(self, window: list[int]) -> tuple[list[int], Any]:
        return [self._num_channels, self._num_filters // self._groups, *window], None


class Conv2DTranspose(_TransposedConvolution):
    _rank = 2

    def __init__(
        self, num_channels: int, num_filters: int, filter_size: Any, output_size: Any = None, *args: Any, **kwargs: Any
    ) -> None:
        super().__init__(num_channels, num_filters, filter_size, *args, **kwargs)
        self._output_size = None if output_size is None else per_axis(output_size, 2)

    def forward(self, input: Tensor) -> Tensor:
        return self._convolve(F.conv2d_transpose, input, self.bias, output_size=self._output_size)


class Conv3DTranspose(_TransposedConvolution):
    """A transposed convolution that, as in 1.8.5, adds its bias only if `bias_attr` is given."""

    _rank = 3

    def forward(self, input: Tensor) -> Tensor:
        return self._convolve(F.conv3d_transpose, input, self.bias if self._bias_attr else None)


class Pool2D(Layer):
    def __init__(
        self,
        pool_size: Any = -1,
        pool_type: str = "max",
        pool_stride: Any = 1,
        pool_padding: Any = 0,
        global_pooling: bool = False,
        use_cudnn: bool = True,
        ceil_mode: bool = False,
        exclusive: bool = True,
    ) -> None:
        super().__init__()
        self._pool_size, self._pool_stride = per_axis(pool_size, 2), per_axis(pool_stride, 2)
        self._pool_type, self._pool_padding = pool_type, per_axis(pool_padding, 2)
        self._flags: dict[str, Any] = {"global_pooling": global_pooling, "ceil_mode": ceil_mode, "exclusive": exclusive}

    def forward(self, input: Tensor) -> Tensor:
        return pool2d(input, self._pool_size, self._pool_type, self._pool_stride, self._pool_padding, **self._flags)


class Dropout(Layer):
    def __init__(
        self,
        p: float = 0.5,
        seed: int | None = None,
        dropout_implementation: str = "downgrade_in_infer",
        is_test: bool = False,
    ) -> None:
        super().__init__()
        self._dropout_prob, self._dropout_implementation, self._is_test = p, dropout_implementation, is_test

    def forward(self, input: Tensor) -> Tensor:
        return drop(input, self._dropout_prob, self.training and not self._is_test, self._dropout_implementation)


class Embedding(Layer):
    """A table of vectors. Its gradient is dense, whatever `is_sparse` says."""

    def __init__(
        self,
        size: Sequence[int],
        is_sparse: bool = False,
        is_distributed: bool = False,
        padding_idx: int | None = None,
        param_attr: Any = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self._size, self._padding_idx = size, padding_idx
        self.weight = self.create_parameter(size, param_attr, dtype)

    def forward(self, input: Tensor) -> Tensor:
        return F.embedding(input, self.weight, self._padding_idx)


class PRelu(Layer):
    def __init__(
        self,
        mode: str,
        channel: int | None = None,
        input_shape: Sequence[int] | None = None,
        param_attr: Any = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__("prelu", dtype)
        shapes: dict[str, Any] = {
            "all": [1],
            "channel": channel and [1, channel, 1, 1],
            "element": input_shape and [1, *input_shape[1:]],
        }
        if not shapes.get(mode):
            raise ValueError(
                f"PRelu needs mode 'all', 'channel' with channel= or 'element' with input_shape=: {mode!r}."
            )
        self._mode = mode
        self.weight = self.create_parameter(shapes[mode], param_attr, dtype, default_initializer=Constant(1.0))

    def forward(self, input: Tensor) -> Tensor:
        return rectify(input, self.weight, self._mode)


def rectify(x: Tensor, alpha: Tensor, mode: str) -> Tensor:
    return paddle.where(x > 0, x, x * alpha) if mode == "element" else F.prelu(x, alpha.reshape([-1]))


class GRUUnit(Layer):
    """One step of a GRU whose input is already projected. `origin_mode` has no effect, as in 1.8.5's dygraph mode."""

    def __init__(
        self,
        size: int,
        param_attr: Any = None,
        bias_attr: Any = None,
        activation: str = "tanh",
        gate_activation: str = "sigmoid",
        origin_mode: bool = False,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        self._act, self._gate_act = (None if act == "identity" else act for act in (activation, gate_activation))
        self.weight = self.create_parameter([size // 3, size // 3 * 3], param_attr, dtype)
        self.bias = self.create_parameter([1, size // 3 * 3], bias_attr, dtype, is_bias=True)

    def forward(self, input: Tensor, hidden: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        return gru_step(input, hidden, self.weight, self.bias, self._act, self._gate_act)
