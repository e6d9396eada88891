"""Drawing a clip of skeletons as a strip of stick figures."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from numpy.typing import NDArray

from paddle_readers.display.exhibits import Exhibit
from paddle_readers.errors import DataError
from paddle_readers.formats.arrays.clips import as_bodies

_FRAMES = 7
_BODY_COLOURS = ("tab:blue", "tab:orange")

# By the count of joints: chains of joints that bones connect.
_KINECT_LEGS = ((0, 12, 13, 14, 15), (0, 16, 17, 18, 19))
_CHAINS = {
    25: ((0, 1, 20, 2, 3), (20, 4, 5, 6, 7, 21), (7, 22), (20, 8, 9, 10, 11, 23), (11, 24), *_KINECT_LEGS),  # NTU
    20: ((0, 1, 2, 3), (2, 4, 5, 6, 7), (2, 8, 9, 10, 11), *_KINECT_LEGS),  # The first Kinect
    18: ((16, 14, 0, 15, 17), (0, 1), (4, 3, 2, 1, 5, 6, 7), (10, 9, 8, 1, 11, 12, 13)),  # OpenPose, as in Kinetics
    17: ((3, 1, 0, 2, 4), (9, 7, 5, 6, 8, 10), (15, 13, 11, 12, 14, 16), (5, 11), (6, 12)),  # COCO
}
_FROM_PHOTOS = (17, 18)  # Their y runs downwards, and a joint that was not seen is all zeros.


def is_clip(exhibit: Exhibit) -> bool:
    """Tell whether every value of a field can be drawn as skeletons."""
    return exhibit.role == "skeleton" and all(_frames(value) is not None for value in exhibit.values)


def draw_clip(exhibit: Exhibit, axes: Axes, position: int) -> None:
    """Draw some evenly spaced frames from left to right, as the camera saw them; of several draws, the first."""
    frames = _frames(exhibit.values[position])
    assert frames is not None
    points = _visible_points(frames)
    if np.isnan(points).all():
        return
    extent = np.nanmax(points, axis=(0, 1, 2)) - np.nanmin(points, axis=(0, 1, 2))
    points[..., 0] += np.arange(len(points))[:, None, None] * max(1.3 * extent[0], 0.6 * extent[1])
    joints = points.shape[2]
    bones = np.array([bone for chain in _CHAINS.get(joints, ()) for bone in pairwise(chain)], np.intp).reshape(-1, 2)
    for body in range(points.shape[1]):
        colour = _BODY_COLOURS[body % len(_BODY_COLOURS)]
        axes.add_collection(LineCollection(list(points[:, body, bones].reshape(-1, 2, 2)), colors=colour, lw=1.2))
        axes.scatter(points[:, body, :, 0], points[:, body, :, 1], s=3, color=colour)
    axes.set_aspect("equal", adjustable="datalim")


def _frames(value: Any) -> NDArray[Any] | None:
    """Return ``(frames, bodies, joints, 3)``, or ``None`` if the value is no clip."""
    if not isinstance(value, np.ndarray) or value.ndim < 2 or not value.size or value.dtype.kind not in "iuf":
        return None
    bodies = 1 if value.shape[-1] / 3 in _CHAINS else None
    for clip in (value, value[0]):
        try:
            return as_bodies(clip[None], bodies)[0]  # type: ignore[no-any-return]
        except DataError:
            continue
    return None


def _visible_points(frames: NDArray[Any]) -> NDArray[np.float64]:
    """Return x and y in the frames to draw, with NaN for what is absent."""
    frames = frames[frames.any(axis=(1, 2, 3))]
    frames = frames[np.linspace(0, len(frames) - 1, min(_FRAMES, len(frames))).round().astype(np.intp)]
    points = frames[..., :2].astype(np.float64)
    points[~frames.any(axis=(2, 3)) | ~np.isfinite(frames).all(axis=(2, 3))] = np.nan
    if frames.shape[2] in _FROM_PHOTOS:
        points[~frames.any(axis=3)] = np.nan
        if np.nansum(points[:, :, :1, 1] - points[..., 1]) < 0:  # The nose is below the rest.
            points[..., 1] *= -1
    return points
