"""Making a picture of a digit look like those of MNIST."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError
from paddle_readers.formats.arrays.mnist_json import SIDE
from paddle_readers.transforms import Resize

_BOX = 20  # MNIST's digits fit a box of this side, and have their centre of mass in the picture's middle.
_FAINTEST_INK = 0.25


def like_mnist(picture: NDArray[np.float32], name: str) -> NDArray[np.float32]:
    """Return a grey ``(1, H, W)`` picture of one digit as ``(1, 28, 28)``, light on black and centred."""
    grey = picture[0]
    paper = np.median(np.concatenate([grey[0], grey[-1], grey[:, 0], grey[:, -1]]))
    ink = paper - grey if paper - grey.min() > grey.max() - paper else grey - paper
    if ink.max() == 0:
        raise DataError(f"{name} is all one colour, so it shows no digit.")
    ink = np.clip(ink / ink.max(), 0, 1)
    if ink.shape == (SIDE, SIDE):
        return np.asarray(ink[None], np.float32)
    ink[ink < _FAINTEST_INK] = 0
    rows, columns = np.nonzero(ink)
    ink = ink[rows.min() : rows.max() + 1, columns.min() : columns.max() + 1]
    height, width = (max(round(side * _BOX / max(ink.shape)), 1) for side in ink.shape)
    digit = Resize((height, width))(ink[None])[0]
    top, left = (_start(digit.sum(axis)) for axis in (1, 0))
    result = np.zeros((1, SIDE, SIDE), np.float32)
    result[0, top : top + height, left : left + width] = digit / digit.max()
    return result


def _start(masses: NDArray[np.float32]) -> int:
    centre = float(np.average(np.arange(len(masses)), weights=masses))
    return min(max(round(SIDE / 2 - centre), 0), SIDE - len(masses))
