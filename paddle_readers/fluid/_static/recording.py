"""Adds nodes and persistable variables to the program that is being built."""

from __future__ import annotations

import inspect
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import paddle
from paddle import Tensor
from paddle.utils import unique_name

from paddle_readers.decoders.casting import as_dtype
from paddle_readers.fluid._common import ints, is_parameter
from paddle_readers.fluid._parameters import Constant, NumpyArrayInitializer, Xavier
from paddle_readers.fluid._static.early import warn_if_frozen
from paddle_readers.fluid._static.graph import Node, Parameter, Role, Variable, main_program, startup_program
from paddle_readers.fluid._static.inference import Result, infer
from paddle_readers.fluid._static.operations import find, operation
from paddle_readers.fluid._static.values import leaves, mapped

_PACKAGE = str(Path(__file__).parents[1])


def record(
    type: str, arguments: Mapping[str, Any], prefix: str | None = None, results: Any = None, role: Role = "forward"
) -> Any:
    """Record a call of the operation `type`, and give new variables in the place of the tensors that it returns.

    They are named `prefix.tmp_N`. Their shapes are found by trying the operation, unless `results` describes them.
    """
    arguments = mapped(dict(arguments), plain)
    results = tried(type, arguments) if results is None else results
    prefix = prefix or unique_name.generate(type)
    outputs = mapped(results, lambda result: result and _temporary(prefix, result))
    append(type, arguments, [variable for variable in leaves(outputs) if variable is not None], role)
    return outputs


def tried(type: str, arguments: Mapping[str, Any], **cheaper: Any) -> Any:
    """Find what an operation gives, with `cheaper` arguments in the place of those that would take long."""
    try:
        return infer(find(type), mapped({**arguments, **cheaper}, plain))
    except Exception as error:
        raise explained(error, f"{type}({describe(arguments)}) cannot be built") from None


def append(type: str, arguments: Mapping[str, Any], outputs: Sequence[Variable], role: Role = "forward") -> None:
    """Record a call whose results are written to variables that exist already."""
    block = main_program().global_block()
    node = Node(type, mapped(dict(arguments), plain), list(outputs), users_line(), role)
    for value in leaves([node.arguments, node.outputs]):
        if isinstance(value, Variable) and value.name not in block.vars:
            block.add(value)
    block.ops.append(node)


def explained(error: Exception, context: str) -> Exception:
    """Give an error of the same kind, where that is a built-in one, whose message starts with `context`."""
    kind = next((kind for kind in (ValueError, TypeError, IndexError) if isinstance(error, kind)), RuntimeError)
    return kind(f"{context}: {str(error).strip()}")


def describe(arguments: Mapping[str, Any]) -> str:
    """List the arguments that are variables or tensors, with their dtypes and shapes."""

    def text(value: Any) -> str:
        return f"{as_dtype(getattr(value, 'numpy_dtype', value.dtype)).name}{list(value.shape)}"

    found = {key: [text(v) for v in leaves(value) if hasattr(v, "shape")] for key, value in arguments.items()}
    return ", ".join(f"{key}={' '.join(texts)}" for key, texts in found.items() if texts)


def _temporary(prefix: str, result: Result) -> Variable:
    block = main_program().global_block()
    while block.has_var(name := unique_name.generate(f"{prefix}.tmp")):
        pass  # `unique_name.guard` restarts the numbers, also in the middle of a program.
    variable = block.create_var(name, shape=result.shape, dtype=result.dtype, lod_level=result.lod_level)
    variable.examples = result.examples
    return variable


def plain(value: Any) -> Any:
    """Turn an argument into a variable, an array, or what JSON can hold."""
    if isinstance(value, Tensor):
        return _adopted(value)
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.dtype | type | paddle.dtype):
        return as_dtype(value).name
    return list(value) if isinstance(value, range) else value


