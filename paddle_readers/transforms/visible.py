"""The part of a polygon that lies in a picture."""

from __future__ import annotations

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

_THINNEST = 1e-3  # In pixels. The sides of a thinner box may meet in float32.
_SQUARE = np.array([[0, 0], [1, 0], [1, 1], [0, 1]])


def is_empty(bounds: Floats) -> NDArray[np.bool_]:
    """Tell which boxes, each a pair of corners, have no area."""
    return np.asarray((bounds[:, 1] - bounds[:, 0] < _THINNEST).any(axis=1))


def visible_bounds(polygons: Floats, ends: NDArray[np.int64]) -> Floats:
    """Return the two corners of the box around what is seen of each polygon, or zeros if nothing is.

    ``polygons`` is ``(N, P, 2)``, and ``ends`` is ``(N, 1, 2)``, the width and height of each one's picture.
    """
    bounds = np.stack([polygons.min(axis=1), polygons.max(axis=1)], axis=1)
    if (are_cut := ((bounds < 0) | (bounds > ends)).any(axis=(1, 2))).any():
        bounds[are_cut] = _cut_bounds(polygons[are_cut], ends[are_cut])
    return bounds


def _cut_bounds(polygons: Floats, ends: NDArray[np.int64]) -> Floats:
    """The extremes lie where an edge enters or leaves the picture, or at a corner of the picture that is covered."""
    steps = np.roll(polygons, -1, axis=1) - polygons
    safe = np.where(abs(steps) < 1e-12, 1e-12, steps)
    crossings = np.sort(np.stack([-polygons / safe, (ends - polygons) / safe]), axis=0)
    enters, leaves = crossings[0].max(axis=2).clip(0, None), crossings[1].min(axis=2).clip(None, 1)
    corners = _SQUARE * ends
    points = np.concatenate([polygons + steps * enters[..., None], polygons + steps * leaves[..., None], corners], 1)
    are_seen = np.concatenate([enters < leaves, enters < leaves, _covers(polygons, safe, corners)], axis=1)[..., None]
    lows, highs = np.where(are_seen, points, np.inf).min(axis=1), np.where(are_seen, points, -np.inf).max(axis=1)
    return np.where(are_seen.any(axis=1, keepdims=True), np.stack([lows, highs], axis=1).clip(0, ends), 0)


def _covers(polygons: Floats, steps: Floats, points: NDArray[np.int64]) -> NDArray[np.bool_]:
    """Tell which points are inside their polygon: a ray from such a point crosses an odd number of edges."""
    (x, y), (along, down) = np.moveaxis(polygons[:, None], -1, 0), np.moveaxis(steps[:, None], -1, 0)
    point_x, point_y = np.moveaxis(points[:, :, None], -1, 0)
    crosses = ((y > point_y) != (np.roll(y, -1, axis=2) > point_y)) & (point_x < x + (point_y - y) * along / down)
    return np.asarray(crosses.sum(axis=2) % 2 == 1)
