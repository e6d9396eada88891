"""COCO files, for PaddleDetection."""

from __future__ import annotations

import json
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Any

import numpy as np

from paddle_readers.exporting.originals import Originals
from paddle_readers.exporting.pictures import ExportedPicture
from paddle_readers.exporting.placed import Placed, Remarks
from paddle_readers.exporting.suite import Suite, Written, quoted
from paddle_readers.formats.annotations.masks import draw_mask
from paddle_readers.formats.annotations.objects import Floats, Outline

_DECIMALS = 3


@dataclass(frozen=True)
class ImageEntry:
    """One entry of ``images``, and its ``annotations`` without their ids. Those are JSON already, which is compact."""

    image: dict[str, Any]
    annotations: list[str]
    labels: set[int]
    has_plain_boxes: bool


class CocoFiles(Suite[ImageEntry]):
    """``annotations/train.json`` and its like. All ids count from 1, and none is used in two parts."""

    def __init__(self, originals: Originals) -> None:
        self._samples, self._classes = originals.samples, originals.spec("labels").classes or ()
        self._point_names = originals.spec("points").classes if originals.has_role("points") else None
        self.fields = originals.named("boxes", "labels", "points")
        self._remarks, self._has_masks = Remarks(), False

    def entry(self, row: int, picture: ExportedPicture, folder: Path) -> ImageEntry:
        sample = self._samples[row]
        placed = Placed.read(sample.home.annotations, sample.row, self._remarks)
        (height, width), places = picture.size, placed.kept(self._remarks)
        image = {"id": row + 1, "file_name": picture.name, "height": height, "width": width}
        annotations = [_compact({"image_id": row + 1, **self._annotation(placed, place)}) for place in places]
        targets = [place for place in places if not placed.left_out[place]]
        has_plain_boxes = not all(placed.outlines[place] for place in targets)
        return ImageEntry(image, annotations, set(placed.labels[targets].tolist()), has_plain_boxes)

    def finish(self, parts: Mapping[str, Sequence[ImageEntry]], folder: Path) -> Written:
        (folder / "annotations").mkdir()
        points = {"keypoints": list(map(str, self._point_names)), "skeleton": []} if self._point_names else {}
        categories = [
            {"id": number, "name": str(name), "supercategory": str(name), **points}
            for number, name in enumerate(self._classes, 1)
        ]
        written, ids = Written(notes=self._remarks.notes()), count(1)
        for part, pictures in parts.items():
            # pycocotools fails to score results against a file without "info".
            head = {"info": {}, "categories": categories, "images": [picture.image for picture in pictures]}
            texts = [text for picture in pictures for text in picture.annotations]
            with open(folder / "annotations" / f"{part}.json", "x", encoding="ascii") as file:
                file.write(f'{_compact(head)[:-1]},"annotations":[')
                file.writelines(f'{"," * (n > 0)}\n{{"id":{next(ids)},{text[1:]}' for n, text in enumerate(texts))
                file.write("]}\n")
            written.files[f"annotations/{part}.json"] = f"{len(pictures):,} pictures, {len(texts):,} objects"
        found = {part: set().union(*(picture.labels for picture in pictures)) for part, pictures in parts.items()}
        written.note_untrained(self._classes, found["train"], set().union(*found.values()))
        if bare := sum(not picture.labels for picture in parts["train"]):
            written.notes.append(f"{bare:,} training picture(s) have no object. allow_empty: true trains on them too.")
        self._has_masks = bool(found["train"]) and not any(picture.has_plain_boxes for picture in parts["train"])
        return written

    def config(self, folder: Path, evaluated: str) -> list[str]:
        def dataset(key: str, kind: str, part: str, *more: str) -> list[str]:
            settings = [f"name: {kind}", f"dataset_dir: {quoted(folder)}", f"anno_path: annotations/{part}.json", *more]
            return [f"{key}:", *(f"  {setting}" for setting in settings)]

        fields = "data_fields: [image, gt_bbox, gt_class, is_crowd]" + "  # Add gt_poly for masks." * self._has_masks
        return [
            "# For PaddleDetection",
            "metric: COCO",
            f"num_classes: {len(self._classes)}",
            *dataset("TrainDataset", "COCODataSet", "train", "image_dir: images", fields),
            *dataset("EvalDataset", "COCODataSet", evaluated, "image_dir: images", "allow_empty: true"),
            *dataset("TestDataset", "ImageFolder", evaluated),
        ]

    def _annotation(self, placed: Placed, place: int) -> dict[str, Any]:
        x1, y1, x2, y2 = placed.boxes[place].tolist()
        outline, box_area, is_crowd = placed.outlines[place], (x2 - x1) * (y2 - y1), bool(placed.left_out[place])
        segmentation: Any = list(map(_numbers, outline))
        area = min(sum(map(_area, outline)), box_area) if outline else box_area
        if is_crowd and outline:
            runs = _runs(outline, placed.size)
            segmentation, area = {"size": list(placed.size), "counts": runs}, sum(runs[1::2])
        annotation = {
            "category_id": int(placed.labels[place]) + 1,
            "bbox": _numbers(np.array([x1, y1, x2 - x1, y2 - y1])),
            "area": round(area, _DECIMALS) or box_area,  # PaddleDetection drops an object that has none.
            "iscrowd": int(is_crowd),
            "segmentation": segmentation,
        }
        if self._point_names and placed.points is not None:
            points = placed.points[place]
            annotation.update(keypoints=_numbers(points), num_keypoints=int(np.count_nonzero(points[:, 2])))
        return annotation


def _compact(value: Any) -> str:
    """Only ASCII, since pycocotools opens a file in the system's encoding."""
    return json.dumps(value, separators=(",", ":"), allow_nan=False)


def _numbers(values: Floats) -> list[float]:
    return [int(value) if value.is_integer() else value for value in values.round(_DECIMALS).ravel().tolist()]


def _area(polygon: Floats) -> float:
    x, y = polygon.T
    return abs(float(x @ np.roll(y, 1) - y @ np.roll(x, 1))) / 2


def _runs(outline: Outline, size: tuple[int, int]) -> list[int]:
    """Return the form that COCO gives crowds: the lengths of runs of 0 and 1 in turn, down each column."""
    pixels = draw_mask([outline], [1], size).ravel(order="F")
    runs: list[int] = np.diff([0, *np.flatnonzero(np.diff(pixels, prepend=0)), len(pixels)]).tolist()
    return runs
