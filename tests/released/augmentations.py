"""The random transforms whose results are in draws.json. Changing one makes its recording meaningless.

Red grows by 4 levels with each row of a picture and green with each column, and a mask holds its pixels' numbers. So
two pixels of a result tell where it was cut from. A box that moves by one pixel changes them by 4 levels, while another
resampler changes them by 1 at most.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

import paddle_readers as pr
from paddle_readers import transforms as T

COUNT, HEIGHT, WIDTH = 5, 48, 64
SEED = 3


class Kind(NamedTuple):
    """A dataset, the numbers that are kept of one of its samples, and how far they may stray."""

    make: Callable
    probe: Callable
    tolerance: float


def pictures():
    rows, columns = np.mgrid[:HEIGHT, :WIDTH]
    images = [np.dstack([4 * rows, 4 * columns, np.full_like(rows, 40 * n)]).astype(np.uint8) for n in range(COUNT)]
    masks = np.stack([rows * WIDTH + columns] * COUNT)
    return pr.Dataset({"image": pr.Field(images, pr.decoders.Image()), "mask": pr.Field(masks, role="mask")})


def probe_picture(image, mask):
    """Return the colours, and the mask's rows and columns, at two pixels that no rotation fills with background."""
    height, width = mask.shape
    places = [height // 3, 2 * height // 3], [width // 3, 2 * width // 3]
    colours = np.rint(255 * image[:, places[0], places[1]]).astype(int)
    return np.concatenate([*colours, *np.divmod(mask[places], WIDTH)]).tolist()


def clips():
    values = [np.arange(3 * (20 + 7 * n), dtype=np.float32).reshape(-1, 3) for n in range(COUNT)]
    return pr.Dataset({"clip": pr.Field(values, role="skeleton")})


def points():
    return pr.Dataset({"clip": pr.Field(np.tile(np.float32([[1, 0, 0], [0, 1, 0]]), (COUNT, 1, 1)), role="skeleton")})


def blanks():
    return pr.Dataset({"x": pr.Field(np.zeros((COUNT, 6)), role="image")})


def every_number(values):
    return values.astype(float).round(4).ravel().tolist()


class Witness(T.Transform):
    """A user's transform that writes down all that its draws tell it."""

    roles = ("image",)

    def apply(self, operands, draws):
        keys = np.full(len(draws.indices), draws.key % 9973)
        forked = draws.fork("side", 1).uniform(1)
        seen = np.column_stack([draws.indices, keys, draws.uniform(2), draws.uniform(1, low=-5, high=5), forked])
        return [operand.values + seen for operand in operands]


PICTURES = Kind(pictures, probe_picture, 1.5)  # One level, and the rounding of the record.
CLIPS = Kind(clips, lambda clip: (clip[..., 0] // 3).astype(int).ravel().tolist(), 0)
POINTS = Kind(points, every_number, 2e-4)
BLANKS = Kind(blanks, every_number, 0)

CASES = {
    "RandomCrop": (PICTURES, [T.RandomCrop(24)]),
    "RandomCrop with padding": (PICTURES, [T.RandomCrop((48, 60), padding=(6, 4))]),
    "RandomResizedCrop": (PICTURES, [T.RandomResizedCrop(24)]),
    "RandomHorizontalFlip": (PICTURES, [T.RandomHorizontalFlip()]),
    "RandomRotation": (PICTURES, [T.RandomRotation(60, interpolation="bilinear")]),
    "ColorJitter": (PICTURES, [T.ColorJitter(0.4, 0.4, 0.4, 0.1)]),
    "two of each kind": (
        PICTURES,
        [T.RandomCrop(40), T.RandomHorizontalFlip(), T.RandomCrop(24), T.RandomHorizontalFlip()],
    ),
    "SampleSegments": (CLIPS, [T.SampleSegments(4)]),
    "SampleSegments with draws": (CLIPS, [T.SampleSegments(3, draws=2)]),
    "SampleSegments fixed": (CLIPS, [T.SampleSegments(4, fixed=True)]),
    "RandomRotation3D": (POINTS, [T.RandomRotation3D(0.5)]),
    "user's transform": (BLANKS, [Witness()]),
}


def loaded(dataset, epochs=1, shuffle=False):
    loader = pr.DataLoader(dataset, batch_size=2, shuffle=shuffle, seed=SEED)
    batches = [[field.numpy() for field in batch] for _ in range(epochs) for batch in loader]
    return [sample for batch in batches for sample in zip(*batch, strict=True)]


def read(dataset):
    reader = dataset.reader(shuffle=True, seed=SEED)
    return [*reader(), *reader()]


def indexed(dataset):
    np.random.seed(0)
    return [dataset[index] for index in (3, 0, 3)]


ROUTES = {
    "loader": lambda dataset: loaded(dataset, epochs=2, shuffle=True),
    "reader": read,
    "subset": lambda dataset: loaded(dataset.subset([4, 1, 2])),
    "split": lambda dataset: [sample for part in dataset.split([3, 2], seed=1) for sample in loaded(part)],
    "index": indexed,
}


def observe(name, route):
    """Return a row of numbers for each sample that a route gives."""
    kind, transforms = CASES[name]
    return [kind.probe(*sample) for sample in ROUTES[route](kind.make().transform(*transforms))]
