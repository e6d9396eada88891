"""The work behind the ``Image`` decoder."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
import PIL.Image

from paddle_readers.decoders.casting import describe
from paddle_readers.decoders.pixels import Size, Span, pad, place
from paddle_readers.decoders.resampling import decode_reduced, reduction_for, resize_exactly, resize_jpeg
from paddle_readers.errors import DataError
from paddle_readers.formats.pictures.decoding import (
    Jpeg,
    Pixels,
    eight_bit_pixels,
    open_picture,
    to_eight_bits,
    upright_image,
)

# What is left for the filter to do after a reduced decoding. With less, fine detail would not be antialiased.
_LEAST_SHRINKING = 2
_LEAST_SIDE = 1024  # A smaller photo gains little, and keeps within one level of the exact result.


class Photo:
    """A JPEG that has not been decoded yet, so that a batch never holds more than one picture at its full size."""

    def __init__(self, jpeg: Jpeg, grey: bool, layout: str) -> None:
        self._jpeg, self._grey, self.size = jpeg, grey, jpeg.shape
        self.shape = (1 if grey else 3, *self.size) if layout == "CHW" else (*self.size, 1 if grey else 3)

    def read(self, window: Sequence[tuple[int, int]], spans: Sequence[Span]) -> tuple[Pixels, list[Span]]:
        """Return ``(H, W, C)`` pixels of a window, and where in them lie the spans of it that are to be resized.

        A large photo that is to shrink much is decoded at a reduced size, which is several times faster.
        Pixels that are to be resized may have a fourth channel, which ``resize_bytes`` drops.
        """
        may_reduce = spans and min(self.size) >= _LEAST_SIDE
        reduction = reduction_for(min(span.scale for span in spans) / _LEAST_SHRINKING) if may_reduce else 1
        ends = [Span(start, stop, 1) for start, stop in window]
        pixels, (rows, columns) = decode_reduced(self._jpeg, self._grey, reduction, *ends, may_pad=bool(spans))
        cuts = [slice(math.floor(span.start), math.ceil(span.stop)) for span in (rows, columns)]
        shifts = [rows.start - cuts[0].start, columns.start - cuts[1].start]
        placed = [
            Span(shift + span.start / reduction, shift + span.stop / reduction, span.length)
            for shift, span in zip(shifts, spans, strict=False)
        ]
        return np.atleast_3d(pixels[cuts[0], cuts[1]]), placed


def open_photo(picture: Jpeg | PIL.Image.Image, grey: bool, layout: str) -> Photo | Pixels:
    """Return a JPEG undecoded, and any other picture as a view of its pixels in the layout."""
    if isinstance(picture, Jpeg):
        return Photo(picture, grey, layout)
    pixels = np.atleast_3d(eight_bit_pixels(picture, grey))
    return pixels.transpose(2, 0, 1) if layout == "CHW" else pixels


def read_photo(picture: Jpeg | PIL.Image.Image, grey: bool, size: Size | None, fit: str, layout: str) -> Pixels:
    """Return uint8 pixels with a channel axis."""
    pixels = _sized(picture, grey, size, fit)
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


def picture_in(source: Any, name: str | None) -> Jpeg | PIL.Image.Image:
    """Return the upright picture in a file's bytes or in a value that was in memory."""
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
