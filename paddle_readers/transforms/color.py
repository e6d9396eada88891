"""Changing the values of an image's pixels."""

from __future__ import annotations

import math
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import KEYED, LIGHT, THREADED
from paddle_readers.errors import DataError, require_choice
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws
from paddle_readers.schema import Spec
from paddle_readers.transforms.arguments import interval, numbers_of
from paddle_readers.transforms.base import Operand, Transform, by_stacks, settle
from paddle_readers.transforms.pictures import Pictures, runs_to_one

Floats = NDArray[np.float32]
_Constants = tuple[Any, Any, int, bool]
"""Mean and std in a shape that suits a stack, its channels' axis (0: none), and whether its scale may be wrong."""

_MOST_KINDS = 64
_FLOAT32 = np.dtype("float32")
_OVERSHOOT = 0.3  # Bicubic and Lanczos resizing leave [0, 1] by less than this.


@dataclass(frozen=True)
class Normalize(Transform, cost=LIGHT):
    """Gives float32 ``(image - mean) / std``, with one value or one for each channel, in the image's own units.

    It warns if they seem to be for another scale. ``data_format`` is found from the field; ``to_rgb`` first reverses
    the channels.

    >>> Normalize(mean=0.5, std=0.5)([[0.0, 1.0]]).tolist()
    [[-1.0, 1.0]]
    """

    mean: Any = 0.0
    std: Any = 1.0
    data_format: str | None = None
    to_rgb: bool = False

    roles = ("image",)

    def __post_init__(self) -> None:
        if self.data_format is not None:
            require_choice("data_format", self.data_format, ("CHW", "HWC"))
        settle(self, mean=numbers_of("mean", self.mean), std=numbers_of("std", self.std))
        if min(self.std) <= 0:
            raise DataError(f"std must be above 0, not {min(self.std):g}.")

    def apply(self, operands: Sequence[Operand], draws: Draws) -> list[Values]:
        results = []
        for operand in operands:
            values, spec = operand.values, operand.spec
            if type(values) is np.ndarray and (
                known := self._constants.get((values.shape[1:], values.dtype, spec.layout))
            ):
                results.append(self._scale(values, known))
            else:
                results.append(by_stacks(partial(self._normalize, spec), operand, draws))
        return results

    def output_spec(self, spec: Spec) -> Spec:
        return replace(spec, dtype="float32")

    def _normalize(self, spec: Spec, stack: NDArray[Any], draws: Draws) -> Values:
        if len(self._constants) > _MOST_KINDS:
            self._constants.clear()
        constants = self._constants_for(Pictures.of(stack[:1], spec, self.data_format))
        self._constants[stack.shape[1:], stack.dtype, spec.layout] = constants
        return self._scale(stack, constants)

    def _scale(self, stack: NDArray[Any], constants: _Constants) -> Values:
        mean, std, channel_axis, may_be_off_scale = constants
        if may_be_off_scale and len(stack):
            self._warn_of_scale(stack)
        pixels = np.flip(stack, channel_axis) if self.to_rgb and channel_axis else stack
        pixels = pixels if pixels.flags.carray and pixels.dtype == _FLOAT32 else pixels.astype(np.float32, order="C")
        pixels -= mean
        pixels /= std
        return pixels

    @cached_property
    def _constants(self) -> dict[Any, _Constants]:
        """All but the arithmetic, for each kind of picture, since Paddle's own loader comes with one at a time."""
        return {}

    def _constants_for(self, pictures: Pictures) -> _Constants:
        constants = []
        for name, values in (("mean", self.mean), ("std", self.std)):
            flat = pictures.per_channel(name, values).astype(np.float32).ravel()
            if len(set(values)) == 1:
                constants.append(flat[:1].reshape(()))
            else:  # numpy is slow on an inner axis of three, so that is made a whole row.
                is_last = pictures.layout == "HWC"
                constants.append(np.tile(flat, (pictures.size[1], 1)) if is_last else flat[:, None, None])
        largest, dtype = max(*self.mean, *self.std), pictures.pixels.dtype
        may_be_off_scale = (largest > 2 and dtype.kind == "f") or (largest < 1 and dtype == np.uint8)
        return constants[0], constants[1], {"HW": 0, "CHW": 1, "HWC": 3}[pictures.layout], may_be_off_scale

    def _warn_of_scale(self, stack: NDArray[Any]) -> None:
        if runs_to_one(stack):
            problem = "are for 0..255, but the images run from 0 to 1. Divide them by 255"
        elif stack.dtype == np.uint8 and stack.max() > 1:
            problem = "are for 0 to 1, but the images are uint8, 0..255. Multiply them by 255"
        else:
            return
        warnings.warn(f"Normalize's mean {list(self.mean)} and std {list(self.std)} {problem}.", stacklevel=2)


@dataclass(frozen=True)
class ColorJitter(Transform, cost=THREADED | KEYED):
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

    def apply(self, operands: Sequence[Operand], draws: Draws) -> list[Values]:
        return [by_stacks(partial(self._jitter, operand), operand, draws) for operand in operands]

    def output_spec(self, spec: Spec) -> Spec:
        return spec

    def _jitter(self, operand: Operand, stack: NDArray[Any], draws: Draws) -> Values:
        pictures = Pictures.of(stack, operand.spec)
        white = _white(pictures)
        ranges = np.array([self.brightness, self.contrast, self.saturation, self.hue])
        amounts = draws.uniform(4, *ranges.T).astype(np.float32)
        is_active = (ranges.T != (1, 1, 1, 0)).any(axis=0) & (np.arange(4) < (2 if pictures.channels == 1 else 4))
        orders = np.flatnonzero(is_active)[draws.fork("order").uniform(4)[:, is_active].argsort(axis=1)]
        channels = np.moveaxis(pictures.pixels, 4, 2).reshape(len(stack), -1, *pictures.size)[:, :3]  # A view.
        # Samples with the same order go together: few of them if they are large, and many if they are grey.
        for order in set(map(tuple, orders.tolist())):
            rows = np.flatnonzero((orders == order).all(axis=1))
            images = np.divide(channels[rows], white, dtype=np.float32, order="C")
            for change in order:
                _CHANGES[change](images, amounts[rows, change, None, None, None])
                np.clip(images, 0, 1, out=images)
            channels[rows] = images if white == 1 else np.rint(np.multiply(images, white, out=images), out=images)
        return pictures.restore(pictures.pixels)


def _white(pictures: Pictures) -> int:
    if pictures.channels not in (1, 3, 4):
        raise DataError(f"ColorJitter needs a grey or RGB image, not one of {pictures.channels} channels.")
    pixels = pictures.pixels
    if pixels.dtype == np.uint8:
        return 255
    low, high = pixels.min(), pixels.max()
    if pixels.dtype.kind != "f" or low < -_OVERSHOOT or high > 1 + _OVERSHOOT:
        raise DataError(
            f"ColorJitter needs uint8, or floats from 0 to 1, but this is {pixels.dtype} from {low:.3g} to {high:.3g}. "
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
