"""Image files to pixels: simplejpeg decodes common JPEGs, which it does faster, and Pillow everything else."""

from __future__ import annotations

import io
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import cv2
import numpy as np
import PIL.Image
import simplejpeg
from numpy.typing import NDArray
from PIL.TiffImagePlugin import TiffImageFile

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.pictures.jpeg import JpegHeader, read_jpeg_header
from paddle_readers.formats.pictures.jpeg_damage import require_whole_jpeg
from paddle_readers.formats.pictures.tiff import has_grey_bands, tiff_tags, why_unreadable

MAX_PIXELS = 150_000_000

Pixels = NDArray[Any]
"""Of shape ``(H, W)``, or ``(H, W, 3)`` in RGB order."""

# Pillow knows more, but it would run Ghostscript on one of them.
_FORMATS = ("PNG", "JPEG", "BMP", "WEBP", "TIFF", "GIF", "PPM", "JPEG2000", "AVIF", "HEIF")
_ORIENTATION_TAG = 0x0112
_PNG_METADATA = (b"eXIf", b"Raw profile type", b"XML:com.adobe.xmp")  # Where Pillow looks for an orientation.

Turn = tuple[bool, int, int]
"""For an EXIF orientation: whether rows and columns trade places, then the step down the rows and along them."""

_TURNS: dict[int, Turn] = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
UNTURNED = (False, 1, 1)
_CUT_SHORT = "the image is cut short. Copy or download it again, or leave it out."
_TOO_LARGE = f"the image has more than {MAX_PIXELS:,} pixels, which is the limit. Shrink it, or cut it into tiles."


