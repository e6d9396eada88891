"""The five things that geometric transforms do to pictures, each with its numbers for every sample of a batch."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass, fields, replace
from functools import lru_cache
from typing import Any, TypeVar, cast

import numpy as np
from numpy.typing import NDArray

from paddle_readers.decoders.mask import Joints, Mask
from paddle_readers.decoders.pixels import Span
from paddle_readers.transforms.pictures import Pictures, Pixels, to_dtype
from paddle_readers.transforms.warping import restore_joints, warp

Pairs = NDArray[np.int64]
"""``(samples, 2)``: a height and a width, or a row and a column, for each sample."""

Matrices = NDArray[np.float64]
"""``(samples, 3, 3)``, each from an old ``(x, y, 1)`` to a new one."""

Swaps = tuple[tuple[int, int], ...]

Self = TypeVar("Self", bound="Move")


@dataclass(frozen=True, eq=False)
class Move(ABC):
    """``sizes`` are those of the results. Every array among a move's fields has one row for each sample."""

    sizes: Pairs

    @abstractmethod
    def apply(self, pictures: Pictures) -> Pixels:
        """Return the new pixels of samples whose results have one size. The old ones may be overwritten."""

    @abstractmethod
    def placing(self, sizes: Pairs) -> Matrices:
        """Say where the points of pictures of these sizes go, measured from the corner of the first pixel."""

    def __getitem__(self: Self, rows: slice) -> Self:
        own = ((field.name, getattr(self, field.name)) for field in fields(self))
        return replace(self, **{name: value[rows] for name, value in own if isinstance(value, np.ndarray)})

    @property
    def size(self) -> tuple[int, int]:
        height, width = self.sizes[0].tolist()
        return height, width


@dataclass(frozen=True, eq=False)
class FillingMove(Move):
    """A move that may bring in pixels from outside the picture: ``fill`` for an image, and background for the rest."""

    fill: tuple[float, ...]


@dataclass(frozen=True, eq=False)
class Cut(FillingMove):
    """Takes the window at each sample's ``(top, left)``, which may lie outside the picture."""

    corners: Pairs

    def apply(self, pictures: Pictures) -> Pixels:
        size, corners = self.size, self.corners
        windows = pictures.blank(size)
        starts, stops = corners.clip(0, pictures.size), (corners + size).clip(0, pictures.size)
        if (stops - starts != size).any():
            windows[:] = pictures.background(self.fill).repeat(size[1], axis=3)  # Whole rows copy faster than pixels.
        boxes = np.concatenate([starts, stops, starts - corners], axis=1).tolist()
        for source, window, (top, left, bottom, right, y, x) in zip(pictures.pixels, windows, boxes, strict=True):
            window[:, y : y + bottom - top, x : x + right - left] = source[:, top:bottom, left:right]
        return windows

    def placing(self, sizes: Pairs) -> Matrices:
        return _level(1, -self.corners)


@dataclass(frozen=True, eq=False)
class Extend(Move):
    """Continues each picture beyond its edges by a ``mode`` of ``np.pad``, ``before`` pixels up and to the left."""

    before: Pairs
    mode: str

    def apply(self, pictures: Pictures) -> Pixels:
        margins = np.stack([self.before[0], self.sizes[0] - self.before[0] - pictures.size], axis=1)
        mode = "constant" if pictures.role == "joints" else self.mode  # A joint is never repeated.
        extended: Pixels = np.pad(pictures.pixels, ((0, 0), (0, 0), *margins, (0, 0)), cast(Any, mode))
        return extended

    def placing(self, sizes: Pairs) -> Matrices:
        return _level(1, self.before)


@dataclass(frozen=True, eq=False)
class Mirror(Move):
    """Reverses the rows (``axis`` 0) or the columns (1) of the ``chosen`` samples.

    Their joints trade numbers by ``swaps``, and their points trade places by ``point_swaps``, or else by their names.
    """

    axis: int
    chosen: NDArray[np.bool_]
    swaps: Swaps
    point_swaps: Swaps | None

    def apply(self, pictures: Pictures) -> Pixels:
        import cv2

        pixels = pictures.pixels
        # As bytes, since OpenCV lacks some dtypes, and mirrors much faster than numpy does.
        rows = pixels.view(np.uint8).reshape(len(pixels), -1, pictures.size[1], pixels.shape[4] * pixels.itemsize)
        for position in np.flatnonzero(self.chosen).tolist():
            if self.axis:
                cv2.flip(rows[position], 1, rows[position])
            else:
                pixels[position] = pixels[position, :, ::-1]
            if pictures.role == "joints" and self.swaps:
                self._swap(pixels[position].reshape(-1))
        return pixels

    def placing(self, sizes: Pairs) -> Matrices:
        are_reversed = self.chosen[:, None] & (np.arange(2) == self.axis)
        return _level(1 - 2 * are_reversed, sizes * are_reversed)

    def _swap(self, joints: Pixels) -> None:
        marked = np.flatnonzero(joints != 0)
        numbers = joints[marked]
        for left, right in self.swaps:
            joints[marked[numbers == left]], joints[marked[numbers == right]] = right, left


