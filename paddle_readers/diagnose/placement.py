"""Which objects are empty, or lie outside their picture."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.diagnose.doubts import Doubt
from paddle_readers.schema import Spec
from paddle_readers.transforms.pictures import size_of_picture
from paddle_readers.transforms.visible import Floats, is_empty, visible_bounds

SLACK = 2
"""The pixels by which a shape may overhang: VOC counts from 1, and tools round."""

Fault = tuple[int, Doubt | None, str]
"""An object's place, the doubt about it or ``None`` for a problem, and what to say."""


def as_outlines(shapes: NDArray[Any]) -> Floats:
    """Return boxes or polygons as ``(objects, corners, 2)``."""
    return (shapes[:, [[0, 1], [2, 1], [2, 3], [0, 3]]] if shapes.ndim == 2 else shapes).astype(np.float64)


def outline_faults(outlines: Floats, size: tuple[int, ...] | None) -> Iterator[Fault]:
    """Yield the outlines that are empty, or are not within a picture of this height and width."""
    if not outlines.size:
        return
    bounds = np.stack([outlines.min(axis=1), outlines.max(axis=1)], axis=1)
    are_empty = is_empty(bounds)
    are_lost, overhang = are_empty, np.zeros(len(bounds), bool)
    if size is not None:
        are_lost = is_empty(visible_bounds(outlines, np.tile(size[::-1], (len(outlines), 1, 1))))
        overhang = np.asarray(_are_outside(bounds, size).any(axis=1))
    for place in np.flatnonzero(are_lost | overhang).tolist():
        (x1, y1), (x2, y2) = bounds[place].tolist()
        span = f"it runs from ({x1:g}, {y1:g}) to ({x2:g}, {y2:g})"
        if size is None or are_empty[place] or not overhang[place]:
            yield place, Doubt.EMPTY, f"{span}."
        elif are_lost[place]:
            yield place, None, f"{span}, wholly outside a picture of {spelled(size)}. Mend it, or delete it."
        else:
            yield place, Doubt.OVERHANG, f"{span} in a picture of {spelled(size)}."


def point_faults(points: Floats, size: tuple[int, ...]) -> Iterator[Fault]:
    """Yield the objects in ``(objects, points, 2 or 3)`` that have a visible point outside their picture."""
    are_outside = _are_outside(points[..., :2], size) & (points[..., 2:] > 0).all(axis=2)
    for place in np.flatnonzero(are_outside.any(axis=1)).tolist():
        x, y = points[place, are_outside[place].argmax(), :2].tolist()
        yield place, Doubt.HIDDEN_POINT, f"it has a point at ({x:g}, {y:g}) in a picture of {spelled(size)}."


def given_size(picture: Any, spec: Spec) -> tuple[int, ...] | None:
    """Return the height and width of a loaded picture, unless a user's code has made something else of it."""
    try:
        return size_of_picture(tuple(np.shape(picture)), spec)
    except ValueError:
        return None


def spelled(size: tuple[int, ...]) -> str:
    """Return a height and width as people write them, with the width first."""
    return f"{size[1]}×{size[0]}"


def _are_outside(points: Floats, size: tuple[int, ...]) -> NDArray[np.bool_]:
    return np.asarray(((points < -SLACK) | (points > np.add(size[::-1], SLACK))).any(axis=-1))
