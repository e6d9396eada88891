"""The steps of the optimizers. Each gives the new parameter, and then its new accumulators."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import paddle
from paddle import Tensor

from paddle_readers.fluid._static.operations import operation

# The names that Paddle 1.8 gives to the accumulators, which its saved persistables have too.
_ACCUMULATORS = {
    "sgd": "",
    "momentum": "velocity",
    "adagrad": "moment",
    "adam": "moment1 moment2 beta1_pow_acc beta2_pow_acc",
    "adamax": "moment inf_norm beta1_pow_acc",
    "adadelta": "_avg_squared_grad _avg_squared_update",
    "rmsprop": "momentum mean_square mean_grad",
}


def accumulators(kind: str, settings: Mapping[str, Any], shape: Sequence[int]) -> dict[str, tuple[Any, float]]:
    """Give the shape and the first value of each accumulator that an optimizer keeps for a parameter."""
    start = settings.get("initial_accumulator_value", 0.0)
    return {
        key: ([1], settings[key.removesuffix("_pow_acc")]) if key.endswith("_pow_acc") else (shape, start)
        for key in _ACCUMULATORS[kind].split()
    }


@operation("sgd")
def _sgd(parameter: Tensor, gradient: Tensor, rate: Tensor) -> Tensor:
    return parameter - gradient * rate.item()


@operation("momentum")
def _momentum(
    parameter: Tensor, gradient: Tensor, rate: Tensor, state: list[Tensor], momentum: float, use_nesterov: bool
) -> tuple[Tensor, ...]:
    velocity = state[0] * momentum + gradient
    return _sgd(parameter, gradient + velocity * momentum if use_nesterov else velocity, rate), velocity


@operation("adagrad")
def _adagrad(
    parameter: Tensor, gradient: Tensor, rate: Tensor, state: list[Tensor], epsilon: float, **start: float
) -> tuple[Tensor, ...]:
    moment = state[0] + gradient.square()
    return _sgd(parameter, gradient / (moment.sqrt() + epsilon), rate), moment


@operation("adam")
def _adam(
    parameter: Tensor, gradient: Tensor, rate: Tensor, state: list[Tensor], beta1: float, beta2: float, epsilon: float
) -> tuple[Tensor, ...]:
    first, second, power1, power2 = state
    first, second = _average(first, gradient, beta1), _average(second, gradient.square(), beta2)
    corrected = rate * ((1 - power2.item()) ** 0.5 / (1 - power1.item()))
    return _sgd(parameter, first / (second.sqrt() + epsilon), corrected), first, second, power1 * beta1, power2 * beta2


@operation("adamax")
def _adamax(
    parameter: Tensor, gradient: Tensor, rate: Tensor, state: list[Tensor], beta1: float, beta2: float, epsilon: float
) -> tuple[Tensor, ...]:
    moment, largest, power = state
    moment, largest = _average(moment, gradient, beta1), paddle.maximum(gradient.abs(), largest * beta2 + epsilon)
    return _sgd(parameter, moment / largest, rate / (1 - power.item())), moment, largest, power * beta1


@operation("adadelta")
def _adadelta(
    parameter: Tensor, gradient: Tensor, rate: Tensor, state: list[Tensor], epsilon: float, rho: float
) -> tuple[Tensor, ...]:
    """Ignore the rate, as Paddle 1.8 does."""
    squares = _average(state[0], gradient.square(), rho)
    step = ((state[1] + epsilon) / (squares + epsilon)).sqrt() * gradient
    return parameter - step, squares, _average(state[1], step.square(), rho)


@operation("rmsprop")
def _rmsprop(
    parameter: Tensor,
    gradient: Tensor,
    rate: Tensor,
    state: list[Tensor],
    rho: float,
    epsilon: float,
    momentum: float,
    centered: bool,
) -> tuple[Tensor, ...]:
    step, squares, mean = state
    squares, mean = _average(squares, gradient.square(), rho), _average(mean, gradient, rho) if centered else mean
    step = step * momentum + gradient * rate.item() / (squares - mean.square() + epsilon).sqrt()
    return parameter - step, step, squares, mean


def _average(old: Tensor, new: Tensor, kept: float) -> Tensor:
    return old * kept + new * (1 - kept)
