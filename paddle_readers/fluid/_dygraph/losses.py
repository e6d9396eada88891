"""The loss layers of `fluid.dygraph`: today's, with a result of shape [1]."""

from __future__ import annotations

import paddle
from paddle import Tensor

from paddle_readers.fluid._common import at_least_1d
from paddle_readers.fluid._dygraph.layer import Layer


class _Loss(Layer):
    def forward(self, input: Tensor, label: Tensor) -> Tensor:
        return at_least_1d(super().forward(input, label))


class BCELoss(_Loss, paddle.nn.BCELoss):
    pass


class L1Loss(_Loss, paddle.nn.L1Loss):
    pass


class MSELoss(_Loss, paddle.nn.MSELoss):
    pass


class NLLLoss(_Loss, paddle.nn.NLLLoss):
    def __init__(self, weight: Tensor | None = None, reduction: str = "mean", ignore_index: int = -100) -> None:
        super().__init__(weight, ignore_index, reduction)
