"""One step of a recurrent layer."""

from __future__ import annotations

import paddle
from paddle import Tensor
from paddle.nn import functional as F

from paddle_readers.fluid._layers.activations import activate


def gru_step(
    x: Tensor,
    hidden: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    act: str | None = "tanh",
    gate_act: str | None = "sigmoid",
    origin_mode: bool = False,
) -> tuple[Tensor, Tensor, Tensor]:
    """Give the new state, the old one after its reset, and the gates beside the candidate."""
    width = weight.shape[0]
    # The weight holds two matrices one after the other in memory, not side by side.
    gate_weight, state_weight = weight.flatten().split([2 * width * width, width * width])
    gate_input, state_input = (x if bias is None else x + bias).split([2 * width, width], 1)
    gates = activate(gate_input + hidden @ gate_weight.reshape([width, -1]), gate_act)
    update, reset = gates.split(2, 1)
    kept = reset * hidden
    candidate = activate(state_input + kept @ state_weight.reshape([width, -1]), act)
    start, goal = (candidate, hidden) if origin_mode else (hidden, candidate)
    return start + update * (goal - start), kept, paddle.concat([gates, candidate], 1)


def lstm_step(x: Tensor, cell: Tensor, forget_bias: float) -> tuple[Tensor, Tensor]:
    """Give the new hidden state and cell. The order of the gates is not that of `dynamic_lstm`."""
    opened, forget, shown, new = x.split(4, 1)
    cell = F.sigmoid(forget + forget_bias) * cell + F.sigmoid(opened) * paddle.tanh(new)
    return F.sigmoid(shown) * paddle.tanh(cell), cell
