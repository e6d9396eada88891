"""Pillow's resizing filters on uint8 pixels, with a faster library for the bilinear one where that is installed."""

from __future__ import annotations

import math
import threading
from typing import Any

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from paddle_readers.decoders.pixels import Span

try:
    import cykooz_resizer as fast
except ImportError:  # It has no wheel for Linux on Arm.
    fast = None

_this_thread = threading.local()  # A resizer keeps buffers between calls.


def resize_bytes(pixels: NDArray[np.uint8], rows: Span, columns: Span, interpolation: str) -> NDArray[np.uint8]:
    """Return the spans of ``(H, W, 1 or 3)`` pixels at their new lengths, as an array that may be read-only.

    A fourth channel is dropped.
    """
    height, width, depth = pixels.shape
    # Rounding may put the end of a span a hair outside the picture.
    top, left, bottom, right = (
        max(rows.start, 0),
        max(columns.start, 0),
        min(rows.stop, height),
        min(columns.stop, width),
    )
    if fast is None or interpolation != "bilinear":
        image = PIL.Image.fromarray(pixels[:, :, :3] if depth > 1 else pixels[:, :, 0])
        resized = image.resize((columns.length, rows.length), pillow_filter(interpolation), (left, top, right, bottom))
        return np.asarray(resized).reshape(rows.length, columns.length, -1)
    if not hasattr(_this_thread, "resizer"):
        _this_thread.resizer = fast.Resizer()
        _this_thread.options = fast.ResizeOptions(fast.ResizeAlg.convolution(fast.FilterType.bilinear), use_alpha=False)
    options = _this_thread.options
    options.crop_box = fast.CropBox(left, top, _extent(left, right), _extent(top, bottom))
    kind = {1: fast.PixelType.U8, 3: fast.PixelType.U8x3, 4: fast.PixelType.U8x4}[depth]
    target = fast.ImageData(columns.length, rows.length, kind)
    _this_thread.resizer.resize(fast.ImageData(width, height, kind, pixels.tobytes()), target, options)
    result = np.frombuffer(target.get_buffer(), np.uint8).reshape(rows.length, columns.length, depth)
    return cv2.cvtColor(result, cv2.COLOR_RGBA2RGB) if depth == 4 else result


def _extent(start: float, stop: float) -> float:
    """The library adds it to the start again, and refuses a sum that rounds to beyond the picture."""
    return stop - start if start + (stop - start) <= stop else math.nextafter(stop - start, 0)


def pillow_filter(interpolation: str) -> Any:
    """Return the filter of Pillow's that has this name."""
    return PIL.Image.Resampling["BOX" if interpolation == "area" else interpolation.upper()]
