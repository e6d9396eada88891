"""What ``check`` learns of each field, batch by batch."""

from __future__ import annotations

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers._paddle import paddle
from paddle_readers.convert.stacking import FieldName, SampleIds
from paddle_readers.core.batch import Batch
from paddle_readers.decoders.casting import NUMERIC_KINDS, advice_on_object, describe, is_text, to_array
from paddle_readers.diagnose.batching import Batching
from paddle_readers.diagnose.doubts import Doubts
from paddle_readers.diagnose.masks import MaskChecks
from paddle_readers.diagnose.objects import ObjectChecks
from paddle_readers.diagnose.picture_files import PictureFiles, PictureTally
from paddle_readers.diagnose.pixel_counts import pixel_counts
from paddle_readers.diagnose.report import Problem
from paddle_readers.diagnose.runs import Runs
from paddle_readers.loader.collators import Collator
from paddle_readers.schema import SHAPE_ROLES, Spec

MOST_CLASSES = 1000
MOST_KINDS = 1000
ANY_LENGTH = -1
"""Stands for the axes of each new shape, once a field has had ``MOST_KINDS``."""
Kind = tuple[str, tuple[int, ...]]
"""A dtype's name and a sample's shape."""


@dataclass
class FieldTally:
    """The samples of each kind, the range of their values, and their counts while they look like classes."""

    kinds: dict[Kind, Runs] = field(default_factory=dict)
    end_shapes: list[tuple[int, ...]] = field(default_factory=list)  # The smallest and the largest.
    extremes: list[Any] = field(default_factory=list)
    counts: Counter[Any] | None = field(default_factory=Counter)
    has_lists: bool = False

    @classmethod
    def of(cls, kind: Kind, ids: NDArray[Any]) -> FieldTally:
        """Return the tally of samples whose values are not known yet."""
        return cls({kind: Runs.of(ids)}, [kind[1]], counts=None)

    def merge(self, other: FieldTally) -> None:
        for (dtype, shape), ids in other.kinds.items():
            if len(self.kinds) >= MOST_KINDS and (dtype, shape) not in self.kinds:
                shape = tuple(length and ANY_LENGTH for length in shape)
            self.kinds.setdefault((dtype, shape), Runs()).extend(ids)
        shapes = sorted(self.end_shapes + other.end_shapes, key=lambda shape: (math.prod(shape), shape))
        self.end_shapes = shapes[:1] + shapes[-1:]
        if extremes := self.extremes + other.extremes:
            self.extremes = [min(extremes), max(extremes)]
        if self.counts is not None and other.counts is not None:
            self.counts.update(other.counts)
        if other.counts is None or len(self.counts or ()) > MOST_CLASSES:
            self.counts = None
        self.has_lists |= other.has_lists


@dataclass
class Tally:
    """The fields of some samples, which fields each sample has, and the problems that need no comparison."""

    samples: int = 0
    fields: dict[FieldName, FieldTally] = field(default_factory=lambda: defaultdict(FieldTally))
    outlines: dict[tuple[FieldName, ...], Runs] = field(default_factory=lambda: defaultdict(Runs))
    pictures: PictureTally = field(default_factory=PictureTally)
    problems: list[Problem] = field(default_factory=list)
    doubts: Doubts = field(default_factory=Doubts)

    def merge(self, other: Tally) -> None:
        self.samples += other.samples
        self.problems += other.problems
        for name, tally in other.fields.items():
            self.fields[name].merge(tally)
        for outline, ids in other.outlines.items():
            self.outlines[outline].extend(ids)
        self.pictures.merge(other.pictures)
        self.doubts.merge(other.doubts)

    def add_stacked(self, name: FieldName, values: NDArray[Any], ids: NDArray[Any], spec: Spec) -> None:
        """Tally samples of one shape. A list of labels has any number of classes, which are all counted."""
        tally = FieldTally.of((values.dtype.name, values.shape[1:]), ids)
        are_labels = has_label_lists(spec)
        tally.counts = Counter() if are_labels else pixel_counts(values, spec) if spec.role == "mask" else None
        numbers = values.reshape(len(values), values[0].size)
        if values.dtype.kind in "fc" and not (is_finite := np.isfinite(numbers)).all():
            for row in np.flatnonzero(~is_finite.all(1)):
                what = "NaN" if np.isnan(numbers[row]).any() else "infinity"
                message = f"it holds {what}. Fill the gap, or leave the sample out."
                self.problems.append(Problem(ids[row].item(), name, message, what))
            numbers = numbers[is_finite]
        if spec.role == "labels" and values.dtype.kind in "if":  # Padding is negative.
            numbers = numbers[numbers >= 0]
        if numbers.size and values.dtype.kind != "c":
            tally.extremes = [numbers.min().item(), numbers.max().item()]
            is_one_label = values[0].size == 1 and spec.role != "mask"
            if (are_labels or is_one_label) and (values.dtype.kind != "f" or not (numbers % 1).any()):
                classes, counts = np.unique(numbers, return_counts=True)
                tally.counts = Counter(dict(zip(classes.tolist(), counts.tolist(), strict=True)))
        self.fields[name].merge(tally)


