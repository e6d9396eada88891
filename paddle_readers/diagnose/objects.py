"""Checking a picture's objects: as their file has them, and as the dataset gives them."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.rows.base import Rows
from paddle_readers.datasets.annotated.marked import Marked
from paddle_readers.datasets.annotated.rows import Annotated
from paddle_readers.diagnose.doubts import Doubt, Doubts
from paddle_readers.diagnose.placement import Fault, as_outlines, given_size, outline_faults, point_faults, spelled
from paddle_readers.diagnose.report import Problem
from paddle_readers.diagnose.stored import beneath, stored_path
from paddle_readers.errors import DataError, SampleError, StorageError
from paddle_readers.formats.annotations.objects import moved
from paddle_readers.formats.storage import path_of_value
from paddle_readers.randomness import Indices
from paddle_readers.schema import OBJECT_ROLES, PICTURE_ROLES, SHAPE_ROLES, Spec, first_with_role, leading_field
from paddle_readers.transforms.base import Operand
from paddle_readers.transforms.shapes import Shapes
from paddle_readers.transforms.visible import Floats

_OUTSIDE = "object outside its picture"
_LEAST_SIDE = 8  # In a smaller picture, a coordinate of 1 may well be a pixel.


@dataclass(frozen=True)
class ObjectChecks:
    """The checks of the fields in ``specs``. A stream has no ``rows``, so only its values are seen."""

    specs: Mapping[str, Spec]
    rows: Rows | None

    @cached_property
    def reads_files(self) -> bool:
        """Whether some samples are checked as their annotation file has them."""
        return self.rows is not None and any(map(_gives_objects, self.rows.walk()))

    def run(self, batch: Batch, ids: Indices, doubts: Doubts) -> Iterator[Problem]:
        """Yield the problems of a loaded batch, and add to ``doubts``."""
        specs = {name: spec for name, spec in self.specs.items() if name in batch.columns}
        has_shapes, reads_files = first_with_role(specs, SHAPE_ROLES) is not None, self.reads_files
        is_mapped = any(spec.history.is_mapped for spec in specs.values())
        for position, index in enumerate(ids.tolist() if has_shapes or reads_files else ()):
            layers = beneath(self.rows, index) if self.rows is not None and reads_files else ()
            found = next(((rows, row) for rows, row in layers if isinstance(rows, Annotated)), None)
            if found is not None and _gives_objects(found[0]):
                yield from _check_file(*found, index, doubts)
            if has_shapes and (found is None or is_mapped):
                sample = {name: batch.columns[name][position] for name in specs}
                yield from _Values(sample, specs, index, self.rows, found is not None).check(doubts)


def _gives_objects(node: Any) -> bool:
    return isinstance(node, Annotated) and any(spec.role != "image" for spec in node.specs.values())


def _check_file(rows: Annotated, row: int, index: int, doubts: Doubts) -> Iterator[Problem]:
    try:
        marked = Marked.read(rows.annotations, row)
    except StorageError:
        raise
    except (DataError, OSError) as error:  # The fields that were selected did not need it.
        yield Problem(index, None, str(error), type(error).__name__)
        return
    objects, size, places = marked.objects, marked.frame.size, marked.target_places
    picture = path_of_value(rows.annotations.pictures.take(np.array([row]))[0])
    is_apart = picture and not picture.startswith(objects.path)  # A LabelMe file may hold its picture.
    where = f"{os.path.basename(picture or '')} in {objects.path}" if is_apart else objects.path
    if objects.size is not None and marked.size_mismatch:
        doubts.add(Doubt.OTHER_SIZE, index, f"{where} is recorded as {spelled(objects.size)}, but is {spelled(size)}.")
    if marked.is_unturned:
        doubts.add(Doubt.UNTURNED, index, where)
    if not len(places):
        doubts.add(Doubt.NO_OBJECT, index, where)
    is_drawn = "mask" in rows.specs  # There, a line is no empty box, and ignored shapes are drawn too.
    for place in [] if objects.left_out is None or is_drawn else np.flatnonzero(objects.left_out).tolist():
        doubts.add(Doubt.LEFT_OUT, index, f"{where}, {objects.called(place)}")

    faults = list(outline_faults(moved(as_outlines(marked.targets(marked.leader)), marked.placing), size))
    if "points" in rows.specs:
        faults += point_faults(moved(marked.targets("points"), marked.placing), size)
    for place, doubt, reason in faults:
        message = f"{where}, {objects.called(places[place])}: {reason}"
        if doubt is None:
            yield Problem(index, marked.leader, message, _OUTSIDE, objects.path)
        elif not is_drawn:
            doubts.add(doubt, index, message)


@dataclass(frozen=True)
class _Values:
    """One sample as the dataset gives it. ``is_known`` says that its annotation file was checked too."""

    sample: Mapping[str, Any]
    specs: Mapping[str, Spec]
    index: int
    rows: Rows | None
    is_known: bool

    def check(self, doubts: Doubts) -> Iterator[Problem]:
        names = [name for name, spec in self.specs.items() if spec.role in OBJECT_ROLES]
        try:
            Shapes([Operand(name, self.specs[name], [self.sample[name]]) for name in names], np.array([self.index]))
        except SampleError as error:
            if _is_finite(self.sample[str(error.field)]):  # Otherwise it has been reported.
                yield from self._report(str(error.field), None, error.reason, "malformed objects", doubts)
            return
        size, leader = self._size(), leading_field(self.specs)
        for name in (name for name in names if name == leader or self.specs[name].role == "points"):
            faults = self._outline_faults(name, size, doubts) if name == leader else self._point_faults(name, size)
            for place, doubt, reason in faults:
                yield from self._report(name, doubt, f"entry {place}: {reason}", _OUTSIDE, doubts)
                if self.specs[name].history.is_mapped:
                    return

    def _outline_faults(self, name: str, size: tuple[int, ...] | None, doubts: Doubts) -> Iterator[Fault]:
        shapes = np.asarray(self.sample[name])
        outlines = as_outlines(shapes) if shapes.size else np.zeros((0, 1, 2))
        places = np.flatnonzero(self._are_real(outlines))
        if not len(places):
            if not self.is_known:
                doubts.add(Doubt.NO_OBJECT, self.index, self._path or f"field {name!r} is empty")
        elif size and min(size) >= _LEAST_SIDE and 0 < outlines.max() <= 1 and not self._is_moved(name):
            doubts.add(Doubt.SHARES, self.index, self._where(name))
        else:
            may_overhang = self.specs[name].role == "polygons" and self._is_moved(name)
            for place, doubt, reason in outline_faults(outlines[places], size):
                if not (may_overhang and doubt is Doubt.OVERHANG):
                    yield places[place], doubt, reason

    def _point_faults(self, name: str, size: tuple[int, ...] | None) -> Iterator[Fault]:
        points = np.asarray(self.sample[name], np.float64)
        if size is not None and points.size and not self._is_moved(name):
            yield from point_faults(points.reshape(-1, *points.shape[-2:]), size)

    def _are_real(self, outlines: Floats) -> Any:
        """Padding is all zeros, and its label, if there is one, is negative."""
        labels = np.ravel(self.sample.get(first_with_role(self.specs, ["labels"]) or "", []))
        has_class = labels >= 0 if labels.dtype.kind in "iu" and len(labels) == len(outlines) else False
        return outlines.any(axis=(1, 2)) | has_class

    def _is_moved(self, name: str) -> bool:
        """A crop of ours leaves polygons, and points that have no visibility, where they fall."""
        return self.is_known or any(
            spec.history.transforms if other == name else getattr(spec.history.decoder, "fit", None) == "crop"
            for other, spec in self.specs.items()
        )

    def _size(self) -> tuple[int, ...] | None:
        name = first_with_role(self.specs, PICTURE_ROLES)
        return None if name is None else given_size(self.sample[name], self.specs[name])

    @property
    def _path(self) -> str | None:
        return stored_path(self.rows, self.index, "image")

    def _where(self, name: str) -> str:
        return f"{self._path}, field {name!r}" if self._path else f"field {name!r}"

    def _report(self, name: str, doubt: Doubt | None, reason: str, cause: str, doubts: Doubts) -> Iterator[Problem]:
        # A user's function may have made centres and widths on purpose.
        doubt = Doubt.MAPPED if self.specs[name].history.is_mapped else doubt
        if doubt is None:
            yield Problem(self.index, name, f"({self._path}) {reason}" if self._path else reason, cause, self._path)
        else:
            doubts.add(doubt, self.index, f"{self._where(name)}, {reason}")


def _is_finite(value: Any) -> bool:
    is_float = isinstance(value, np.ndarray) and value.dtype.kind == "f"
    return value is not None and (not is_float or bool(np.isfinite(value).all()))