class Jpeg:
    """A common JPEG, which can be decoded at a half, a quarter or an eighth of its upright ``shape``."""

    def __init__(self, data: bytes, name: str | None, header: JpegHeader, orientation: int) -> None:
        self._data, self._name, self._header, self.orientation = data, name, header, orientation
        self.is_grey = header.channels == 1
        self.bits_per_pixel = 8 * (header.end or 0) / max(header.height * header.width, 1)
        self.turn = _TURNS.get(orientation, UNTURNED)
        self.shape = (header.width, header.height) if self.turn[0] else (header.height, header.width)

    def pixels(self, grey: bool, reduction: int = 1, *, may_pad: bool = False) -> Pixels:
        """Return upright uint8 pixels. Reducing rounds the size up, so one edge may hold a part of a pixel.

        With ``may_pad``, colour may come with a fourth, unused channel, which is faster both to decode and to resize.
        """
        height, width = -(-self._header.height // reduction), -(-self._header.width // reduction)
        least = {"min_height": height, "min_width": width} if reduction > 1 else {}
        try:
            colours = "GRAY" if grey else "RGBX" if may_pad else "RGB"
            pixels = simplejpeg.decode_jpeg(self._data, colours, strict=True, **least)
        except ValueError:
            return _upright(self._irregular_pixels(grey, reduction), self.orientation)
        return _upright(pixels[..., 0] if grey else pixels, self.orientation)

    def _irregular_pixels(self, grey: bool, reduction: int) -> Pixels:
        """Many cameras bend the standard in ways that lose nothing."""
        require_whole_jpeg(self._data, self._name)
        with _naming_faults(self._data, self._name):
            image = _open(self._data)
            image.draft("L" if grey else "RGB", (max(image.width // reduction, 1), max(image.height // reduction, 1)))
            return eight_bit_pixels(image, grey).copy()


def open_picture(data: bytes, name: str | None) -> Jpeg | PIL.Image.Image:
    """Return the upright picture in a file, whatever its extension says."""
    if not data:
        raise FormatError("the file is empty. Copy or download it again, or leave it out.", name)
    header = read_jpeg_header(data)
    if header is not None and header.height * header.width > MAX_PIXELS:
        raise FormatError(_TOO_LARGE, name)
    # Not left to Pillow, since any imported library may have told it to fill in what is missing.
    if (header is not None and header.end is None) or (data.startswith(b"\x89PNG") and data.rfind(b"IEND") < 0):
        raise FormatError(_CUT_SHORT, name)
    with _naming_faults(data, name):
        if header is not None and header.is_common:
            orientation = _orientation(_open(data)) if header.has_metadata else 1
            return Jpeg(data, name, header, orientation)
        image = _open(data)
        if image.height * image.width > MAX_PIXELS:
            raise FormatError(_TOO_LARGE, name)
        if header is not None:
            require_whole_jpeg(data, name)
        if isinstance(image, TiffImageFile) and has_grey_bands(image.tag_v2):
            raise FormatError(why_unreadable(image.tag_v2), name)
        image.load()
        return image if image.format == "TIFF" else upright_image(image)  # Pillow turns a TIFF as it loads it.


def png_size_and_turn(data: bytes, name: str | None) -> tuple[tuple[int, int], Turn] | None:
    """Return a PNG's upright height and width, and its turn; or ``None`` if the data is no PNG."""
    if not data.startswith(b"\x89PNG"):
        return None
    with _naming_faults(data, name):
        image = _open(data)
        # Asking for the orientation decodes the pixels, since it may come after them.
        turn = _TURNS.get(_orientation(image), UNTURNED) if any(mark in data for mark in _PNG_METADATA) else UNTURNED
    return image.size if turn[0] else image.size[::-1], turn


def extent_of(picture: Jpeg | PIL.Image.Image) -> tuple[int, int, int]:
    """Return the height and width of an upright picture, and the EXIF orientation by which it was made so."""
    if isinstance(picture, Jpeg):
        return (*picture.shape, picture.orientation if picture.orientation in _TURNS else 1)
    orientation = _orientation(picture)
    return picture.height, picture.width, orientation if orientation in _TURNS else 1


def upright_image(image: PIL.Image.Image) -> PIL.Image.Image:
    """Return a Pillow image turned as its EXIF data asks."""
    swaps, down, along = _TURNS.get(_orientation(image), UNTURNED)
    turns = PIL.Image.Transpose
    for needed, turn in (
        (swaps, turns.TRANSPOSE),
        (down < 0, turns.FLIP_TOP_BOTTOM),
        (along < 0, turns.FLIP_LEFT_RIGHT),
    ):
        if needed:
            image = image.transpose(turn)
    return image


def eight_bit_pixels(image: PIL.Image.Image, grey: bool) -> Pixels:
    """Return the uint8 pixels of a Pillow image of any mode, without alpha."""
    if image.mode.startswith(("I", "F")):  # Pillow's own conversion would clip these at 255.
        image = PIL.Image.fromarray(to_eight_bits(np.asarray(image)))
    elif image.mode == "P" and "transparency" in image.info:
        image = image.convert("RGBA")  # The direct way warns.
    mode = "L" if grey else "RGB"
    return np.asarray(image if image.mode == mode else image.convert(mode))


def to_eight_bits(values: NDArray[Any]) -> NDArray[np.uint8]:
    """Scale floats from 0..1, and integers wider than a byte from 0..65535."""
    if values.dtype == np.uint8:
        return values
    top = 1 if values.dtype.kind in "fb" else 65535
    if not 0 <= values.min() <= values.max() <= top:
        raise DataError(
            f"its {values.dtype} pixels run from {values.min()} to {values.max()}, not within 0..{top}. "
            "Scale them to uint8, or read them as they are with Array()."
        )
    scaled: NDArray[Any] = np.rint(values * np.float32(255 / top))
    return scaled.astype(np.uint8)


def _open(data: bytes) -> PIL.Image.Image:
    _load_plugins()
    return PIL.Image.open(io.BytesIO(data), formats=[name for name in _FORMATS if name in PIL.Image.OPEN])


_load_plugins = cache(PIL.Image.init)


def _orientation(image: PIL.Image.Image) -> int:
    try:
        return int(image.getexif().get(_ORIENTATION_TAG, 1))
    except Exception:  # Broken metadata is common, and viewers show such a picture as it is stored.
        return 1


def _upright(pixels: Pixels, orientation: int) -> Pixels:
    swaps, down, along = _TURNS.get(orientation, UNTURNED)
    if swaps:
        pixels = cv2.transpose(pixels)
    if down < 0 or along < 0:
        pixels = cv2.flip(pixels, -1 if down == along else 0 if down < 0 else 1)
    return pixels


@contextmanager
def _naming_faults(data: bytes, name: str | None) -> Iterator[None]:
    try:
        yield
    except (FormatError, MemoryError):
        raise
    except (PIL.Image.DecompressionBombError, PIL.Image.DecompressionBombWarning) as error:
        raise FormatError(_TOO_LARGE, name) from error
    except PIL.UnidentifiedImageError as error:
        raise FormatError(_why_unidentified(data), name) from error
    except Exception as error:  # Pillow's plugins raise all kinds.
        raise FormatError(
            f"the image is damaged or cut short ({error}). Copy it again, or leave it out.", name
        ) from error


def _why_unidentified(data: bytes) -> str:
    if (tags := tiff_tags(data)) is not None:
        return why_unreadable(tags)
    if data[4:12] in (b"ftypheic", b"ftypheix", b"ftypmif1") and "HEIF" not in PIL.Image.OPEN:
        return "this is a HEIC photo. Convert it to JPEG, or install pillow-heif and call its register_heif_opener()."
    return (
        f"not a whole JPEG, PNG, BMP, WebP, TIFF or GIF image: it starts with {data[:16]!r}. "
        "Convert it, or leave it out."
    )
