"""A small network that learns a person's mask, joints and weight from a photo."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from paddle_readers._paddle import paddle
from paddle_readers.datasets.images.weight import WeightDataset, kg_of, open_weight_folder
from paddle_readers.datasets.samples.catalogue import sample_data
from paddle_readers.decoders import Image
from paddle_readers.errors import DataError, warn
from paddle_readers.formats.storage import Location, open_root
from paddle_readers.loader.dataloader import DataLoader
from paddle_readers.recipes.checkpoint import Checkpoint
from paddle_readers.recipes.loop import Experiment, epochs_for
from paddle_readers.recipes.predicting import Predictor
from paddle_readers.recipes.settings import Settings

SIZE = (64, 64)
SHARES = (0.8, 0.2)
KG_PER_UNIT = 100
CLASS_KG = 9
CLASS_CENTRES = 36 + CLASS_KG * np.arange(16, dtype=np.float32)  # Class 1 is 41 to 49 kg.
nn, functional = paddle.nn, paddle.nn.functional


def build(settings: Settings) -> Experiment:
    dataset = _open(settings)
    maps: list[str] = [name for name in ("mask", "joints") if name in dataset.field_names]
    train, held_out = dataset.select("image", "weight", *maps).cache().split(SHARES)
    batches = DataLoader(train, batch_size=16, shuffle=True, seed=settings.seed, shard=True)
    joints = _highest_joint(train) + 1 if "joints" in maps else 1
    return Experiment(
        model=Network(joints, train.mean, train.std),
        batches=batches,
        loss=partial(_loss, maps=maps),
        evaluate=partial(_mean_error, people=held_out, guess=train.mean),
        epochs=epochs_for(600, batches, least=3),
        learning_rate=1e-2,
        half_life=max(2 * len(batches), 150),
        facts=_scale(train),
    )


def predictor(saved: Checkpoint) -> Predictor:
    model = Network(len(saved.model["joints.bias"]), saved.facts["mean_kg"], saved.facts["std_kg"])
    saved.load_into(model)
    return Predictor(model, Image(SIZE), ("kg",), cells=lambda output: [(f"{kg:.1f}",) for [kg] in output[0].numpy()])


def with_scale(saved: Checkpoint, data: Location | None) -> Checkpoint:
    """Return a checkpoint of version 1 with the mean and spread of its training weights, which it did not store."""
    train, _ = _open(Settings("weight", data)).split(SHARES)
    lack = "This run is from release 0.1.0, which did not store the mean and spread of the training weights."
    if len(train) != saved.data["length"]:
        raise DataError(
            f"{lack} Pass the --data that it was trained on ({saved.data['length']} people, and a fifth held out)."
        )
    if data is None:
        warn(f"{lack} Those of the drawn sample are used. If it was trained with --data, pass the same --data.")
    return replace(saved, facts=_scale(train))


class Network(nn.Layer):  # type: ignore[name-defined]
    """Gives kg, and scores for the mask and the joints. The weight is read from the silhouette's width in each row."""

    def __init__(self, joints: int, mean_kg: float, std_kg: float) -> None:
        super().__init__()
        self.mean_kg, self.std_kg = mean_kg, std_kg
        self.fine = nn.Sequential(_block(3, 16, 2), _block(16, 24, 2))
        self.coarse = nn.Sequential(_block(24, 32, 2), _block(32, 32, 1))
        self.merge = _block(24 + 32, 32, 1)
        self.mask, self.joints = nn.Conv2D(32, 2, 3, padding=1), nn.Conv2D(32, joints, 1)
        self.head = nn.Sequential(nn.BatchNorm1D(SIZE[0] // 4), nn.Linear(SIZE[0] // 4, 1))

    def forward(self, images: Any) -> tuple[Any, dict[str, Any]]:
        fine = self.fine(images)
        features = self.merge(paddle.concat([fine, functional.interpolate(self.coarse(fine), fine.shape[2:])], 1))
        scores = {
            name: functional.interpolate(layer(features), SIZE, mode="bilinear")
            for name, layer in (("mask", self.mask), ("joints", self.joints))
        }
        person = functional.sigmoid(scores["mask"][:, 1] - scores["mask"][:, 0])
        widths = person.reshape([-1, SIZE[0] // 4, 4 * SIZE[1]]).mean(2)
        return self.mean_kg + self.std_kg * self.head(widths), scores


def _open(settings: Settings) -> WeightDataset:
    options: dict[str, Any] = {"size": SIZE, "normalize": KG_PER_UNIT, "classify": settings.classify}
    if settings.mask_suffix is not None:
        options["mask_suffix"] = settings.mask_suffix
    if settings.csv or settings.images or settings.masks or settings.joints:
        dataset: WeightDataset | None = WeightDataset(*_parts(settings), **options)
    else:
        dataset = open_weight_folder(open_root(settings.data or sample_data("weight")), **options)
    if dataset is None:
        raise DataError(
            f"{settings.data} needs Train.csv and images/, and may have masks/ and joints/. Check --data, or name "
            "the parts with --csv, --images, --masks and --joints."
        )
    if len(dataset) < 5:
        raise DataError(
            f"{settings.csv or settings.data} lists {len(dataset)} people; holding some out needs at least 5."
        )
    return dataset


def _parts(settings: Settings) -> tuple[Location, Location, Location | None, Location | None]:
    """Return the CSV and the three folders: each from its own option, or else by its usual name in ``--data``."""
    usual: dict[str, Location] = {}
    if settings.data is not None:
        root = open_root(settings.data)
        names = [*root.folders(), *filter(root.has, ("train.csv", "Train.csv"))]
        usual = {name.lower(): root.path / name for name in names}
    csv, images = settings.csv or usual.get("train.csv"), settings.images or usual.get("images")
    if csv is None or images is None:
        option, name = ("--csv", "Train.csv") if csv is None else ("--images", "images/")
        raise DataError(f"Pass {option} too, or a --data that has {name}.")
    return csv, images, settings.masks or usual.get("masks"), settings.joints or usual.get("joints")


def _scale(train: WeightDataset) -> dict[str, Any]:
    """Rounded, since the last digits differ between versions of numpy, and a resumed run compares them."""
    return {"mean_kg": round(train.mean, 6), "std_kg": round(train.std, 6)}


def _block(inputs: int, outputs: int, stride: int) -> Any:
    return nn.Sequential(nn.Conv2D(inputs, outputs, 3, stride, 1, bias_attr=False), nn.BatchNorm2D(outputs), nn.ReLU())


def _loss(model: Any, batch: list[Any], maps: list[str]) -> Any:
    images, weight, *targets = batch
    kg, scores = model(images)
    if weight.dtype == paddle.int64:  # The classes have an order, so each scores by its distance from one estimate.
        loss = functional.cross_entropy((kg - paddle.to_tensor(CLASS_CENTRES)).abs() / -CLASS_KG, weight) / 5
    else:
        loss = 2 * functional.l1_loss(kg / KG_PER_UNIT, weight)
    for name, target in zip(maps, targets, strict=True):
        numbers = target[:, 1].astype("int64") if name == "mask" else target
        loss += functional.cross_entropy(scores[name].transpose([0, 2, 3, 1]), numbers)
    return loss


def _highest_joint(people: WeightDataset) -> int:
    return max(int(joints.max()) for (joints,) in people.select("joints"))


def _mean_error(model: Network, people: WeightDataset, guess: float) -> str:
    estimates = [model(images)[0].numpy()[:, 0] for (images,) in DataLoader(people.select("image"), batch_size=64)]
    error, baseline = (abs(kg - kg_of(people)).mean() for kg in (np.concatenate(estimates), guess))
    return f"held-out mean error: {error:.1f} kg (guessing the mean: {baseline:.1f} kg)"
