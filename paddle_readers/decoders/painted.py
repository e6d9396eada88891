"""The numbers in a mask that was saved as a picture."""

from __future__ import annotations

import warnings
from typing import Any

import numpy as np
import PIL.Image
from numpy.typing import NDArray

from paddle_readers.errors import DataError
from paddle_readers.formats.pictures.decoding import Jpeg, Pixels, extent_of, open_picture, upright_image

Levels = tuple[NDArray[Any], float | None]
"""A number for each pixel, and the threshold that suits those numbers."""

_JPEG_RIPPLE = 2  # The most that compression makes of a mask of 0 and 1.


def open_painted(source: bytes | PIL.Image.Image, name: str | None) -> tuple[Jpeg | PIL.Image.Image, int]:
    """Return the upright picture, and the EXIF orientation by which it was made so."""
    picture = open_picture(source, name) if isinstance(source, bytes) else upright_image(source)
    return picture, extent_of(picture)[2]


def painted_keys(picture: Jpeg | PIL.Image.Image, is_rgb: bool) -> Pixels:
    """Return what a table of colours is to look up in a picture, or one of plain values."""
    if isinstance(picture, Jpeg):
        return picture.pixels(not is_rgb)
    if picture.mode == "1" or (not is_rgb and _has_grey_palette(picture)):
        return np.asarray(picture.convert("RGBA").getchannel(0))
    if not is_rgb or picture.mode.startswith(("I", "F")):
        return read_painted(picture, None)[0]
    channels = np.asarray(picture.convert("RGBA"))
    colours, alpha = channels[..., :3], channels[..., 3:]
    return colours * (alpha > 0) if _is_painted_in_alpha(colours, alpha) else colours


def read_painted(picture: Jpeg | PIL.Image.Image, threshold: float | None) -> Levels:
    """Return the palette indices or grey levels of a picture."""
    if isinstance(picture, Jpeg):
        return _jpeg_levels(picture, threshold), threshold
    if picture.mode in ("P", "PA"):
        return _palette_levels(picture, threshold)
    if picture.mode == "1":
        return np.asarray(picture) != 0, None
    if len(picture.getbands()) == 1:
        values = np.asarray(picture)
        is_deep = threshold is not None and values.dtype.kind in "iu" and threshold < 256 <= int(values.max())
        return (values >> 8 if is_deep else values), threshold
    channels = np.asarray(picture.convert("RGBA"))
    colours, alpha = channels[..., :3], channels[..., 3]
    if _is_painted_in_alpha(colours, alpha):
        return alpha, threshold
    return _grey_levels(colours, threshold), threshold


def _is_painted_in_alpha(colours: Pixels, alpha: Pixels) -> bool:
    return bool(alpha.min() < alpha.max() and (colours == colours[0, 0]).all())


def _has_grey_palette(picture: PIL.Image.Image) -> bool:
    """An optimiser saves a grey picture so, with other indices in each file."""
    entries = picture.getpalette() or []
    used = np.flatnonzero(picture.histogram()[: len(entries) // 3])
    is_grey = bool(entries) and entries[::3] == entries[1::3] == entries[2::3]
    return is_grey and len({entries[3 * index] for index in used}) == len(used)


def _jpeg_levels(jpeg: Jpeg, threshold: float | None) -> Pixels:
    pixels = jpeg.pixels(jpeg.is_grey)
    levels = pixels if jpeg.is_grey else _grey_levels(pixels, threshold)
    if threshold is None:
        warnings.warn(
            "A mask is a JPEG, whose compression makes up values along the edges. Save masks as PNG, or decode "
            "black and white ones with Mask(threshold=127).",
            stacklevel=2,
        )
    elif levels.max() <= _JPEG_RIPPLE < threshold:
        return np.minimum(levels, 1)
    return levels


def _palette_levels(picture: PIL.Image.Image, threshold: float | None) -> Levels:
    indices = np.asarray(picture.getchannel(0))
    if threshold is None:
        return indices, None
    palette = np.zeros((256, 3), np.uint8)
    entries = picture.getpalette() or []
    palette.flat[: len(entries)] = entries
    used = palette[np.flatnonzero(picture.histogram()[:256])]
    if (used == used[:, :1]).all() and used.max() > threshold:  # A grey picture that was saved with a palette.
        return palette[:, 0].take(indices), threshold
    if palette[0].any() and not used.any(axis=1).all():  # An optimiser has moved black from the first place.
        return palette.any(axis=1).take(indices), None
    return indices != 0, None


def _grey_levels(colours: Pixels, threshold: float | None) -> Pixels:
    red, green, blue = np.moveaxis(colours, 2, 0)
    if np.array_equal(red, green) and np.array_equal(red, blue):
        return np.ascontiguousarray(red)
    if threshold is None:
        raise DataError(
            "the mask is in colour, so its pixels are not class numbers. Give Mask(colors=...) the class of each "
            "colour as RGB, or pass threshold= to tell foreground from black."
        )
    grey = np.asarray(PIL.Image.fromarray(colours).convert("L"))
    return grey if grey.max() > threshold else np.maximum(np.maximum(red, green), blue)  # Pure red is a dark grey.
