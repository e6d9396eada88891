"""Drawing boxes, polygons and points over a picture, with their names."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PolyCollection
from numpy.typing import NDArray

from paddle_readers.display.exhibits import Exhibit
from paddle_readers.display.tags import COLOURS, Tag, draw_tags
from paddle_readers.schema import SHAPE_ROLES

Floats = NDArray[np.float64]

_IGNORED = (0.6, 0.6, 0.6, 1.0)
_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]


def object_fields(exhibits: Sequence[Exhibit]) -> list[Exhibit]:
    """Return the fields of shapes that can be drawn, with the leading one first, and then those that describe them."""
    shapes = [
        exhibit
        for role in ("boxes", "polygons", "points")
        for exhibit in exhibits
        if exhibit.role == role and all(_coordinates(value, role) is not None for value in exhibit.values)
    ]
    if not shapes:
        return []
    counts = [len(_shapes_at(shapes[0], position)) for position in range(len(shapes[0].values))]
    return shapes + [
        exhibit
        for exhibit in exhibits
        if exhibit.role == "labels" or (exhibit.role is None and exhibit.name in ("labels", "texts", "ignored"))
        if list(map(_entries, exhibit.values)) == counts
    ]


def point_names(fields: Sequence[Exhibit]) -> tuple[Any, ...]:
    """Return the names of the points, if each can have a colour of its own."""
    names = next((field.spec.classes or () for field in fields if field.role == "points"), ())
    return names if len(names) <= len(COLOURS) else ()


def draw_objects(fields: Sequence[Exhibit], axes: Axes, position: int) -> None:
    """Draw what ``object_fields`` chose over the picture that is in the axes."""
    axes.autoscale(False)
    count = len(_shapes_at(fields[0], position))
    looks = [_Look.of([field for field in fields if field.role not in SHAPE_ROLES], position, n) for n in range(count)]
    for field in (field for field in fields if field.role in SHAPE_ROLES):
        shapes = _shapes_at(field, position)
        own = looks if len(shapes) == count else [_Look("", COLOURS[0])] * len(shapes)
        # Pixel 0 runs from 0 to 1 in a dataset, and from -0.5 to 0.5 in the axes.
        drawn = [
            (shape[:, :2] - 0.5, look, seen)
            for shape, look in zip(shapes, own, strict=True)
            if not look.is_padding and (seen := _seen(shape, field.role)).any()
        ]
        if field.role == "points":
            _draw_points(axes, drawn)
        else:
            _draw_outlines(axes, drawn)
        if field is fields[0]:
            draw_tags(axes, (Tag(look.name, *_top_left(xy[seen]), look.colour) for xy, look, seen in drawn))


@dataclass
class _Look:
    """How one object is drawn."""

    name: str
    colour: Any
    is_ignored: bool = False
    is_padding: bool = False

    @classmethod
    def of(cls, fields: Sequence[Exhibit], position: int, place: int) -> _Look:
        look, words, numbers = cls("", _IGNORED), [], []
        for field in fields:
            value = np.asarray(field.values[position][place]).item()
            if field.name == "ignored":
                look.is_ignored = bool(value)
            elif isinstance(value, bool):
                words += [field.name] * value
            elif isinstance(value, int):
                numbers.append(value)
                words.append(field.class_name(value))
            else:
                words.append(f"{value:.3g}" if isinstance(value, float) else str(value))
        number = numbers[0] if numbers else 0
        look.name, look.is_padding = " ".join(words), number < 0
        look.colour = _IGNORED if look.is_ignored else COLOURS[number % len(COLOURS)]
        return look


_Drawn = Sequence[tuple[Floats, _Look, NDArray[np.bool_]]]
"""For each object: its points, its look, and which of the points are to be seen."""


def _draw_outlines(axes: Axes, drawn: _Drawn) -> None:
    if drawn:
        outlines = PolyCollection(
            [xy[seen] for xy, _, seen in drawn],
            facecolors="none",
            edgecolors=[look.colour for _, look, _ in drawn],
            linestyles=["--" if look.is_ignored else "-" for _, look, _ in drawn],
            linewidths=1.3,
        )
        axes.add_collection(outlines, autolim=False)


def _draw_points(axes: Axes, drawn: _Drawn) -> None:
    """Each point has the colour of its number, so that left and right can be told apart."""
    if not drawn:
        return
    xy = np.concatenate([xy[seen] for xy, _, seen in drawn])
    numbers = np.concatenate([np.flatnonzero(seen) for _, _, seen in drawn])
    colours = COLOURS[numbers % len(COLOURS)]
    axes.scatter(xy[:, 0], xy[:, 1], s=14, c=colours, edgecolors="white", linewidths=0.5, zorder=4)


def _seen(shape: Floats, role: str | None) -> NDArray[np.bool_]:
    """Tell which of an object's points to draw. Padding is all zeros."""
    seen = np.asarray(np.isfinite(shape).all(axis=1) & shape.any())
    if role == "points":
        seen &= shape[:, 2] > 0 if shape.shape[1] == 3 else shape.any(axis=1)
    elif role == "polygons" and not shape[-2:].any():  # One corner alone may well lie at (0, 0).
        seen &= np.logical_or.accumulate(shape[::-1].any(axis=1))[::-1]
    return seen


def _top_left(points: Floats) -> tuple[float, float]:
    """Return a place for a name: above the shape, and as far left as its upper half reaches."""
    top, bottom = points[:, 1].min(), points[:, 1].max()
    return points[points[:, 1] <= (top + bottom) / 2, 0].min(), top


def _shapes_at(exhibit: Exhibit, position: int) -> Floats:
    shapes = _coordinates(exhibit.values[position], exhibit.role)
    assert shapes is not None
    return shapes


def _coordinates(value: Any, role: str | None) -> Floats | None:
    """Return ``(objects, points, 2 or 3)``, or ``None`` if the value does not suit its role."""
    if isinstance(value, list | tuple | np.ndarray) and not np.size(np.asarray(value, object)):
        return np.zeros((0, 1, 2))
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "iuf":
        return None
    array = value.astype(np.float64)
    if role == "boxes":
        return array[:, _CORNERS] if array.shape[1:] == (4,) else None
    array = array[None] if role == "points" and array.ndim == 2 else array
    return array if array.ndim == 3 and array.shape[2] in (2, 2 + (role == "points")) else None


def _entries(value: Any) -> int | None:
    """Return how many objects a value describes, or ``None`` unless it has one number or text for each."""
    if isinstance(value, np.ndarray):
        return len(value) if value.ndim and value.size == len(value) else None
    return len(value) if isinstance(value, list | tuple) and all(isinstance(text, str) for text in value) else None
