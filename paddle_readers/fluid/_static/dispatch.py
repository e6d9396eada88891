"""The functions of `fluid.layers` that serve both modes: they compute on tensors, and record on variables."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

from paddle import Tensor

from paddle_readers import fluid_names
from paddle_readers.fluid._dygraph.base import is_switched_on
from paddle_readers.fluid._layers import activations, arithmetic, creation, images, losses, shapes
from paddle_readers.fluid._static.graph import Variable, has_begun
from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.recording import append, layer_name, record
from paddle_readers.fluid._static.values import leaves

_OUTPUT_ARGUMENTS = ("out", "output", "cond")


def is_building() -> bool:
    """Tell whether a call with neither variables nor tensors is part of a static graph."""
    return has_begun() and not is_switched_on()


def either(eager: Callable[..., Any], static: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function that calls `static`, with every argument by name, when it is part of a static graph."""
    signature = inspect.signature(eager)

    @functools.wraps(eager)
    def function(*args: Any, **kwargs: Any) -> Any:
        operands = [value for value in leaves([args, kwargs]) if isinstance(value, Variable | Tensor)]
        if not (any(isinstance(value, Variable) for value in operands) if operands else is_building()):
            return eager(*args, **kwargs)
        bound = signature.bind(*args, **kwargs)
        bound.apply_defaults()
        return static(**bound.arguments)

    return function


def recorder(type: str) -> Callable[..., Any]:
    """Make the static form of a function that is registered as the operation `type`."""

    def static(name: str | None = None, **arguments: Any) -> Any:
        targets = [target for key in _OUTPUT_ARGUMENTS if (target := arguments.pop(key, None)) is not None]
        result = record(type, arguments, layer_name(type, name))
        return written(result, *targets) if targets else result

    return static


def written(result: Variable, target: Variable) -> Variable:
    """Copy a result into a variable that the caller gave for it."""
    if not isinstance(target, Variable):
        raise TypeError(
            "The tensor to write to was made before the static graph began. "
            "Make it after the first fluid.data, or inside fluid.program_guard."
        )
    append("assign", {"input": result}, [target])
    target.examples = {}
    if not target.persistable:
        target.shape, target.numpy_dtype, target.lod_level = result.shape, result.numpy_dtype, result.lod_level
    return target


@operation("dropout")
def _dropout(
    x: Tensor,
    dropout_prob: float,
    is_test: bool = False,
    seed: int | None = None,
    dropout_implementation: str = "downgrade_in_infer",
) -> Tensor:
    """Follow `is_test` alone, whatever a dygraph model's `eval()` has set."""
    return activations.drop(x, dropout_prob, not is_test, dropout_implementation)


def _functions() -> dict[str, Callable[..., Any]]:
    modules = activations, arithmetic, creation, images, losses, shapes
    found = {name: value for module in modules for name, value in vars(module).items()}
    return {name: found[name] for name in fluid_names.MODULES["layers"] & found.keys()}


for _name, _function in _functions().items():
    if _name != "dropout":
        operation(_name)(_function)
LAYERS = {name: either(function, recorder(name)) for name, function in _functions().items()}
