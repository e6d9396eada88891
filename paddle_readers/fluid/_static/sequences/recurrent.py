"""What `dynamic_lstm` and `dynamic_gru` compute, and their gradients. The input is already projected to the gates."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import paddle
from paddle import Tensor

from paddle_readers.fluid._static.sequences.bridge import Outcome, differentiable
from paddle_readers.fluid._static.sequences.lengths import Array, Ints, Schedule


class Activation(NamedTuple):
    apply: Callable[[Array], object]  # In place.
    slope: Callable[[Array], Array]  # From the activation's result.


def _sigmoid(x: Array) -> None:
    # By way of tanh, which is quicker than exp and a division, and cannot overflow.
    x *= 0.5
    np.tanh(x, x)
    x *= 0.5
    x += 0.5


_ACTIVATIONS = {
    "sigmoid": Activation(_sigmoid, lambda y: y - y * y),
    "tanh": Activation(lambda x: np.tanh(x, x), lambda y: 1 - y * y),
    "relu": Activation(lambda x: np.maximum(x, 0, out=x), np.sign),
    "identity": Activation(lambda x: x, np.ones_like),
}


def activation(name: str) -> Activation:
    if name not in _ACTIVATIONS:
        raise ValueError(f"{name!r} is not an activation of a recurrent layer; use one of {', '.join(_ACTIVATIONS)}.")
    return _ACTIVATIONS[name]


def lstm(
    x: Tensor,
    lengths: Ints,
    weight: Tensor,
    bias: Tensor,
    h_0: Tensor | None = None,
    c_0: Tensor | None = None,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    cell_activation: str = "tanh",
    candidate_activation: str = "tanh",
) -> tuple[Tensor, Tensor]:
    """Give the hidden state and the cell at each step.

    The columns are those of the candidate and of the input, forget and output gates. A bias that is 7 times as wide as
    the state ends in the peephole weights of the three gates.
    """
    activations = activation(gate_activation), activation(cell_activation), activation(candidate_activation)
    function = partial(_lstm, Schedule(lengths, is_reverse), *activations)
    hidden, cell = differentiable(function, x, weight, bias, *_initial(x, lengths, weight, h_0=h_0, c_0=c_0))
    return hidden, cell


def gru(
    x: Tensor,
    lengths: Ints,
    weight: Tensor,
    bias: Tensor | None = None,
    h_0: Tensor | None = None,
    is_reverse: bool = False,
    gate_activation: str = "sigmoid",
    candidate_activation: str = "tanh",
    origin_mode: bool = False,
) -> Tensor:
    """Give the hidden state at each step. The columns are those of the update and reset gates, and the candidate."""
    activations = activation(gate_activation), activation(candidate_activation)
    function = partial(_gru, Schedule(lengths, is_reverse), origin_mode, *activations)
    bias = paddle.zeros([1, weight.shape[1]], x.dtype) if bias is None else bias
    [hidden] = differentiable(function, x, weight, bias, *_initial(x, lengths, weight, h_0=h_0))
    return hidden


def _initial(x: Tensor, lengths: Ints, weight: Tensor, **states: Tensor | None) -> list[Tensor]:
    if x.shape[1:] != weight.shape[1:]:
        raise ValueError(
            f"The input needs {weight.shape[1]} values a step, but has shape {list(x.shape)}: "
            f"pass it through fc(size={weight.shape[1]}) first."
        )
    shape = [len(lengths), weight.shape[0]]
    for name, state in states.items():
        if state is not None and list(state.shape) != shape:
            raise ValueError(f"{name} needs one row for each sequence, so shape {shape}, not {list(state.shape)}.")
    return [paddle.zeros(shape, x.dtype) if state is None else state for state in states.values()]


def _states(schedule: Schedule, initial: Array) -> Array:
    table = np.empty((len(initial) + len(schedule.rows), initial.shape[1]), initial.dtype)
    table[: len(initial)] = initial[schedule.sequences]
    return table


def _state_gradients(schedule: Schedule, states: Array, given: Array | None) -> Array:
    table = np.zeros_like(states)
    if given is not None:
        table[len(schedule.sequences) :] = given[schedule.rows]
    return table


def _outputs(schedule: Schedule, states: Array) -> Array:
    return states.take(schedule.visits + len(schedule.sequences), 0)


def _initial_rows(schedule: Schedule, states: Array) -> Array:
    return states.take(np.argsort(schedule.sequences), 0)


def _by_gate(x: Array, width: int) -> Array:
    """View the columns of each gate as one matrix of a stack."""
    return x.reshape(len(x), x.shape[1] // width, width).swapaxes(0, 1)


def _lstm(schedule: Schedule, gate: Activation, squash: Activation, candidate: Activation, *arrays: Array) -> Outcome:
    x, weight, bias, h_0, c_0 = arrays
    width = len(weight)
    biases, peepholes = np.split(_by_gate(bias, width), [4])
    hidden, cells = _states(schedule, h_0), _states(schedule, c_0)
    inputs, weights, kept = _by_gate(x[schedule.rows], width), np.ascontiguousarray(_by_gate(weight, width)), []
    for visits, before, now in schedule.times:
        gates = hidden[before] @ weights
        gates += inputs[:, visits]
        gates += biases
        new, opened, forget, shown = gates
        old, cell = cells[before], cells[now]
        candidate.apply(new)
        if len(peepholes):
            gates[1:3] += old * peepholes[:2]
        gate.apply(gates[1:3] if len(peepholes) else gates[1:])
        np.multiply(new, opened, cell)
        cell += old * forget
        if len(peepholes):
            shown += cell * peepholes[2]
            gate.apply(shown)
        squashed = cell.copy()
        squash.apply(squashed)
        np.multiply(shown, squashed, hidden[now])
        kept.append((gates, squashed))

    def backward(given_hidden: Array | None, given_cells: Array | None) -> list[Array]:
        d_hidden = _state_gradients(schedule, hidden, given_hidden)
        d_cells = _state_gradients(schedule, cells, given_cells)
        d_x, transposed = np.empty_like(x), np.ascontiguousarray(weight.T)
        d_inputs = _by_gate(d_x, width)
        for (visits, before, now), (gates, squashed) in zip(schedule.times[::-1], kept[::-1], strict=True):
            new, opened, forget, shown = gates
            d_out, d_cell, d_old = d_hidden[now], d_cells[now], d_cells[before]
            d_gates = gate.slope(gates)
            d_gates[3] *= d_out * squashed
            d_cell += d_out * shown * squash.slope(squashed)
            if len(peepholes):
                d_cell += d_gates[3] * peepholes[2]
            np.multiply(candidate.slope(new), opened, d_gates[0])
            d_gates[1] *= new
            d_gates[2] *= cells[before]
            d_gates[:3] *= d_cell
            d_old += d_cell * forget
            if len(peepholes):
                d_old += d_gates[1] * peepholes[0] + d_gates[2] * peepholes[1]
            d_inputs[:, visits] = d_gates
            d_hidden[before] += d_x[visits] @ transposed
        d_bias = [d_x.sum(0)]
        if len(peepholes):
            seen = [cells[schedule.previous]] * 2 + [cells[len(c_0) :]]
            d_bias += [np.einsum("ij,ij->j", d, cell) for d, cell in zip(d_inputs[1:], seen, strict=True)]
        d_initial = (_initial_rows(schedule, table) for table in (d_hidden, d_cells))
        return [d_x[schedule.visits], hidden[schedule.previous].T @ d_x, np.concatenate(d_bias)[None], *d_initial]

    return [_outputs(schedule, hidden), _outputs(schedule, cells)], backward


def _gru(schedule: Schedule, origin_mode: bool, gate: Activation, candidate: Activation, *arrays: Array) -> Outcome:
    x, weight, bias, h_0 = arrays
    width = len(weight)
    # The weight holds two matrices one after the other in memory, not side by side.
    gate_weight, state_weight = (part.reshape(width, -1) for part in np.split(weight.ravel(), [2 * width * width]))
    gate_weights = np.ascontiguousarray(_by_gate(gate_weight, width))
    hidden, inputs, kept = _states(schedule, h_0), _by_gate(x[schedule.rows] + bias, width), []
    recalled = np.empty_like(hidden[len(h_0) :])
    for visits, before, now in schedule.times:
        old = hidden[before]
        gates = old @ gate_weights
        gates += inputs[:2, visits]
        gate.apply(gates)
        new = np.multiply(gates[1], old, recalled[visits]) @ state_weight
        new += inputs[2, visits]
        candidate.apply(new)
        start, change = (new, old - new) if origin_mode else (old, new - old)
        np.add(start, gates[0] * change, hidden[now])
        kept.append((gates, new, change))

    def backward(given: Array) -> list[Array]:
        d_hidden, d_x = _state_gradients(schedule, hidden, given), np.empty_like(x)
        d_inputs, d_gate_inputs = _by_gate(d_x, width), d_x[:, : 2 * width]
        gate_transposed, state_transposed = np.ascontiguousarray(gate_weight.T), np.ascontiguousarray(state_weight.T)
        for (visits, before, now), (gates, new, change) in zip(schedule.times[::-1], kept[::-1], strict=True):
            d_out = d_hidden[now]
            share = d_out * gates[0]
            d_old, d_new = (share, d_out - share) if origin_mode else (d_out - share, share)
            d_new *= candidate.slope(new)
            d_recalled = d_new @ state_transposed
            d_gates = gate.slope(gates)
            d_gates[0] *= d_out * change
            d_gates[1] *= d_recalled * hidden[before]
            d_inputs[:2, visits], d_inputs[2, visits] = d_gates, d_new
            d_hidden[before] += d_old + d_recalled * gates[1] + d_gate_inputs[visits] @ gate_transposed
        d_weights = hidden[schedule.previous].T @ d_gate_inputs, recalled.T @ d_inputs[2]
        d_weight = np.concatenate(d_weights, None).reshape(weight.shape)
        return [d_x[schedule.visits], d_weight, d_x.sum(0, keepdims=True), _initial_rows(schedule, d_hidden)]

    return [_outputs(schedule, hidden)], backward
