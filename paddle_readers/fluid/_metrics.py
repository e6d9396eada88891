"""`fluid.metrics`: figures accumulated over batches."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle

from paddle_readers.fluid._common import number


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


class WeightedAverage(Accuracy):
    """The same mean, as `fluid.average` has it."""

    def add(self, value: Any, weight: Any) -> None:
        self.update(value, weight)


class ChunkEvaluator:
    """The precision, recall and F1 of the counts that `layers.chunk_eval` gives."""

    def __init__(self, name: str | None = None) -> None:
        self.reset()

    def reset(self) -> None:
        self.num_infer_chunks: Any = 0
        self.num_label_chunks: Any = 0
        self.num_correct_chunks: Any = 0

    def update(self, num_infer_chunks: Any, num_label_chunks: Any, num_correct_chunks: Any) -> None:
        self.num_infer_chunks = self.num_infer_chunks + num_infer_chunks
        self.num_label_chunks = self.num_label_chunks + num_label_chunks
        self.num_correct_chunks = self.num_correct_chunks + num_correct_chunks

    def eval(self) -> tuple[Any, Any, Any]:
        inferred, labelled = self.num_infer_chunks, self.num_label_chunks
        totals = inferred, labelled, (inferred + labelled) / 2
        precision, recall, f1 = (self.num_correct_chunks / (total or 1) for total in totals)
        return precision, recall, f1


class EditDistance:
    """The mean of the distances that `layers.edit_distance` gives, and the share of sequences with an error."""

    def __init__(self, name: str) -> None:
        self.reset()

    def reset(self) -> None:
        self.total_distance = 0.0
        self.seq_num: Any = 0
        self.instance_error = 0

    def update(self, distances: Any, seq_num: Any) -> None:
        self.total_distance += float(np.sum(distances))
        self.seq_num = self.seq_num + seq_num
        self.instance_error += int(np.count_nonzero(distances))

    def eval(self) -> tuple[Any, Any]:
        if not self.seq_num:
            raise ValueError("EditDistance has seen no data: call update(distances, seq_num) before eval().")
        return self.total_distance / self.seq_num, self.instance_error / number(self.seq_num)


class Auc(paddle.metric.Auc):
    def __init__(self, name: str, curve: str = "ROC", num_thresholds: int = 4095) -> None:
        super().__init__(curve, num_thresholds, name)

    eval = paddle.metric.Auc.accumulate


class Precision(paddle.metric.Precision):
    eval = paddle.metric.Precision.accumulate


class Recall(paddle.metric.Recall):
    eval = paddle.metric.Recall.accumulate
