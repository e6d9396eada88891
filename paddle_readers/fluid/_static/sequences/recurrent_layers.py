"""The recurrent layers: over whole sequences, and for one step."""

from __future__ import annotations

from typing import Any

from paddle_readers.fluid._layers.cells import gru_step, lstm_step
from paddle_readers.fluid._static.graph import Variable
from paddle_readers.fluid._static.layers import fc
from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.recording import layer_name, parameter, record
from paddle_readers.fluid._static.sequences.layers import steps, width
from paddle_readers.fluid._static.sequences.recurrent import activation

operation("gru_unit")(gru_step)
operation("lstm_unit")(lstm_step)


def _check(layer: str, input: Variable, wanted: int, *activations: str) -> None:
    if width(input, layer) not in (wanted, -1):
        raise ValueError(
            f"{layer} needs {wanted} values a step, but its input has {input.shape[1]}: "
            f"pass it through fc(size={wanted}) first."
        )
    for name in activations:
        activation(name)


def dynamic_lstm(
    input: Variable,
    size: int,
    h_0: Variable | None = None,
    c_0: Variable | None = None,
    param_attr: Any = None,
    bias_attr: Any = None,
    use_peepholes: bool = True,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    cell_activation: str = "tanh",
    candidate_activation: str = "tanh",
    dtype: Any = "float32",
    name: str | None = None,
) -> Any:
    """Give the hidden states and the cells, which are a quarter as wide as `size` and the input."""
    if bias_attr is False:
        raise ValueError("dynamic_lstm needs its bias, so bias_attr cannot be False.")
    hidden, prefix = size // 4, layer_name("lstm", name)
    arguments = {
        "x": input,
        "weight": parameter(prefix, param_attr, [hidden, 4 * hidden], dtype),
        "bias": parameter(prefix, bias_attr, [1, (7 if use_peepholes else 4) * hidden], dtype, is_bias=True),
        "h_0": h_0,
        "c_0": c_0,
        "is_reverse": is_reverse,
        "gate_activation": gate_activation,
        "cell_activation": cell_activation,
        "candidate_activation": candidate_activation,
    }
    _check("dynamic_lstm", input, 4 * hidden, gate_activation, cell_activation, candidate_activation)
    return record("dynamic_lstm", arguments, prefix, (steps([hidden], dtype), steps([hidden], dtype)))


def dynamic_gru(
    input: Variable,
    size: int,
    param_attr: Any = None,
    bias_attr: Any = None,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    candidate_activation: str = "tanh",
    h_0: Variable | None = None,
    origin_mode: bool = False,
) -> Any:
    """Give the hidden states, which are as wide as `size`; the input is three times as wide."""
    _check("dynamic_gru", input, 3 * size, gate_activation, candidate_activation)
    prefix = layer_name("gru")
    arguments = {
        "x": input,
        "weight": parameter(prefix, param_attr, [size, 3 * size], input.dtype),
        "bias": parameter(prefix, bias_attr, [1, 3 * size], input.dtype, is_bias=True),
        "h_0": h_0,
        "is_reverse": is_reverse,
        "gate_activation": gate_activation,
        "candidate_activation": candidate_activation,
        "origin_mode": origin_mode,
    }
    return record("dynamic_gru", arguments, prefix, steps([size], input.dtype))


def gru_unit(
    input: Variable,
    hidden: Variable,
    size: int,
    param_attr: Any = None,
    bias_attr: Any = None,
    activation: str = "tanh",
    gate_activation: str = "sigmoid",
    origin_mode: bool = False,
) -> Any:
    """Give the new state, the old one after its reset, and the gates. As in 1.8.5 the activations cannot be changed."""
    state, prefix = size // 3, layer_name("gru_unit")
    _check("gru_unit", input, 3 * state, activation, gate_activation)
    arguments = {
        "x": input,
        "hidden": hidden,
        "weight": parameter(prefix, param_attr, [state, 3 * state], input.dtype),
        "bias": parameter(prefix, bias_attr, [1, 3 * state], input.dtype, is_bias=True),
        "origin_mode": origin_mode,
    }
    return record("gru_unit", arguments, prefix)


def lstm_unit(
    x_t: Variable,
    hidden_t_prev: Variable,
    cell_t_prev: Variable,
    forget_bias: float = 0.0,
    param_attr: Any = None,
    bias_attr: Any = None,
    name: str | None = None,
) -> Any:
    """Give the new hidden state and cell."""
    joined = record("concat", {"input": [x_t, hidden_t_prev], "axis": 1})
    gates = fc(joined, 4 * width(cell_t_prev, "lstm_unit"), param_attr=param_attr, bias_attr=bias_attr)
    arguments = {"x": gates, "cell": cell_t_prev, "forget_bias": forget_bias}
    return record("lstm_unit", arguments, layer_name("lstm_unit", name))
