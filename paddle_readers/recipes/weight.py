"""A small network that learns a person's mask, joints and weight from a photo."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from paddle_readers._paddle import paddle
from paddle_readers.datasets.samples import sample_data
from paddle_readers.datasets.weight import WeightDataset
from paddle_readers.errors import DataError
from paddle_readers.formats.paths import existing
from paddle_readers.loader.dataloader import DataLoader
from paddle_readers.recipes.loop import Experiment, Settings, epochs_for

SIZE = (64, 64)
KG_PER_UNIT = 100
CLASS_CENTRES = 36.0 + 9 * np.arange(16, dtype=np.float32)  # In kg; class 1 is 41 to 49.
nn, functional = paddle.nn, paddle.nn.functional


def build(settings: Settings) -> Experiment:
    root = existing(settings.data or sample_data("weight"))
    folders = [root / name if (root / name).is_dir() else None for name in ("masks", "joints")]
    people = partial(
        WeightDataset, existing(root / "Train.csv"), root / "images", *folders, size=SIZE, normalize=KG_PER_UNIT
    )
    dataset = people(classify=settings.classify)
    if len(dataset) < 5:
        raise DataError(f"{root / 'Train.csv'} lists {len(dataset)} people; holding some out needs at least 5.")
    maps: list[str] = [name for name in ("mask", "joints") if name in dataset.field_names]
    train, held_out = dataset.select("image", "weight", *maps).cache().split([0.8, 0.2])
    train_kg, held_out_kg = (_kilograms(part) for part in people().split([0.8, 0.2]))
    batches = DataLoader(train, batch_size=32, shuffle=True, seed=settings.seed, shard=True)
    channels = {name: 2 if name == "mask" else _highest_joint(train) + 1 for name in maps}
    return Experiment(
        model=Network(channels, settings.classify, float(train_kg.mean())),
        batches=batches,
        loss=partial(_loss, maps=maps),
        evaluate=partial(_mean_error, photos=held_out.select("image"), kg=held_out_kg, guess=train_kg.mean()),
        epochs=epochs_for(300, batches, least=3),
        learning_rate=5e-3,
        half_life=2 * max(len(batches), 50),
    )


class Network(nn.Layer):  # type: ignore[name-defined]
    """One encoder, a coarse decoder for the maps, and a weight head that looks at both."""

    def __init__(self, channels: dict[str, int], classify: bool, mean_kg: float) -> None:
        super().__init__()
        self.classify, self.mean = classify, mean_kg / KG_PER_UNIT
        self.fine = nn.Sequential(_block(3, 16, 2), _block(16, 24, 2))
        self.coarse = nn.Sequential(_block(24, 32, 2), _block(32, 32, 1))
        self.merge = _block(24 + 32, 32, 1)
        self.maps = nn.LayerList([nn.Conv2D(32, count, 1) for count in channels.values()])
        self.head = nn.Sequential(nn.BatchNorm1D(32), nn.Linear(32, len(CLASS_CENTRES) if classify else 1))

    def forward(self, images: Any) -> list[Any]:
        fine = self.fine(images)
        features = self.merge(paddle.concat([fine, functional.interpolate(self.coarse(fine), fine.shape[2:])], 1))
        weight = self.head(features.mean([2, 3]))
        maps = [functional.interpolate(head(features), SIZE, mode="bilinear") for head in self.maps]
        return [weight if self.classify else self.mean + 0.2 * weight, *maps]

    def kilograms(self, images: Any) -> Any:
        weight = self(images)[0]
        if self.classify:
            return functional.softmax(weight).numpy() @ CLASS_CENTRES
        return weight.numpy()[:, 0] * KG_PER_UNIT


def _block(inputs: int, outputs: int, stride: int) -> Any:
    return nn.Sequential(nn.Conv2D(inputs, outputs, 3, stride, 1, bias_attr=False), nn.BatchNorm2D(outputs), nn.ReLU())


def _loss(model: Any, batch: list[Any], maps: list[str]) -> Any:
    images, weight, *targets = batch
    predicted, *scores = model(images)
    is_class = weight.dtype == paddle.int64
    loss = functional.cross_entropy(predicted, weight) if is_class else 5 * functional.l1_loss(predicted, weight)
    for name, score, target in zip(maps, scores, targets, strict=True):
        numbers = target[:, 1].astype("int64") if name == "mask" else target
        loss += functional.cross_entropy(score.transpose([0, 2, 3, 1]), numbers)
    return loss


def _kilograms(people: Any) -> Any:
    return people.select("weight").fetch(slice(None))[0][:, 0] * KG_PER_UNIT


def _highest_joint(people: Any) -> int:
    return max(int(joints.max()) for (joints,) in people.select("joints"))


def _mean_error(model: Network, photos: Any, kg: Any, guess: float) -> str:
    predicted = np.concatenate([model.kilograms(images) for (images,) in DataLoader(photos, batch_size=64)])
    return (
        f"held-out mean error: {abs(predicted - kg).mean():.1f} kg (guessing the mean: {abs(guess - kg).mean():.1f} kg)"
    )
