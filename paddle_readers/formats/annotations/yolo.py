"""YOLO: one text file for each picture, with a row for each object."""

from __future__ import annotations

import posixpath
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.annotations.layout import (
    SPLITS,
    homes,
    list_of_classes,
    other_splits,
    read_classes,
    unwrapped,
)
from paddle_readers.formats.annotations.objects import Annotations, Objects, Outline
from paddle_readers.formats.annotations.packed import Box, PackedBoxes
from paddle_readers.formats.annotations.sidecars import Sidecars, warn_of_files
from paddle_readers.formats.annotations.volume import Volume
from paddle_readers.formats.annotations.yolo_files import YoloFiles, find_yolo
from paddle_readers.formats.annotations.yolo_rows import RowForm, corners, label_rows
from paddle_readers.formats.annotations.yolo_yaml import configs_in, read_config
from paddle_readers.formats.picture_lists.ids import is_image_name
from paddle_readers.formats.storage import read_contents
from paddle_readers.formats.text.encodings import checked_encoding

_NO_LABELS = re.compile(rf"classes|labels|label_list|readme.*|_.*|{SPLITS.pattern}", re.IGNORECASE)


class YoloAnnotations(Annotations):
    """The objects of one split."""

    def __init__(
        self,
        path: StrPath,
        split: str | None = None,
        root: StrPath | None = None,
        classes: Sequence[Any] | None = None,
        encoding: str | None = None,
    ) -> None:
        home, file = Volume.holding(path)
        files = find_yolo(home, file, split, root, encoding and checked_encoding(encoding))
        volume, sidecars = files.volume, Sidecars(files.volume, ".txt")
        notes = _label_files(files, sidecars)
        present = list(filter(None, notes))
        names, source, keypoints = _description(home, files, present[0], encoding)
        sample = _contents(volume, present[:: len(present) // 200 + 1])
        self._dialect = RowForm.of(sample, keypoints, volume.path(posixpath.dirname(present[0])))

        if classes is not None and not _is_reordering(classes, names or ()):
            names, source = list(classes), "classes="
        if names is None:  # A class that only another split has must count too.
            folders = dict.fromkeys(map(posixpath.dirname, present))
            folders |= dict.fromkeys(other for folder in folders for other in other_splits(volume, folder))
            related = (name for folder in folders for name in sidecars.inside(folder).values())
            names = list(range(PackedBoxes(self._read(volume, name) for name in related).class_count))
        self.classes = list(names if classes is None else classes)
        numbers = {name: number for number, name in enumerate(self.classes)}
        labels = range(len(names)) if names == self.classes else [numbers.get(name) for name in names]
        self._boxes = PackedBoxes(_numbered(self._read(volume, note), labels, names, source) for note in notes)
        self.pictures = volume.column(files.pictures, files.listing)
        self._notes = volume.column([note or picture for note, picture in zip(notes, files.pictures, strict=True)])

    def objects(self, row: int) -> Objects:
        path = self._notes.paths[row]
        boxes, labels, lines, _ = self._boxes.of(row, path)
        return Objects(path, is_relative=True, boxes=boxes, labels=labels, ids=lines, noun="line")

    def outlines(self, row: int) -> Sequence[Outline] | None:
        """Polygons outweigh boxes many times and training never asks for them, so the file is read again."""
        path = self._notes.paths[row]
        if not len(lines := self._boxes.of(row, path)[2]):
            return None
        rows = list(label_rows(read_contents(self._notes.take(np.array([row]))[0])[0]))
        if [found.line for found in rows] != lines.tolist():
            raise FormatError("it was changed after the dataset was made. Make the dataset again.", path)
        outlines = [[np.reshape(shape, (-1, 2))] if len(shape) > 4 else [] for shape in map(self._dialect.shape, rows)]
        return outlines if any(outlines) else None

    def _read(self, volume: Volume, name: str | None) -> list[Box] | FormatError:
        try:
            rows = () if name is None else label_rows(volume.read(name))
            return [Box(*corners(self._dialect.shape(row)), row.label, row.line) for row in rows]
        except FormatError as error:
            return error


def _label_files(files: YoloFiles, sidecars: Sidecars) -> list[str | None]:
    """Return each picture's label file. One without is background, so whatever hints at a mistake is told."""
    volume, notes = files.volume, list(map(sidecars.of, files.pictures))
    if not any(notes):
        advice = "The labels of images/1.jpg belong in labels/1.txt or images/1.txt. pr.Images reads pictures alone."
        raise FormatError(f"no picture of its split has a label file. {advice}", volume.path(files.pictures[0]))
    folders = dict.fromkeys(map(posixpath.dirname, files.pictures))
    beside = (posixpath.join(folder, file) for folder in folders for file in volume.files(folder))
    claims = {*notes, *map(sidecars.of, filter(is_image_name, beside))}
    places = dict.fromkeys(place for folder in folders for place in sidecars.folders_for(folder))
    found = (item for place in places for item in sidecars.inside(place).items())
    stray = [name for stem, name in found if name not in claims and not _NO_LABELS.fullmatch(stem)]
    warn_of_files(volume, stray, "Label files without a picture are left out", "Give each its picture's name.")
    pairs = dict(zip(files.pictures, notes, strict=True))
    shared = [note for note, count in Counter(pairs.values()).items() if note and count > 1]
    warn_of_files(volume, shared, "Label files serve several pictures of one stem", "Rename pictures that differ.")
    labelled = {posixpath.dirname(picture) for picture, note in pairs.items() if note}
    bare = [folder for folder in folders if folder not in labelled]
    warn_of_files(volume, bare, "Whole folders have no label files", "Their pictures count as having no objects.")
    return notes


def _description(
    home: Volume, files: YoloFiles, note: str, encoding: str | None
) -> tuple[list[Any] | None, str | None, int]:
    """Return the names of the classes, the file that has them, and how many numbers a box's keypoints take."""
    keypoints = 0 if files.config is None else files.config.keypoints
    if files.config is not None and files.config.classes is not None:
        return files.config.classes, home.path(files.config.name), keypoints
    starts = [(home, unwrapped(home, home.start))]
    starts += [(files.volume, posixpath.dirname(name)) for name in (note, files.pictures[0])]
    places = list(dict.fromkeys((volume, folder) for volume, start in starts for folder in homes(start)))
    for volume, folder in places:
        configs = [read_config(volume, name, encoding) for name in configs_in(volume, folder)]
        configs = [config for config in configs if config.classes is not None]
        if any(config.classes != configs[0].classes for config in configs):
            raise FormatError("its YAML files name different classes. Pass the one you mean.", volume.path(folder))
        if configs:
            return configs[0].classes, volume.path(configs[0].name), keypoints or configs[0].keypoints
    # labelImg leaves a classes.txt in each folder that it saves to.
    starts += [(files.volume, other) for other in other_splits(files.volume, posixpath.dirname(note))]
    for volume, folder in (*places, *starts):
        if (name := list_of_classes(volume, folder)) and (names := read_classes(volume.location(name), encoding)):
            return list(names), volume.path(name), keypoints
    return None, None, keypoints


def _contents(volume: Volume, names: Sequence[str]) -> Iterator[bytes]:
    def content(name: str) -> bytes | None:
        try:
            return volume.read(name)
        except FormatError:
            return None

    return (data for data in volume.top.each(content, names) if data is not None)


def _is_reordering(classes: Sequence[Any], names: Sequence[Any]) -> bool:
    """Tell whether the user's classes give one of the dataset's own names another number."""
    own, pairs = set(names), set(enumerate(names))
    return any(name in own and (number, name) not in pairs for number, name in enumerate(classes))


def _numbered(
    boxes: list[Box] | FormatError, labels: Sequence[int | None], names: Sequence[Any], source: str | None
) -> list[Box] | FormatError:
    if isinstance(boxes, FormatError):
        return boxes
    for place, box in enumerate(boxes):
        if box.label >= len(names):
            reason = f"the class is {box.label}, but {source} names only 0 to {len(names) - 1}. Mend one of them."
            return FormatError(reason, line=box.number)
        if (label := labels[box.label]) is None:
            return FormatError(f"its class {names[box.label]!r:.60} is not in classes=. Add it.", line=box.number)
        if label != box.label:
            boxes[place] = box._replace(label=label)
    return boxes
