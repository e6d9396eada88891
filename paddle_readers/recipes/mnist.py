"""A small CNN for MNIST, fed by the loader or by the legacy reader chain."""

from __future__ import annotations

import itertools
import random
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np

from paddle_readers import reader
from paddle_readers._paddle import paddle
from paddle_readers.convert.tensors import to_tensors
from paddle_readers.datasets.mnist import MNIST
from paddle_readers.datasets.samples import sample_data
from paddle_readers.loader.dataloader import DataLoader
from paddle_readers.loader.state import Identity, Position, State
from paddle_readers.randomness import derive
from paddle_readers.recipes.classifying import accuracy, cross_entropy
from paddle_readers.recipes.loop import Experiment, Settings, epochs_for, say

BATCH_SIZE = 100
nn = paddle.nn


def build(settings: Settings) -> Experiment:
    if settings.data is None:
        say("Using the 5,000 bundled MNIST digits. Pass --data for the full set.")
    path = settings.data or sample_data("mnist")
    train, test = MNIST(path), MNIST(path, "test")
    if settings.route == "reader":
        batches: Any = ReaderBatches(train, settings.seed)
    else:
        batches = DataLoader(train, batch_size=BATCH_SIZE, shuffle=True, seed=settings.seed, shard=True)
    labels = np.concatenate([part.select("label").fetch(slice(None))[0] for part in (train, test)])
    return Experiment(
        model=network(classes=int(labels.max(initial=9)) + 1),
        batches=batches,
        loss=cross_entropy,
        evaluate=partial(accuracy, dataset=test),
        epochs=epochs_for(240, batches, least=2),
        learning_rate=3e-3,
        half_life=250,
    )


def network(classes: int) -> Any:
    return nn.Sequential(
        *(nn.Conv2D(1, 16, 5), nn.MaxPool2D(2), nn.BatchNorm2D(16), nn.ReLU()),
        *(nn.Conv2D(16, 32, 5), nn.MaxPool2D(2), nn.BatchNorm2D(32), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(32 * 4 * 4, 128), nn.ReLU(), nn.Linear(128, classes)),
    )


class ReaderBatches:
    """``batch(shuffle(reader))``, with as much of a loader's face as the loop needs to resume it."""

    def __init__(self, dataset: MNIST, seed: int) -> None:
        batches = reader.batch(reader.shuffle(dataset.reader(), buf_size=5e4), BATCH_SIZE)
        self._batches = reader.distributed_batch_reader(batches)
        self._length, self._seed, self._position = len(dataset), seed, Position(0)
        self._round: int = BATCH_SIZE * paddle.distributed.get_world_size()

    def __len__(self) -> int:
        return -(-self._length // BATCH_SIZE) * BATCH_SIZE // self._round

    def __iter__(self) -> Iterator[Any]:
        position = self._position
        random.seed(derive(self._seed, position.epoch))
        for samples in itertools.islice(self._batches(), position.offset // self._round, None):
            position.offset += self._round
            yield to_tensors(samples)
        self._position = Position(position.epoch + 1)

    def set_epoch(self, epoch: int) -> None:
        if epoch != self._position.epoch:
            self._position = Position(epoch)

    def state_dict(self) -> dict[str, Any]:
        return State(self._seed, self._position).write(Identity(True, self._length), is_sharded=True)

    def set_state_dict(self, state: dict[str, Any]) -> None:
        saved = State.read(state, Identity(True, self._length), is_sharded=True)
        self._seed, self._position = saved.seed, saved.position
