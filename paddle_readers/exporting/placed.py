"""One picture's objects in pixels of the upright picture, which is the one that an export holds."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from paddle_readers.datasets.annotated.marked import Marked
from paddle_readers.errors import DataError
from paddle_readers.formats.annotations.objects import Annotations, Floats, Objects, Outline, moved
from paddle_readers.transforms.visible import is_empty


@dataclass
class Remarks:
    """What is doubtful in samples that are written all the same. Several threads add to it."""

    _found: dict[str, list[str]] = field(default_factory=dict)

    def add(self, what: str, example: str) -> None:
        self._found.setdefault(what, []).append(example)

    def notes(self) -> list[str]:
        return [f"{len(found):,} {what}. For example, {min(found)}" for what, found in sorted(self._found.items())]


@dataclass(frozen=True)
class Placed:
    """All objects, also crowds. Boxes are clipped, and points outside the picture are zeros, as in the dataset."""

    objects: Objects
    size: tuple[int, int]
    boxes: NDArray[np.float64]
    labels: NDArray[np.int64]
    left_out: NDArray[np.bool_]
    points: Floats | None
    outlines: list[Outline]

    @classmethod
    def read(cls, annotations: Annotations | None, row: int, remarks: Remarks) -> Placed:
        marked = None if annotations is None else Marked.read(annotations, row)
        if annotations is None or marked is None or marked.objects.boxes is None or marked.objects.labels is None:
            raise DataError("its boxes are not from an annotation file. Read them with pr.COCO, pr.VOC or their like.")
        objects, placing, ends = marked.objects, marked.placing, marked.frame.size[::-1]
        boxes, labels, points = marked.objects.boxes, marked.objects.labels, objects.points
        if (mismatch := marked.size_mismatch) is not None:
            remarks.add("picture(s) are not of their recorded size", mismatch)

        if points is not None:
            points = moved(points, placing)
            xy = points[..., :2]
            points[(points[..., 2] <= 0) | ~((xy >= 0) & (xy <= ends)).all(axis=2)] = 0
        outlines = annotations.outlines(row) or [[]] * len(labels)
        return cls(
            objects,
            marked.frame.size,
            np.sort(moved(boxes.reshape(-1, 2, 2), placing), axis=1).clip(0, ends).reshape(-1, 4),
            labels,
            np.zeros(len(labels), bool) if objects.left_out is None else objects.left_out,
            points,
            [[moved(polygon, placing) for polygon in outline if len(polygon) > 2] for outline in outlines],
        )

    def kept(self, remarks: Remarks) -> list[int]:
        """Return the places of the objects that cover some of the picture, and remark on the others."""
        are_lost = is_empty(self.boxes.reshape(-1, 2, 2))
        for place in np.flatnonzero(are_lost).tolist():
            example = f"{self.objects.path}, {self.objects.called(place)}."
            remarks.add("object(s) are empty or outside their picture, and are left out", example)
        places: list[int] = np.flatnonzero(~are_lost).tolist()
        return places
