"""The annotations of a COCO file, read from the cache."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from typing import Any, TypeVar

import numpy as np

from paddle_readers.errors import DataError, FormatError, StrPath, warn
from paddle_readers.formats.annotations.coco_arrays import CocoFile, texts_at
from paddle_readers.formats.annotations.coco_entries import parsed, read_points
from paddle_readers.formats.annotations.coco_outlines import read_outline
from paddle_readers.formats.annotations.coco_places import find_pictures
from paddle_readers.formats.annotations.objects import Annotations, Floats, Objects, Outline
from paddle_readers.formats.cache.entries import Arrays, CacheEntry, Recipe
from paddle_readers.formats.storage import existing, is_plain_file, locate, open_root
from paddle_readers.formats.text.encodings import checked_encoding
from paddle_readers.randomness import Indices

Part = TypeVar("Part")


class CocoAnnotations(Annotations):
    """Outlines and keypoints are cache entries of their own, each built when it is first needed.

    ``point_names`` is ``None`` unless keypoints are read. Where the file names none, they are numbers.
    """

    def __init__(
        self,
        path: StrPath,
        root: StrPath | None = None,
        classes: Sequence[Any] | None = None,
        keypoints: bool = False,
        encoding: str | None = None,
    ) -> None:
        self._file = file = _coco_file(path, encoding)
        self._entries = {"objects": self._entry("objects", file.object_pieces)}
        self._stamp = self._entries["objects"].arrays["stamp"].tobytes()
        notes = json.loads(self._arrays("objects")["notes"].tobytes())
        for message in notes["warnings"]:
            warn(f"{file.path}: {message}")
        self._faults = {int(row): fault for row, fault in notes["faults"].items()}
        self._categories = notes["categories"]
        self.classes = list({str(name): name for name in self._categories}.values() if classes is None else classes)
        numbers = {str(name): number for number, name in enumerate(self.classes)}
        self._labels = np.array([numbers.get(str(name), -1) for name in self._categories], np.int64)
        self.point_names: list[Any] | None = None
        if keypoints:
            self.point_names, self._slots = _point_slots(notes["point_names"], notes["point_count"])
            if not self.point_names:
                reason = (
                    "it has no keypoints. Leave keypoints=True out, or pass a file such as person_keypoints_*.json."
                )
                raise FormatError(reason, file.path)
            self._arrays("keypoints")
        self.pictures = find_pictures(file.path, file.container, root, notes["pictures"])

    def objects(self, row: int) -> Objects:
        if row in self._faults:
            raise self._error(*self._faults[row])
        arrays, places = self._arrays("objects"), self._places(row)
        kinds = arrays["kinds"][places]
        if -1 in (labels := self._labels[kinds]):
            name = self._categories[kinds[labels.argmin()]]
            reason = f"{name!r:.60} is not one of the classes {self.classes!r:.200}. Mend it, or add it to classes=."
            raise self._error(int(places[labels.argmin()]), reason)
        height, width = arrays["sizes"][row].tolist()
        return Objects(
            str(self._file.path),
            (height, width) if height and width else None,
            boxes=arrays["boxes"][places],
            labels=labels,
            points=None if self.point_names is None else self._points(places, len(self.point_names)),
            left_out=arrays["left_out"][places],
            ids=self._ids(places),
            noun="annotation",
        )

    def outlines(self, row: int) -> Sequence[Outline]:
        return self._parts("segmentation", self._places(row), lambda text: read_outline(parsed(text)))

    def _points(self, places: Indices, count: int) -> Floats:
        joined, kinds = np.zeros((len(places), count, 3)), self._arrays("objects")["kinds"]
        for own, place, points in zip(
            joined, places.tolist(), self._parts("keypoints", places, read_points), strict=True
        ):
            slots = self._slots[kinds[place]]
            if len(points) == len(slots):
                own[slots] = points
            elif points.any():
                reason = f"it has {len(points)} keypoints, but its category has {len(slots)}. Mend them."
                raise self._error(place, reason)
        return joined

    def _parts(self, key: str, places: Indices, read: Callable[[bytes], Part]) -> list[Part]:
        parts = []
        for place, text in zip(places.tolist(), texts_at(self._arrays(key), key, places), strict=True):
            try:
                parts.append(read(text))
            except DataError as fault:
                raise self._error(place, str(fault)) from None
        return parts

    def _places(self, row: int) -> Indices:
        arrays = self._arrays("objects")
        return arrays["order"][arrays["starts"][row] : arrays["starts"][row + 1]]

    def _ids(self, places: Indices) -> list[str]:
        texts = zip(places.tolist(), texts_at(self._arrays("objects"), "id", places), strict=True)
        return [f"number {n + 1} in the list" if id == b"null" else id[:60].decode(errors="replace") for n, id in texts]

    def _error(self, place: int, reason: str) -> FormatError:
        """A negative place is the picture's own fault."""
        called = "" if place < 0 else f"annotation {self._ids(np.array([place]))[0]}: "
        return FormatError(called + reason, self._file.path)

    def _arrays(self, name: str) -> Arrays:
        if name not in self._entries:
            self._entries[name] = self._entry(name, partial(self._file.text_pieces, name))
        if (arrays := self._entries[name].arrays)["stamp"].tobytes() != self._stamp:
            raise FormatError("the file was changed after the dataset was made. Make it again.", self._file.path)
        return arrays

    def _entry(self, name: str, pieces: Callable[[], Iterable[Arrays]]) -> CacheEntry:
        return CacheEntry(Recipe(f"coco-{name}", [self._file.container], self._file, pieces))


def _coco_file(path: StrPath, encoding: str | None) -> CocoFile:
    full, container = locate(path)
    if not is_plain_file(existing(full) if container is None else full) or container is None:
        root = open_root(full)
        found = [name for folder in ("", *root.folders()[:64]) for name in _json_files(root.files_in(folder), folder)]
        example = f", such as {root.path_of(found[0])}" if found else ""
        raise FormatError(f"this is a folder or an archive. Pass the JSON file of the annotations{example}.", full)
    return CocoFile(full, container, encoding and checked_encoding(encoding))


def _json_files(names: Iterable[str], folder: str) -> list[str]:
    return [f"{folder or '.'}/{name}" for name in names if name.lower().endswith(".json")]


def _point_slots(named: Sequence[Sequence[Any]], count: int) -> tuple[list[Any], list[list[int]]]:
    """Return the names of all categories' points, and where each category's lie among them."""
    slots: dict[tuple[Any, int], int] = {}
    own: list[list[int]] = []
    for names in named:
        seen: Counter[str] = Counter()
        own.append([])
        for name in map(str, names):
            seen[name] += 1
            own[-1].append(slots.setdefault((name, seen[name]), len(slots)))
    joined = [name for name, _ in slots] or list(range(count))
    return joined, [some or list(range(len(joined))) for some in own]
