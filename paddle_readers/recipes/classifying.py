"""The loss and the score of a classifier."""

from __future__ import annotations

from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.errors import DataError
from paddle_readers.loader.dataloader import DataLoader


def cross_entropy(model: Any, batch: list[Any]) -> Any:
    inputs, labels = batch
    return paddle.nn.functional.cross_entropy(model(inputs), labels)


def accuracy(scores: Any, dataset: Any) -> str:
    """Return the closing line for a function from inputs to class scores."""
    if not len(dataset):
        raise DataError("The test set has no samples, so there is no accuracy to report. Check --data.")
    right = 0
    for inputs, labels in DataLoader(dataset, batch_size=128):
        right += int((scores(inputs).argmax(1) == labels[:, 0]).numpy().sum())
    return f"test accuracy: {right / len(dataset):.2%}"
