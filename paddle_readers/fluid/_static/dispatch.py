"""The functions of `fluid.layers` that serve both modes: they compute on tensors, and record on variables."""

from __future__ import annotations

import functools
import inspect
from collections.abc import Callable
from typing import Any

import paddle
from paddle import Tensor

from paddle_readers import fluid_names
from paddle_readers.fluid import _framework
from paddle_readers.fluid._dygraph.base import is_switched_on
from paddle_readers.fluid._layers import activations, arithmetic, creation, decays, images, losses, shapes
from paddle_readers.fluid._static import early
from paddle_readers.fluid._static.graph import Variable, is_building, main_program
from paddle_readers.fluid._static.norms import instance_norm
from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.recording import append, layer_name, parameter, persistable, plain, record, users_line
from paddle_readers.fluid._static.schedules import scheduled
from paddle_readers.fluid._static.values import leaves

_OUTPUT_ARGUMENTS = ("out", "output", "cond")


def _is_static(operands: list[Any]) -> bool:
    if any(isinstance(value, Variable) for value in operands):
        return True
    # A parameter or a global variable is a tensor if it was made before anything showed a static graph.
    return all(value.persistable for value in operands) and is_building()


def either(eager: Callable[..., Any], static: Callable[..., Any]) -> Callable[..., Any]:
    """Make a function that calls `static`, with every argument by name, when it is part of a static graph."""
    signature, is_changing = inspect.signature(eager), eager.__name__ in early.CHANGING.split()

    @functools.wraps(eager, updated=())
    def function(*args: Any, **kwargs: Any) -> Any:
        if not _is_static([value for value in leaves([args, kwargs]) if isinstance(value, Variable | Tensor)]):
            if is_changing and not is_switched_on():
                early.note(eager.__name__, users_line())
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


def written(result: Variable, target: Any) -> Variable:
    """Copy a result into a variable that the caller gave for it."""
    if not isinstance(target := plain(target), Variable):
        raise TypeError(
            "The tensor to write to was made before the static graph began. "
            "Make it after the first fluid.data, or inside fluid.program_guard."
        )
    append("assign", {"input": result}, [target])
    target.examples = ()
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


@operation("scale")
def _scale(x: Tensor, act: str | None = None, **settings: Any) -> Tensor:
    """Apply `act`, which only the dygraph mode of Paddle 1.8 ignores."""
    return activations.activate(arithmetic.scale(x, **settings), act)


def _accuracy(input: Variable, label: Variable, k: int, correct: Variable | None, total: Variable | None) -> Any:
    share = record("accuracy", {"input": input, "label": label, "k": k})
    if correct is not None or total is not None:
        count = record("size", {"input": label}).astype("float32")
        for target, value in ((correct, share * count + 0.5), (total, count)):
            if target is not None:
                written(value.astype("int32"), target)
    return share


def _increment(x: Variable, value: float, in_place: bool) -> Any:
    result = record("increment", {"x": x, "value": value, "in_place": False})
    return written(result, x) if in_place else result


def _create_tensor(dtype: Any, name: str | None = None, persistable: bool = False) -> Variable | Tensor:
    """A tensor with a name is there to be fed, so it begins a graph as `data` does."""
    if not is_building() and (name is None or is_switched_on() or not paddle.in_dynamic_mode()):
        return creation.create_tensor(dtype, name, persistable)
    name = name or layer_name("create_tensor")
    return main_program().global_block().create_var(name, dtype=dtype, persistable=persistable)


def _create_parameter(name: str | None, attr: Any, **settings: Any) -> Any:
    return parameter(layer_name("create_parameter", name), paddle.ParamAttr(name) if attr is None else attr, **settings)


def _create_global_var(shape: Any, value: float, dtype: Any, name: str | None, **ignored: bool) -> Variable:
    return persistable(name or paddle.utils.unique_name.generate("_generated_var"), shape, dtype, value)


def _schedule(make: Callable[..., Any]) -> Callable[..., Any]:
    return lambda **settings: scheduled(make(**settings))


def _listed(*modules: Any) -> dict[str, Callable[..., Any]]:
    found = {name: value for module in modules for name, value in vars(module).items()}
    return {name: found[name] for name in fluid_names.MODULES["layers"] & found.keys()}


_EAGER = _listed(activations, arithmetic, creation, images, losses, shapes)
_STATIC: dict[str, Callable[..., Any]] = {
    "accuracy": _accuracy,
    "create_global_var": _create_global_var,
    "create_parameter": _create_parameter,
    "increment": _increment,
    "instance_norm": instance_norm,
}
for _name in _EAGER.keys() - {"dropout", "instance_norm", "scale"}:
    if not _name.startswith("create_"):
        operation(_name)(_EAGER[_name])

LAYERS = {name: either(eager, _STATIC.get(name) or recorder(name)) for name, eager in _EAGER.items()}
LAYERS["create_tensor"] = _create_tensor
LAYERS |= {name: either(make, _schedule(make)) for name, make in _listed(decays).items()}
TOP_LEVEL = {"one_hot": either(_framework.one_hot, recorder("one_hot_v2"))}
operation("one_hot_v2")(_framework.one_hot)
