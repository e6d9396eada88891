"""The normalisations of a static graph."""

from __future__ import annotations

from typing import Any

from paddle import Tensor
from paddle.nn import functional as F

from paddle_readers.fluid._common import number
from paddle_readers.fluid._dygraph.norms import normalize_groups
from paddle_readers.fluid._layers.activations import activate
from paddle_readers.fluid._parameters import Constant, ParamAttr
from paddle_readers.fluid._static.graph import Variable
from paddle_readers.fluid._static.inference import Result
from paddle_readers.fluid._static.inputs import channels_of, width_of
from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.recording import layer_name, parameter, record


def batch_norm(
    input: Variable,
    act: str | None = None,
    is_test: bool = False,
    momentum: float = 0.9,
    epsilon: float = 1e-5,
    param_attr: Any = None,
    bias_attr: Any = None,
    data_layout: str = "NCHW",
    in_place: bool = False,
    name: str | None = None,
    moving_mean_name: str | None = None,
    moving_variance_name: str | None = None,
    do_model_average_for_mean_and_var: bool = True,
    use_global_stats: bool = False,
) -> Any:
    prefix, size = layer_name("batch_norm", name), channels_of(input, data_layout)
    arguments = scale_and_bias(prefix, input, size, param_attr, bias_attr)
    for key, given, value in (("mean", moving_mean_name, 0.0), ("variance", moving_variance_name, 1.0)):
        arguments[key] = parameter(prefix, ParamAttr(given, Constant(value), trainable=False), [size], input.dtype)
        arguments[key].stop_gradient = True
    arguments |= {"is_test": is_test, "momentum": momentum, "epsilon": epsilon, "data_layout": data_layout}
    result = Result(input.shape, input.dtype, input.lod_level, input.examples)
    return record("batch_norm", arguments | {"use_global_stats": use_global_stats, "act": act}, prefix, result)


@operation("batch_norm", has_effect=True)
def _batch_norm(
    input: Tensor,
    scale: Tensor,
    bias: Tensor,
    mean: Tensor,
    variance: Tensor,
    is_test: bool,
    momentum: float,
    epsilon: float,
    data_layout: str,
    use_global_stats: bool,
    act: str | None,
) -> Tensor:
    """Normalise; in training, Paddle also moves `mean` and `variance` in place."""
    settings = not is_test, number(momentum), epsilon, data_layout, use_global_stats or is_test
    return activate(F.batch_norm(input, mean, variance, scale, bias, *settings), act)


def layer_norm(
    input: Variable,
    scale: bool = True,
    shift: bool = True,
    begin_norm_axis: int = 1,
    epsilon: float = 1e-5,
    param_attr: Any = None,
    bias_attr: Any = None,
    act: str | None = None,
    name: str | None = None,
) -> Any:
    prefix, size = layer_name("layer_norm", name), width_of(input, begin_norm_axis)
    arguments = scale_and_bias(prefix, input, size, param_attr if scale else False, bias_attr if shift else False)
    return record(
        "layer_norm", arguments | {"begin_norm_axis": begin_norm_axis, "epsilon": epsilon, "act": act}, prefix
    )


@operation("layer_norm")
def _layer_norm(
    input: Tensor, scale: Tensor | None, bias: Tensor | None, begin_norm_axis: int, epsilon: float, act: str | None
) -> Tensor:
    rows = input.flatten(begin_norm_axis)
    return activate(F.layer_norm(rows, rows.shape[-1], scale, bias, epsilon).reshape(input.shape), act)


def scale_and_bias(prefix: str, input: Variable, size: int, param_attr: Any, bias_attr: Any) -> dict[str, Any]:
    """Declare the parameters of a normalisation, and give the first arguments of its operation."""
    scale = parameter(prefix, param_attr, [size], input.dtype, default_initializer=Constant(1.0))
    return {"input": input, "scale": scale, "bias": parameter(prefix, bias_attr, [size], input.dtype, is_bias=True)}


def instance_norm(input: Variable, epsilon: float, param_attr: Any, bias_attr: Any, name: str | None) -> Any:
    prefix = layer_name("instance_norm", name)
    arguments = scale_and_bias(prefix, input, channels_of(input, "NCHW"), param_attr, bias_attr)
    return record("instance_norm", arguments | {"epsilon": epsilon}, prefix)


@operation("instance_norm")
def _instance_norm(input: Tensor, scale: Tensor, bias: Tensor, epsilon: float) -> Tensor:
    return F.instance_norm(input, weight=scale, bias=bias, eps=epsilon)


def group_norm(
    input: Variable,
    groups: int,
    epsilon: float = 1e-5,
    param_attr: Any = None,
    bias_attr: Any = None,
    act: str | None = None,
    data_layout: str = "NCHW",
    name: str | None = None,
) -> Any:
    """Normalise, with a scale only if `param_attr` is given and a bias only if `bias_attr` is."""
    if data_layout != "NCHW":
        raise ValueError(f"group_norm takes only data_layout='NCHW', not {data_layout!r}.")
    prefix = layer_name("group_norm", name)
    arguments = scale_and_bias(prefix, input, channels_of(input, "NCHW"), param_attr or False, bias_attr or False)
    return record("group_norm", arguments | {"groups": groups, "epsilon": epsilon, "act": act}, prefix)


operation("group_norm")(normalize_groups)
