"""Resizing: antialiased for images, and by the decoders' rules for masks and joints."""

from __future__ import annotations

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import KEYED, THREADED
from paddle_readers.decoders.mask import Joints, Mask
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import require_choice, whole_number
from paddle_readers.randomness import Draws
from paddle_readers.transforms.arguments import interval, size_of
from paddle_readers.transforms.base import settle
from paddle_readers.transforms.pictures import Geometric, Pictures, Pixels, Sides, to_dtype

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
        settle(self, size=size_of(self.size) if np.iterable(self.size) else whole_number("size", self.size, 1))

    def _size_after(self, size: Sides) -> Sides:
        return (None, None) if isinstance(self.size, int) else tuple(self.size)

    def _move(self, pictures: Pictures, draws: Draws) -> Pixels:
        size = self.size
        if isinstance(size, int):
            size = tuple(side * size // min(pictures.size) for side in pictures.size)
        if size == pictures.size:
            return pictures.pixels
        resized = pictures.blank(size)
        for source, target in zip(pictures.pixels, resized, strict=True):
            _resize(source, target, pictures.role, self.interpolation)
        return resized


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
        settle(self, size=size_of(self.size), scale=scale, ratio=ratio)

    def _size_after(self, size: Sides) -> Sides:
        return tuple(self.size)

    def _move(self, pictures: Pictures, draws: Draws) -> Pixels:
        resized = pictures.blank(self.size)
        for position, (top, left, height, width) in enumerate(self._boxes(pictures.size, draws).tolist()):
            window = pictures.pixels[position, :, top : top + height, left : left + width]
            _resize(window, resized[position], pictures.role, self.interpolation)
        return resized

    def _boxes(self, size: Size, draws: Draws) -> NDArray[np.int64]:
        """Take the first of some attempts that fits, and the largest central box if none does."""
        height, width = size
        areas = draws.fork("area").uniform(_ATTEMPTS, *self.scale) * height * width
        ratios = np.exp(draws.fork("ratio").uniform(_ATTEMPTS, *np.log(self.ratio)))
        attempts = np.rint(np.sqrt(np.stack([areas / ratios, areas * ratios], axis=2))).astype(np.int64)
        fits: Any = ((attempts > 0) & (attempts <= size)).all(axis=2)
        largest = np.clip([round(width / self.ratio[0]), round(height * self.ratio[1])], 1, size)
        is_found = fits.any(axis=1, keepdims=True)
        sides = np.where(is_found, attempts[np.arange(len(fits)), fits.argmax(axis=1)], largest)
        spare = np.subtract(size, sides)
        corners = np.where(is_found, draws.uniform(2, 0, spare + 1).astype(np.int64), spare // 2)
        return np.concatenate([corners, sides], axis=1)


def _resize(source: Pixels, target: Pixels, role: str | None, interpolation: str) -> None:
    """Fill one sample's ``(planes, height, width, depth)`` from another's."""
    height, width = target.shape[1:3]
    if role == "joints":
        target[0, :, :, 0] = Joints((height, width)).compact(source[0, :, :, 0])
    elif role == "mask" or interpolation == "nearest":
        target[:] = source.take(_picks(source.shape[1], height), 1).take(_picks(source.shape[2], width), 2)
    else:
        for plane, result in zip(source, target, strict=True):
            _interpolate(plane, result, interpolation)


@lru_cache(maxsize=4096)
def _picks(have: int, want: int) -> NDArray[np.int64]:
    """The pixels along an axis that the mask decoder keeps."""
    picks: NDArray[np.int64] = Mask((1, want))(np.arange(have)[None])[0]
    return picks


def _interpolate(source: Pixels, target: Pixels, interpolation: str) -> None:
    import cv2
    import PIL.Image

    height, width, depth = target.shape
    source = source if source.dtype == np.uint8 else source.astype(np.float32, copy=False)
    if interpolation == "bilinear" and height >= source.shape[0] and width >= source.shape[1]:
        # There is nothing to antialias, so OpenCV gives what Pillow would, and sooner.
        target[:] = to_dtype(cv2.resize(source, (width, height)).reshape(target.shape), target.dtype)
        return
    method = PIL.Image.Resampling["BOX" if interpolation == "area" else interpolation.upper()]
    is_rgb = depth == 3 and source.dtype == np.uint8
    for channels in [slice(None)] if is_rgb else range(depth):
        resized = PIL.Image.fromarray(source[:, :, channels]).resize((width, height), method)
        target[:, :, channels] = to_dtype(np.asarray(resized), target.dtype)
