"""The normalisation layers of `fluid.dygraph.nn`."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import paddle
from paddle import Tensor
from paddle.nn import functional as F

from paddle_readers.fluid._common import ints
from paddle_readers.fluid._dygraph.layer import Layer
from paddle_readers.fluid._layers.activations import activate
from paddle_readers.fluid._parameters import Constant, ParamAttr


class _Norm(Layer):
    def __init__(self, epsilon: float, act: str | None, dtype: Any) -> None:
        super().__init__(dtype=dtype)
        self._epsilon, self._act = epsilon, act

    def _vector(self, size: int, attr: Any, value: float, is_bias: bool = False) -> Tensor:
        return self.create_parameter([size], attr, self._dtype, is_bias, Constant(value))


class BatchNorm(_Norm):
    """Batch normalisation of any rank. It follows `train()` and `eval()`, not `is_test`, as in 1.8.5's dygraph mode."""

    def __init__(
        self,
        num_channels: int,
        act: str | None = None,
        is_test: bool = False,
        momentum: float = 0.9,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        dtype: Any = "float32",
        data_layout: str = "NCHW",
        in_place: bool = False,
        moving_mean_name: str | None = None,
        moving_variance_name: str | None = None,
        do_model_average_for_mean_and_var: bool = True,
        use_global_stats: bool = False,
        trainable_statistics: bool = False,
    ) -> None:
        super().__init__(epsilon, act, dtype)
        self._momentum, self._data_layout = momentum, data_layout
        self._use_global_stats, self._trainable_statistics = use_global_stats, trainable_statistics
        self.weight = self._vector(num_channels, param_attr, 1.0)
        self.bias = self._vector(num_channels, bias_attr, 0.0, is_bias=True)
        self._mean = self._vector(num_channels, ParamAttr(moving_mean_name, trainable=False), 0.0)
        self._variance = self._vector(num_channels, ParamAttr(moving_variance_name, trainable=False), 1.0)

    def forward(self, input: Tensor) -> Tensor:
        training = self.training or self._trainable_statistics
        state = self._mean, self._variance, self.weight, self.bias
        settings = self._momentum, self._epsilon, self._data_layout, self._use_global_stats or not training
        return activate(F.batch_norm(input, *state, training, *settings), self._act)


class LayerNorm(_Norm):
    def __init__(
        self,
        normalized_shape: int | Sequence[int],
        scale: bool = True,
        shift: bool = True,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: str | None = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(epsilon, act, dtype)
        self._normalized_shape = ints(normalized_shape)
        size = math.prod(self._normalized_shape)
        self.weight = self._vector(size, scale and param_attr, 1.0)
        self.bias = self._vector(size, shift and bias_attr, 0.0, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        shape = self._normalized_shape
        normal = F.layer_norm(input, shape, epsilon=self._epsilon)
        return activate(_affine(normal, self.weight, self.bias, shape), self._act)


class GroupNorm(_Norm):
    """Group normalisation, with a scale only if `param_attr` is given and a bias only if `bias_attr` is."""

    def __init__(
        self,
        channels: int,
        groups: int,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        act: str | None = None,
        data_layout: str = "NCHW",
        dtype: Any = "float32",
    ) -> None:
        super().__init__(epsilon, act, dtype)
        if data_layout != "NCHW":
            raise ValueError(f"GroupNorm takes only data_layout='NCHW', not {data_layout!r}.")
        self._groups = groups
        self.weight = self._vector(channels, param_attr or False, 1.0)
        self.bias = self._vector(channels, bias_attr or False, 0.0, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        return normalize_groups(input, self.weight, self.bias, self._groups, self._epsilon, self._act)


def normalize_groups(
    input: Tensor, scale: Tensor | None, bias: Tensor | None, groups: int, epsilon: float, act: str | None
) -> Tensor:
    if input.shape[1] % groups:
        raise ValueError(f"{input.shape[1]} channels do not make {groups} groups of one size.")
    grouped = input.reshape([input.shape[0], groups, -1])
    normal = F.layer_norm(grouped, [grouped.shape[-1]], epsilon=epsilon).reshape(input.shape)
    return activate(_affine(normal, scale, bias, [-1, *[1] * (input.ndim - 2)]), act)


def _affine(x: Tensor, scale: Tensor | None, bias: Tensor | None, shape: Sequence[int]) -> Tensor:
    x = x if scale is None else x * scale.reshape(shape)
    return x if bias is None else x + bias.reshape(shape)


class InstanceNorm(_Norm):
    def __init__(
        self,
        num_channels: int,
        epsilon: float = 1e-5,
        param_attr: Any = None,
        bias_attr: Any = None,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(epsilon, None, dtype)
        self.scale = self._vector(num_channels, param_attr, 1.0)
        self.bias = self._vector(num_channels, bias_attr, 0.0, is_bias=True)

    def forward(self, input: Tensor) -> Tensor:
        return F.instance_norm(input, weight=self.scale, bias=self.bias, eps=self._epsilon)


class SpectralNorm(paddle.nn.SpectralNorm, Layer):
    def __init__(
        self,
        weight_shape: Sequence[int],
        dim: int = 0,
        power_iters: int = 1,
        eps: float = 1e-12,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(weight_shape, dim, power_iters, eps, dtype)
