"""Where one step of an Albumentations pipeline takes the points of a picture.

The library counts from a pixel's centre in some steps and from its corner in others, and repeats, drops or clips
objects in its own ways. So it is only asked where a few points go, and the objects are moved by our own rules.
"""

from __future__ import annotations

import copy
from functools import cached_property
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from paddle_readers.transforms.visible import Floats

_SIDE = np.linspace(0.05, 0.95, 4)
_PROBES = np.stack(np.meshgrid(_SIDE, _SIDE), axis=2).reshape(-1, 2)
_OUTERMOST = [0, 3, 12, 15]
_OFF_LINE = 0.02  # In pixels. The library computes in float32.
_TO_CORNER = np.array([[1, 0, 0.5], [0, 1, 0.5], [0, 0, 1]])
_AROUND = np.indices((7, 7)).reshape(2, -1).T - 3
_FARTHEST = 2  # A step that shrinks passes over pixels. One that is farther than this from any that is kept has left.


class DrawnStep:
    """One transform with the ``params`` that it drew, from a picture of one size to ``new_size``."""

    def __init__(self, transform: Any, params: dict[str, Any], new_size: tuple[int, ...]) -> None:
        fill = None if getattr(transform, "fill_mask", None) is None else 0
        self._plain = copy.copy(transform)
        vars(self._plain).update(border_mode=cv2.BORDER_CONSTANT, mask_interpolation=cv2.INTER_NEAREST, fill_mask=fill)
        self._params, self._size, self._new_size = {**params, "fill_mask": fill}, params["shape"][:2], new_size

    def matrix(self) -> Floats | None:
        """Return the matrix from an old ``(x, y, 1)`` to a new one, or ``None`` if the step bends the picture."""
        if "map_x" in self._params:
            return None
        try:
            matrix = self._between_centres()
            if matrix is None:
                return None
            if "matrix" in self._params or np.allclose(abs(matrix[:2, :2]).sum(axis=1), 1, rtol=0, atol=1e-5):
                return np.asarray(_TO_CORNER @ matrix @ np.linalg.inv(_TO_CORNER), float)
            return self._resizing(matrix)
        except NotImplementedError:  # A user's own step may know only pictures.
            return None

    def bent_points(self, points: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """Return where ``(..., 2)`` points go, and which of them are still seen."""
        copies = np.full(self._size[0] * self._size[1] + 1, -1)
        copies[self._sources.ravel()] = np.arange(self._sources.size)
        at = np.nan_to_num(points).clip(0, np.array(self._size[::-1]) - 1).astype(np.intp)
        nearest = _nearest_true(copies[1:].reshape(self._size) >= 0, at[..., 1] * self._size[1] + at[..., 0])
        # A step that enlarges repeats a pixel, and the point goes to the middle of those copies.
        around = (_xy(copies[nearest + 1], self._new_size)[..., None, :] + _AROUND).clip(
            0, np.array(self._new_size[::-1]) - 1
        )
        are_copies = self._sources[around[..., 1], around[..., 0]][..., None] == nearest[..., None, None] + 1
        middles = (around * are_copies).sum(axis=-2) / are_copies.sum(axis=-2).clip(1)
        rest = points - _xy(nearest, self._size)
        return middles + rest, (abs(rest - 0.5) <= _FARTHEST).all(axis=-1) & are_copies.any(axis=(-2, -1))

    def bent_boxes(self, boxes: Floats) -> Floats:
        """Return the box around what is seen of each box's pixels, or zeros."""
        rows, columns = np.divmod(self._sources - 1, self._size[1])
        starts = np.minimum(boxes[:, :2].round(), np.array(self._size[::-1]) - 1)
        results = np.zeros(boxes.shape)
        for result, start, stop in zip(results, starts, np.maximum(boxes[:, 2:].round(), starts + 1), strict=True):
            (left, top), (right, bottom) = start.astype(int).tolist(), stop.astype(int).tolist()
            inside = (columns >= left) & (columns < right) & (rows >= top) & (rows < bottom)
            x, y, width, height = cv2.boundingRect(inside.view(np.uint8))
            result[:] = x, y, x + width, y + height
        return results

    def _between_centres(self) -> Floats | None:
        old = _PROBES * self._size[::-1]
        old = old.round() if min(self._size) > 16 else old  # Whole numbers come back exactly.
        new = self._plain.apply_to_keypoints(np.pad(old, ((0, 0), (0, 3))).astype(np.float32), **self._params)
        if len(new) != len(old):
            return None
        new = np.asarray(new, float)[:, :2]
        matrix = cv2.getPerspectiveTransform(*(points[_OUTERMOST].astype(np.float32) for points in (old, new)))
        is_straight = abs(cv2.perspectiveTransform(old[None], matrix)[0] - new).max() < _OFF_LINE
        return np.asarray(matrix.round(12), float) if is_straight else None

    def _resizing(self, rough: Floats) -> Floats:
        """Its boxes follow a resizing exactly, which its points do not."""
        if not np.allclose(rough[[0, 1], [1, 0]], 0, atol=1e-5) or (np.diag(rough) < 0).any():
            return rough
        whole = self._plain.apply_to_bboxes(np.array([[0, 0, 1, 1]], np.float32), **self._params)
        (left, top), (right, bottom) = np.reshape(whole[0, :4], (2, 2)).astype(float) * self._new_size[::-1]
        return np.array(
            [[(right - left) / self._size[1], 0, left], [0, (bottom - top) / self._size[0], top], [0, 0, 1]]
        )

    @cached_property
    def _sources(self) -> NDArray[np.int32]:
        """For each new pixel the number of the old one that it shows, counted from 1, or 0 for padding."""
        count = self._size[0] * self._size[1]
        numbers = np.arange(1, count + 1, dtype=np.float32 if count < 2**24 else np.float64).reshape(self._size)
        return np.asarray(self._plain.apply_to_mask(numbers, **self._params), np.int32)


def _xy(numbers: NDArray[Any], size: tuple[int, ...]) -> NDArray[Any]:
    return np.stack(np.divmod(numbers, size[1])[::-1], axis=-1)


def _nearest_true(are_kept: NDArray[np.bool_], numbers: NDArray[Any]) -> NDArray[Any]:
    """Return the number of the kept pixel that is nearest to each of some pixels."""
    if are_kept.ravel()[numbers].all() or not are_kept.any():
        return numbers
    are_lost = (~are_kept).view(np.uint8)
    labels = cv2.distanceTransformWithLabels(are_lost, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
    return np.asarray(np.flatnonzero(are_kept)[labels.ravel()[numbers] - 1])
