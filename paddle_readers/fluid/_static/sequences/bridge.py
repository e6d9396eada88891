"""Runs a numpy function, which brings its own gradient, as one operation of Paddle's.

A recurrence is thousands of small operations, and each costs numpy a tenth of what it costs Paddle with its autograd.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import paddle
from paddle import Tensor

from paddle_readers.convert.tensors import resolve_place, to_place
from paddle_readers.fluid._static.sequences.lengths import Array

# From the gradients of the outputs (None for an unused one) to those of the inputs.
Backward = Callable[..., Sequence[Array]]
Outcome = tuple[Sequence[Array], Backward]


class _Operation(paddle.autograd.PyLayer):
    @staticmethod
    def forward(context: Any, function: Callable[..., Outcome], *inputs: Tensor) -> tuple[Tensor, ...]:
        outputs, context.gradients = function(*(tensor.numpy() for tensor in inputs))
        context.wanted = [not tensor.stop_gradient for tensor in inputs]
        context.set_materialize_grads(False)
        return tuple(map(_tensor, outputs))

    @staticmethod
    def backward(context: Any, *given: Tensor | None) -> tuple[Tensor | None, ...]:
        gradients = context.gradients(*(None if tensor is None else tensor.numpy() for tensor in given))
        return tuple(_tensor(g) if wanted else None for g, wanted in zip(gradients, context.wanted, strict=True))


def _tensor(array: Array) -> Tensor:
    return to_place(array, resolve_place(None))


def differentiable(function: Callable[..., Outcome], *inputs: Tensor) -> tuple[Tensor, ...]:
    """Call `function` on the inputs' arrays. It gives its outputs, and a function for the inputs' gradients."""
    return tuple(_Operation.apply(function, *inputs))
