"""A small temporal network for skeleton clips."""

from __future__ import annotations

from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.datasets.arrays.ntu import NTUDataset
from paddle_readers.datasets.samples.catalogue import sample_data
from paddle_readers.loader.dataloader import DataLoader
from paddle_readers.recipes.classifying import accuracy, cross_entropy
from paddle_readers.recipes.loop import Experiment, epochs_for
from paddle_readers.recipes.settings import Settings

SEGMENTS = 20
nn = paddle.nn


def build(settings: Settings) -> Experiment:
    path = settings.data or sample_data("ntu")
    train, test = (NTUDataset(path, mode, seg=SEGMENTS) for mode in ("train", "test"))
    batches = DataLoader(train, batch_size=64, shuffle=True, seed=settings.seed, shard=True)
    return Experiment(
        model=Network(train[0][0].shape[-1], train.num_classes),
        batches=batches,
        loss=cross_entropy,
        evaluate=lambda model: accuracy(model.over_draws, test),
        epochs=epochs_for(300, batches, least=5),
        learning_rate=3e-3,
        half_life=3 * max(len(batches), 60),
    )


class Network(nn.Layer):  # type: ignore[name-defined]
    """Convolutions along time over each frame's pose and its change."""

    def __init__(self, values: int, classes: int) -> None:
        super().__init__()
        self.body = nn.Sequential(
            nn.BatchNorm1D(2 * values),
            *(nn.Conv1D(2 * values, 128, 1), nn.ReLU()),
            *(nn.Conv1D(128, 128, 3, padding=1), nn.BatchNorm1D(128), nn.ReLU()),
        )
        self.head = nn.Linear(128, classes)

    def forward(self, clips: Any) -> Any:
        frames = paddle.concat([clips[:, 1:], clips[:, 1:] - clips[:, :-1]], axis=2)
        return self.head(self.body(frames.transpose([0, 2, 1])).mean(2))

    def over_draws(self, draws: Any) -> Any:
        """Average the scores of each clip's draws."""
        return self(draws.flatten(0, 1)).reshape([*draws.shape[:2], -1]).mean(1)
