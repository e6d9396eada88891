"""The files behind a dataset's pictures: which are copies of one another, and which are doubtful."""

from __future__ import annotations

import hashlib
from array import array
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.batch import Batch
from paddle_readers.core.rows.base import Rows
from paddle_readers.diagnose.report import Problem, counted, listing
from paddle_readers.diagnose.stored import stored, stored_path
from paddle_readers.display.classes import class_field
from paddle_readers.errors import StorageError
from paddle_readers.formats.pictures.jpeg import bare_jpeg
from paddle_readers.formats.storage import is_file_value, read_contents
from paddle_readers.schema import Spec

_NO_CLASS = -1
_EXAMPLES = 5
_DOUBTFUL_FILES = 50


@dataclass
class PictureTally:
    """The sample, digest and class of each picture, in 16 bytes; and the JPEGs with bytes that decoding left over."""

    ids: array[int] = field(default_factory=lambda: array("I"))
    digests: array[int] = field(default_factory=lambda: array("Q"))
    classes: array[int] = field(default_factory=lambda: array("i"))
    doubtful: array[int] = field(default_factory=lambda: array("I"))

    def merge(self, other: PictureTally) -> None:
        self.ids += other.ids
        self.digests += other.digests
        self.classes += other.classes
        self.doubtful += other.doubtful

    def copies(self) -> Iterator[list[tuple[int, int]]]:
        """Yield the samples and classes of each set of equal pictures."""
        digests = np.asarray(self.digests)
        ordered = np.sort(digests)
        repeated = np.unique(ordered[1:][ordered[1:] == ordered[:-1]])
        del ordered
        if not len(repeated):
            return
        places = np.flatnonzero(repeated.take(np.searchsorted(repeated, digests), mode="clip") == digests)
        places = places[np.argsort(digests[places], kind="stable")]
        starts = np.searchsorted(digests[places], repeated)
        stops = np.append(starts[1:], len(places))
        for group in np.argsort(places[starts]):
            yield [(self.ids[place], self.classes[place]) for place in places[starts[group] : stops[group]]]


@dataclass(frozen=True)
class PictureFiles:
    """The first field of ``rows`` that has the role ``image``, as it is stored; ``label`` names the classes' field."""

    rows: Rows
    name: str
    label: str | None
    classes: tuple[Any, ...]

    @classmethod
    def of(cls, rows: Rows, specs: Mapping[str, Spec]) -> PictureFiles | None:
        """Return ``None`` unless the rows have a field of pictures."""
        if not len(rows) or (found := stored(rows, 0, "image")) is None:
            return None
        if (label := class_field(specs)) is None or specs[label].role == "labels":  # Those are the objects' classes.
            return cls(rows, found.name, None, ())
        return cls(rows, found.name, label, specs[label].classes or ())

    def tally(self, batch: Batch, ids: NDArray[Any]) -> PictureTally:
        """Read the files of a loaded batch again, since transforms would hide that two are the same."""
        from paddle_readers.formats.pictures.jpeg_damage import has_unused_bytes  # Brings simplejpeg.

        tally, labels = PictureTally(), batch.columns.get(self.label or "")
        for position, index in enumerate(ids.tolist()):
            if (data := self._contents(index)) is None:
                continue
            tally.ids.append(index)
            tally.digests.frombytes(hashlib.sha256(bare_jpeg(data) or data).digest()[:8])
            tally.classes.append(_NO_CLASS if labels is None else _class_number(labels[position]))
            if has_unused_bytes(data):
                tally.doubtful.append(index)
        return tally

    def judge(self, tally: PictureTally) -> tuple[list[Problem], list[str]]:
        """Return the pictures that are in two classes, and warnings about other copies and about doubtful files."""
        problems, warnings, repeats = [], [], 0
        examples: list[str] = []
        for group in tally.copies():
            firsts: dict[int, int] = {}
            for index, number in group:
                if number in firsts:
                    repeats += 1
                    if len(examples) < _EXAMPLES:
                        examples.append(f"{self._called(index)} is the same as {self._called(firsts[number])}")
                firsts.setdefault(number, index)
            classed = [(index, number) for number, index in firsts.items() if number != _NO_CLASS]
            problems += [self._in_two_classes(*classed[0], *other) for other in classed[1:]]
        if repeats:
            advice = "If a split separates copies, validation scores come out too high."
            warnings.append(listing(f"Found {counted(repeats, 'repeated picture')}. {advice}", examples, repeats))
        if doubtful := tally.doubtful:
            headline = (
                f"Found {counted(len(doubtful), 'JPEG')} with unused bytes among the pixels. That is a camera's "
                "padding, or damage: look at the pictures."
            )
            warnings.append(listing(headline, list(map(self._called, doubtful[:_DOUBTFUL_FILES])), len(doubtful)))
        return problems, warnings

    def _in_two_classes(self, first: int, first_class: int, second: int, second_class: int) -> Problem:
        one, other = (self.classes[n] if n < len(self.classes) else n for n in (first_class, second_class))
        message = (
            f"{self._called(second)} is in class {other!r}, but the same picture is in class {one!r} as "
            f"{self._called(first)}. Keep it in one class."
        )
        return Problem(second, self.name, message, "one picture in two classes", self.path(second))

    def _contents(self, index: int) -> bytes | None:
        found = stored(self.rows, index, "image")
        try:
            return read_contents(raw)[0] if found is not None and is_file_value(raw := found.raw) else None
        except StorageError:
            raise
        except (OSError, ValueError):  # The sample did load, so a user's decoder takes the name for something else.
            return None

    def path(self, index: int) -> str | None:
        """Return the path of a sample's picture, if it has one."""
        return stored_path(self.rows, index, "image")

    def _called(self, index: int) -> str:
        return self.path(index) or f"sample {index}"


def _class_number(label: Any) -> int:
    value = np.asarray(label if isinstance(label, np.ndarray | np.generic | int) else None)
    return (
        int(value.item()) if value.size == 1 and value.dtype.kind in "iub" and 0 <= value.item() < 2**31 else _NO_CLASS
    )
