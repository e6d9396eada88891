"""The loss, the accuracy and the answers of a classifier."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.errors import DataError
from paddle_readers.loader.dataloader import DataLoader


def cross_entropy(model: Any, batch: list[Any]) -> Any:
    inputs, labels = batch
    return paddle.nn.functional.cross_entropy(model(inputs), labels)


def accuracy(scores: Any, dataset: Any, part: str = "test", batch_size: int = 128) -> str:
    """Return the closing line for a function from inputs to class scores."""
    if not len(dataset):
        raise DataError(f"The {part} set has no samples, so there is no accuracy to report. Check --data.")
    right = 0
    for inputs, labels in DataLoader(dataset, batch_size=batch_size):
        right += int((scores(inputs).argmax(1) == labels[:, 0]).numpy().sum())
    return f"{part} accuracy: {right / len(dataset):.2%}"


def likeliest(scores: Any, classes: Sequence[str]) -> list[Sequence[str]]:
    """Return each sample's likeliest class and its probability, as text."""
    return [(classes[row.argmax()], f"{row.max():.4f}") for row in paddle.nn.functional.softmax(scores).numpy()]
