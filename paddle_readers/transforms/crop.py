"""Cutting a window out of each picture."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any, cast

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import KEYED, LIGHT
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import DataError, require_choice, whole_number
from paddle_readers.randomness import Draws
from paddle_readers.transforms.arguments import numbers_of, size_of
from paddle_readers.transforms.base import settle
from paddle_readers.transforms.pictures import Geometric, Pictures, Pixels, Sides


@dataclass(frozen=True)
class CenterCrop(Geometric, cost=LIGHT):
    """Cuts ``size``, ``(height, width)`` or one side of a square, from the middle; a smaller picture is padded.

    >>> CenterCrop((1, 2))(np.arange(12).reshape(3, 4)).tolist()
    [[5, 6]]
    """

    size: Any

    def __post_init__(self) -> None:
        settle(self, size=size_of(self.size))

    def _size_after(self, size: Sides) -> Sides:
        return tuple(self.size)

    def _move(self, pictures: Pictures, draws: Draws) -> Pixels:
        spare = np.subtract(pictures.size, self.size)
        corner = np.where(spare < 0, -(-spare // 2), np.rint(spare / 2)).astype(np.int64)
        return _cut(pictures, np.tile(corner, (len(pictures.pixels), 1)), self.size, fill=(0,))


@dataclass(frozen=True)
class RandomCrop(Geometric, cost=KEYED):
    """Pads each picture, then cuts ``size`` from a random place.

    ``padding`` is one number, ``(left and right, top and bottom)`` or ``(left, top, right, bottom)``. ``fill`` is in
    the image's own units; masks get background. A ``padding_mode`` of ``"edge"``, ``"reflect"`` or ``"symmetric"``
    extends the mask along with the image, but never repeats a joint.

    >>> RandomCrop(28, padding=2)(np.ones((1, 28, 28), np.float32)).shape
    (1, 28, 28)
    """

    size: Any
    padding: Any = None
    pad_if_needed: bool = False
    fill: Any = 0
    padding_mode: str = "constant"

    def __post_init__(self) -> None:
        require_choice("padding_mode", self.padding_mode, ("constant", "edge", "reflect", "symmetric"))
        sides = numbers_of("padding", 0 if self.padding is None else self.padding)
        if len(sides) not in (1, 2, 4):
            raise DataError(f"padding is one, two or four numbers, not {self.padding!r}.")
        padding = tuple(whole_number("Each side of padding", side, 0) for side in sides) * (4 // len(sides))
        settle(self, size=size_of(self.size), padding=padding, fill=numbers_of("fill", self.fill))

    def _size_after(self, size: Sides) -> Sides:
        return tuple(self.size)

    def _move(self, pictures: Pictures, draws: Draws) -> Pixels:
        margins = self._margins(pictures)
        places = pictures.size + margins.sum(axis=1) - self.size + 1
        corners = draws.uniform(2, 0, places).astype(np.int64)
        if self.padding_mode == "constant" or pictures.role == "joints":
            return _cut(pictures, corners - margins[:, 0], self.size, self.fill)
        extended = np.pad(pictures.pixels, ((0, 0), (0, 0), *margins, (0, 0)), cast(Any, self.padding_mode))
        return _cut(replace(pictures, pixels=extended), corners, self.size, self.fill)

    def _margins(self, pictures: Pictures) -> NDArray[np.int64]:
        """Above and below, then left and right."""
        left, top, right, bottom = self.padding
        padded = pictures.size[0] + top + bottom, pictures.size[1] + left + right
        rows, columns = (max(want - have, 0) for want, have in zip(self.size, padded, strict=True))
        if (rows or columns) and not self.pad_if_needed:
            raise DataError(
                f"its size with padding is {padded}, too small for a crop of {self.size}. "
                "Pass pad_if_needed=True, or put a Resize before it."
            )
        return np.array([[top + rows, bottom + rows], [left + columns, right + columns]], np.int64)


def _cut(pictures: Pictures, corners: NDArray[np.int64], size: Size, fill: Sequence[float]) -> Pixels:
    """Return the window at each sample's ``(top, left)``, with background where it lies outside the picture."""
    windows = pictures.blank(size)
    starts, stops = corners.clip(0, pictures.size), (corners + size).clip(0, pictures.size)
    if (stops - starts != size).any():
        windows[:] = pictures.background(fill).repeat(size[1], axis=3)  # Whole rows copy faster than pixels.
    boxes = np.concatenate([starts, stops, starts - corners], axis=1).tolist()
    for source, window, (top, left, bottom, right, y, x) in zip(pictures.pixels, windows, boxes, strict=True):
        window[:, y : y + bottom - top, x : x + right - left] = source[:, top:bottom, left:right]
    return windows
