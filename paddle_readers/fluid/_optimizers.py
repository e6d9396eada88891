"""`fluid.optimizer`: the arguments of each optimizer of Paddle 1.8, and how its steps differ from today's."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import paddle

from paddle_readers.fluid._common import number
from paddle_readers.fluid._stepping import Optimizer, Parameters, Rate


class SGD(Optimizer):
    def __init__(
        self,
        learning_rate: Rate,
        parameter_list: Parameters = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        super().__init__(paddle.optimizer.SGD, learning_rate, parameter_list, regularization, grad_clip, name)


class Momentum(Optimizer):
    def __init__(
        self,
        learning_rate: Rate,
        momentum: float,
        parameter_list: Parameters = None,
        use_nesterov: bool = False,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        common = learning_rate, parameter_list, regularization, grad_clip, name
        super().__init__(paddle.optimizer.Momentum, *common, momentum=momentum, use_nesterov=use_nesterov)


class Adagrad(Optimizer):
    def __init__(
        self,
        learning_rate: Rate,
        epsilon: float = 1e-6,
        parameter_list: Parameters = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
        initial_accumulator_value: float = 0.0,
    ) -> None:
        common = learning_rate, parameter_list, regularization, grad_clip, name
        settings: dict[str, Any] = {"epsilon": epsilon, "initial_accumulator_value": initial_accumulator_value}
        super().__init__(paddle.optimizer.Adagrad, *common, **settings)


class Adam(Optimizer):
    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameter_list: Parameters = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
        lazy_mode: bool = False,
    ) -> None:
        common = learning_rate, parameter_list, regularization, grad_clip, name
        self._epsilon, self._beta2, self._beta2_power = epsilon, beta2, beta2
        super().__init__(paddle.optimizer.Adam, *common, beta1=beta1, beta2=beta2, epsilon=epsilon)

    def _modern_settings(self, settings: dict[str, Any]) -> dict[str, Any]:
        self._scaled_epsilon = paddle.to_tensor([self._epsilon], "float32", paddle.CPUPlace())
        return settings | {"epsilon": self._scaled_epsilon}

    def set_dict(self, state_dict: Mapping[str, Any] | None) -> None:
        super().set_dict(state_dict)
        powers = (number(value) for key, value in (state_dict or {}).items() if "_beta2_pow_acc_" in key)
        self._beta2_power = min(powers, default=self._beta2)

    def _prepare(self, rate: float) -> None:
        super()._prepare(rate)
        # Today's Adam multiplies epsilon by this root; that of Paddle 1.8 does not.
        self._scaled_epsilon.fill_(self._epsilon / math.sqrt(1 - self._beta2_power))
        self._beta2_power *= self._beta2


class Adamax(Optimizer):
    def __init__(
        self,
        learning_rate: Rate = 0.001,
        beta1: float = 0.9,
        beta2: float = 0.999,
        epsilon: float = 1e-8,
        parameter_list: Parameters = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        common = learning_rate, parameter_list, regularization, grad_clip, name
        super().__init__(paddle.optimizer.Adamax, *common, beta1=beta1, beta2=beta2, epsilon=epsilon)


class Adadelta(Optimizer):
    def __init__(
        self,
        learning_rate: Rate,
        epsilon: float = 1e-6,
        rho: float = 0.95,
        parameter_list: Parameters = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        common = learning_rate, parameter_list, regularization, grad_clip, name
        super().__init__(paddle.optimizer.Adadelta, *common, epsilon=epsilon, rho=rho)

    def _prepare(self, rate: float) -> None:
        """Leave the rate at 1: the Adadelta of Paddle 1.8 ignores it."""


class RMSProp(Optimizer):
    def __init__(
        self,
        learning_rate: Rate,
        rho: float = 0.95,
        epsilon: float = 1e-6,
        momentum: float = 0.0,
        centered: bool = False,
        parameter_list: Parameters = None,
        regularization: Any = None,
        grad_clip: Any = None,
        name: str | None = None,
    ) -> None:
        common = learning_rate, parameter_list, regularization, grad_clip, name
        settings: dict[str, Any] = {"rho": rho, "epsilon": epsilon, "momentum": momentum, "centered": centered}
        super().__init__(paddle.optimizer.RMSProp, *common, **settings)


SGDOptimizer, MomentumOptimizer, AdagradOptimizer, AdamOptimizer = SGD, Momentum, Adagrad, Adam
AdamaxOptimizer, AdadeltaOptimizer, RMSPropOptimizer = Adamax, Adadelta, RMSProp