@dataclass(frozen=True, eq=False)
class Scale(Move):
    """Resizes: with antialiasing for images, and by the decoders' rules for masks and joints."""

    interpolation: str

    def apply(self, pictures: Pictures) -> Pixels:
        height, width = self.size
        if (height, width) == pictures.size:
            return pictures.pixels
        if pictures.role == "mask" or (pictures.role == "image" and self.interpolation == "nearest"):
            return pictures.pixels.take(_picks(pictures.size[0], height), 2).take(_picks(pictures.size[1], width), 3)
        resized = pictures.blank((height, width))
        for source, target in zip(pictures.pixels, resized, strict=True):
            if pictures.role == "joints":
                target[0, :, :, 0] = Joints((height, width)).compact(source[0, :, :, 0])
            else:
                _interpolate(source, target, self.interpolation)
        return resized

    def placing(self, sizes: Pairs) -> Matrices:
        return _level(self.sizes / sizes, np.zeros_like(sizes))


@dataclass(frozen=True, eq=False)
class Warp(FillingMove):
    """Moves each pixel by a 3 × 3 matrix, from its old ``(x, y, 1)`` to its new one."""

    matrices: Matrices
    interpolation: str

    def apply(self, pictures: Pictures) -> Pixels:
        warped = pictures.blank(self.size)
        interpolation = self.interpolation if pictures.role == "image" else "nearest"
        backgrounds = pictures.background(self.fill).reshape(len(warped), -1).tolist()
        are_still = ((self.matrices == np.eye(3)).all(axis=(1, 2)) & (self.size == pictures.size)).tolist()
        for position, (source, target) in enumerate(zip(pictures.pixels, warped, strict=True)):
            if are_still[position]:
                target[:] = source
                continue
            warp(source, target, self.matrices[position], backgrounds[position], interpolation)
            if pictures.role == "joints":
                restore_joints(source[0, :, :, 0], target[0, :, :, 0], self.matrices[position])
        return warped

    def placing(self, sizes: Pairs) -> Matrices:
        half = np.full(sizes.shape, 0.5)  # The matrices count from the centre of the first pixel.
        return _level(1, half) @ self.matrices @ _level(1, -half)


def _level(factors: Any, shifts: NDArray[Any]) -> Matrices:
    """Return the matrices that scale and then shift; both come as pairs for the rows and the columns."""
    matrices = np.tile(np.eye(3), (len(shifts), 1, 1))
    matrices[:, [1, 0], [1, 0]], matrices[:, [1, 0], 2] = factors, shifts
    return matrices


@lru_cache(maxsize=4096)
def _picks(have: int, want: int) -> NDArray[np.int64]:
    """The pixels along an axis that the mask decoder keeps."""
    picks: NDArray[np.int64] = Mask((1, want))(np.arange(have)[None])[0]
    return picks


def _interpolate(source: Pixels, target: Pixels, interpolation: str) -> None:
    """Fill one sample's ``(planes, height, width, depth)`` from another's."""
    import cv2
    import PIL.Image

    from paddle_readers.decoders.antialiasing import pillow_filter, resize_bytes

    _, height, width, depth = target.shape
    spans = Span(0, source.shape[1], height), Span(0, source.shape[2], width)
    if source.dtype == np.uint8 and len(source) == 3 and depth == 1:  # Three channels take no longer than one.
        cv2.split(resize_bytes(cv2.merge(list(source)), *spans, interpolation), list(target))
        return
    for plane, result in zip(source, target, strict=True):
        if source.dtype == np.uint8:
            for channels in [slice(None)] if depth == 3 else [slice(at, at + 1) for at in range(depth)]:
                result[:, :, channels] = resize_bytes(plane[:, :, channels], *spans, interpolation)
        elif interpolation == "bilinear" and height >= plane.shape[0] and width >= plane.shape[1]:
            # There is nothing to antialias, so OpenCV gives what Pillow would, and sooner.
            enlarged = cv2.resize(plane.astype(np.float32, copy=False), (width, height))
            result[:] = to_dtype(enlarged.reshape(result.shape), result.dtype)
        else:
            for channel in range(depth):
                floats = PIL.Image.fromarray(plane[:, :, channel].astype(np.float32, copy=False))
                resized = np.asarray(floats.resize((width, height), pillow_filter(interpolation)))
                result[:, :, channel] = to_dtype(resized, result.dtype)
