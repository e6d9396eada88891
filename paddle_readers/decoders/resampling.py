"""Antialiased resizing that stays close to Pillow's bilinear filter, at a fraction of its cost.

A light blur and plain interpolation of a JPEG decoded at reduced size differ from Pillow's result in proportion to the
fine detail in the picture. So the detail is measured, and a picture with too much of it takes the exact way, as does
a drawn pattern.
"""

from __future__ import annotations

import math
from functools import lru_cache

import cv2
import numpy as np
import PIL.Image
from numpy.typing import NDArray

from paddle_readers.decoders.pixels import Span
from paddle_readers.formats.pictures.decoding import Jpeg, Pixels

_MOST_DETAIL = 20.0  # Photos with this much come out about 1.5/255 from Pillow's result.
_WIDEST_BLUR = 3.0  # In source pixels for each of the result; past this, Pillow is the faster.
_LEAST_FOR_EIGHTHS = 1024  # An eighth turns fine stripes into broad ones, and saves little on a smaller picture.


def resize_exactly(pixels: Pixels, rows: Span, columns: Span) -> Pixels:
    """Return what Pillow's bilinear filter gives."""
    box = (columns.start, rows.start, columns.stop, rows.stop)
    image = PIL.Image.fromarray(pixels).resize((columns.length, rows.length), PIL.Image.Resampling.BILINEAR, box)
    return np.asarray(image)


def resize_jpeg(jpeg: Jpeg, grey: bool, rows: Span, columns: Span) -> Pixels:
    """Decode no more of a JPEG than the result needs, and resize it."""
    scale = min(rows.scale, columns.scale)
    reduction = reduction_for(scale if min(jpeg.shape) >= _LEAST_FOR_EIGHTHS else min(scale, 4))
    pixels, spans = decode_reduced(jpeg, grey, reduction, rows, columns)
    decoded_detail = _detail(pixels)
    detail = decoded_detail / math.sqrt(max(spans[0].scale * spans[1].scale, 1))
    if reduction > 1 and _is_pattern(decoded_detail, reduction, jpeg.bits_per_pixel):
        pixels, spans = decode_reduced(jpeg, grey, 1, rows, columns)
    elif detail <= _MOST_DETAIL:
        if max(span.scale for span in spans) <= _WIDEST_BLUR:
            return _resize_quickly(pixels, reduction, *spans)
    elif reduction > 1:
        finer = reduction_for(reduction / (2 if detail <= 2 * _MOST_DETAIL else 4))
        pixels, spans = decode_reduced(jpeg, grey, finer, rows, columns)
    return resize_exactly(pixels, *spans)


def reduction_for(scale: float) -> int:
    """Return by how much a JPEG can be reduced as it is decoded, if it may shrink by ``scale``."""
    return next((reduction for reduction in (8, 4, 2) if reduction <= scale), 1)


def decode_reduced(
    jpeg: Jpeg, grey: bool, reduction: int, rows: Span, columns: Span, *, may_pad: bool = False
) -> tuple[Pixels, list[Span]]:
    """Return the whole picture at a reduced size, and the spans as they lie in it."""
    spans = []
    for span, extent, step in zip((rows, columns), jpeg.shape, jpeg.turn[1:], strict=True):
        lead = -extent % reduction if step < 0 else 0  # A flip brings the partly filled edge to the front.
        spans.append(Span((span.start + lead) / reduction, (span.stop + lead) / reduction, span.length))
    return jpeg.pixels(grey, reduction, may_pad=may_pad), spans


def _detail(pixels: Pixels) -> float:
    """The mean size of the Laplacian, which smooth shading does not raise."""
    return float(cv2.norm(cv2.Laplacian(pixels, cv2.CV_16S), cv2.NORM_L1)) / pixels.size


def _is_pattern(detail: float, reduction: int, bits_per_pixel: float) -> bool:
    """Tell whether the detail is far from what a photo with as many bits per pixel would have."""
    has_lost_lines = bits_per_pixel > 0.5 and detail * reduction < 6 * bits_per_pixel
    has_flat_colours = detail / reduction > 25 * bits_per_pixel  # Reducing leaves their edges too sharp.
    return has_lost_lines or has_flat_colours


def _resize_quickly(pixels: Pixels, reduction: int, rows: Span, columns: Span) -> Pixels:
    kernels = _blur(columns, reduction), _blur(rows, reduction)
    blurred = cv2.sepFilter2D(pixels, -1, *kernels, borderType=cv2.BORDER_REPLICATE)
    size = (columns.length, rows.length)
    resized: Pixels
    if (rows.start, columns.start, rows.stop, columns.stop) == (0, 0, *pixels.shape[:2]):
        resized = cv2.resize(blurred, size)
    else:
        to_source = np.array([[columns.scale, 0, _first_centre(columns)], [0, rows.scale, _first_centre(rows)]])
        flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
        resized = cv2.warpAffine(blurred, to_source, size, flags=flags, borderMode=cv2.BORDER_REPLICATE)
    return resized


def _first_centre(span: Span) -> float:
    return span.start + span.scale / 2 - 0.5


@lru_cache(maxsize=256)
def _blur(span: Span, reduction: int) -> NDArray[np.float32]:
    """The kernel that brings the variance of reducing and interpolating up to that of Pillow's triangle."""
    phases = (_first_centre(span) + span.scale * np.arange(span.length)) % 1
    interpolating = float(np.mean(phases * (1 - phases)))
    reducing = (1 - reduction**-2) / 12
    variance = span.scale**2 / 6 - interpolating - reducing if span.scale * reduction > 1 else 0.0
    far = max(variance - 0.5, 0) / 9
    near = variance / 2 - 4 * far
    kernel = np.array([far, near, 1 - 2 * (near + far), near, far], np.float32)
    return kernel if far else kernel[1:-1]
