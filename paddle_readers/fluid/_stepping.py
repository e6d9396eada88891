"""The methods of Paddle 1.8's optimizers, which step today's optimizer or record steps in a static graph."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import paddle
from paddle import Tensor
from paddle.utils import unique_name

from paddle_readers.fluid._common import number
from paddle_readers.fluid._dygraph.base import is_switched_on
from paddle_readers.fluid._dygraph.decays import LearningRateDecay
from paddle_readers.fluid._static.backward import append_backward
from paddle_readers.fluid._static.graph import Variable, main_program
from paddle_readers.fluid._static.training import Pairs, StaticOptimizer

Rate = float | LearningRateDecay
Parameters = Iterable[Tensor] | None
_SCHEDULE, _STEP = "LR_Scheduler", "global_step"
_NEEDS_PARAMETERS = "In dygraph mode, {} needs parameter_list=model.parameters()."


class Optimizer:
    """What the optimizers share; a subclass names today's class and its settings."""

    def __init__(
        self,
        modern: Any,
        learning_rate: Rate,
        parameter_list: Parameters,
        regularization: Any,
        grad_clip: Any,
        name: str | None,
        **settings: Any,
    ) -> None:
        if parameter_list is None and is_switched_on():
            raise ValueError(_NEEDS_PARAMETERS.format(type(self).__name__))
        self._parameter_list = [] if parameter_list is None else list(parameter_list)
        self._learning_rate = learning_rate
        self._static = StaticOptimizer(
            modern.__name__.lower(), settings, learning_rate, regularization, grad_clip, name
        )
        if parameter_list is None or any(isinstance(item, Variable | str) for item in self._parameter_list):
            return
        settings = self._modern_settings(settings)
        self._last_rate: float | None = None
        self._loaded: dict[str, Any] = {}
        if need_clip := getattr(grad_clip, "need_clip", None):
            for parameter in self._parameter_list:
                parameter.need_clip = bool(need_clip(parameter))
        self._modern = modern(
            learning_rate=1.0,
            parameters=self._parameter_list,
            weight_decay=regularization,
            grad_clip=grad_clip,
            name=name,
            **settings,
        )

    def minimize(
        self, loss: Tensor, startup_program: Any = None, parameter_list: Parameters = None, no_grad_set: Any = None
    ) -> tuple[list[Any], list[tuple[Any, Any]]]:
        """Take one step with the gradients that `loss.backward()` left; in a static graph, record the step."""
        if isinstance(loss, Variable):
            return self._static.minimize(loss, startup_program, parameter_list or self._parameter_list, no_grad_set)
        if not self._parameter_list:
            raise ValueError(_NEEDS_PARAMETERS.format(type(self).__name__))
        gradients = [(p, grad) for p in self._parameter_list if p.trainable and (grad := p.grad) is not None]
        rate = self._learning_rate
        self._last_rate = float(number(rate() if isinstance(rate, LearningRateDecay) else rate))
        self._prepare(self._last_rate)
        with unique_name.guard():  # Each moment's name then ends in _0, however many optimizers came before.
            self._modern.step()
        return [], gradients

    def backward(
        self,
        loss: Variable,
        startup_program: Any = None,
        parameter_list: Any = None,
        no_grad_set: Any = None,
        callbacks: Any = None,
    ) -> Pairs:
        """Record the first half of `minimize` in a static graph, and give the parameters with their gradients."""
        if not isinstance(loss, Variable):
            raise TypeError("optimizer.backward is for static graphs; call loss.backward() and then minimize(loss).")
        return append_backward(loss, parameter_list or self._parameter_list, no_grad_set)

    def apply_gradients(self, params_grads: Pairs) -> list[Any]:
        return self._static.apply(params_grads, main_program())

    def apply_optimize(self, loss: Variable, startup_program: Any, params_grads: Pairs) -> list[Any]:
        return self._static.apply(params_grads, loss.block.program, startup_program)

    def clear_gradients(self) -> None:
        self._modern.clear_grad()

    def current_step_lr(self) -> float:
        """Give the learning rate of the last step; before any, that of the first."""
        rate = self._learning_rate
        if self._last_rate is not None:
            return self._last_rate
        return float(number(rate.peek() if isinstance(rate, LearningRateDecay) else rate))

    def state_dict(self) -> dict[str, Any]:
        state = {**self._loaded, **self._modern.state_dict()}
        if isinstance(self._learning_rate, LearningRateDecay):
            state[_SCHEDULE] = self._learning_rate.state_dict()
            if "step_num" in state[_SCHEDULE]:
                state[_STEP] = paddle.to_tensor([state[_SCHEDULE]["step_num"]], "int32")
        return state

    def set_dict(self, state_dict: Mapping[str, Any] | None) -> None:
        if state_dict is None:
            raise ValueError("There is no optimizer state: save optimizer.state_dict() under the model's path too.")
        arrays = {key: value for key, value in state_dict.items() if hasattr(value, "shape") and key != _STEP}
        moments = {re.sub(r"_\d+$", "_0", key): np.array(value) for key, value in arrays.items()}
        owners = tuple(f"{parameter.name}_" for parameter in self._parameter_list)
        if moments and not any(key.startswith(owners) for key in moments):
            raise ValueError(
                f"The optimizer state is for other parameters: it has {next(iter(moments))!r}, and this optimizer "
                f"has {self._parameter_list[0].name!r}. Layers are numbered as they are made, so build the model "
                "first thing in a new fluid.dygraph.guard()."
            )
        if isinstance(self._learning_rate, LearningRateDecay):
            self._learning_rate.set_dict(_schedule_state(state_dict))
        self._modern.set_state_dict(dict(moments))
        self._loaded = moments

    def _global_learning_rate(self) -> Tensor:
        """Private in Paddle 1.8 too, but its own example models print it."""
        if not hasattr(self, "_modern"):
            return self._static.rate()
        return paddle.to_tensor([self.current_step_lr()], "float32")

    def _modern_settings(self, settings: dict[str, Any]) -> dict[str, Any]:
        return settings

    def _prepare(self, rate: float) -> None:
        self._modern.set_lr(rate)


def _schedule_state(state: Mapping[str, Any]) -> Mapping[str, Any]:
    if _SCHEDULE in state:
        return dict(state[_SCHEDULE])
    return {"step_num": number(state[_STEP])} if _STEP in state else {}  # Earlier releases kept only the step.
