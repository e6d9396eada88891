"""One form for stacked images, masks and joint maps, so that each transform is written once."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.decoders.casting import cast
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import DataError
from paddle_readers.schema import Spec

Pixels = NDArray[Any]
"""``(samples, planes, height, width, depth)``. CHW has a depth of one, and HWC one plane, so neither is copied."""

MOST_DEPTH = 4  # What OpenCV takes; a deeper HWC picture is moved into planes.


def layout_of(shape: tuple[int, ...], spec: Spec) -> str | None:
    """Return ``"HW"``, ``"CHW"`` or ``"HWC"``, or ``None`` if no picture has this shape.

    The spec's word counts only while the shape bears it out, since a ``map`` may have moved the channels.
    """
    if len(shape) not in (2, 3) or 0 in shape:
        return None
    if len(shape) == 2:
        return "HW"
    first, middle, last = shape
    if first == spec.one_hot or (spec.layout == "CHW" and first <= MOST_DEPTH):
        return "CHW"
    if last > MOST_DEPTH:
        return "CHW" if first <= last or middle == last else "HWC"
    looks_last = spec.role == "image" and last in (1, 3) and first not in (1, 3)
    return "HWC" if first > MOST_DEPTH or spec.layout == "HWC" or looks_last else "CHW"


def size_of_picture(shape: tuple[int, ...], spec: Spec) -> tuple[int, ...]:
    """Return the height and width of a picture that has this shape."""
    return shape[1:] if _required_layout(shape, spec) == "CHW" else shape[:2]


def _required_layout(shape: tuple[int, ...], spec: Spec) -> str:
    if (layout := layout_of(shape, spec)) is None:
        raise DataError(f"it has shape {shape}, but a picture is (H, W), (C, H, W) or (H, W, C). Reshape it.")
    return layout


@dataclass(frozen=True)
class Pictures:
    """Samples of one field that have one shape. Their pixels may be overwritten."""

    pixels: Pixels
    layout: str
    spec: Spec

    @classmethod
    def of(cls, stack: NDArray[Any], spec: Spec, layout: str | None = None) -> Pictures:
        """Return the pictures in a stack; ``layout`` overrules what their shape suggests."""
        shape = stack.shape[1:]
        found = _required_layout(shape, spec)
        layout = found if layout is None or found == "HW" else layout
        if layout == "HWC" and shape[2] <= MOST_DEPTH:
            pixels = stack[:, None]
        else:
            pixels = (stack[:, None] if layout == "HW" else _channels_first(stack, layout))[..., None]
        pictures = cls(np.require(pixels, requirements=["C", "W"]), layout, spec)
        if spec.role == "joints" and pictures.channels > 1:
            raise DataError(f'joints are one map of numbers, not shape {shape}. Give heat maps role="mask".')
        return pictures

    @property
    def role(self) -> str | None:
        return self.spec.role

    @property
    def size(self) -> Size:
        return self.pixels.shape[2], self.pixels.shape[3]

    @property
    def channels(self) -> int:
        return int(self.pixels.shape[1] * self.pixels.shape[4])

    def blank(self, size: Size, count: int | None = None) -> Pixels:
        """Return new, unset pixels of another size."""
        samples, planes, _, _, depth = self.pixels.shape
        return np.empty((count or samples, planes, *size, depth), self.pixels.dtype)

    def restore(self, pixels: Pixels) -> NDArray[Any]:
        """Return pixels in the layout that these came in."""
        if self.layout == "HW":
            return pixels[:, 0, :, :, 0]
        if self.layout == "CHW":
            return pixels[..., 0]
        return pixels[:, 0] if pixels.shape[1] == 1 else np.ascontiguousarray(np.moveaxis(pixels[..., 0], 1, -1))

    def per_channel(self, name: str, values: Sequence[float]) -> NDArray[np.float64]:
        """Return one value, or one for each channel, in a shape that broadcasts against the pixels."""
        if len(values) not in (1, self.channels):
            raise DataError(
                f"{name} has {len(values)} values, but the {self.layout} image has {self.channels} channel(s). "
                "Give one value, or one for each channel."
            )
        return np.broadcast_to(values, self.channels).reshape(1, self.pixels.shape[1], 1, 1, -1)

    def background(self, fill: Sequence[float]) -> Pixels:
        """Return the pixel to pad each sample with: ``fill``, a mask's ``ignore_index`` or class 0, or no joint."""
        pixel = np.zeros_like(self.blank((1, 1)))
        if self.role == "image" and any(fill):
            pixel[:] = cast(self.per_channel("fill", fill), pixel.dtype)
            if max(fill) > 2 and runs_to_one(self.pixels):
                warnings.warn(f"fill is {max(fill):g}, but the images run from 0 to 1. Divide it by 255.", stacklevel=2)
        elif self.role == "mask" and self.spec.ignore_index is not None:
            pixel[:] = ignored_value(self.spec, self.channels, pixel.dtype)
        elif self.role == "mask" and self.channels > 1:
            pixel[:, 0, 0, 0, 0] = self._are_one_hot()
        return pixel

    def _are_one_hot(self) -> Any:
        if self.spec.one_hot == self.channels:
            return True
        return (abs(self.pixels.sum(axis=(1, 4), dtype=np.float32) - 1) < 0.01).all(axis=(1, 2))


def ignored_value(spec: Spec, channels: int, dtype: np.dtype[Any]) -> int:
    """Return what a mask with an ``ignore_index`` holds where it has no class. Planes, such as one-hot ones, hold 0."""
    if spec.ignore_index is None or channels > 1 or (spec.one_hot and dtype.kind == "f"):
        return 0
    if np.array(spec.ignore_index).astype(dtype) != spec.ignore_index:
        raise DataError(
            f"it is {dtype}, which cannot hold ignore_index={spec.ignore_index}. Convert it after transform."
        )
    return spec.ignore_index


def runs_to_one(pixels: NDArray[Any]) -> bool:
    """Tell whether these are floats on a scale of 0 to 1, not of 0 to 255."""
    return bool(pixels.dtype.kind == "f" and 0 < pixels.max() < 1.5)


def _channels_first(stack: NDArray[Any], layout: str) -> NDArray[Any]:
    return stack if layout == "CHW" else np.moveaxis(stack, -1, 1)


def to_dtype(values: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Return computed values in an image's own dtype, rounded and clipped if that holds whole numbers."""
    if values.dtype == dtype or dtype.kind == "f":
        return values.astype(dtype, copy=False)
    low, high = (0, 1) if dtype.kind == "b" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    rounded: NDArray[Any] = np.rint(values).clip(low, high).astype(dtype)
    return rounded
