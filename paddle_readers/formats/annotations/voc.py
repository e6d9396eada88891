"""Pascal VOC: one XML file for each picture."""

from __future__ import annotations

import posixpath
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.annotations.layout import read_classes
from paddle_readers.formats.annotations.objects import Annotations, Objects, Outline
from paddle_readers.formats.annotations.packed import Box, PackedBoxes
from paddle_readers.formats.annotations.sidecars import warn_of_files
from paddle_readers.formats.annotations.voc_files import VocFiles, find_voc
from paddle_readers.formats.annotations.voc_xml import Record, parse_record
from paddle_readers.formats.annotations.xml_text import read_texts
from paddle_readers.formats.picture_lists.ids import portable
from paddle_readers.formats.text.encodings import checked_encoding

_NO_FILE = Record([], fault=FormatError("it has no XML file of the same name. Add one, or remove its line."))


class VocAnnotations(Annotations):
    """The objects below a root or in a list. ``are_classes_found`` says that nobody listed the classes."""

    def __init__(
        self,
        path: StrPath,
        root: StrPath | None = None,
        classes: Sequence[Any] | None = None,
        keep_difficult: bool = True,
        encoding: str | None = None,
    ) -> None:
        files = find_voc(path, root, encoding and checked_encoding(encoding))
        source = "classes=" if classes is not None else None if files.class_list is None else str(files.class_list)
        if classes is None and files.class_list is not None:
            classes = _listed_classes(files.class_list, encoding)
        names = dict.fromkeys([*filter(None, files.notes), *(files.related if classes is None else ())])
        texts = read_texts(files.volume, names, encoding)
        records = {name: parse_record(text) for name, text in texts}
        self.are_classes_found = classes is None
        if classes is None:
            classes = sorted({drawn.name for record in records.values() for drawn in record.objects})
        self.classes = list(classes)

        pictures, notes, found = _samples(files, records)
        self.pictures, self._notes = files.volume.column(pictures, files.listing), files.volume.column(notes)
        self._sizes = np.array([record.size for record in found], np.int32)
        numbers = {str(name): number for number, name in enumerate(self.classes)}
        self._boxes = PackedBoxes(_boxes(record, numbers, source, keep_difficult) for record in found)
        self._outlines = {
            row: [np.array(drawn.outline, np.float32) for drawn in record.objects]
            for row, record in enumerate(found)
            if any(drawn.outline for drawn in record.objects)
        }

    def objects(self, row: int) -> Objects:
        path = self._notes.paths[row]
        boxes, labels, numbers, left_out = self._boxes.of(row, path)
        height, width = self._sizes[row].tolist()
        size = (height, width) if height else None
        return Objects(path, size, boxes=boxes, labels=labels, left_out=left_out, ids=numbers)

    def outlines(self, row: int) -> Sequence[Outline] | None:
        return [[points] if len(points) else [] for points in self._outlines[row]] if row in self._outlines else None


def _listed_classes(path: StrPath, encoding: str | None) -> list[str]:
    names = read_classes(path, encoding)
    if not names or len(set(names)) < len(names):
        found = f"it names {Counter(names).most_common(1)[0][0]!r:.60} twice" if names else "it is empty"
        raise FormatError(f"{found}. Write each class on a line of its own, or pass classes=.", path)
    return names


def _samples(files: VocFiles, records: Mapping[str, Record]) -> tuple[list[str], list[str], list[Record]]:
    """Return each picture, its file and what that says. Where ``1.jpg`` and ``1.png`` share one, its text decides."""
    claims: dict[str, list[str]] = {}
    for picture, note in zip(files.pictures, files.notes, strict=True):
        if note is not None and files.listing is None:
            claims.setdefault(note, []).append(picture)
    samples, others = [], []
    for picture, note in zip(files.pictures, files.notes, strict=True):
        record = _NO_FILE if note is None else records[note]
        if len(rivals := claims.get(note or "", [])) > 1:
            meant = posixpath.basename(portable(record.filename))
            named = [rival for rival in rivals if posixpath.basename(rival) == meant]
            if len(named) != 1:
                shown = " or ".join(map(files.volume.path, rivals[:3]))
                record = Record([], fault=FormatError(f"it may belong to {shown}. Rename one, or pass a list file."))
            elif picture not in named:
                others.append(picture)
                continue
        samples.append((picture, note or picture, record))
    warn_of_files(files.volume, others, "Pictures whose XML file names another are left out", "Rename or remove them.")
    return [sample[0] for sample in samples], [sample[1] for sample in samples], [sample[2] for sample in samples]


def _boxes(
    record: Record, numbers: Mapping[str, int], source: str | None, keep_difficult: bool
) -> list[Box] | FormatError:
    if record.fault is not None:
        return record.fault
    boxes = []
    for number, name, (x1, y1, x2, y2), _, is_difficult in record.objects:
        if name not in numbers:
            reason = f"{name!r:.60} is not one of the classes {list(numbers)!r:.200}. Mend it, or add it to {source}."
            return FormatError(f"object {number}: {reason}")
        boxes.append(Box(x1, y1, x2, y2, numbers[name], number, is_difficult and not keep_difficult))
    return boxes
