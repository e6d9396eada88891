"""What the decoders of images, masks and joint maps have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from paddle_readers.decoders.base import Decoder
from paddle_readers.errors import DataError, FormatError, require_choice, whole_number
from paddle_readers.formats.columns import Values
from paddle_readers.formats.storage import is_file_value, read_contents

T = TypeVar("T")
Size = tuple[int, int]
Extent = tuple[int, int, int]
"""The upright height and width of a source, and its EXIF orientation: 1 is none, and 5 to 8 swap the sides."""

FITS = ("stretch", "crop", "pad", "left")


class PixelDecoder(Decoder):
    """Decodes in two steps: the slow one gives a compact array, which is what a cache keeps."""

    def __call__(self, raw: Any) -> NDArray[Any]:
        decoded: NDArray[Any] = self.expand(self.compact(raw)[None])[0]
        return decoded

    def decode_batch(self, raws: Values) -> Values:
        return self.expand_batch([self.compact(raw) for raw in raws])

    def expand_batch(self, compacts: Values) -> Values:
        """Return the final values of compact samples: stacked, or a list if they differ in size."""
        if isinstance(compacts, np.ndarray):
            return self.expand(compacts)
        if len({compact.shape for compact in compacts}) == 1:
            return self.expand(np.stack(compacts))
        return [self.expand(compact[None])[0] for compact in compacts]

    def compact(self, raw: Any) -> NDArray[Any]:
        """Return one sample at its final size, in a narrow dtype."""
        return naming_the_file(self._compact, raw)

    def compact_later(self, raw: Any) -> Any:
        """Return the compact sample, or something with its ``shape`` that decodes as little of it as is needed."""
        return self.compact(raw)

    def measured(self, raw: Any, *, later: bool = False) -> tuple[Any, Extent]:
        """Return what ``compact`` or ``compact_later`` does, and the extent of its source, where ``is_measured``."""
        raise NotImplementedError

    @abstractmethod
    def expand(self, compacts: NDArray[Any]) -> NDArray[Any]:
        """Return the final values of stacked compact samples, which are copied unless they own their memory."""

    @abstractmethod
    def _compact(self, source: Any, name: str | None) -> NDArray[Any]:
        """``source`` is a file's bytes, or a value that was in memory."""


def naming_the_file(decode: Callable[[Any, str | None], T], raw: Any) -> T:
    """Call ``decode`` with a file's bytes and its name, or with a value that was in memory."""
    if isinstance(raw, dict) and raw.keys() == {"bytes", "path"}:  # As Hugging Face stores a file.
        source, name = read_contents(raw["path"]) if raw["bytes"] is None else (raw["bytes"], raw["path"])
    else:
        source, name = read_contents(raw) if is_file_value(raw) else (raw, None)
    try:
        return decode(source, name)
    except DataError as error:
        if name is None or isinstance(error, FormatError):
            raise
        raise FormatError(str(error), name) from None


def checked_size(size: Any, fit: str) -> tuple[int, ...] | None:
    """Return a decoder's ``size`` as a pair, and refuse a ``fit`` that does not exist."""
    require_choice("fit", fit, FITS)
    if size is None:
        return None
    sides = list(size) if np.iterable(size) and not isinstance(size, str) else [size, size]
    if len(sides) != 2:
        raise DataError(f"size is (height, width), or one number for a square; got {size!r}.")
    return tuple(whole_number("Each side of size", side, 1) for side in sides)


@dataclass(frozen=True)
class Span:
    """Along one axis: the source from ``start`` to ``stop`` becomes ``length`` pixels, after ``margin`` of padding."""

    start: float
    stop: float
    length: int
    margin: int = 0

    @property
    def scale(self) -> float:
        """Source pixels for each one of the result."""
        return (self.stop - self.start) / self.length


def place(shape: tuple[int, ...], size: Size, fit: str) -> tuple[Span, Span]:
    """Return where the rows and columns of a picture go, the same for an image and its mask."""
    if fit == "left":  # The width is rounded up, as in PaddleOCR.
        return Span(0, shape[0], size[0]), Span(0, shape[1], min(-(-size[0] * shape[1] // shape[0]), size[1]))
    scales = shape[0] / size[0], shape[1] / size[1]

    def span(have: int, want: int) -> Span:
        if fit == "crop":
            spare = max(have - want * min(scales), 0) / 2
            return Span(spare, have - spare, want)
        length = max(round(have / max(scales)), 1) if fit == "pad" else want
        return Span(0, have, length, (want - length) // 2)

    return span(shape[0], size[0]), span(shape[1], size[1])


def pad(pixels: NDArray[Any], rows: Span, columns: Span, size: Size, fill: int = 0) -> NDArray[Any]:
    """Surround resized pixels with ``fill``, up to ``size``."""
    if pixels.shape[:2] == size:
        return pixels
    padded = np.full((*size, *pixels.shape[2:]), fill, pixels.dtype)
    padded[rows.margin : rows.margin + rows.length, columns.margin : columns.margin + columns.length] = pixels
    return padded
