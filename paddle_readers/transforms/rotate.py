"""Turning pictures in their plane."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import KEYED, THREADED
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import DataError, require_choice
from paddle_readers.randomness import Draws
from paddle_readers.transforms.arguments import interval, numbers_of
from paddle_readers.transforms.base import settle
from paddle_readers.transforms.pictures import MOST_DEPTH, Geometric, Pictures, Pixels, Sides, to_dtype

Matrix = NDArray[np.float64]
"""2 × 3, from a pixel's old (x, y, 1) to its new (x, y)."""

_OPENCV_NAMES = {"nearest": "NEAREST", "bilinear": "LINEAR", "bicubic": "CUBIC", "lanczos": "LANCZOS4"}


@dataclass(frozen=True)
class RandomRotation(Geometric, cost=THREADED | KEYED):
    """Turns each sample anticlockwise by an angle within ±``degrees``, or within a ``(least, most)`` pair.

    ``center`` is ``(x, y)`` from the top left corner. ``expand`` keeps the whole picture, so that sizes differ.
    ``interpolation`` and ``fill``, in its own units, are for the image; a mask's corners become background.

    >>> RandomRotation((90, 90))([[1, 2], [3, 4]]).tolist()
    [[2, 4], [1, 3]]
    """

    degrees: Any
    interpolation: str = "nearest"
    expand: bool = False
    center: Any = None
    fill: Any = 0

    def __post_init__(self) -> None:
        require_choice("interpolation", self.interpolation, tuple(_OPENCV_NAMES))
        center = None if self.center is None else numbers_of("center", self.center)
        if center is not None and len(center) != 2:
            raise DataError(f"center is (x, y), not {self.center!r}.")
        degrees = interval("degrees", self.degrees, -math.inf, math.inf, centre=0)
        settle(self, degrees=degrees, center=center, fill=numbers_of("fill", self.fill))

    def _size_after(self, size: Sides) -> Sides:
        return (None, None) if self.expand else size

    def _move(self, pictures: Pictures, draws: Draws) -> Pixels | list[Pixels]:
        matrices, sizes = self._matrices(pictures.size, np.radians(draws.uniform(1, *self.degrees)[:, 0]))
        turned = [pictures.blank(size, 1) for size in sizes] if self.expand else pictures.blank(pictures.size)
        targets = [one[0] for one in turned] if self.expand else turned
        interpolation = self.interpolation if pictures.role == "image" else "nearest"
        backgrounds = pictures.background(self.fill).reshape(len(sizes), -1).tolist()
        for source, target, matrix, background in zip(pictures.pixels, targets, matrices, backgrounds, strict=True):
            _warp(source, target, matrix, background, interpolation)
            if pictures.role == "joints":
                _restore_joints(source[0, :, :, 0], target[0, :, :, 0], matrix)
        return turned

    def _matrices(self, size: Size, angles: NDArray[np.float64]) -> tuple[Matrix, list[Size]]:
        cos, sin = np.cos(angles), np.sin(angles)
        turns = np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)
        extent = np.array(size[::-1])
        extents = np.ceil((abs(turns) * extent).sum(axis=2) - 1e-6).astype(np.int64)
        # A pixel's centre lies half a pixel from its corner.
        old = (extent / 2 if self.center is None or self.expand else np.array(self.center)) - 0.5
        new = extents / 2 - 0.5 if self.expand else old
        shifts = new - (turns * old).sum(axis=2)
        return np.concatenate([turns, shifts[:, :, None]], axis=2), [(h, w) for w, h in extents.tolist()]


def _warp(source: Pixels, target: Pixels, matrix: Matrix, colour: list[float], interpolation: str) -> None:
    """Fill one sample's ``(planes, height, width, depth)`` from another's."""
    import cv2

    if source.dtype.char not in "Bfd":  # OpenCV lacks int64 and bool, but float64 holds any class number exactly.
        wide = np.empty(target.shape)
        _warp(source.astype(np.float64), wide, matrix, colour, interpolation)
        target[:] = wide if interpolation == "nearest" else to_dtype(wide, target.dtype)
        return
    flags, size = getattr(cv2, f"INTER_{_OPENCV_NAMES[interpolation]}"), target.shape[2:0:-1]
    if len(source) == 1:
        cv2.warpAffine(source[0], matrix, size, target[0], flags, cv2.BORDER_CONSTANT, colour)
        return
    for first in range(0, len(source), MOST_DEPTH):  # Warping four channels takes hardly longer than warping one.
        planes = slice(first, first + MOST_DEPTH)
        merged = cv2.merge(list(source[planes]))
        warped = cv2.warpAffine(merged, matrix, size, None, flags, cv2.BORDER_CONSTANT, colour[planes])
        cv2.split(warped, list(target[planes]))


def _restore_joints(joints: Pixels, turned: Pixels, matrix: Matrix) -> None:
    """Picking passes over about one pixel in ten, and a joint may have no other."""
    marked = np.flatnonzero(joints != 0)
    rows, columns = np.divmod(marked, joints.shape[1])
    x, y = np.rint(matrix[:, :1] * columns + matrix[:, 1:2] * rows + matrix[:, 2:]).astype(np.intp)
    inside = (y >= 0) & (y < turned.shape[0]) & (x >= 0) & (x < turned.shape[1])
    y, x, marks = y[inside], x[inside], joints.reshape(-1)[marked[inside]]
    missed = turned[y, x] != marks
    for row, column, joint in zip(y[missed].tolist(), x[missed].tolist(), marks[missed].tolist(), strict=True):
        top, left = max(row - 1, 0), max(column - 1, 0)
        around = turned[top : row + 2, left : column + 2]
        if joint not in around.ravel().tolist() and not around.all():
            free = np.argwhere(around == 0)
            around[tuple(free[abs(free - (row - top, column - left)).sum(axis=1).argmin()])] = joint
