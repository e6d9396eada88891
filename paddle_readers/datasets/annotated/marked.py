"""One picture's objects, and how their coordinates lie in the picture as it really is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.decoders.casting import NoTexts
from paddle_readers.formats.annotations.objects import Annotations, Objects
from paddle_readers.formats.pictures.frames import Frame, read_frame
from paddle_readers.randomness import Indices


@dataclass(frozen=True)
class Marked:
    """A picture's frame, and its objects as their file has them."""

    objects: Objects
    frame: Frame

    @classmethod
    def read(cls, annotations: Annotations, row: int) -> Marked:
        """Return one row of a dataset, or raise the error of its picture or of its first bad object."""
        objects = annotations.objects(row)
        require_sound(objects)
        return cls(objects, read_frame(annotations.pictures.take(np.array([row]))[0]))

    @property
    def leader(self) -> str:
        """The field by which an object is in the picture or not."""
        return "polygons" if self.objects.boxes is None else "boxes"

    @property
    def is_unturned(self) -> bool:
        """Whether the recorded size shows that the objects were drawn by a tool that ignores EXIF rotation."""
        return self.objects.size == self.frame.stored_size != self.frame.size

    @property
    def placing(self) -> NDArray[np.float64]:
        """The matrix from the file's ``(x, y, 1)`` to pixels of the upright picture."""
        if self.is_unturned:
            return self.frame.turning()
        return np.diag([*self.frame.size[::-1], 1.0]) if self.objects.is_relative else np.eye(3)

    @property
    def size_mismatch(self) -> str | None:
        """What to say if the recorded size is not the picture's."""
        if (recorded := self.objects.size) is None or 0 in recorded or recorded == self.frame.size or self.is_unturned:
            return None
        said, real = (f"{width}×{height}" for height, width in (recorded, self.frame.size))
        return (
            f"{self.objects.path} records a size of {said} for a picture of {real}. The coordinates are taken as "
            "pixels of the picture as it is; if it was resized or turned after labelling, mend them."
        )

    @property
    def target_places(self) -> Indices:
        """The places of the objects that the dataset gives."""
        left_out = self.objects.left_out
        return np.arange(len(getattr(self.objects, self.leader))) if left_out is None else np.flatnonzero(~left_out)

    def targets(self, name: str) -> Any:
        """Return a copy of one field of the objects that the dataset gives."""
        values, places = getattr(self.objects, name), self.target_places
        return values[places] if isinstance(values, np.ndarray) else [values[at] for at in places] or NoTexts()


def require_sound(objects: Objects) -> None:
    """Raise the error of an object whose coordinates cannot be meant."""
    for values in (objects.boxes, objects.points, objects.polygons):
        if values is not None and not np.isfinite(values).all():
            place = int(np.argmin(np.isfinite(values).reshape(len(values), -1).all(axis=1)))
            raise objects.error(place, "one of its coordinates is not a finite number. Mend it, or delete it.")
    if (boxes := objects.boxes) is not None and (boxes[:, 2:] < boxes[:, :2]).any():
        place = int(np.argmax((boxes[:, 2:] < boxes[:, :2]).any(axis=1)))
        x1, y1, x2, y2 = boxes[place].tolist()
        reason = f"its box is inverted: it runs from ({x1:g}, {y1:g}) back to ({x2:g}, {y2:g}). Mend it, or delete it."
        raise objects.error(place, reason)
    corners = objects.polygons if boxes is None else boxes
    if corners is not None and len(corners) and not objects.is_relative:
        corners = corners.reshape(len(corners), -1)
        are_shares = (corners.max(axis=1) <= 1) & (corners.min(axis=1) >= 0)
        if are_shares.any() and (are_shares := are_shares & (corners % 1).any(axis=1)).any():
            reason = "its corners are all between 0 and 1. Multiply them by the picture's width and height."
            raise objects.error(int(are_shares.argmax()), reason)
