"""Turning, shearing and tilting pictures."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import KEYED, THREADED
from paddle_readers.errors import DataError, require_choice
from paddle_readers.randomness import Draws
from paddle_readers.transforms.arguments import interval, number_in, numbers_of
from paddle_readers.transforms.base import Transform, settle
from paddle_readers.transforms.chain import Geometric, Sides
from paddle_readers.transforms.moves import Move, Pairs, Warp
from paddle_readers.transforms.warping import WARP_INTERPOLATIONS

Floats = NDArray[np.float64]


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
        settle_warp(self, self.interpolation, self.fill)
        settle(self, degrees=_angles("degrees", self.degrees), center=_point(self.center))

    def size_after(self, size: Sides) -> Sides:
        return (None, None) if self.expand else size

    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        linear = turns(np.radians(draws.uniform(1, *self.degrees)[:, 0]))
        if not self.expand:
            return [Warp(sizes, self.fill, about(linear, centres(sizes, self.center)), self.interpolation)]
        grown = np.ceil((abs(linear) * sizes[:, None, ::-1]).sum(axis=2) - 1e-6).astype(np.int64)[:, ::-1]
        return [Warp(grown, self.fill, about(linear, centres(sizes), centres(grown)), self.interpolation)]


@dataclass(frozen=True)
class RandomAffine(Geometric, cost=THREADED | KEYED):
    """Shears, scales, turns and shifts each sample about its ``center``. Angles are clockwise, as in Paddle's.

    ``degrees`` is ±one angle or a ``(least, most)`` pair. ``translate`` is the largest shift ``(x, y)`` as shares of
    width and height, and ``scale`` a pair of factors. ``shear`` is angles along x, or four with those along y.

    >>> RandomAffine((90, 90))([[1, 2], [3, 4]]).tolist()
    [[3, 1], [4, 2]]
    """

    degrees: Any
    translate: Any = None
    scale: Any = None
    shear: Any = None
    interpolation: str = "nearest"
    fill: Any = 0
    center: Any = None

    def __post_init__(self) -> None:
        settle_warp(self, self.interpolation, self.fill)
        shifts = numbers_of("translate", (0, 0) if self.translate is None else self.translate)
        if len(shifts) != 2 or not all(0 <= shift <= 1 for shift in shifts):
            raise DataError(f"translate is (x, y), as shares of width and height from 0 to 1; got {self.translate!r}.")
        shear = numbers_of("shear", 0 if self.shear is None else self.shear)
        along: list[Any] = [shear[0], 0] if len(shear) == 1 else [shear[:2], shear[2:] or 0]
        settle(
            self,
            degrees=_angles("degrees", self.degrees),
            translate=shifts,
            scale=interval("scale", (1, 1) if self.scale is None else self.scale, 1e-3, 100),
            shear=tuple(end for angles in along for end in interval("shear", angles, -89, 89, centre=0)),
            center=_point(self.center),
        )

    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        ranges = np.array([self.degrees, self.shear[:2], self.shear[2:], self.scale])
        *angles, factors = draws.uniform(4, *ranges.T).T
        turn, along_x, along_y = np.radians(angles)
        linear = factors[:, None, None] * turns(-turn) @ shears(0, -np.tan(along_y)) @ shears(-np.tan(along_x), 0)
        shifts = np.trunc(draws.fork("shift").uniform(2, -1, 1) * self.translate * sizes[:, ::-1])
        middles = centres(sizes, self.center)
        return [Warp(sizes, self.fill, about(linear, middles, middles + shifts), self.interpolation)]


@dataclass(frozen=True)
class RandomPerspective(Geometric, cost=THREADED | KEYED):
    """With probability ``prob``, moves each corner inwards by up to ``distortion_scale`` of the way to the middle.

    >>> RandomPerspective(prob=1)(np.ones((3, 40, 60), np.float32)).shape
    (3, 40, 60)
    """

    prob: float = 0.5
    distortion_scale: float = 0.5
    interpolation: str = "nearest"
    fill: Any = 0

    def __post_init__(self) -> None:
        settle_warp(self, self.interpolation, self.fill)
        distortion = number_in("distortion_scale", self.distortion_scale, 0, 1)
        settle(self, prob=number_in("prob", self.prob, 0, 1), distortion_scale=distortion)

    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        import cv2

        square = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])
        corners = square * (sizes[:, None, ::-1] - 1)
        reach = np.trunc(self.distortion_scale * ((sizes[:, None, ::-1] - 2).clip(0) // 2))  # No two corners meet.
        moved = corners + (1 - 2 * square) * np.trunc(draws.fork("corners").uniform(8).reshape(-1, 4, 2) * (reach + 1))
        matrices = np.tile(np.eye(3), (len(sizes), 1, 1))
        for row in np.flatnonzero((draws.uniform(1)[:, 0] < self.prob) & reach.all(axis=(1, 2))).tolist():
            matrices[row] = cv2.getPerspectiveTransform(corners[row].astype(np.float32), moved[row].astype(np.float32))
        return [Warp(sizes, self.fill, matrices, self.interpolation)]


def turns(angles: Floats) -> Floats:
    """Return the 2 × 2 matrices that turn ``(x, y)`` anticlockwise on the screen, where y runs down."""
    cos, sin = np.cos(angles), np.sin(angles)
    return np.array([[cos, sin], [-sin, cos]]).transpose(2, 0, 1)


def shears(along_x: Any, along_y: Any) -> Floats:
    """Return the 2 × 2 matrices that add these multiples of y to x, and of x to y."""
    along_x, along_y, ones = np.broadcast_arrays(along_x, along_y, 1.0)
    return np.array([[ones, along_x], [along_y, ones]]).transpose(2, 0, 1)


def centres(sizes: Pairs, center: tuple[float, ...] | None = None) -> Floats:
    """Return the ``(x, y)`` of each picture's middle, or of a point from its corner, among its pixels' centres."""
    return (sizes[:, ::-1] / 2 if center is None else np.tile(center, (len(sizes), 1))) - 0.5


def about(linear: Floats, old: Floats, new: Floats | None = None) -> Floats:
    """Return the 3 × 3 matrices that do ``linear`` about a point, and take that point to ``new``."""
    matrices = np.tile(np.eye(3), (len(linear), 1, 1))
    matrices[:, :2, :2] = linear
    matrices[:, :2, 2] = (old if new is None else new) - (linear * old[:, None]).sum(axis=2)
    return matrices


def settle_warp(transform: Transform, interpolation: str, fill: Any) -> None:
    """Check the two arguments that every warping transform has."""
    require_choice("interpolation", interpolation, tuple(WARP_INTERPOLATIONS))
    settle(transform, fill=numbers_of("fill", 0 if fill is None else fill))


def _angles(name: str, degrees: Any) -> tuple[float, float]:
    return interval(name, degrees, -math.inf, math.inf, centre=0)


def _point(center: Any) -> tuple[float, ...] | None:
    point = None if center is None else numbers_of("center", center)
    if point is not None and len(point) != 2:
        raise DataError(f"center is (x, y), not {center!r}.")
    return point
