"""Several moves of one uint8 picture as one resampling."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from paddle_readers.decoders.antialiasing import resize_bytes
from paddle_readers.decoders.photos import Photo
from paddle_readers.decoders.pixels import Span
from paddle_readers.schema import Spec
from paddle_readers.transforms.moves import Cut, Mirror, Move, Scale
from paddle_readers.transforms.pictures import Pictures

_SMOOTH = ("bilinear", "bicubic", "lanczos", "hamming")  # The others pick pixels, and a mirror image would pick others.
_IMAGE = Spec("image")


def fold(source: Any, layout: str, moves: Sequence[Move], row: int, target: NDArray[np.uint8]) -> None:
    """Fill ``target`` with what the moves make of one sample, a ``Photo`` or an array in the same layout."""
    picture = _Picture(source if isinstance(source, Photo) or layout == "HWC" else source.transpose(1, 2, 0))
    for move in moves:
        height, width = move.sizes[row].tolist()
        if isinstance(move, Mirror):
            picture.mirrored[move.axis] ^= bool(move.chosen[row])
        elif isinstance(move, Scale) and move.interpolation in _SMOOTH:
            picture.scale((height, width), move.interpolation)
        elif isinstance(move, Cut):
            corner = picture.cut(move.corners[row].tolist(), (height, width))
            if any(corner) or picture.size != (height, width):  # The rest is background.
                picture = picture.after(replace(move[row : row + 1], corners=np.array([corner])))
        else:
            picture = picture.after(move[row : row + 1])
    picture.write(target, layout)


class _Picture:
    """``(H, W, C)`` pixels with work that is put off: cutting out ``window``, resizing ``spans`` of it, mirroring."""

    def __init__(self, source: Any) -> None:
        height, width = source.size if isinstance(source, Photo) else source.shape[:2]
        self._source = source
        self._window = [(0, height), (0, width)]
        self._spans: list[Span] = []
        self._interpolation = ""
        self.mirrored = [False, False]

    @property
    def size(self) -> tuple[int, ...]:
        return tuple([span.length for span in self._spans] or [stop - start for start, stop in self._window])

    def cut(self, corner: Sequence[int], size: Sequence[int]) -> list[int]:
        """Keep the part that lies in a window, or one pixel if none does; return the window's corner in that part."""
        rest = []
        for axis, (have, first, length) in enumerate(zip(self.size, corner, size, strict=True)):
            start = min(max(first, 0), have - 1)
            stop = min(max(first + length, start + 1), have)
            rest.append(first - start)
            if self.mirrored[axis]:
                start, stop = have - stop, have - start
            if self._spans:
                span = self._spans[axis]
                self._spans[axis] = Span(span.start + start * span.scale, span.start + stop * span.scale, stop - start)
            else:
                self._window[axis] = (self._window[axis][0] + start, self._window[axis][0] + stop)
        return rest

    def scale(self, size: tuple[int, int], interpolation: str) -> None:
        if size == self.size:
            return
        # Shrinking and then enlarging loses detail, and may be meant to. Any other two resizings are one.
        blurs = any(span.scale > 1 and length > span.length for span, length in zip(self._spans, size, strict=False))
        if self._spans and (blurs or interpolation != self._interpolation):
            self._resample()
        spans = self._spans or [Span(0, stop - start, 0) for start, stop in self._window]
        self._spans, self._interpolation = [], interpolation
        for axis, (span, length) in enumerate(zip(spans, size, strict=True)):
            # The filter is not to see what has been cut away.
            (start, stop), first = self._window[axis], math.floor(span.start)
            self._window[axis] = start + first, min(start + math.ceil(span.stop), stop)
            self._spans.append(Span(span.start - first, span.stop - first, length))

    def after(self, move: Move) -> _Picture:
        """Return the result of a move that cannot be put off."""
        pixels = np.require(self._finished(), requirements=["C", "W"])
        return _Picture(move.apply(Pictures(pixels[None, None], "HWC", _IMAGE))[0, 0])

    def write(self, target: NDArray[np.uint8], layout: str) -> None:
        if layout == "HWC":
            target[:] = self._finished()
        elif self._resample().strides[2] > 1:  # Planes already, as from the cache.
            for plane, result in zip(self._source.transpose(2, 0, 1), target, strict=True):
                result[:] = _mirror(plane, self.mirrored)
        else:
            cv2.split(self._finished(), list(target))  # Several times faster than numpy's transposing copy.

    def _finished(self) -> NDArray[np.uint8]:
        pixels = _interleaved(self._resample())
        return _mirror(pixels, self.mirrored).reshape(pixels.shape)

    def _resample(self) -> NDArray[np.uint8]:
        """Do the cutting and the resizing."""
        source, spans = self._source, self._spans
        if isinstance(source, Photo):
            pixels, spans = source.read(self._window, spans)
        else:
            pixels = source[slice(*self._window[0]), slice(*self._window[1])]
        if spans:
            pixels = resize_bytes(_interleaved(pixels), spans[0], spans[1], self._interpolation)
        self._source, self._window, self._spans = pixels, [(0, pixels.shape[0]), (0, pixels.shape[1])], []
        return pixels


def _interleaved(pixels: NDArray[np.uint8]) -> NDArray[np.uint8]:
    is_planar = pixels.shape[2] > 1 and pixels.strides[2] > 1
    return cv2.merge(list(pixels.transpose(2, 0, 1))) if is_planar else pixels


def _mirror(pixels: NDArray[np.uint8], mirrored: Sequence[bool]) -> NDArray[np.uint8]:
    down, along = mirrored
    return cv2.flip(pixels, -1 if down and along else int(along)) if down or along else pixels
