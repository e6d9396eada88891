"""A folder of LabelMe files as annotations."""

from __future__ import annotations

import copy
import posixpath
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from paddle_readers.errors import DataError, FormatError, StrPath, warn
from paddle_readers.formats.annotations.labelme_files import Drawing, read_drawings, shape_id
from paddle_readers.formats.annotations.labelme_pictures import LabelMePictures, expected_picture, match_pictures
from paddle_readers.formats.annotations.labelme_shapes import Shape
from paddle_readers.formats.annotations.objects import BACKGROUND, Annotations, Floats, Objects, Outline
from paddle_readers.formats.picture_lists.ids import is_image_name
from paddle_readers.formats.storage import Root, home_of, is_plain_file, open_root
from paddle_readers.formats.text.lines import read_lines

IGNORE = "__ignore__"


class LabelMeAnnotations(Annotations):
    """The shapes in the LabelMe files below a root. Those with one label and one ``group_id`` are one object.

    ``for_masks`` makes each shape an object, in the order in which they are painted. Class 0 is then the background,
    and shapes labelled ``__ignore__`` are ``left_out``. Otherwise those two labels, and points, give no objects.
    """

    is_layered = True

    def __init__(self, path: StrPath, classes: Sequence[Any] | None, encoding: str | None, for_masks: bool) -> None:
        if is_plain_file(path, encoding):
            raise FormatError("this is one file. Pass the folder or zip that holds the LabelMe files.", path)
        self._root, self._for_masks = open_root(path, encoding), for_masks
        self._unpainted_points: set[str] = set()
        self._names, self._drawings, self.pictures = _samples(self._root, encoding)
        shapes = [shape for drawing in self._drawings for shape in drawing.shapes]
        self.has_ignored = any(shape.label == IGNORE for shape in shapes)
        if not for_masks and (points := [shape.label for shape in shapes if shape.kind == "point"]):
            warn(
                f"{self._root.path} has shapes that are points ({len(points)}, such as {points[0]!r:.40}). "
                "A point has no box, so they are left out; mask=True draws them."
            )
        self._listed_in = "classes="
        if classes is None:
            classes = self._own_classes({shape.label for shape in shapes if self._is_object(shape)})
        self._number(classes)

    def for_masks(self) -> LabelMeAnnotations:
        """Keep the classes, so that a point which was left out stays so unless its label is one of them."""
        if self._for_masks:
            return self
        other = copy.copy(self)
        other._for_masks = True
        other._number(self.classes)
        points = {shape.label for drawing in self._drawings for shape in drawing.shapes if shape.kind == "point"}
        other._unpainted_points = points - other._numbers.keys()
        return other

    def objects(self, row: int) -> Objects:
        return self.read(row)[0]

    def outlines(self, row: int) -> Sequence[Outline]:
        return self.read(row)[1]

    def read(self, row: int) -> tuple[Objects, Sequence[Outline]]:
        """Return a picture's objects and their outlines."""
        drawing, path = self._drawings[row], self._root.path_of(self._names[row])
        if drawing.fault is not None:
            raise FormatError(drawing.fault, path)
        groups: dict[Any, tuple[str, str, list[Floats]]] = {}
        for number, shape in enumerate(drawing.shapes, 1):
            if self._is_object(shape):
                called = shape_id(number, shape.label)
                key = number if shape.group is None or self._for_masks else (shape.label, shape.group)
                try:
                    groups.setdefault(key, (called, shape.label, []))[2].extend(self._outline(shape, drawing.size))
                except DataError as error:
                    raise FormatError(f"shape {called}: {error}", path) from None
        ids, labels, outlines = zip(*groups.values(), strict=True) if groups else ((), (), ())
        objects = Objects(
            path,
            drawing.size,
            boxes=np.array([_box(outline) for outline in outlines], np.float64).reshape(-1, 4),
            labels=np.array([self._numbers[label] for label in labels], np.int64),
            left_out=np.array([label == IGNORE for label in labels], bool),
            ids=ids,
            noun="shape",
        )
        return objects, outlines

    def _number(self, classes: Sequence[Any]) -> None:
        self.classes = [BACKGROUND] * self._for_masks + [name for name in classes if name not in (BACKGROUND, IGNORE)]
        self._numbers = {IGNORE: 0, **{str(name): number for number, name in enumerate(self.classes)}}

    def _is_object(self, shape: Shape) -> bool:
        if shape.kind == "point":
            return self._for_masks and shape.label not in self._unpainted_points
        return self._for_masks or shape.label not in (BACKGROUND, IGNORE)

    def _outline(self, shape: Shape, size: tuple[int, int] | None) -> list[Floats]:
        if shape.label not in self._numbers:
            raise DataError(
                f"its label is not one of the classes {self.classes!r:.200}. Mend it, or add it to {self._listed_in}."
            )
        return (shape.reaching_edges(size) if self._for_masks and size else shape).outline()

    def _own_classes(self, labels: set[str]) -> list[str]:
        """Return the names in the nearest ``labels.txt`` that is about these files, else the labels in order."""
        shared = self._root.path / posixpath.commonpath([posixpath.dirname(name) for name in self._names])
        inside = [folder for folder in (shared, *shared.parents) if folder.is_relative_to(self._root.path)]
        for folder in (*inside, self._root.path.parent):
            if home_of(path := folder / "labels.txt").has(path.name):
                text = read_lines(path)
                names = dict.fromkeys(filter(None, map(str.strip, text.lines)))
                is_marked = bool(names.keys() & {BACKGROUND, IGNORE})
                if (is_marked or folder in inside) and names.keys() & (labels - {BACKGROUND, IGNORE}):
                    self._listed_in = str(path)
                    return list(names)
        return sorted(labels, key=lambda label: (len(label) if label.isdecimal() else np.inf, label))


