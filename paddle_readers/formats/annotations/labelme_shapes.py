"""One shape of a LabelMe file, and the area that it stands for."""

from __future__ import annotations

import base64
import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from paddle_readers.errors import DataError
from paddle_readers.formats.annotations.json_values import points_of
from paddle_readers.formats.annotations.masks import trace
from paddle_readers.formats.annotations.objects import Floats
from paddle_readers.formats.pictures.decoding import Jpeg, open_picture

MAX_POINTS = 100_000

_PEN = 5  # labelme's own scripts give a line this much on each side, and a point this radius.
_ANY = MAX_POINTS + 1
_POINT_COUNTS = {
    "polygon": (range(3, _ANY), "3 or more"),
    "rectangle": ((2, 4), "2 or 4"),
    "circle": ((2,), "2"),
    "line": ((2,), "2"),
    "linestrip": (range(1, _ANY), "1 or more"),
    "point": ((1,), "1"),
    "mask": ((2,), "2"),
    **dict.fromkeys(("oriented_rectangle", "rotation", "quadrilateral"), ((4,), "4")),  # Two are X-AnyLabeling's.
}


class Shape(NamedTuple):
    """``bitmap`` is the PNG of a mask shape, in base64."""

    label: str
    kind: str
    points: Floats
    group: str | None
    bitmap: Any

    @classmethod
    def parse(cls, entry: Any) -> Shape:
        """Return the shape of one entry in a file's ``shapes``."""
        if not isinstance(entry, dict):
            raise DataError(f"expected a label and points, found {entry!r:.60}. Mend it, or delete it.")
        label, kind, group = label_of(entry), entry.get("shape_type") or "polygon", entry.get("group_id")
        if not label:
            raise DataError("it has no label. Give it one, or delete it.")
        if not isinstance(kind, str) or kind not in _POINT_COUNTS:
            raise DataError(f"its shape_type is {kind!r:.40}, which is none of {', '.join(_POINT_COUNTS)}. Redraw it.")
        points, (counts, wanted) = points_of(entry.get("points"), MAX_POINTS), _POINT_COUNTS[kind]
        if len(points) not in counts:
            raise DataError(f"it has {len(points)} point(s), but a {kind} has {wanted}. Redraw it, or delete it.")
        return cls(label, kind, points, None if group in (None, "") else str(group), entry.get("mask"))

    def reaching_edges(self, size: tuple[int, int]) -> Shape:
        """Return the shape with its corners in the last row or column moved to the picture's edge.

        LabelMe stops the mouse a pixel short of that edge, which would leave a line of background in a mask.
        """
        if self.kind not in ("polygon", "rectangle"):
            return self
        ends = np.array(size[::-1], np.float64)
        return self._replace(points=np.where((self.points >= ends - 1) & (self.points < ends), ends, self.points))

    def outline(self) -> list[Floats]:
        """Return the polygons that together cover the shape."""
        points = self.points
        if self.kind == "rectangle":
            (x1, y1), (x2, y2) = points.min(axis=0), points.max(axis=0)
            return [np.array([[x1, y1], [x2, y1], [x2, y2], [x1, y2]])]
        if self.kind == "circle":
            return [_circle(points[0], math.dist(*points))]
        if self.kind == "mask":
            return [polygon + points.min(axis=0).round() for polygon in trace(self._pixels())]
        if self.kind in ("point", "line", "linestrip"):
            bars = [_bar(start, end) for start, end in pairwise(points) if math.dist(start, end)]
            return bars + [_circle(joint, _PEN) for joint in (points[1:-1] if bars else points[:1])]
        return [points.copy()]

    def _pixels(self) -> Any:
        try:
            picture = open_picture(base64.b64decode(self.bitmap), None)
        except (ValueError, TypeError) as error:
            raise DataError(f"its mask is not a PNG in base64 ({error}). Redraw it, or delete it.") from None
        if isinstance(picture, Jpeg) or len(picture.getbands()) > 1:
            raise DataError("its mask is not a PNG of one channel. Redraw it, or delete it.")
        return np.asarray(picture) != 0


def label_of(entry: Any) -> str:
    """Return the label of an entry in ``shapes``, or an empty one."""
    label = entry.get("label") if isinstance(entry, dict) else None
    return str(label).strip() if type(label) in (str, int) else ""


def _circle(centre: Floats, radius: float) -> Floats:
    """Return a polygon with the circle's own box, which up to a radius of 5,000 keeps within 0.1 pixels of it."""
    corners = 4 * min(math.ceil(1.8 * math.sqrt(radius)) + 1, 128)
    angles = np.arange(corners) * (2 * math.pi / corners)
    polygon: Floats = centre + radius * np.column_stack([np.cos(angles), np.sin(angles)])
    return polygon


def _bar(start: Floats, end: Floats) -> Floats:
    across = (end - start)[::-1] * [-_PEN, _PEN] / math.dist(start, end)
    return np.array([start + across, end + across, end - across, start - across])
