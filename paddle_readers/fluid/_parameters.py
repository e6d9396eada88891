"""What describes a parameter: its attributes, initializer, regularizer and gradient clipping.

A `seed` argument is accepted and ignored, since today's initializers all draw from `paddle.seed`.
"""

from __future__ import annotations

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np
import paddle
from paddle import Tensor
from paddle.nn import initializer

ParamAttr = paddle.ParamAttr
_NeedClip = Callable[[Tensor], bool] | None


class Constant(initializer.Constant):
    def __init__(self, value: float = 0.0, force_cpu: bool = False) -> None:
        super().__init__(float(value))


class Uniform(initializer.Uniform):
    def __init__(self, low: float = -1.0, high: float = 1.0, seed: int = 0) -> None:
        super().__init__(float(low), float(high))


class Normal(initializer.Normal):
    def __init__(self, loc: float = 0.0, scale: float = 1.0, seed: int = 0) -> None:
        super().__init__(float(loc), float(scale))


class TruncatedNormal(initializer.TruncatedNormal):
    def __init__(self, loc: float = 0.0, scale: float = 1.0, seed: int = 0) -> None:
        # Paddle 3 cuts at the values a and b, by default -2 and 2, and no longer at two standard deviations.
        has_bounds = "a" in inspect.signature(initializer.TruncatedNormal).parameters
        bounds = {"a": loc - 2.0 * scale, "b": loc + 2.0 * scale} if has_bounds else {}
        super().__init__(float(loc), float(scale), **bounds)


class NumpyArrayInitializer(initializer.Assign):
    def __init__(self, value: np.ndarray[Any, Any]) -> None:
        super().__init__(value)


def Xavier(uniform: bool = True, fan_in: float | None = None, fan_out: float | None = None, seed: int = 0) -> Any:
    return (initializer.XavierUniform if uniform else initializer.XavierNormal)(fan_in, fan_out)


def MSRA(uniform: bool = True, fan_in: float | None = None, seed: int = 0) -> Any:
    return (initializer.KaimingUniform if uniform else initializer.KaimingNormal)(fan_in)


ConstantInitializer, UniformInitializer, NormalInitializer = Constant, Uniform, Normal
TruncatedNormalInitializer, XavierInitializer, MSRAInitializer = TruncatedNormal, Xavier, MSRA
Bilinear = BilinearInitializer = initializer.Bilinear


# Functions, because Paddle's optimizers tell regularizers apart by their exact class.
def L1Decay(regularization_coeff: float = 0.0) -> Any:
    return paddle.regularizer.L1Decay(float(regularization_coeff))


def L2Decay(regularization_coeff: float = 0.0) -> Any:
    return paddle.regularizer.L2Decay(float(regularization_coeff))


L1DecayRegularizer, L2DecayRegularizer = L1Decay, L2Decay


class GradientClipByValue(paddle.nn.ClipGradByValue):
    def __init__(self, max: float, min: float | None = None, need_clip: _NeedClip = None) -> None:
        super().__init__(max, min)
        self.need_clip = need_clip


class GradientClipByNorm(paddle.nn.ClipGradByNorm):
    def __init__(self, clip_norm: float, need_clip: _NeedClip = None) -> None:
        super().__init__(clip_norm)
        self.need_clip = need_clip


class GradientClipByGlobalNorm(paddle.nn.ClipGradByGlobalNorm):
    def __init__(self, clip_norm: float, group_name: str = "default_group", need_clip: _NeedClip = None) -> None:
        super().__init__(clip_norm, group_name)
        self.need_clip = need_clip
