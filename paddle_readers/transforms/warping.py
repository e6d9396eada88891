"""Moving the pixels of one sample by a matrix."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

from paddle_readers.transforms.pictures import MOST_DEPTH, Pixels, to_dtype

Matrix = NDArray[np.float64]
"""3 × 3, from a pixel's old (x, y, 1) to its new one. Coordinates are those of pixels' centres."""

WARP_INTERPOLATIONS = {"nearest": "NEAREST", "bilinear": "LINEAR", "bicubic": "CUBIC", "lanczos": "LANCZOS4"}


def warp(source: Pixels, target: Pixels, matrix: Matrix, colour: list[float], interpolation: str) -> None:
    """Fill one sample's ``(planes, height, width, depth)`` from another's."""
    import cv2

    # OpenCV 5 rounds positions in one way for uint8 and float32 of 1, 3 or 4 channels, and in another for the rest.
    # A mask must get the same pixels as its image, whatever their types.
    channels = len(source) * source.shape[3]
    if interpolation == "nearest" and (source.dtype.char not in "Bf" or channels % MOST_DEPTH == 2):
        _pick(source, target, matrix, colour)
        return
    if source.dtype.char not in "Bfd":  # OpenCV lacks int64 and bool.
        wide = np.empty(target.shape)
        warp(source.astype(np.float64), wide, matrix, colour, interpolation)
        target[:] = to_dtype(wide, target.dtype)
        return
    flags, size = getattr(cv2, f"INTER_{WARP_INTERPOLATIONS[interpolation]}"), target.shape[2:0:-1]
    is_affine = matrix[2].tolist() == [0, 0, 1]
    move, matrix = (cv2.warpAffine, matrix[:2]) if is_affine else (cv2.warpPerspective, matrix)
    if len(source) == 1:
        move(source[0], matrix, size, target[0], flags, cv2.BORDER_CONSTANT, colour)
        return
    for first in range(0, len(source), MOST_DEPTH):  # Warping four channels takes hardly longer than warping one.
        planes = slice(first, first + MOST_DEPTH)
        warped = move(cv2.merge(list(source[planes])), matrix, size, None, flags, cv2.BORDER_CONSTANT, colour[planes])
        cv2.split(warped, list(target[planes]))


def _pick(source: Pixels, target: Pixels, matrix: Matrix, colour: list[float]) -> None:
    """Warp the pixels' numbers, each as four bytes, and look the pixels up. Number 0 is the background."""
    planes, height, width, depth = source.shape
    numbers = np.arange(1, height * width + 1, dtype=np.uint32).reshape(1, height, width, 1)
    picked = np.empty((1, *target.shape[1:3], 1), np.uint32)
    warp(numbers.view(np.uint8), picked.view(np.uint8), matrix, [0] * 4, "nearest")
    background = np.reshape(colour, (planes, 1, depth)).astype(source.dtype)
    pixels = np.concatenate([background, source.reshape(planes, -1, depth)], axis=1)
    pixels.take(picked[0, :, :, 0], axis=1, out=target, mode="clip")  # The default mode copies the result once more.


def restore_joints(joints: Pixels, turned: Pixels, matrix: Matrix) -> None:
    """Put back the joints that picking passed over: it misses about one pixel in ten, and a joint may have no other."""
    marked = np.flatnonzero(joints != 0)
    rows, columns = np.divmod(marked, joints.shape[1])
    moved = matrix[:, :1] * columns + matrix[:, 1:2] * rows + matrix[:, 2:]
    x, y = np.rint(moved[:2] / moved[2]).astype(np.intp)
    inside = (y >= 0) & (y < turned.shape[0]) & (x >= 0) & (x < turned.shape[1])
    y, x, marks = y[inside], x[inside], joints.reshape(-1)[marked[inside]]
    missed = turned[y, x] != marks
    for row, column, joint in zip(y[missed].tolist(), x[missed].tolist(), marks[missed].tolist(), strict=True):
        top, left = max(row - 1, 0), max(column - 1, 0)
        around = turned[top : row + 2, left : column + 2]
        if joint not in around.ravel().tolist() and not around.all():
            free = np.argwhere(around == 0)
            around[tuple(free[abs(free - (row - top, column - left)).sum(axis=1).argmin()])] = joint
