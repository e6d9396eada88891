"""Cutting a window out of each picture, and padding."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_readers.cost import KEYED, LIGHT
from paddle_readers.errors import DataError, SampleError, require_choice, whole_number
from paddle_readers.randomness import Draws
from paddle_readers.transforms.arguments import height_and_width, numbers_of
from paddle_readers.transforms.base import settle
from paddle_readers.transforms.chain import Geometric, Sides
from paddle_readers.transforms.moves import Cut, Extend, Move, Pairs


@dataclass(frozen=True)
class CenterCrop(Geometric, cost=LIGHT):
    """Cuts ``size``, ``(height, width)`` or one side of a square, from the middle; a smaller picture is padded.

    >>> CenterCrop((1, 2))(np.arange(12).reshape(3, 4)).tolist()
    [[5, 6]]
    """

    size: Any

    def __post_init__(self) -> None:
        settle(self, size=height_and_width(self.size))

    def size_after(self, size: Sides) -> Sides:
        return tuple(self.size)

    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        spare = sizes - self.size
        corners = np.where(spare < 0, -(-spare // 2), np.rint(spare / 2)).astype(np.int64)
        return [Cut(sizes - spare, (0,), corners)]


@dataclass(frozen=True)
class Pad(Geometric, cost=LIGHT):
    """Adds a border: one width, ``(left and right, top and bottom)`` or ``(left, top, right, bottom)``.

    ``fill`` is in the image's own units; masks get background. A ``padding_mode`` of ``"edge"``, ``"reflect"`` or
    ``"symmetric"`` extends the mask along with the image, but never repeats a joint.

    >>> Pad((1, 0), fill=9)([[1, 2]]).tolist()
    [[9, 1, 2, 9]]
    """

    padding: Any
    fill: Any = 0
    padding_mode: str = "constant"

    def __post_init__(self) -> None:
        settle(self, padding=_checked_padding(self.padding, self.padding_mode), fill=numbers_of("fill", self.fill))

    def size_after(self, size: Sides) -> Sides:
        left, top, right, bottom = self.padding
        return tuple(side and side + more for side, more in zip(size, (top + bottom, left + right), strict=True))

    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        left, top, right, bottom = self.padding
        before, padded = np.tile([top, left], (len(sizes), 1)), sizes + np.array([top + bottom, left + right])
        is_constant = self.padding_mode == "constant"
        return [Cut(padded, self.fill, -before) if is_constant else Extend(padded, before, self.padding_mode)]


@dataclass(frozen=True)
class RandomCrop(Geometric, cost=KEYED):
    """Pads each picture, then cuts ``size`` from a random place.

    ``padding``, ``fill`` and ``padding_mode`` are those of ``Pad``. ``pad_if_needed`` pads a small picture further.

    >>> RandomCrop(28, padding=2)(np.ones((1, 28, 28), np.float32)).shape
    (1, 28, 28)
    """

    size: Any
    padding: Any = None
    pad_if_needed: bool = False
    fill: Any = 0
    padding_mode: str = "constant"

    def __post_init__(self) -> None:
        padding = _checked_padding(0 if self.padding is None else self.padding, self.padding_mode)
        settle(self, size=height_and_width(self.size), padding=padding, fill=numbers_of("fill", self.fill))

    def size_after(self, size: Sides) -> Sides:
        return tuple(self.size)

    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        left, top, right, bottom = self.padding
        padded = sizes + np.array([top + bottom, left + right])
        lacking = np.maximum(self.size - padded, 0)
        if not self.pad_if_needed and lacking.any():
            row = int(lacking.any(axis=1).argmax())
            raise SampleError(
                f"its size with padding is {tuple(padded[row].tolist())}, too small for a crop of {self.size}. "
                "Pass pad_if_needed=True, or put a Resize before it.",
                int(draws.indices[row]),
            )
        before, padded = lacking + np.array([top, left]), padded + 2 * lacking
        corners = draws.uniform(2, 0, padded - self.size + 1).astype(np.int64)
        cropped = np.tile(self.size, (len(sizes), 1))
        if self.padding_mode == "constant":
            return [Cut(cropped, self.fill, corners - before)]
        return [Extend(padded, before, self.padding_mode), Cut(cropped, (0,), corners)]


def _checked_padding(padding: Any, mode: str) -> tuple[int, ...]:
    require_choice("padding_mode", mode, ("constant", "edge", "reflect", "symmetric"))
    sides = numbers_of("padding", padding)
    if len(sides) not in (1, 2, 4):
        raise DataError(f"padding is one, two or four numbers, not {padding!r}.")
    return tuple(whole_number("Each side of padding", side, 0) for side in sides) * (4 // len(sides))
