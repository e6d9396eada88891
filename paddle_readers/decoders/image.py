"""The decoder of images."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import THREADED
from paddle_readers.decoders.casting import as_dtype
from paddle_readers.decoders.pixels import Extent, PixelDecoder, Size, checked_size, naming_the_file
from paddle_readers.errors import require_choice
from paddle_readers.schema import Spec


@dataclass(frozen=True)
class Image(PixelDecoder, cost=THREADED):
    """The upright picture in a file (its path or its bytes), a Pillow image or an HWC array.

    ``size`` is ``(height, width)``, reached by antialiased resizing; ``fit`` is ``"stretch"``, ``"crop"`` (the centre),
    ``"pad"`` (with black) or ``"left"`` (the full height, padded on the right or else squeezed). ``mode`` is ``"RGB"``
    or ``"L"``, one grey channel. float32 runs from 0 to 1 and uint8 from 0 to 255. Alpha is dropped, 16 bits become 8,
    and a file of over 150 million pixels is refused.

    >>> white = np.full((40, 60, 3), 255, np.uint8)
    >>> image = Image(size=(8, 12))(white)
    >>> image.shape, float(image.max())
    ((3, 8, 12), 1.0)
    """

    role: ClassVar[str] = "image"

    size: Size | None = None
    mode: str = "RGB"
    _: KW_ONLY
    fit: str = "stretch"
    dtype: Any = "float32"
    layout: str = "CHW"

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", checked_size(self.size, self.fit))
        object.__setattr__(self, "dtype", as_dtype(self.dtype).name)
        require_choice("mode", self.mode, ("RGB", "L"))
        require_choice("dtype", self.dtype, ("float32", "uint8"))
        require_choice("layout", self.layout, ("CHW", "HWC"))

    def output_spec(self) -> Spec:
        channels, size = 3 if self.mode == "RGB" else 1, self.size or (None, None)
        shape = (channels, *size) if self.layout == "CHW" else (*size, channels)
        return Spec(self.role, layout=self.layout, shape=shape, dtype=self.dtype)

    def expand(self, compacts: NDArray[Any]) -> NDArray[Any]:
        if self.dtype == "uint8":
            return np.require(compacts, requirements=["C", "W", "O"])
        scaled: NDArray[Any] = np.divide(compacts, np.float32(255), dtype=np.float32, order="C")
        return scaled

    def compact_later(self, raw: Any) -> Any:
        return self.measured(raw, later=True)[0] if self.size is None else self.compact(raw)

    def measured(self, raw: Any, *, later: bool = False) -> tuple[Any, Extent]:
        return naming_the_file(partial(self._measured, later=later), raw)

    def _compact(self, source: Any, name: str | None) -> NDArray[Any]:
        pixels: NDArray[Any] = self._measured(source, name, later=False)[0]
        return pixels

    def _measured(self, source: Any, name: str | None, *, later: bool) -> tuple[Any, Extent]:
        from paddle_readers.decoders.photos import open_photo, picture_in, read_photo  # Brings OpenCV and Pillow.
        from paddle_readers.formats.pictures.decoding import extent_of

        picture, grey = picture_in(source, name), self.mode == "L"
        if later and self.size is None:
            return open_photo(picture, grey, self.layout), extent_of(picture)
        return read_photo(picture, grey, self.size, self.fit, self.layout), extent_of(picture)
