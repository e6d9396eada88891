"""Saying what is in a TIFF that is sound, but is no ordinary picture."""

from __future__ import annotations

import io
import struct
from collections.abc import Mapping
from typing import Any

from PIL import TiffImagePlugin as tiff

_NUMBERS = {1: "integers", 2: "signed integers", 3: "floats"}
_COLOURS = {0: "grey", 1: "grey", 2: "RGB", 3: "a palette", 5: "CMYK", 6: "YCbCr", 8: "Lab"}
_BIG = (b"II+\0", b"MM\0+")


def tiff_tags(data: bytes) -> Mapping[int, Any] | None:
    """Return the tags of a TIFF's first picture, or ``None`` if the data is no TIFF or lacks some of that picture."""
    file = io.BytesIO(data)
    try:
        tags = tiff.ImageFileDirectory_v2(file.read(16 if data.startswith(_BIG) else 8))
        file.seek(tags.next or 0)
        tags.load(file)
        starts = tags.get(tiff.STRIPOFFSETS) or tags[tiff.TILEOFFSETS]
        lengths = tags.get(tiff.STRIPBYTECOUNTS) or tags[tiff.TILEBYTECOUNTS]
        return dict(tags) if max(map(sum, zip(starts, lengths, strict=True))) <= len(data) else None
    except (SyntaxError, struct.error, KeyError, TypeError, ValueError, OverflowError):
        return None


def has_grey_bands(tags: Mapping[int, Any]) -> bool:
    """Tell whether a TIFF is grey with more bands than alpha explains. Pillow may read the first one alone."""
    return tags.get(tiff.PHOTOMETRIC_INTERPRETATION) in (0, 1) and tags.get(tiff.SAMPLESPERPIXEL, 1) > 2


def why_unreadable(tags: Mapping[int, Any]) -> str:
    """Return the error message for a whole TIFF that cannot be decoded."""
    bands, compression = tags.get(tiff.SAMPLESPERPIXEL, 1), tags.get(tiff.COMPRESSION, 1)
    bits, kind = tags.get(tiff.BITSPERSAMPLE, (1,))[0], tags.get(tiff.SAMPLEFORMAT, (1,))[0]
    colours = _COLOURS.get(tags.get(tiff.PHOTOMETRIC_INTERPRETATION, 0), "unusual colours")
    packing = "" if compression in tiff.COMPRESSION_INFO else f", with compression {compression}"
    return (
        f"this TIFF has {bands} band{'s' * (bands != 1)} of {bits}-bit {_NUMBERS.get(kind, 'numbers')}, tagged as "
        f"{colours}{packing}, which cannot be read as a picture. Save it as an RGB or one-band TIFF of 8 or 16 bits. "
        "To keep its values, save them as .npy and decode with Array()."
    )