def _box(outline: Outline) -> Sequence[float]:
    points = np.concatenate(outline) if outline else np.zeros((1, 2))
    return [*points.min(axis=0), *points.max(axis=0)]


def _samples(root: Root, encoding: str | None) -> tuple[list[str], list[Drawing], LabelMePictures]:
    """Return the name, the drawing and the picture of each sample, and warn of the files that belong to none."""
    files = root.files()
    pictures = list(filter(is_image_name, files))
    drawings = read_drawings(root, [name for name in files if name.lower().endswith(".json")], encoding)
    matches = match_pictures(root, drawings, pictures)
    if strays := [name for name, drawing in drawings.items() if not drawing.is_parsed and not matches[name]]:
        first = f"{root.path_of(strays[0])}: {drawings[strays[0]].fault}"
        if len(strays) == len(drawings):
            raise FormatError(f"it holds no LabelMe file that can be read. {first}", root.path)
        warn(f"{len(strays)} JSON files cannot be read and have no picture, so they are left out. {first}")
    if not (names := sorted(drawings.keys() - strays)):
        raise FormatError('it holds no LabelMe files: JSON files with "shapes", one for each picture.', root.path)
    if not any(matches[name] or drawings[name].has_picture for name in names):
        example = f"{drawings[names[0]].image_path!r:.80} for {names[0]}"
        reason = f"it holds none of the pictures, such as {example}. Pass a folder that holds both kinds of file."
        raise FormatError(reason, root.path)
    chosen, embedded = [], {}
    for name in names:
        drawing, found = drawings[name], matches[name]
        if len(found) != 1 and drawing.has_picture:
            embedded[name], found = drawing.encoding, [name]
        elif len(found) > 1 and drawing.fault is None:
            fault = f"its picture may be {' or '.join(found[:3])}. Mend its imagePath, or put it beside its picture."
            drawings[name] = replace(drawing, fault=fault)
        chosen.append(found[0] if found else expected_picture(name, drawing))
    used = {root.path_of(picture) for found in matches.values() for picture in found}
    if spare := [picture for picture in pictures if root.path_of(picture) not in used]:
        warn(
            f"{len(spare)} pictures in {root.path}, such as {spare[0]}, have no LabelMe file and are left out. "
            "To train on a picture without objects, save a file without shapes for it."
        )
    return names, [drawings[name] for name in names], LabelMePictures(root, chosen, embedded)
