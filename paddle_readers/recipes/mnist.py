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
from paddle_readers.datasets.arrays.mnist import MNIST
from paddle_readers.datasets.samples.catalogue import sample_data
from paddle_readers.decoders import Image
from paddle_readers.loader.dataloader import DataLoader
from paddle_readers.loader.state import Identity, Position, State
from paddle_readers.randomness import derive
from paddle_readers.recipes.checkpoint import Checkpoint
from paddle_readers.recipes.classifying import accuracy, cross_entropy, likeliest
from paddle_readers.recipes.digits import like_mnist
from paddle_readers.recipes.loop import Experiment, epochs_for, say
from paddle_readers.recipes.predicting import Predictor
from paddle_readers.recipes.settings import Settings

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


def predictor(saved: Checkpoint) -> Predictor:
    classes = [str(number) for number in range(len(saved.model["11.bias"]))]
    model = network(len(classes))
    saved.load_into(model)
    return Predictor(
        model,
        Image(mode="L"),
        ("class", "score"),
        cells=partial(likeliest, classes=classes),
        prepare=lambda pictures: pictures.map(lambda image, name: (like_mnist(image, name), name)),
    )


def network(classes: int) -> Any:
    return _Network(
        *(nn.Conv2D(1, 16, 5, bias_attr=False), nn.MaxPool2D(2), nn.BatchNorm2D(16), nn.ReLU()),
        *(nn.Conv2D(16, 32, 5, bias_attr=False), nn.MaxPool2D(2), nn.BatchNorm2D(32), nn.ReLU()),
        *(nn.Flatten(), nn.Linear(32 * 4 * 4, 128), nn.ReLU(), nn.Linear(128, classes)),
    )


class _Network(nn.Sequential):  # type: ignore[name-defined]
    """Also loads the weights of release 0.1.0, whose convolutions had biases."""

    def set_state_dict(self, state_dict: dict[str, Any], use_structured_name: bool = True) -> Any:
        state = dict(state_dict)
        for bias, mean in (("0.bias", "2._mean"), ("4.bias", "6._mean")):
            if bias in state:  # It passes through the pooling unchanged, and BatchNorm then subtracts the mean.
                state[mean] = np.array(state[mean]) - np.array(state.pop(bias))
        return super().set_state_dict(state, use_structured_name)

    set_dict = load_dict = set_state_dict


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