def has_label_lists(spec: Spec) -> bool:
    """Tell whether each sample of a field is a list of classes. The names of points are not classes."""
    return spec.role == "labels" or (spec.is_ragged and bool(spec.classes) and spec.role not in SHAPE_ROLES)


@dataclass(frozen=True)
class Inspector(Collator):
    """Makes a tally in place of a batch. ``checks`` compare the fields of a sample with one another."""

    specs: Mapping[Any, Spec]
    batching: Batching
    files: PictureFiles | None = None
    checks: tuple[ObjectChecks | MaskChecks, ...] = ()

    def __call__(self, batch: Batch, ids: SampleIds) -> Tally:
        tally, indices = Tally(len(ids)), np.asarray(ids)
        if self.files is not None:
            tally.pictures = self.files.tally(batch, indices)
        if batch.form != "whole":
            for check in self.checks:
                tally.problems += check.run(batch, indices, tally.doubts)
            for name, values in batch.columns.items():
                if isinstance(values, np.ndarray) and values.dtype.kind in NUMERIC_KINDS:
                    tally.add_stacked(name, values, indices, self.specs.get(name, Spec()))
                else:
                    self._add_values(tally, name, list(zip(indices.tolist(), values, strict=True)), False)
            return tally
        leaves, outlines = defaultdict(list), defaultdict(list)
        for index, sample in zip(indices.tolist(), batch.columns["sample"], strict=True):
            found = dict(_leaves(sample, None))
            if sample is not None:
                outlines[tuple(sorted(found, key=str))].append(index)
            for key, value in found.items():
                leaves[key].append((index, value))
        tally.outlines.update({outline: Runs.of(np.array(found)) for outline, found in outlines.items()})
        for key, entries in leaves.items():
            self._add_values(tally, key, entries, self.batching.collation != "ours")
        return tally

    def _add_values(self, tally: Tally, name: FieldName, entries: list[tuple[int, Any]], is_stock: bool) -> None:
        """``is_stock`` says that Python's numbers and lists are taken as Paddle's collation takes them."""
        groups = defaultdict(list)
        for index, value in entries:
            is_array = isinstance(value, np.ndarray)
            groups[(value.dtype, value.shape) if is_array else self._group(index, value)].append((index, value))
        for group in groups.values():
            ids, values = np.array([index for index, _ in group]), [value for _, value in group]
            if is_text(values[0]) or isinstance(values[0], Mapping):
                kind = "text" if is_text(values[0]) else "dict"
                tally.fields[name].merge(FieldTally.of((kind, ()), ids))
            elif (stacked := self._stacked(values, is_stock)) is not None:
                tally.add_stacked(name, stacked, ids, self.specs.get(name, Spec()))
                tally.fields[name].has_lists |= is_stock and isinstance(values[0], list | tuple)
            elif self.batching.collation == "users" and values[0] is not None:
                tally.fields[name].merge(FieldTally.of(("object", ()), ids))
            else:
                tally.problems += [_unusable(index, name, value) for index, value in group]

    @staticmethod
    def _group(index: int, value: Any) -> Any:
        return type(value) if isinstance(value, Number | str | bytes) else index

    def _stacked(self, values: list[Any], is_stock: bool) -> NDArray[Any] | None:
        if not isinstance(values[0], np.ndarray | np.generic | Number | list | tuple | paddle.Tensor):
            return None
        try:
            stacked = np.array(values) if is_stock or isinstance(values[0], np.ndarray) else to_array(values)
        except ValueError:
            return None
        return stacked if stacked.dtype.kind in NUMERIC_KINDS else None


def _leaves(value: Any, name: FieldName) -> Iterator[tuple[FieldName, Any]]:
    """Yield a sample's fields; a list of numbers is one field, and below the top so is a tuple, or words."""
    is_row = name is None and not (isinstance(value, list) and all(isinstance(item, Number) for item in value))
    if isinstance(value, Mapping):
        parts = list(value.items())
    elif isinstance(value, list | tuple) and (is_row or not all(map(_is_plain, value))):
        parts = list(enumerate(value))
    else:
        yield 0 if name is None and value is not None else name, value
        return
    for key, part in parts:
        yield from _leaves(part, key if name is None else f"{name}.{key}")


def _is_plain(value: Any) -> bool:
    return all(map(_is_plain, value)) if isinstance(value, list | tuple) else isinstance(value, Number | str)


def _unusable(index: int, name: FieldName, value: Any) -> Problem:
    if value is None:
        return Problem(index, name, f"it is None. {advice_on_object(value)}", "None")
    if isinstance(value, np.ndarray | list | tuple):
        message = f"it is {describe(value)}, not numbers of one shape. Convert it with astype, or pad ragged rows."
        return Problem(index, name, message, "object array")
    cause = "PIL image" if type(value).__module__.startswith("PIL.") else type(value).__name__
    return Problem(index, name, f"it is a {cause}, which cannot be batched. {advice_on_object(value)}", cause)
