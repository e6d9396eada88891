"""The regions of text in PaddleOCR's files for detection."""

from __future__ import annotations

import json
from typing import Any, NamedTuple

import numpy as np

from paddle_readers.errors import DataError
from paddle_readers.formats.annotations.json_values import parse_json, points_of
from paddle_readers.formats.annotations.objects import Annotations, Floats, Objects, Outline
from paddle_readers.formats.annotations.ocr_lists import LabelFile

MAX_POINTS = 1000  # Every polygon of a dataset is made as long as the longest.

_UNREADABLE = ("###", "*")


class _Region(NamedTuple):
    points: Floats
    text: str
    is_ignored: bool


class TextRegions(Annotations):
    """The polygons and texts on each line of a label file. ``corners`` is the number of points that each is given."""

    def __init__(self, file: LabelFile) -> None:
        self._file, self.pictures, self.classes = file, file.pictures, []
        self.corners = max(map(_most_points, file.labels)) or 4

    def objects(self, row: int) -> Objects:
        regions = self._regions(row)
        polygons = [region.points.take(range(self.corners), axis=0, mode="clip") for region in regions]
        return Objects(
            str(self._file.path),
            polygons=np.array(polygons, np.float64).reshape(-1, self.corners, 2),
            texts=[region.text for region in regions],
            ignored=np.array([region.is_ignored for region in regions], bool),
            noun=f"line {self._file.listing.lines[row]}, region",
        )

    def outlines(self, row: int) -> list[Outline]:
        return [[region.points] for region in self._regions(row)]

    def _regions(self, row: int) -> list[_Region]:
        try:
            return _parse(self._file.labels[row])
        except DataError as error:
            raise self._file.error(row, str(error)) from None


def _most_points(label: str | None) -> int:
    try:
        return max((len(region.points) for region in _parse(label)), default=0)
    except DataError:  # It is raised when the sample is loaded.
        return 0


def _parse(label: str | None) -> list[_Region]:
    if label is None:
        raise DataError("no regions follow the path. Add a tab and then [] if the picture has no text.")
    if (label := label.strip()).startswith('"[') and label.endswith(']"'):  # As pandas and Excel quote a cell.
        label = label[1:-1].replace('""', '"')
    try:
        entries = parse_json(label or "[]")
    except json.JSONDecodeError as error:
        near = label[max(error.pos - 20, 0) : error.pos + 20]
        raise DataError(f"it is not valid JSON near {near!r} ({error.msg}). Write it with json.dumps.") from None
    if not isinstance(entries, list):
        raise DataError(f"expected a list of regions, found {label!r:.60}. Mend the line, or delete it.")
    regions = []
    for number, entry in enumerate(entries, 1):
        try:
            regions.append(_region(entry))
        except DataError as error:
            raise DataError(f"region {number}: {error}") from None
    return regions


def _region(entry: Any) -> _Region:
    if not isinstance(entry, dict) or type(entry.get("transcription")) not in (str, int):
        raise DataError(f'expected "transcription" with a text, and "points"; found {entry!r:.80}. Mend it.')
    points, text = points_of(entry.get("points"), MAX_POINTS), str(entry["transcription"])
    if len(points) < 3:
        raise DataError(f"it has {len(points)} point(s), but a polygon has 3 or more. List all its corners.")
    return _Region(points, text, text in _UNREADABLE or entry.get("difficult") in (True, "1", "true", "True"))