def _adopted(tensor: Tensor) -> Any:
    """Take in a tensor that was made before anything showed that the program is a static graph."""
    if not is_parameter(tensor):
        if not tensor.stop_gradient:
            raise TypeError(
                "A tensor computed from parameters cannot join a static graph, which could not train them. "
                "Build it after the first fluid.data, or inside fluid.program_guard."
            )
        warn_if_frozen(tensor)
        array = np.atleast_1d(tensor.numpy())
        return persistable(tensor.name, array.shape, array.dtype, array.flat[0]) if tensor.persistable else array
    attr = paddle.ParamAttr(
        tensor.name,
        NumpyArrayInitializer(tensor.numpy()),
        tensor.optimize_attr["learning_rate"],
        tensor.regularizer,
        tensor.trainable,
    )
    return parameter(tensor.name, attr, tensor.shape, tensor.dtype)


def users_line() -> str:
    frame = inspect.currentframe()
    while frame and frame.f_code.co_filename.startswith(_PACKAGE):
        frame = frame.f_back
    return f'File "{frame.f_code.co_filename}", line {frame.f_lineno}' if frame else ""


def layer_name(kind: str, name: str | None = None) -> str:
    """Give what the names of a layer's parameters and results start with, such as `fc_0`."""
    return name or str(unique_name.generate(kind))


def parameter(
    prefix: str, attr: Any, shape: Any, dtype: Any, is_bias: bool = False, default_initializer: Any = None
) -> Any:
    """Declare a parameter of the layer named `prefix`; `attr=False` gives None. One name is one parameter."""
    if attr is False:
        return None
    attr = _as_attr(attr)
    name = attr.name or unique_name.generate(f"{prefix}.{'b' if is_bias else 'w'}")
    if min(sizes := ints(shape), default=0) < 1:
        raise ValueError(f"The parameter {name!r} would have shape {sizes}: declare those sizes of the layer's input.")
    variable = Parameter(main_program().global_block(), name, sizes, dtype, attr.trainable)
    variable.regularizer, variable.optimize_attr = attr.regularizer, {"learning_rate": attr.learning_rate}
    return _declared(variable, attr.initializer or default_initializer or (Constant() if is_bias else Xavier()))


def persistable(name: str, shape: Any, dtype: Any, value: float) -> Variable:
    """Declare a variable of the scope that the startup program fills with `value`."""
    variable = Variable(main_program().global_block(), name, ints(shape), dtype, persistable=True, stop_gradient=True)
    return _declared(variable, Constant(value))


def _as_attr(attr: Any) -> Any:
    if attr is None or attr is True:
        return paddle.ParamAttr()
    kinds = {"name": str, "initializer": paddle.nn.initializer.Initializer}
    kinds["regularizer"] = paddle.regularizer.WeightDecayRegularizer
    if settings := {key: attr for key, kind in kinds.items() if isinstance(attr, kind)}:
        return paddle.ParamAttr(**settings)
    if not isinstance(attr, paddle.ParamAttr):
        raise TypeError(f"A parameter is described by a fluid.ParamAttr, a name or an initializer, not by {attr!r}.")
    return attr


def _declared(variable: Variable, initializer: Any) -> Variable:
    startup = startup_program().global_block()
    known = variable.block.vars.get(variable.name)
    other = startup.vars.get(variable.name) if known is None else known
    if other is not None and other.shape != variable.shape:
        raise ValueError(
            f"{variable.name!r} has shape {list(other.shape)}, and another layer wants it with shape "
            f"{list(variable.shape)}: give one of them another name, or build a changed model in new main and "
            "startup programs."
        )
    if not startup.has_var(variable.name):
        arguments = {"initializer": initializer, "shape": variable.shape, "dtype": variable.numpy_dtype.name}
        startup.ops.append(Node("initialize", arguments, [startup.add(variable)], users_line()))
    # As in Paddle 1.8, a shared parameter has its first initializer, and the other settings of its last `ParamAttr`.
    return variable.block.add(variable) if known is None or isinstance(variable, Parameter) else known


@operation("initialize")
def _initialize(initializer: Any, shape: Sequence[int], dtype: str) -> Tensor:
    with unique_name.guard():  # Paddle would take a number from the names of the program's layers.
        made = paddle.create_parameter(list(shape), dtype, default_initializer=initializer)
    if tuple(made.shape) != tuple(shape):
        raise ValueError(f"the initial value has shape {list(made.shape)}, and the parameter {list(shape)}.")
    return paddle.assign(made)
