"""What `minimize` adds to a static graph: clipping, regularisation, and an update of each parameter."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import paddle
from paddle import Tensor
from paddle.utils import unique_name

from paddle_readers.fluid._common import number
from paddle_readers.fluid._dygraph.decays import LearningRateDecay
from paddle_readers.fluid._static.backward import append_backward
from paddle_readers.fluid._static.graph import Node, Parameter, Program, Variable, main_program, program_guard
from paddle_readers.fluid._static.inference import Result
from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.recording import append, persistable, plain, record
from paddle_readers.fluid._static.schedules import scheduled
from paddle_readers.fluid._static.updates import accumulators

Pairs = list[tuple[Parameter, Variable]]


@dataclass
class StaticOptimizer:
    """The part of an optimizer that records its steps, which are the operation `kind` with `settings`."""

    kind: str
    settings: Mapping[str, Any]
    learning_rate: Any
    regularization: Any
    grad_clip: Any
    name: str | None
    _rates: dict[Program, Variable] = field(default_factory=dict)
    _accumulators: dict[str, str] = field(default_factory=dict)

    def minimize(
        self, loss: Variable, startup_program: Program | None, parameter_list: Any, no_grad_set: Any
    ) -> tuple[list[Node], Pairs]:
        pairs = append_backward(loss, parameter_list, no_grad_set)
        return self.apply(pairs, loss.block.program, startup_program), pairs

    def apply(self, pairs: Pairs, program: Program, startup_program: Program | None = None) -> list[Node]:
        """Record the steps for parameters and their gradients, and give their nodes."""
        with program_guard(program, startup_program):
            pairs = _regularized(_clipped(pairs, self.grad_clip), self.regularization)
            return [self._update(parameter, gradient) for parameter, gradient in pairs]

    def rate(self) -> Variable:
        """Give the variable that holds the learning rate in the current program."""
        rate, program = self.learning_rate, main_program()
        if isinstance(rate, Variable):
            return rate
        if program not in self._rates:
            if isinstance(rate, LearningRateDecay):
                self._rates[program] = scheduled(rate)
            elif isinstance(rate, Tensor) and rate.persistable:
                self._rates[program] = plain(rate)
            else:
                self._rates[program] = persistable(unique_name.generate("learning_rate"), [1], "float32", number(rate))
        return self._rates[program]

    def _update(self, parameter: Parameter, gradient: Variable) -> Node:
        state = []
        for key, (shape, value) in accumulators(self.kind, self.settings, parameter.shape).items():
            stem = "_".join(filter(None, [parameter.name, self.name, key]))
            if stem not in self._accumulators:
                self._accumulators[stem] = unique_name.generate(stem)
            state.append(persistable(self._accumulators[stem], shape, parameter.dtype, value))
        rate, factor = self.rate(), parameter.optimize_attr["learning_rate"]
        rate = rate if factor == 1 else _like(rate, "scale", x=rate, scale=factor)
        arguments = {"parameter": parameter, "gradient": gradient, "rate": rate, **self.settings}
        append(self.kind, arguments | ({"state": state} if state else {}), [parameter, *state], "optimize")
        return main_program().global_block().ops[-1]


def set_gradient_clip(clip: Any, param_list: Any = None, program: Program | None = None) -> None:
    """Have a later `minimize` clip the gradients of these parameters, or of all that exist now."""
    block = (program or main_program()).global_block()
    for item in block.all_parameters() if param_list is None else param_list:
        parameter: Any = block.var(item) if isinstance(item, str) else item
        parameter.gradient_clip_attr = clip


def _regularized(pairs: Pairs, default: Any) -> Pairs:
    """Add the gradient of each parameter's own penalty, or else of the optimizer's."""

    def gradient_of(parameter: Parameter, gradient: Variable) -> Any:
        penalty = parameter.regularizer or default
        if penalty is None:
            return gradient
        if not isinstance(penalty, paddle.regularizer.L1Decay | paddle.regularizer.L2Decay):
            raise TypeError(f"regularization must be fluid.regularizer.L1Decay or L2Decay, not {penalty!r}.")
        settings = {"l1": isinstance(penalty, paddle.regularizer.L1Decay), "coefficient": penalty._coeff}
        return _like(gradient, "regularize", parameter=parameter, gradient=gradient, **settings)

    return [(parameter, gradient_of(parameter, gradient)) for parameter, gradient in pairs]


def _clipped(pairs: Pairs, default: Any) -> Pairs:
    """Clip gradients as the optimizer says, or else as `set_gradient_clip` did."""
    groups: dict[Any, dict[str, Variable]] = {}
    for parameter, gradient in pairs:
        clip = default or parameter.gradient_clip_attr
        if clip is not None and (getattr(clip, "need_clip", None) is None or clip.need_clip(parameter)):
            groups.setdefault(clip, {})[parameter.name] = gradient
    new: dict[str, Variable] = {}
    for clip, group in groups.items():
        new.update(zip(group, _clip(clip, list(group.values())), strict=True))
    return [(parameter, new.get(parameter.name, gradient)) for parameter, gradient in pairs]


def _clip(clip: Any, gradients: list[Variable]) -> list[Variable]:
    if isinstance(clip, paddle.nn.ClipGradByValue):
        return [_like(x, "clip", x=x, min=clip.min, max=clip.max) for x in gradients]
    if isinstance(clip, paddle.nn.ClipGradByNorm):
        return [_like(x, "clip_by_norm", x=x, max_norm=clip.clip_norm) for x in gradients]
    if not isinstance(clip, paddle.nn.ClipGradByGlobalNorm):
        raise TypeError(f"Gradients are clipped by a class of fluid.clip, not by {clip!r}.")
    arguments = {"gradients": gradients, "max_norm": clip.clip_norm}
    results = [Result(x.shape, x.dtype) for x in gradients]
    return list(record("clip_by_global_norm", arguments, results=results, role="optimize"))


def _like(model: Variable, type: str, **arguments: Any) -> Any:
    return record(type, arguments, results=Result(model.shape, model.dtype), role="optimize")


@operation("regularize")
def _regularize(parameter: Tensor, gradient: Tensor, l1: bool, coefficient: float) -> Tensor:
    return gradient + (parameter.sign() if l1 else parameter) * coefficient


@operation("clip_by_global_norm")
def _clip_by_global_norm(gradients: list[Tensor], max_norm: float) -> list[Tensor]:
    norm = paddle.add_n([gradient.square().sum() for gradient in gradients]).sqrt()
    factor = max_norm / norm.clip(min=max_norm)
    return [gradient * factor for gradient in gradients]
