"""Copying a picture such that the suites, which decode with OpenCV or Pillow, see the pixels that we do."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
import PIL.ExifTags
import PIL.Image

from paddle_readers.decoders.pixels import Extent, Size, naming_the_file
from paddle_readers.formats.picture_lists.ids import is_image_name
from paddle_readers.formats.pictures.decoding import UNTURNED, Jpeg, Pixels, eight_bit_pixels, extent_of, open_picture
from paddle_readers.formats.pictures.tiff import tiff_tags

# What every build of OpenCV decodes. A picture that Pillow has turned has no format.
_SUFFIXES = {"JPEG": ".jpg", "PNG": ".png", "BMP": ".bmp", "WEBP": ".webp", "TIFF": ".tif", "PPM": ".ppm"}


class ExportedPicture(NamedTuple):
    """A picture in ``images/``, and the ``extent`` of its source. ``is_encoded`` says that its bytes are new."""

    stem: str
    suffix: str
    extent: Extent
    is_encoded: bool

    @property
    def size(self) -> Size:
        return self.extent[:2]

    @property
    def name(self) -> str:
        return self.stem + self.suffix


def copy_picture(raw: Any, stem: str, folder: Path) -> ExportedPicture:
    """Write a file's picture, which is decoded first to be sure that it is whole."""
    data, suffix, extent, is_encoded = naming_the_file(_readable, raw)
    copy = ExportedPicture(stem, suffix, extent, is_encoded)
    write_new(folder / "images" / copy.name, data)
    return copy


def write_new(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "xb") as file:
        file.write(data)


def encoded(image: PIL.Image.Image, kind: str, **options: Any) -> bytes:
    file = io.BytesIO()
    image.save(file, kind, **options)
    return file.getvalue()


def _readable(data: bytes, name: str | None) -> tuple[bytes, str, Extent, bool]:
    picture = open_picture(data, name)
    extent = extent_of(picture)
    if isinstance(picture, Jpeg):
        kind = "JPEG"
        if picture.turn != UNTURNED:  # OpenCV would turn it, and Pillow would not.
            upright = PIL.Image.fromarray(picture.pixels(picture.is_grey))
            return encoded(upright, "JPEG", quality=95, subsampling=0), ".jpg", extent, True
        picture.pixels(grey=True, reduction=8)
    else:
        kind = picture.format or ""
        if kind != "PNG":
            pixels = eight_bit_pixels(picture, grey=False)
            if kind not in _SUFFIXES or not _opencv_agrees(data, pixels):
                return encoded(PIL.Image.fromarray(pixels), "PNG", compress_level=3), ".png", extent, True
    return data, os.path.splitext(name)[1] if name and is_image_name(name) else _SUFFIXES[kind], extent, False


def _opencv_agrees(data: bytes, pixels: Pixels) -> bool:
    """Whether OpenCV gives these pixels, and does so without the help of an orientation."""
    if (tags := tiff_tags(data)) is not None and tags.get(PIL.ExifTags.Base.Orientation, 1) != 1:
        return False  # cv2.imdecode turns such a TIFF whatever it is told, and cv2.imread may fail on it.
    try:
        theirs = cv2.imdecode(np.frombuffer(data, np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_IGNORE_ORIENTATION)
    except cv2.error:
        return False
    return theirs is not None and theirs.shape == pixels.shape and cv2.absdiff(theirs[..., ::-1], pixels).max() <= 1
