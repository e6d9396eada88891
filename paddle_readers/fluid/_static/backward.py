"""Gradients of a static graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import paddle
from paddle import Tensor

from paddle_readers.fluid._static.graph import Variable, program_guard
from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.recording import append
from paddle_readers.fluid._static.values import Value, leaves, mapped, rows_of

_Names = Iterable[Variable | str] | None


def append_backward(
    loss: Variable,
    parameter_list: _Names = None,
    no_grad_set: _Names = None,
    callbacks: Any = None,
    checkpoints: Any = None,
) -> list[tuple[Any, Variable]]:
    """Give each trainable parameter that the loss depends on, with its gradient."""
    block = loss.block
    chosen = [block.var(name) for name in _names(parameter_list)] or block.all_parameters()
    chosen = [variable for variable in chosen if getattr(variable, "trainable", True)]
    found = zip(chosen, gradients(loss, chosen, no_grad_set=no_grad_set), strict=True)
    return [(parameter, gradient) for parameter, gradient in found if gradient is not None]


def gradients(targets: Any, inputs: Any, target_gradients: Any = None, no_grad_set: _Names = None) -> list[Any]:
    """Give the gradient of the sum of `targets` for each of `inputs`, or None where none reaches it."""
    targets, inputs = list(leaves(targets)), list(leaves(inputs))
    block = targets[0].block
    stopped = {name for name, variable in block.vars.items() if variable.stop_gradient}.union(_names(no_grad_set))
    reached = {target.name for target in targets}
    for node in reversed(block.ops):
        if any(v.name in reached and v.numpy_dtype.kind == "f" for v in node.outputs):
            reached.update(set(node.input_arg_names) - stopped)
    sources = {variable.name: variable for variable in inputs if variable.name in reached}
    found = {}
    for name, source in sources.items():
        while block.has_var(name := f"{name}@GRAD"):
            pass  # An earlier loss of this program has that name.
        found[source.name] = block.create_var(name, shape=source.shape, dtype=source.dtype)
    if sources:
        weights = None if target_gradients is None else list(leaves(target_gradients))
        arguments = {"targets": targets, "sources": [*sources.values()], "weights": weights, "stopped": sorted(stopped)}
        with program_guard(block.program):
            append("gradients", arguments, [*found.values()], "backward")
    return [found.get(variable.name) for variable in inputs]


def _names(variables: _Names) -> list[str]:
    return [item if isinstance(item, str) else item.name for item in variables or ()]


@operation("gradients", takes_sequences=True)
def _gradients(targets: list[Value], sources: list[Value], weights: Any, stopped: Sequence[str]) -> list[Tensor]:
    """Differentiate. It is the replay that cuts the graph at the variables named in `stopped`."""
    outputs, tensors, weights = mapped([targets, sources, weights], rows_of)
    found = paddle.grad(outputs, tensors, weights, retain_graph=True, allow_unused=True)
    return [paddle.zeros_like(x) if gradient is None else gradient for x, gradient in zip(tensors, found, strict=True)]
