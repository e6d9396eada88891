"""Functions of one tensor, applied element by element, and dropout."""

from __future__ import annotations

from collections.abc import Callable

import paddle
from paddle import Tensor
from paddle.nn import functional as F

from paddle_readers.fluid._common import is_training


def _unary(modern: Callable[[Tensor], Tensor]) -> Callable[..., Tensor]:
    def function(x: Tensor, name: str | None = None) -> Tensor:
        return modern(x)

    return function


abs = _unary(paddle.abs)
acos = _unary(paddle.acos)
asin = _unary(paddle.asin)
atan = _unary(paddle.atan)
ceil = _unary(paddle.ceil)
cos = _unary(paddle.cos)
erf = _unary(paddle.erf)
exp = _unary(paddle.exp)
floor = _unary(paddle.floor)
log = _unary(paddle.log)
logsigmoid = _unary(F.log_sigmoid)
reciprocal = _unary(paddle.reciprocal)
relu = _unary(F.relu)
round = _unary(lambda x: paddle.sign(x) * paddle.floor(paddle.abs(x) + 0.5))  # Paddle 3 rounds halves to even.
rsqrt = _unary(paddle.rsqrt)
sigmoid = _unary(F.sigmoid)
sign = _unary(paddle.sign)
sin = _unary(paddle.sin)
softplus = _unary(F.softplus)
softsign = _unary(F.softsign)
sqrt = _unary(paddle.sqrt)
square = _unary(paddle.square)
tanh = _unary(paddle.tanh)
tanh_shrink = _unary(F.tanhshrink)


def brelu(x: Tensor, t_min: float = 0.0, t_max: float = 24.0, name: str | None = None) -> Tensor:
    return F.hardtanh(x, t_min, t_max)


def elu(x: Tensor, alpha: float = 1.0, name: str | None = None) -> Tensor:
    return F.elu(x, alpha)


def gelu(x: Tensor, approximate: bool = False) -> Tensor:
    return F.gelu(x, approximate)


def hard_sigmoid(x: Tensor, slope: float = 0.2, offset: float = 0.5, name: str | None = None) -> Tensor:
    return F.hardsigmoid(x, slope, offset)


def hard_swish(
    x: Tensor, threshold: float = 6.0, scale: float = 6.0, offset: float = 3.0, name: str | None = None
) -> Tensor:
    return x * F.hardtanh(x + offset, 0.0, threshold) / scale


def leaky_relu(x: Tensor, alpha: float = 0.02, name: str | None = None) -> Tensor:
    return F.leaky_relu(x, alpha)


def log_softmax(input: Tensor, axis: int | None = None, dtype: str | None = None, name: str | None = None) -> Tensor:
    return F.log_softmax(input, -1 if axis is None else axis, dtype)


def mish(x: Tensor, threshold: float = 20, name: str | None = None) -> Tensor:
    return F.mish(x)


def relu6(x: Tensor, threshold: float = 6.0, name: str | None = None) -> Tensor:
    return F.hardtanh(x, 0.0, threshold)


def selu(x: Tensor, scale: float | None = None, alpha: float | None = None, name: str | None = None) -> Tensor:
    return F.selu(x, **{key: value for key, value in {"scale": scale, "alpha": alpha}.items() if value is not None})


def soft_relu(x: Tensor, threshold: float = 40.0, name: str | None = None) -> Tensor:
    return F.softplus(paddle.clip(x, -threshold, threshold))


def softmax(input: Tensor, use_cudnn: bool = False, name: str | None = None, axis: int = -1) -> Tensor:
    return F.softmax(input, axis)


def swish(x: Tensor, beta: float = 1.0, name: str | None = None) -> Tensor:
    """Give `x * sigmoid(x)`; `beta` has no effect, as in 1.8.5."""
    return F.swish(x)


# What `act=` may name: each function above, with its default settings.
_ACTIVATIONS = {name: value for name, value in globals().items() if getattr(value, "__module__", None) == __name__}
del _ACTIVATIONS["_unary"]


def activate(x: Tensor, act: str | None) -> Tensor:
    """Apply the activation that an `act=` argument names."""
    if act is None:
        return x
    if act not in _ACTIVATIONS:
        raise ValueError(f"act={act!r} is not an activation; use None or one of {', '.join(sorted(_ACTIVATIONS))}.")
    return _ACTIVATIONS[act](x)


def dropout(
    x: Tensor,
    dropout_prob: float,
    is_test: bool = False,
    seed: int | None = None,
    name: str | None = None,
    dropout_implementation: str = "downgrade_in_infer",
) -> Tensor:
    """Drop in training and, by default, scale at inference: after a model's `eval()` or with `is_test`."""
    return drop(x, dropout_prob, is_training() and not is_test, dropout_implementation)


def drop(x: Tensor, probability: float, training: bool, implementation: str) -> Tensor:
    """Apply dropout, whose default implementation has been renamed since."""
    modern = "downscale_in_infer" if implementation == "downgrade_in_infer" else implementation
    if not training and modern == "downscale_in_infer":  # Paddle's own kernel for this fails on one axis.
        return x * (1.0 - probability)
    return F.dropout(x, float(probability), training=training, mode=modern)
