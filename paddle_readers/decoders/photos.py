"""The work behind the ``Image`` decoder."""

from __future__ import annotations

from typing import Any

import cv2
import numpy as np
import PIL.Image

from paddle_readers.decoders.casting import describe
from paddle_readers.decoders.pixels import Size, pad, place
from paddle_readers.decoders.resampling import resize_exactly, resize_jpeg
from paddle_readers.errors import DataError
from paddle_readers.formats.pictures import Jpeg, Pixels, eight_bit_pixels, open_picture, to_eight_bits, upright_image


def read_photo(source: Any, name: str | None, grey: bool, size: Size | None, fit: str, layout: str) -> Pixels:
    """Return uint8 pixels with a channel axis."""
    pixels = _sized(_picture(source, name), grey, size, fit)
    if grey:
        return pixels[None] if layout == "CHW" else pixels[..., None]
    if layout == "HWC":
        return pixels
    planes = np.empty((3, *pixels.shape[:2]), np.uint8)
    cv2.split(pixels, list(planes))  # Several times faster than numpy's transposing copy.
    return planes


def _sized(picture: Jpeg | PIL.Image.Image, grey: bool, size: Size | None, fit: str) -> Pixels:
    shape = picture.shape if isinstance(picture, Jpeg) else picture.size[::-1]
    if size is None or size == shape:
        return picture.pixels(grey) if isinstance(picture, Jpeg) else eight_bit_pixels(picture, grey)
    spans = place(shape, size, fit)
    if isinstance(picture, Jpeg):
        return pad(resize_jpeg(picture, grey, *spans), *spans, size)
    return pad(resize_exactly(eight_bit_pixels(picture, grey), *spans), *spans, size)


def _picture(source: Any, name: str | None) -> Jpeg | PIL.Image.Image:
    if isinstance(source, bytes):
        return open_picture(source, name)
    if isinstance(source, PIL.Image.Image):
        return upright_image(source)
    array = np.asarray(source)
    if array.ndim == 1 and array.dtype == np.uint8:  # How HDF5 holds a file's bytes.
        return open_picture(array.tobytes(), name)
    has_shape = array.size and (array.ndim == 2 or (array.ndim == 3 and array.shape[2] in (1, 3, 4)))
    if not has_shape or not (array.dtype.kind in "fb" or array.dtype in (np.uint8, np.uint16)):
        raise DataError(
            "expected an image's path, its bytes, or a uint8, uint16 or float array of shape (H, W) or (H, W, C); "
            f"found {describe(source)}."
        )
    return PIL.Image.fromarray(to_eight_bits(array[..., 0] if array.shape[2:] == (1,) else array))
