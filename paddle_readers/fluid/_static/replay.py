"""Runs the nodes of a program on tensors."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from paddle_readers.errors import DataError
from paddle_readers.fluid._static.backward import prepared
from paddle_readers.fluid._static.graph import Block, Node, Variable, needed
from paddle_readers.fluid._static.operations import find
from paddle_readers.fluid._static.recording import describe, explained
from paddle_readers.fluid._static.scope import Scope
from paddle_readers.fluid._static.values import Sequences, Value, changed, leaves, mapped, rows_of


class _Step:
    """A node, with all that can be settled before the first run."""

    def __init__(self, node: Node, precedes_gradients: bool) -> None:
        self.node, self.operation = node, find(node.type)
        self.precedes_gradients = precedes_gradients
        self.records_gradients = precedes_gradients and node.role != "optimize"
        arguments = mapped(node.arguments, lambda v: paddle.to_tensor(v) if isinstance(v, np.ndarray) else v)
        self._single = [(key, v.name) for key, v in arguments.items() if isinstance(v, Variable)]
        self._constants = {key: v for key, v in arguments.items() if not isinstance(v, Variable)}
        self._lists = [key for key, v in self._constants.items() if any(isinstance(x, Variable) for x in leaves(v))]
        self.makes_sequences = self.operation.takes_sequences and node.role == "forward"
        self.outputs = node.output_arg_names
        self.last_uses: list[str] = []

    def arguments(self, values: Mapping[str, Value]) -> dict[str, Any]:
        arguments = self._constants.copy()
        for key, name in self._single:
            arguments[key] = values[name]
        for key in self._lists:
            arguments[key] = mapped(arguments[key], lambda v: values[v.name] if isinstance(v, Variable) else v)
        return arguments


class Plan:
    """How to run a block with certain feeds and fetches.

    Like Paddle 1.8 it runs every node, but for those whose results nothing could observe.
    """

    def __init__(self, block: Block, feeds: set[str], fetches: Sequence[str], prune: bool = False) -> None:
        persistables = {name for name, variable in block.vars.items() if variable.persistable}
        nodes = prepared(block, fetches)
        always = [n for n in nodes if find(n.type).has_effect or persistables.intersection(n.output_arg_names)]
        nodes = needed(nodes, feeds, set(fetches), () if prune else always)
        backward = [node for node in nodes if node.type == "gradients"]
        last = nodes.index(backward[-1]) if backward else -1
        self._steps = [_Step(node, at <= last) for at, node in enumerate(nodes)]
        self._watched = {source.name for node in backward for source in node.arguments["sources"]}
        self._stopped = {name for node in backward for name in node.arguments["stopped"]} - self._watched
        self._block, self._fetches = block, fetches
        self._read = _read_before_written(nodes, feeds, fetches)
        self._written = persistables & feeds.union(*(step.outputs for step in self._steps))
        last_users = {name: step for step in self._steps for name in (*step.node.input_arg_names, *step.outputs)}
        for name in last_users.keys() - self._written - set(fetches):
            last_users[name].last_uses.append(name)

    def run(self, feeds: Mapping[str, Value], scope: Scope) -> list[Value]:
        """Give the fetched values. The scope gets the new values of persistable variables only if all went well."""
        values = {name: self._stored(name, scope) for name in self._read} | dict(feeds)
        for name, value in values.items():
            rows_of(value).stop_gradient = name not in self._watched
        replaced: dict[str, list[Value]] = {}  # What parameters were before an optimizer's step in this run.
        has_sequences = any(isinstance(value, Sequences) for value in feeds.values())
        with paddle.set_grad_enabled(recording := False):
            for step in self._steps:
                if step.records_gradients != recording:
                    paddle.set_grad_enabled(recording := step.records_gradients)
                has_sequences = has_sequences or step.makes_sequences
                self._take(step, values, replaced, has_sequences and step.node.role == "forward")
        for name in self._written:
            tensor = rows_of(values[name])
            scope.tensors[name] = tensor if tensor.is_leaf else tensor.detach()
        return [values[name] for name in self._fetches]

    def _take(
        self, step: _Step, values: dict[str, Value], replaced: dict[str, list[Value]], has_sequences: bool
    ) -> None:
        arguments = step.arguments(values)
        if step.node.role == "backward":
            arguments["earlier"] = [replaced.get(source.name, []) for source in step.node.arguments["sources"]]
        try:
            results = step.operation(arguments) if has_sequences else step.operation.function(**arguments)
        except Exception as error:
            node = step.node
            place = f", built at\n  {node.origin}\n" if node.origin else " "
            context = f"{node.type}({describe(mapped(arguments, rows_of))}){place}failed"
            raise explained(error, context) from error
        results = [results] if isinstance(results, Tensor) else [x for x in leaves(results) if x is not None]
        for name, value in zip(step.outputs, results, strict=True):
            if step.records_gradients and name in self._stopped:
                value = changed(value, Tensor.detach)
            elif step.precedes_gradients and name in self._watched and rows_of(value).stop_gradient:
                if step.node.role == "optimize" and name in values:
                    replaced.setdefault(name, []).append(values[name])
                value = changed(value, Tensor.detach)
                rows_of(value).stop_gradient = False
            values[name] = value
        for name in step.last_uses:
            del values[name]

    def _stored(self, name: str, scope: Scope) -> Value:
        if name in scope.tensors:
            return scope.tensors[name]
        user = self._read[name]
        needs = f"{user.type} ({user.origin}) needs" if user and user.origin else "The run needs"
        if not self._block.has_var(name):
            raise DataError(f"fetch_list names {name!r}, which is not a variable of the program that is run.")
        if self._block.var(name).persistable:
            raise DataError(
                f"{needs} {name!r}, which has no value in this scope. Run the startup program after building the "
                "model and its optimizer, as in exe.run(fluid.default_startup_program()), or load the parameters."
            )
        if self._block.var(name).is_data:
            raise DataError(f"{needs} {name!r}, which is not fed: add it to feed=, or start() its loader.")
        raise DataError(f"{needs} {name!r}, which this program does not compute. Was it built in another program?")


def _read_before_written(nodes: Sequence[Node], feeds: set[str], fetches: Sequence[str]) -> dict[str, Node | None]:
    """Give the names that must come from the scope, each with the first node that reads it."""
    known = set(feeds)
    read: dict[str, Node | None] = {}
    for node in nodes:
        read |= {name: node for name in node.input_arg_names if name not in known}
        known.update(node.input_arg_names, node.output_arg_names)
    return read | {name: None for name in fetches if name not in known}
