"""One training epoch of skeleton clips by SGN's protocol: 20 segments, one rotation a clip, batches of 64."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race import Contender, Epoch, Race

SEG, BATCH, THETA = 20, 64, 0.3
FILE = "NTU_CS.h5"


def read_packed(folder: Path) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """Return the rows of all bodies, each clip padded to ``SEG``; where each starts; its step; and the labels."""
    import h5py

    clips = []
    with h5py.File(folder / FILE, "r") as file:
        for start in range(0, len(file["x"]), 64):
            for clip in file["x"][start : start + 64].astype(np.float32, copy=False):
                rows = clip.reshape(2 * len(clip), -1)
                rows = rows[rows.any(axis=1)]
                clips.append(np.pad(rows, ((0, max(SEG - len(rows), 0)), (0, 0))))
        labels = file["y"][:].argmax(axis=1)[:, None]
    lengths = np.array([len(clip) for clip in clips])
    return np.concatenate(clips), np.cumsum(lengths) - lengths, lengths // SEG, labels


def rotation_entries(cos: Any, sin: Any) -> list[list[Any]]:
    """Return Rz·Ry·Rx from three cosines and three sines, be they numbers, arrays or tensors."""
    (cx, cy, cz), (sx, sy, sz) = cos, sin
    return [
        [cz * cy, cz * sy * sx - sz * cx, cz * sy * cx + sz * sx],
        [sz * cy, sz * sy * sx + cz * cx, sz * sy * cx - cz * sx],
        [-sy, cy * sx, cy * cx],
    ]


def turn(clip: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    angles = rng.uniform(-THETA, THETA, 3)
    rotation = np.array(rotation_entries(np.cos(angles).tolist(), np.sin(angles).tolist()), np.float32)
    return (clip.reshape(-1, 3) @ rotation.T).reshape(clip.shape)


def per_sample_dataset(base: type, folder: Path) -> Any:
    """The padding is dropped once, and each sample is a few numpy calls."""
    rows, starts, steps, labels = read_packed(folder)
    rng, segments = np.random.default_rng(0), np.arange(SEG)

    class Clips(base):
        def __len__(self) -> int:
            return len(labels)

        def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
            step = steps[index]
            return turn(rows[starts[index] + segments * step + rng.integers(step, size=SEG)], rng), labels[index]

    return Clips()


def stock_per_sample(folder: Path) -> Epoch:
    import paddle

    return paddle.io.DataLoader(per_sample_dataset(paddle.io.Dataset, folder), batch_size=BATCH, shuffle=True)


def stock_per_frame(folder: Path) -> Epoch:
    """The whole padded array is in memory, and every frame is looked at on every pass."""
    import h5py
    import paddle

    with h5py.File(folder / FILE, "r") as file:
        clips, labels = file["x"][:].astype(np.float32, copy=False), file["y"][:].argmax(axis=1)[:, None]
    rng, half = np.random.default_rng(0), clips.shape[2] // 2

    class Clips(paddle.io.Dataset):
        def __len__(self) -> int:
            return len(labels)

        def __getitem__(self, index: int) -> tuple[np.ndarray, np.ndarray]:
            frames = [frame for frame in clips[index] if frame.any()]
            rows = [body for frame in frames for body in (frame[:half], frame[half:]) if body.any()]
            rows += [np.zeros(half, np.float32)] * (SEG - len(rows))
            step = len(rows) // SEG
            picks = np.arange(SEG) * step + rng.integers(step, size=SEG)
            return turn(np.array(rows)[picks], rng), labels[index]

    return paddle.io.DataLoader(Clips(), batch_size=BATCH, shuffle=True)


def pytorch(folder: Path) -> Epoch:
    from torch.utils import data

    return data.DataLoader(per_sample_dataset(data.Dataset, folder), batch_size=BATCH, shuffle=True).__iter__


def tensorflow(folder: Path) -> Epoch:
    """Batches first, so that each operation runs once a batch."""
    import tensorflow as tf

    packed, *columns = read_packed(folder)
    with tf.device("CPU"):
        rows = tf.Variable(packed, trainable=False)  # A constant would be copied into the graph.
    all_starts, all_steps, all_labels = map(tf.constant, columns)

    def load(indices: Any) -> tuple[Any, Any]:
        count = tf.shape(indices)[0]
        starts, steps = tf.gather(all_starts, indices)[:, None], tf.gather(all_steps, indices)[:, None]
        offsets = tf.random.uniform((count, SEG), 0, 1 << 40, tf.int64) % steps
        clips = tf.gather(rows, starts + tf.range(SEG, dtype=tf.int64) * steps + offsets)
        angles = tf.random.uniform((3, count), -THETA, THETA)
        rotations = tf.transpose(tf.stack(rotation_entries(tf.unstack(tf.cos(angles)), tf.unstack(tf.sin(angles)))))
        return tf.reshape(tf.reshape(clips, (count, -1, 3)) @ rotations, tf.shape(clips)), tf.gather(
            all_labels, indices
        )

    def order(_: Any) -> Any:
        shuffled = tf.random.shuffle(tf.range(len(columns[0])))
        return tf.data.Dataset.from_tensors(shuffled).rebatch(BATCH)

    return tf.data.Dataset.range(1).flat_map(order).map(load, tf.data.AUTOTUNE).prefetch(tf.data.AUTOTUNE).__iter__


def ours(folder: Path) -> Epoch:
    import paddle_readers as pr

    return pr.DataLoader(pr.NTUDataset(folder / FILE, seg=SEG), batch_size=BATCH, shuffle=True)


def floor(folder: Path) -> Epoch:
    """Every random number is drawn beforehand, and no tensor is made."""
    rows, starts, steps, labels = read_packed(folder)
    rng = np.random.default_rng(0)
    order = rng.permutation(len(labels))
    picks = (starts[:, None] + np.arange(SEG) * steps[:, None] + rng.integers(steps, size=(SEG, len(steps))).T)[order]
    angles = rng.uniform(-THETA, THETA, (3, len(labels)))
    rotations = np.ascontiguousarray(np.array(rotation_entries(np.cos(angles), np.sin(angles)), np.float32).T)

    def epoch() -> Iterator[tuple[np.ndarray, np.ndarray]]:
        for start in range(0, len(labels), BATCH):
            part = slice(start, start + BATCH)
            clips = rows.take(picks[part], 0)
            yield (clips.reshape(len(clips), -1, 3) @ rotations[part]).reshape(clips.shape), labels[order[part]]

    return epoch


RACES = [
    Race(
        "NTU skeletons: one training epoch, 20 segments, batch 64",
        "ntu",
        [
            Contender("Stock Paddle, per-sample numpy", stock_per_sample, ("paddle", "h5py")),
            Contender("Stock Paddle, SGN-style per-frame loops", stock_per_frame, ("paddle", "h5py"), once=True),
            Contender("PyTorch, per-sample numpy", pytorch, ("torch", "h5py")),
            Contender("tf.data, batched", tensorflow, ("tensorflow", "h5py")),
            Contender("`pr.NTUDataset`", ours, ("paddle", "h5py"), ours=True),
            Contender("Floor: the bare gather and product", floor, ("h5py",), partial=True),
        ],
        tolerance=0.01,  # Each draws its own rows and angles.
    )
]
