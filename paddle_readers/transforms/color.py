"""Changing the values of an image's pixels."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import KEYED, LIGHT, THREADED
from paddle_readers.errors import DataError
from paddle_readers.randomness import Draws
from paddle_readers.schema import Spec
from paddle_readers.transforms.arguments import height_and_width, interval, numbers_of
from paddle_readers.transforms.base import settle
from paddle_readers.transforms.chain import Recolouring
from paddle_readers.transforms.pictures import Pictures, to_dtype

Floats = NDArray[np.float32]

_OVERSHOOT = 0.3  # Bicubic and Lanczos resizing leave [0, 1] by less than this.


@dataclass(frozen=True)
class ColorJitter(Recolouring, cost=THREADED | KEYED):
    """Changes brightness, contrast, saturation and hue by random amounts, in a random order.

    A number ``x`` means a factor from ``1 - x`` to ``1 + x``; for ``hue``, a shift within ±``x`` of the colour circle,
    up to 0.5. Each also takes a ``(least, most)`` pair. Images are uint8 or run from 0 to 1, so normalise afterwards.

    >>> ColorJitter(brightness=(2, 2))(np.array([[50, 200]], np.uint8)).tolist()
    [[100, 255]]
    """

    brightness: Any = 0
    contrast: Any = 0
    saturation: Any = 0
    hue: Any = 0

    roles = ("image",)

    def __post_init__(self) -> None:
        for name in ("brightness", "contrast", "saturation"):
            settle(self, **{name: interval(name, getattr(self, name), 0, math.inf, centre=1)})
        settle(self, hue=interval("hue", self.hue, -0.5, 0.5, centre=0))

    def recolour(self, pictures: Pictures, draws: Draws) -> Pictures:
        white = white_of(pictures, "ColorJitter")
        ranges = np.array([self.brightness, self.contrast, self.saturation, self.hue])
        amounts = draws.uniform(4, *ranges.T).astype(np.float32)
        is_active = (ranges.T != (1, 1, 1, 0)).any(axis=0) & (np.arange(4) < (2 if pictures.channels == 1 else 4))
        orders = np.flatnonzero(is_active)[draws.fork("order").uniform(4)[:, is_active].argsort(axis=1)]
        channels = np.moveaxis(pictures.pixels, 4, 2).reshape(len(amounts), -1, *pictures.size)[:, :3]  # A view.
        # Samples with the same order go together: few of them if they are large, and many if they are grey.
        for order in set(map(tuple, orders.tolist())):
            rows = np.flatnonzero((orders == order).all(axis=1))
            images = np.divide(channels[rows], white, dtype=np.float32, order="C")
            for change in order:
                _CHANGES[change](images, amounts[rows, change, None, None, None])
                np.clip(images, 0, 1, out=images)
            channels[rows] = images if white == 1 else np.rint(np.multiply(images, white, out=images), out=images)
        return pictures


@dataclass(frozen=True)
class Grayscale(Recolouring, cost=LIGHT):
    """Gives the brightness, weighted as Pillow's, in one channel or three.

    >>> Grayscale()(np.array([[[255, 0, 0]]], np.uint8).repeat(2, 0).repeat(2, 1))[0, 0].tolist()
    [76]
    """

    num_output_channels: int = 1

    def __post_init__(self) -> None:
        if self.num_output_channels not in (1, 3):
            raise DataError(f"num_output_channels must be 1 or 3, not {self.num_output_channels!r}.")

    def output_spec(self, spec: Spec) -> Spec:
        if spec.shape is None or spec.layout is None:
            return replace(spec, shape=None)
        count = self.num_output_channels
        return replace(spec, shape=(count, *spec.shape[1:]) if spec.layout == "CHW" else (*spec.shape[:2], count))

    def recolour(self, pictures: Pictures, draws: Draws) -> Pictures:
        if pictures.channels not in (1, 3, 4):
            raise DataError(f"Grayscale needs a grey or RGB image, not one of {pictures.channels} channels.")
        pixels, count = pictures.pixels, self.num_output_channels
        grey = to_dtype(_grey(np.moveaxis(pixels, 4, 2).reshape(len(pixels), -1, *pictures.size)[:, :3]), pixels.dtype)
        layout = "CHW" if pictures.layout == "HW" and count > 1 else pictures.layout
        return replace(pictures, pixels=grey[..., None].repeat(count, 1 if layout == "CHW" else 4), layout=layout)


@dataclass(frozen=True)
class GaussianBlur(Recolouring, cost=THREADED | KEYED):
    """Blurs by ``sigma`` pixels, one number or a ``(least, most)`` pair to draw from.

    ``kernel_size``, an odd number or ``(height, width)``, limits its reach; by default it follows from sigma.

    >>> GaussianBlur(3, sigma=1)(np.array([[0, 0, 90, 0, 0]], np.uint8)).tolist()
    [[0, 25, 41, 25, 0]]
    """

    kernel_size: Any = None
    sigma: Any = (0.1, 2.0)

    def __post_init__(self) -> None:
        sides = None if self.kernel_size is None else height_and_width(self.kernel_size)
        if sides is not None and not all(side % 2 for side in sides):
            raise DataError(f"kernel_size must be odd, not {self.kernel_size!r}.")
        ends = numbers_of("sigma", self.sigma)
        settle(self, kernel_size=sides, sigma=interval("sigma", ends * 2 if len(ends) == 1 else ends, 1e-3, 1000))

    def recolour(self, pictures: Pictures, draws: Draws) -> Pictures:
        import cv2

        for planes, sigma in zip(pictures.pixels, draws.uniform(1, *self.sigma)[:, 0].tolist(), strict=True):
            reach = self.kernel_size[::-1] if self.kernel_size else (2 * math.ceil(3 * sigma) + 1,) * 2
            for plane in planes:
                source = plane if plane.dtype.char in "Bfd" else plane.astype(np.float32)
                plane[:] = to_dtype(cv2.GaussianBlur(source, reach, sigma).reshape(plane.shape), plane.dtype)
        return pictures


def white_of(pictures: Pictures, user: str) -> int:
    """Return the value of white, for a transform that needs to know it."""
    if pictures.channels not in (1, 3, 4):
        raise DataError(f"{user} needs a grey or RGB image, not one of {pictures.channels} channels.")
    pixels = pictures.pixels
    if pixels.dtype == np.uint8:
        return 255
    low, high = pixels.min(), pixels.max()
    if pixels.dtype.kind != "f" or low < -_OVERSHOOT or high > 1 + _OVERSHOOT:
        raise DataError(
            f"{user} needs uint8, or floats from 0 to 1, but this is {pixels.dtype} from {low:.3g} to {high:.3g}. "
            "Put it before Normalize, or scale the image."
        )
    return 1


def _grey(images: Floats) -> Floats:
    if images.shape[1] == 1:
        return images
    grey = images[:, :1] * np.float32(0.299)
    grey += images[:, 1:2] * np.float32(0.587)
    grey += images[:, 2:] * np.float32(0.114)
    return grey


def _blend(images: Floats, other: Floats, factors: Floats) -> None:
    offset = other * (1 - factors)
    images *= factors
    images += offset


def _change_brightness(images: Floats, factors: Floats) -> None:
    images *= factors


def _change_contrast(images: Floats, factors: Floats) -> None:
    _blend(images, _grey(images).reshape(len(images), 1, 1, -1).mean(axis=3, keepdims=True), factors)


def _change_saturation(images: Floats, factors: Floats) -> None:
    _blend(images, _grey(images), factors)


def _change_hue(images: Floats, shifts: Floats) -> None:
    import cv2

    for image, shift in zip(images, shifts.ravel().tolist(), strict=True):
        hsv = cv2.cvtColor(cv2.merge(list(image)), cv2.COLOR_RGB2HSV)
        degrees = hsv[:, :, 0] + np.float32(360 * shift % 360)
        hsv[:, :, 0] = degrees - np.float32(360) * (degrees >= 360)
        cv2.split(cv2.cvtColor(hsv, cv2.COLOR_HSV2RGB), list(image))


_CHANGES = (_change_brightness, _change_contrast, _change_saturation, _change_hue)
