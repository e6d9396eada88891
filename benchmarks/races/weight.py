"""The body-weight data: photos shrunk to 128x128, one-hot masks, joint maps and weights, in shuffled batches."""

from __future__ import annotations

import csv
import os
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race import Contender, Epoch, Race

BATCH = 32
SIDE = 128
THRESHOLD = 100
CORES = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1

Row = tuple[str, str, str, float]
"""The paths of the photo, the mask and the joints, and the weight in hundreds of kg."""


def read_rows(folder: Path) -> list[Row]:
    with open(folder / "Train.csv", encoding="iso-8859-1", newline="") as file:
        people = [(row[6], float(row[5]) / 100) for row in csv.reader(file)]
    return [
        (f"{folder}/images/{name}", f"{folder}/masks/{name}", f"{folder}/joints/{Path(name).stem}.npy", weight)
        for name, weight in people
    ]


def sample(row: Row, photo: Any, grey: Any) -> tuple[Any, ...]:
    """Finish a sample from its uint8 HWC photo and its grey mask."""
    image = np.divide(photo.transpose(2, 0, 1), np.float32(255), order="C")
    person = grey > THRESHOLD
    mask = np.stack([~person, person]).astype(np.float32)
    return row[0], image, mask, np.load(row[2]).astype(np.int64), np.float32([row[3]])


def stock_paddle(folder: Path) -> Epoch:
    import paddle
    from PIL import Image

    rows = read_rows(folder)

    class People(paddle.io.Dataset):
        def __len__(self) -> int:
            return len(rows)

        def __getitem__(self, index: int) -> tuple[Any, ...]:
            row = rows[index]
            photo = Image.open(row[0]).convert("RGB").resize((SIDE, SIDE), Image.BILINEAR)
            grey = Image.open(row[1]).convert("L").resize((SIDE, SIDE), Image.NEAREST)
            return sample(row, np.asarray(photo), np.asarray(grey))

    return paddle.io.DataLoader(People(), batch_size=BATCH, shuffle=True, num_workers=2)


def tuned_pytorch(folder: Path) -> Epoch:
    """A persistent worker for each core, and JPEGs decoded at reduced size."""
    import torch
    from PIL import Image

    rows = read_rows(folder)

    class People(torch.utils.data.Dataset):
        def __len__(self) -> int:
            return len(rows)

        def __getitem__(self, index: int) -> tuple[Any, ...]:
            row = rows[index]
            photo = Image.open(row[0])
            photo.draft("RGB", (SIDE, SIDE))
            grey = Image.open(row[1]).resize((SIDE, SIDE), Image.NEAREST)
            return sample(row, np.asarray(photo.resize((SIDE, SIDE), Image.BILINEAR)), np.asarray(grey))

    torch.set_num_threads(1)
    loader = torch.utils.data.DataLoader(People(), BATCH, shuffle=True, num_workers=CORES, persistent_workers=True)
    return loader.__iter__


def tuned_tf_data(folder: Path) -> Epoch:
    """Graph operations only, in parallel and in any order, with JPEGs decoded at reduced size."""
    import tensorflow as tf

    photos, masks, joints, weights = map(list, zip(*read_rows(folder), strict=True))

    def load(photo_path: Any, mask_path: Any, joints_path: Any, weight: Any) -> tuple[Any, ...]:
        photo = tf.io.decode_jpeg(tf.io.read_file(photo_path), channels=3, ratio=4)
        image = tf.transpose(tf.image.resize(photo, (SIDE, SIDE), antialias=True), (2, 0, 1)) / 255
        person = tf.cast(tf.io.decode_jpeg(tf.io.read_file(mask_path), channels=1)[..., 0] > THRESHOLD, tf.float32)
        numbers = tf.io.decode_raw(tf.io.read_file(joints_path), tf.float64)[-SIDE * SIDE :]  # After the header.
        joint_map = tf.reshape(tf.cast(numbers, tf.int64), (SIDE, SIDE))
        return photo_path, image, tf.stack([1 - person, person]), joint_map, weight[None]

    people = tf.data.Dataset.from_tensor_slices((photos, masks, joints, weights)).shuffle(len(photos))
    people = people.map(load, num_parallel_calls=tf.data.AUTOTUNE, deterministic=False)
    return people.batch(BATCH).prefetch(tf.data.AUTOTUNE).__iter__


def our_dataset(folder: Path) -> Any:
    import paddle_readers as pr

    return pr.WeightDataset(folder / "Train.csv", folder / "images", folder / "masks", folder / "joints")


def ours(folder: Path) -> Epoch:
    import paddle_readers as pr

    return pr.DataLoader(our_dataset(folder), batch_size=BATCH, shuffle=True)


def ours_cached(folder: Path) -> Epoch:
    import paddle_readers as pr

    return pr.DataLoader(our_dataset(folder).cache(), batch_size=BATCH, shuffle=True)


def decoding_alone(folder: Path) -> Epoch:
    """The floor: each photo is read and decoded at a quarter of its size, and nothing more is done."""
    import cv2

    photos = [row[0] for row in read_rows(folder)]

    def decode(start: int) -> list[Any]:
        return [np.array([cv2.imread(path, cv2.IMREAD_REDUCED_COLOR_4).size for path in photos[start : start + BATCH]])]

    def epoch() -> Iterator[Any]:
        with ThreadPoolExecutor(CORES) as pool:
            yield from pool.map(decode, range(0, len(photos), BATCH))

    return epoch


_OURS = ("paddle", "cv2", "PIL.Image")
RACES = [
    Race(
        f"Body weight: an epoch of all fields, batch {BATCH}",
        "weight",
        [
            Contender("Stock Paddle, 2 workers, Pillow", stock_paddle, needs=("paddle", "PIL.Image")),
            Contender("Tuned PyTorch", tuned_pytorch, needs=("torch", "PIL.Image")),
            Contender("Tuned tf.data", tuned_tf_data, needs=("tensorflow",)),
            Contender("`pr.WeightDataset`", ours, needs=_OURS, ours=True),
            Contender("`pr.WeightDataset`, from the cache", ours_cached, needs=_OURS, ours=True),
            Contender("Floor: decoding the photos alone", decoding_alone, needs=("cv2",), partial=True),
        ],
        tolerance=0.01,  # The decoders and resizing filters differ slightly.
    )
]
