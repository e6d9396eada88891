"""The one form in which every format gives its annotations."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError
from paddle_readers.formats.storage import FileColumn

BACKGROUND = "_background_"
"""The name of class 0 in a mask that is drawn from outlines."""

Floats = NDArray[np.floating[Any]]
Outline = Sequence[Floats]
"""The polygons, each ``(P, 2)``, that together cover one object."""


@dataclass(frozen=True)
class Objects:
    """What a file says of one picture. Each field that the format has holds one entry for each object.

    Coordinates are the file's own, and are not clipped: pixels from the top left corner, or with ``is_relative``,
    shares of the width and height. ``size`` is the height and width that the file records, if it does.
    """

    path: str
    size: tuple[int, int] | None = None
    is_relative: bool = False

    boxes: Floats | None = None
    labels: NDArray[np.int64] | None = None
    points: Floats | None = None
    polygons: Floats | None = None
    texts: Sequence[str] | None = None
    ignored: NDArray[np.bool_] | None = None

    left_out: NDArray[np.bool_] | None = None
    """The objects that are no training targets, such as COCO's crowds."""
    ids: Sequence[Any] | NDArray[Any] | None = None
    """What the file calls each object; by default, its place from 1."""
    noun: str = "object"

    def called(self, place: int) -> str:
        """Return a phrase such as ``annotation 17`` or ``line 3``."""
        return f"{self.noun} {place + 1 if self.ids is None else self.ids[place]}"

    def error(self, place: int, reason: str) -> FormatError:
        return FormatError(f"{self.called(place)}: {reason}", self.path)


def moved(points: Floats, placing: Floats) -> NDArray[np.float64]:
    """Return ``(..., 2 or 3)`` points after a matrix of their ``(x, y, 1)``. A visibility stays as it is."""
    result = np.array(points, np.float64)
    result[..., :2] = result[..., :2] @ placing[:2, :2].T + placing[:2, 2]
    return result


class Annotations(ABC):
    """The pictures of a dataset, and the objects in each. It is pickled for worker processes."""

    pictures: FileColumn
    classes: list[Any]
    is_layered: bool = False
    """Whether the file's order says which object covers which, also for those that are ``left_out``."""

    @abstractmethod
    def objects(self, row: int) -> Objects:
        """Return one picture's objects, or raise a ``FormatError`` that names the file and the bad one."""

    def outlines(self, row: int) -> Sequence[Outline] | None:
        """Return an outline for each of those objects, in the same coordinates; it is empty for a plain box."""
        return None

    def for_masks(self) -> Annotations:
        """Return the annotations with all that is painted in a mask, which may be more than the objects."""
        return self
