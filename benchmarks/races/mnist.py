"""The course's mnist.json.gz: opening it, and one shuffled epoch in batches of 100."""

import gzip
import json
import os
import struct
import tempfile
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.race import Contender, Epoch, Race

BATCH = 100
OURS = ("paddle_readers.datasets.arrays.mnist", "paddle_readers.loader.dataloader")


def arrays(folder: Path):
    import paddle_readers as pr

    return pr.MNIST(folder / "mnist.json.gz").fetch(slice(None))


class Pairs:
    def __init__(self, images, labels):
        self.images, self.labels = images, labels

    def __len__(self):
        return len(self.labels)

    def __getitem__(self, index):
        return self.images[index], self.labels[index]


def open_with_json(folder: Path) -> Epoch:
    def epoch():
        with gzip.open(folder / "mnist.json.gz") as file:
            images, labels = json.load(file)[0]
        yield np.array(images[:BATCH], "float32").reshape(-1, 28, 28), np.array(labels[:BATCH])

    return epoch


def open_ours(folder: Path) -> Epoch:
    import paddle_readers as pr

    return lambda: [pr.MNIST(folder / "mnist.json.gz").fetch(range(BATCH))]


def stock_loader(folder: Path) -> Epoch:
    import paddle

    return paddle.io.DataLoader(Pairs(*arrays(folder)), batch_size=BATCH, shuffle=True)


def torch_loader(folder: Path) -> Epoch:
    import torch
    from torch.utils import data

    dataset = data.TensorDataset(*map(torch.from_numpy, arrays(folder)))
    sampler = data.BatchSampler(data.RandomSampler(dataset), BATCH, drop_last=False)
    return data.DataLoader(dataset, batch_size=None, sampler=sampler).__iter__


def tf_data(folder: Path) -> Epoch:
    images, labels = arrays(folder)
    import tensorflow as tf

    images, labels = tf.constant(images), tf.constant(labels)
    order = tf.data.Dataset.from_tensors(tf.range(len(labels))).map(tf.random.shuffle)
    batches = order.flat_map(lambda rows: tf.data.Dataset.from_tensor_slices(tf.reshape(rows, (-1, BATCH))))
    gathered = batches.map(lambda rows: (tf.gather(images, rows), tf.gather(labels, rows)), tf.data.AUTOTUNE)
    return gathered.prefetch(tf.data.AUTOTUNE).__iter__


def our_loader(folder: Path) -> Epoch:
    import paddle_readers as pr

    return pr.DataLoader(pr.MNIST(folder / "mnist.json.gz"), batch_size=BATCH, shuffle=True)


def bare_gather(folder: Path) -> Epoch:
    """The floor: bytes are gathered in a ready order and made floats in one buffer, and no tensor is made."""
    images, labels = arrays(folder)
    pixels, floats = (images * 256).astype(np.uint8), np.empty_like(images[:BATCH])
    order = np.random.permutation(len(labels)).reshape(-1, BATCH)
    return lambda: ([np.multiply(pixels.take(rows, 0), np.float32(1 / 256), floats), labels[rows]] for rows in order)


def stock_chain(folder: Path) -> Epoch:
    import paddle

    images, labels = arrays(folder)
    batches = paddle.batch(paddle.reader.shuffle(lambda: zip(images, labels, strict=True), 5e4), BATCH)
    return lambda: ([paddle.to_tensor(np.array(field)) for field in zip(*batch, strict=True)] for batch in batches())


def our_chain(folder: Path, ready: bool = False) -> Epoch:
    import paddle_readers as pr

    reader = partial(zip, *arrays(folder)) if ready else pr.MNIST(folder / "mnist.json.gz").reader()
    batches = pr.batch(pr.reader.shuffle(reader, 5e4), BATCH)
    return lambda: map(pr.to_tensors, batches())


def write_idx(folder: Path) -> tuple[Path, Path]:
    """Write the training set as gzipped IDX files, in a folder that goes away with the contender's cache."""
    images, labels = arrays(folder)
    target = Path(tempfile.mkdtemp(dir=os.environ.get("PADDLE_READERS_CACHE")))
    paths = target / "train-images-idx3-ubyte.gz", target / "train-labels-idx1-ubyte.gz"
    for path, values in zip(paths, (np.rint(images[:, 0] * 255), labels[:, 0]), strict=True):
        header = struct.pack(f">I{values.ndim}I", 0x800 + values.ndim, *values.shape)
        path.write_bytes(gzip.compress(header + values.astype(np.uint8).tobytes(), compresslevel=1))
    return paths


def vision_normalized(folder: Path) -> Epoch:
    import paddle

    # The cv2 backend keeps each image an array, where the default would pass it through Pillow.
    normalize = paddle.vision.transforms.Normalize([127.5], [127.5])
    paths = map(str, write_idx(folder))
    dataset = paddle.vision.datasets.MNIST(*paths, transform=normalize, download=False, backend="cv2")
    return paddle.io.DataLoader(dataset, batch_size=BATCH, shuffle=True)


def our_normalized(folder: Path) -> Epoch:
    import paddle

    import paddle_readers as pr

    images, _ = write_idx(folder)
    dataset = pr.MNIST(images.parent).transform(pr.transforms.Normalize(0.5, 0.5))
    return paddle.io.DataLoader(dataset, batch_size=BATCH, shuffle=True)


RACES = [
    Race(
        "MNIST: opening the file",
        "mnist",
        [
            Contender("`json.load`", open_with_json, needs=(), once=True),
            Contender("`pr.MNIST`, first open", open_ours, OURS, ours=True, once=True),
            Contender("`pr.MNIST`, later opens", open_ours, OURS, ours=True),
        ],
    ),
    Race(
        "MNIST: one epoch through a loader",
        "mnist",
        [
            Contender("`paddle.io.DataLoader`", stock_loader),
            Contender("PyTorch, whole-batch indexing", torch_loader, ("paddle", "torch")),
            Contender("tf.data, batched gather", tf_data, ("paddle", "tensorflow")),
            Contender("`pr.DataLoader`", our_loader, OURS, ours=True),
            Contender("Floor: a bare gather", bare_gather, partial=True),
        ],
    ),
    Race(
        "MNIST: one epoch through readers",
        "mnist",
        [
            Contender("Paddle's decorators over ready arrays", stock_chain),
            Contender("Ours over ready arrays", partial(our_chain, ready=True), OURS, ours=True),
            Contender("`ds.reader()`, `shuffle`, `batch`, `to_tensors`", our_chain, OURS, ours=True),
        ],
    ),
    Race(
        "MNIST: `Normalize` under `paddle.io.DataLoader`",
        "mnist",
        [
            Contender("`paddle.vision.datasets.MNIST`", vision_normalized),
            Contender("`pr.MNIST`", our_normalized, OURS, ours=True),
        ],
    ),
]
