"""Resizing."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_readers.cost import KEYED, THREADED
from paddle_readers.errors import require_choice, whole_number
from paddle_readers.randomness import Draws
from paddle_readers.transforms.arguments import height_and_width, interval
from paddle_readers.transforms.base import settle
from paddle_readers.transforms.chain import Geometric, Sides
from paddle_readers.transforms.moves import Cut, Move, Pairs, Scale

_INTERPOLATIONS = ("nearest", "bilinear", "bicubic", "lanczos", "hamming", "box", "area")
_ATTEMPTS = 10


@dataclass(frozen=True)
class Resize(Geometric, cost=THREADED):
    """Resizes to ``(height, width)``; one number is the shorter side, and keeps the proportions.

    ``interpolation`` is for images. A mask gains no new class, and a joint of one pixel survives.

    >>> Resize(10)(np.zeros((3, 40, 60), np.float32)).shape
    (3, 10, 15)
    """

    size: Any
    interpolation: str = "bilinear"

    needs_one_size = False

    def __post_init__(self) -> None:
        require_choice("interpolation", self.interpolation, _INTERPOLATIONS)
        settle(self, size=height_and_width(self.size) if np.iterable(self.size) else whole_number("size", self.size, 1))

    def size_after(self, size: Sides) -> Sides:
        return (None, None) if isinstance(self.size, int) else tuple(self.size)

    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        if isinstance(self.size, int):
            return [Scale(sizes * self.size // sizes.min(axis=1, keepdims=True), self.interpolation)]
        return [Scale(np.tile(self.size, (len(sizes), 1)), self.interpolation)]


@dataclass(frozen=True)
class RandomScale(Geometric, cost=THREADED | KEYED):
    """Resizes by a random factor from the pair ``scale``, keeping the proportions. Sizes differ until a crop.

    >>> RandomScale((2, 2))(np.zeros((3, 4, 6), np.float32)).shape
    (3, 8, 12)
    """

    scale: Any = (0.5, 2.0)
    interpolation: str = "bilinear"

    needs_one_size = False

    def __post_init__(self) -> None:
        require_choice("interpolation", self.interpolation, _INTERPOLATIONS)
        settle(self, scale=interval("scale", self.scale, 1e-3, 100))

    def size_after(self, size: Sides) -> Sides:
        return None, None

    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        scaled = np.rint(sizes * draws.uniform(1, *self.scale)).astype(np.int64)
        return [Scale(np.maximum(scaled, 1), self.interpolation)]


@dataclass(frozen=True)
class RandomResizedCrop(Geometric, cost=THREADED | KEYED):
    """Cuts a random share, ``scale``, of the area, with a random ``ratio`` of width to height, and resizes it.

    ``size`` is ``(height, width)`` or one side of a square.

    >>> RandomResizedCrop(16, scale=(0.5, 1))(np.zeros((40, 60, 3), np.uint8)).shape
    (16, 16, 3)
    """

    size: Any
    scale: Any = (0.08, 1.0)
    ratio: Any = (3 / 4, 4 / 3)
    interpolation: str = "bilinear"

    def __post_init__(self) -> None:
        require_choice("interpolation", self.interpolation, _INTERPOLATIONS)
        scale, ratio = interval("scale", self.scale, 0, math.inf), interval("ratio", self.ratio, 1e-6, 1e6)
        settle(self, size=height_and_width(self.size), scale=scale, ratio=ratio)

    def size_after(self, size: Sides) -> Sides:
        return tuple(self.size)

    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        corners, sides = random_boxes(sizes, draws, self.scale, self.ratio)
        heights, widths = sizes.T
        largest = np.rint(np.stack([widths / self.ratio[0], heights * self.ratio[1]], axis=1)).astype(np.int64)
        # Where no attempt fits, the box is the largest in the middle.
        is_found = sides.all(axis=1, keepdims=True)
        sides = np.where(is_found, sides, largest.clip(1, sizes))
        corners = np.where(is_found, corners, (sizes - sides) // 2)
        return [Cut(sides, (0,), corners), Scale(np.tile(self.size, (len(sizes), 1)), self.interpolation)]


def random_boxes(sizes: Pairs, draws: Draws, scale: Any, ratio: Any) -> tuple[Pairs, Pairs]:
    """Return the corner and the sides of a box in each picture: the first of some attempts that fits, or zeros."""
    areas = draws.fork("area").uniform(_ATTEMPTS, *scale) * sizes[:, :1] * sizes[:, 1:]
    ratios = np.exp(draws.fork("ratio").uniform(_ATTEMPTS, *np.log(ratio)))
    attempts = np.rint(np.sqrt(np.stack([areas / ratios, areas * ratios], axis=2))).astype(np.int64)
    fits: Any = ((attempts > 0) & (attempts <= sizes[:, None])).all(axis=2)
    sides = attempts[np.arange(len(fits)), fits.argmax(axis=1)] * fits.any(axis=1, keepdims=True)
    return draws.uniform(2, 0, sizes - sides + 1).astype(np.int64), sides
