"""`fluid.metrics`: figures accumulated over batches."""

from __future__ import annotations

from typing import Any

import paddle


class Accuracy:
    """The weighted mean of the accuracies of batches."""

    def __init__(self, name: str | None = None) -> None:
        self.reset()

    def reset(self) -> None:
        self.value: Any = 0.0
        self.weight: Any = 0.0

    def update(self, value: Any, weight: Any) -> None:
        self.value = self.value + value * weight
        self.weight = self.weight + weight

    def eval(self) -> Any:
        if not self.weight:
            raise ValueError("Accuracy has seen no data: call update(value, weight) before eval().")
        return self.value / self.weight


class Auc(paddle.metric.Auc):
    def __init__(self, name: str, curve: str = "ROC", num_thresholds: int = 4095) -> None:
        super().__init__(curve, num_thresholds, name)

    eval = paddle.metric.Auc.accumulate


class Precision(paddle.metric.Precision):
    eval = paddle.metric.Precision.accumulate


class Recall(paddle.metric.Recall):
    eval = paddle.metric.Recall.accumulate
