"""One of ``paddle.vision``'s models, trained on the user's own classes of photos."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np

from paddle_readers import transforms
from paddle_readers._paddle import paddle
from paddle_readers.core.dataset import Dataset
from paddle_readers.core.splitting import split_rows
from paddle_readers.datasets.images import ImageFolder, ImageList, ImageTable
from paddle_readers.datasets.images.base import ImageDataset
from paddle_readers.datasets.recognition.paths import recognise
from paddle_readers.decoders import Image
from paddle_readers.errors import DataError
from paddle_readers.formats.csv.schema import SUFFIXES as TABLE_SUFFIXES
from paddle_readers.formats.storage import is_plain_file, locate, plain_suffix
from paddle_readers.loader.dataloader import DataLoader
from paddle_readers.recipes.checkpoint import Checkpoint
from paddle_readers.recipes.classifying import accuracy, likeliest
from paddle_readers.recipes.loop import Experiment, epochs_for, say
from paddle_readers.recipes.predicting import Predictor
from paddle_readers.recipes.settings import Settings
from paddle_readers.recipes.vision_models import load_weights, require_size, vision_model

# ImageNet's, which published weights expect. Stored runs rely on these and on `centred`.
NORMALIZE = transforms.Normalize(mean=(0.485, 0.456, 0.406), std=(0.229, 0.224, 0.225))
SIDE_HEAD_SHARE = 0.3
SHARES = (0.8, 0.2)


def build(settings: Settings) -> Experiment:
    photos, size = _open(settings), settings.size
    train, held_out = _split(photos)
    classes = [str(name) for name in photos.classes]
    model = _model(settings, len(classes))
    say(f"{len(classes)} classes; {len(train)} pictures to train on and {len(held_out)} held out.")
    batches = DataLoader(
        train.transform(transforms.RandomResizedCrop(size), transforms.RandomHorizontalFlip(), NORMALIZE),
        batch_size=settings.batch_size,
        shuffle=True,
        # A last batch of one or two pictures would spoil BatchNorm's statistics.
        drop_last=len(train) >= settings.batch_size * paddle.distributed.get_world_size(),
        seed=settings.seed,
        shard=True,
    )
    fine_tunes = settings.weights is not None
    epochs = min(epochs_for(500 if fine_tunes else 3000, batches, least=5 if fine_tunes else 20), 100)
    return Experiment(
        model=model,
        batches=batches,
        loss=_loss,
        evaluate=lambda model: accuracy(
            lambda images: _heads(model(images))[0], centred(held_out, size), "validation", settings.batch_size
        ),
        epochs=epochs,
        learning_rate=2e-4 if fine_tunes else 1e-3,
        half_life=max(epochs * len(batches) // 5, 1),
        facts={
            "model": settings.model,
            "classes": classes,
            "size": size,
            "batch_size": settings.batch_size,
            "weights": fine_tunes,
        },
        checkpoint_steps=200,
        evaluates_each_epoch=True,
    )


def predictor(saved: Checkpoint) -> Predictor:
    classes = saved.facts["classes"]
    model = vision_model(saved.facts["model"], len(classes))
    saved.load_into(model)
    return Predictor(
        model,
        Image(),
        ("class", "score"),
        cells=lambda output: likeliest(_heads(output)[0], classes),
        prepare=partial(centred, size=saved.facts["size"]),
    )


def centred(photos: Dataset, size: int) -> Dataset:
    """Return photos as they are evaluated: the middle seven eighths of the shorter side."""
    return photos.transform(transforms.Resize(size * 8 // 7), transforms.CenterCrop(size), NORMALIZE)


def _open(settings: Settings) -> ImageDataset:
    if (data := settings.data) is None:
        raise DataError("train images needs --data: class folders, a zip of them, a list file or a table.")
    image, label = settings.image_column, settings.label_column
    names_columns = image is not None or label is not None
    if not is_plain_file(locate(data)[0]):
        if names_columns or settings.root is not None:
            raise DataError(f"--root and the columns are for a list file or a table, and {data} is not one.")
        return ImageFolder(data)
    if not names_columns and (sign := recognise(data)) is not None and sign.is_annotated:
        raise DataError(
            f"train images needs one class for each picture, but {data} holds the annotations of pr.{sign.kind}. "
            "Train on those with Paddle's suites; paddle-readers export writes boxes and masks for them."
        )
    if names_columns or plain_suffix(data) in TABLE_SUFFIXES:
        return ImageTable(data, settings.root, image=image, label=label)
    return ImageList(data, settings.root)


def _split(photos: ImageDataset) -> tuple[ImageDataset, ImageDataset]:
    labels = np.asarray(photos["label"])
    if labels.dtype.kind != "i":
        raise DataError("The labels are fractions or several columns. Name a column of classes with --label-column.")
    labels = labels[:, 0]
    if labels.min() < 0:
        raise DataError(f"{photos.paths[labels.argmin()]} has the label -1, which means none. Label or remove it.")
    if len(photos) < 5 or labels.min() == labels.max():
        found = f"{len(photos)} picture(s) of {len(np.unique(labels))} class(es)"
        raise DataError(f"Training needs at least 5 pictures and 2 classes, but found {found}. Check --data.")
    kept, others = split_rows(len(photos), SHARES, 0, labels, shuffle=True)
    held_out = others[np.isin(labels[others], labels[kept])]  # A class's only picture is for learning it.
    if not len(held_out):
        raise DataError("No class has enough pictures to hold some out. Are these the labels? Check --data.")
    return photos.subset(np.setdiff1d(np.arange(len(photos)), held_out)), photos.subset(held_out)


def _model(settings: Settings, classes: int) -> Any:
    model = vision_model(settings.model, classes)
    require_size(model, settings.model, settings.size)
    if settings.weights is not None:
        has_head = load_weights(model, settings.model, classes, settings.weights)
        say(f"Fine-tuning {settings.weights}, with {'its own' if has_head else 'a new'} head for {classes} classes.")
    return model


def _loss(model: Any, batch: list[Any]) -> Any:
    images, labels = batch
    main, *others = (paddle.nn.functional.cross_entropy(scores, labels) for scores in _heads(model(images)))
    return sum((SIDE_HEAD_SHARE * loss for loss in others), main)


def _heads(output: Any) -> list[Any]:
    """GoogLeNet has two side heads after its main one."""
    return list(output) if isinstance(output, list | tuple) else [output]
