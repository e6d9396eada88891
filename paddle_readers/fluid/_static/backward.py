"""Gradients of a static graph."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import paddle
from paddle import Tensor

from paddle_readers.fluid._static.graph import Block, Node, Variable, program_guard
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
    reached = _reached(block.ops, targets, stopped)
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


def _reached(nodes: Sequence[Node], targets: Iterable[Variable], stopped: Iterable[str]) -> set[str]:
    """Give the names of the variables that the gradient of `targets` flows to."""
    reached, stopped = {target.name for target in targets}, set(stopped)
    for node in reversed(nodes):
        if node.role != "optimize" and any(v.name in reached and v.numpy_dtype.kind == "f" for v in node.outputs):
            reached.update(set(node.input_arg_names) - stopped)
    return reached


def prepared(block: Block, fetches: Sequence[str]) -> list[Node]:
    """Give a block's nodes, with those for gradients fitted to one kind of run.

    Paddle 1.8 has `NAME@GRAD` for every variable; here one that no optimizer uses is computed only if it is fetched.
    A gradient that a later loss is built on, as a penalty is, has to be differentiable itself.
    """
    nodes, later = list(block.ops), set[str]()
    wanted = {name.removesuffix("@GRAD") for name in fetches if not block.has_var(name)}
    for at in reversed([at for at, node in enumerate(nodes) if node.role == "backward"]):
        node = nodes[at]
        reached = _reached(nodes[:at], node.arguments["targets"], node.arguments["stopped"])
        extra = [block.var(name) for name in wanted & reached]
        settings = {
            "sources": [*node.arguments["sources"], *extra],
            "differentiable": not later.isdisjoint(node.output_arg_names),
        }
        outputs = [*node.outputs, *(Variable(block, f"{v.name}@GRAD", v.shape, v.dtype) for v in extra)]
        nodes[at] = replace(node, arguments=node.arguments | settings, outputs=outputs)
        wanted -= reached
        later |= reached
    return nodes


@operation("gradients", takes_sequences=True)
def _gradients(
    targets: list[Value],
    sources: list[Value],
    weights: Any,
    stopped: Sequence[str],
    differentiable: bool,
    earlier: list[list[Value]],
) -> list[Tensor]:
    """Differentiate. It is the replay that cuts the graph at the variables named in `stopped`.

    Layers may have used a source before another optimizer's step, so the gradients of its `earlier` values count too.
    """
    versions = [[source, *old] for source, old in zip(sources, earlier, strict=True)]
    outputs, versions, weights = mapped([targets, versions, weights], rows_of)
    found = iter(paddle.grad(outputs, [*leaves(versions)], weights, True, differentiable, allow_unused=True))
    parts = [[part for _ in tensors if (part := next(found)) is not None] for tensors in versions]
    return [sum(p[1:], p[0]) if p else paddle.zeros_like(x[0]) for p, x in zip(parts, versions, strict=True)]
