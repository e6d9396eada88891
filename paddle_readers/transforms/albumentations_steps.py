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
_FARTHEST = 2  # A step that shrinks passes over pixels. One that is farther than this from any that is kept has left.


class Step:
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
                return _TO_CORNER @ matrix @ np.linalg.inv(_TO_CORNER)
            return self._resizing(matrix)
        except NotImplementedError:  # A user's own step may know only pictures.
            return None

    def bent_points(self, points: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """Return where ``(..., 2)`` points go, and which of them are still seen."""
        sources, places = self._pixels
        at = np.nan_to_num(points).clip(0, np.array(self._size[::-1]) - 1).astype(np.intp)
        nearest = sources[self._nearest[at[..., 1], at[..., 0]]]
        rest = points - np.stack(np.divmod(nearest, self._size[1])[::-1], axis=-1) - 0.5
        return places.reshape(-1, 2)[nearest] + rest, (abs(rest) <= _FARTHEST).all(axis=-1)

    def bent_boxes(self, boxes: Floats) -> Floats:
        """Return the box around what is seen of each box's pixels, or zeros."""
        places, results = self._pixels[1], np.zeros(boxes.shape)
        for result, box in zip(results, boxes, strict=True):
            left, top = np.minimum(box[:2].round(), np.array(self._size[::-1]) - 1).astype(int)
            right, bottom = np.maximum(box[2:].round(), [left + 1, top + 1]).astype(int)
            own = places[top:bottom, left:right]
            if len(seen := own[own[..., 0] > 0]):
                result[:] = *(seen.min(axis=0) - 0.5), *(seen.max(axis=0) + 0.5)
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
    def _pixels(self) -> tuple[NDArray[np.intp], Floats]:
        """The old pixels that are kept, in order, and the mean ``(x, y)`` of each old pixel's new ones, or zeros."""
        count = self._size[0] * self._size[1]
        numbers = np.arange(1, count + 1, dtype=np.float32 if count < 2**24 else np.float64).reshape(self._size)
        owners = self._plain.apply_to_mask(numbers, **self._params).astype(np.intp).ravel()
        copies = np.bincount(owners, minlength=count + 1)[1:]
        sums = [np.bincount(owners, axis.ravel() + 0.5, count + 1)[1:] for axis in np.indices(self._new_size)[::-1]]
        places = np.stack(sums, axis=1) / np.maximum(copies, 1)[:, None]
        return np.flatnonzero(copies) if copies.any() else np.zeros(1, np.intp), places.reshape(*self._size, 2)

    @cached_property
    def _nearest(self) -> NDArray[Any]:
        """For each old pixel, the place among those that are kept of the nearest one."""
        are_lost = (self._pixels[1][..., 0] == 0).view(np.uint8)
        labels = cv2.distanceTransformWithLabels(are_lost, cv2.DIST_L2, 3, labelType=cv2.DIST_LABEL_PIXEL)[1]
        return np.asarray(labels - 1).clip(0, None)
