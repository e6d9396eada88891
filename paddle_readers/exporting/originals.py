"""The files and annotations behind a dataset's samples, found through its subsets and concatenations."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from paddle_readers.core.dataset import Dataset, fields_of, is_ours
from paddle_readers.core.field import Field
from paddle_readers.core.ops.arrange import Arrange
from paddle_readers.core.ops.declare import DeclareClasses
from paddle_readers.core.ops.select import Select
from paddle_readers.core.rows.base import Rows
from paddle_readers.core.rows.concat import Concatenated
from paddle_readers.core.rows.table import Table
from paddle_readers.core.rows.view import View
from paddle_readers.datasets.annotated.rows import Annotated
from paddle_readers.decoders import Image
from paddle_readers.errors import DataError
from paddle_readers.formats.annotations.objects import Annotations
from paddle_readers.formats.storage import FileColumn, is_file_value, is_url
from paddle_readers.randomness import Indices
from paddle_readers.schema import Spec, first_with_role

_NOT_FILES = (
    "export copies picture files, and {} has none that it can find. Pass a path, or a dataset such as pr.LabelMe, "
    "pr.VOC, pr.ImageFolder or pr.SegmentationList, or a subset or concat of those."
)


@dataclass(frozen=True, eq=False)
class Declared:
    """One dataset as its constructor made it."""

    fields: Mapping[str, Field]
    annotations: Annotations | None

    def with_role(self, role: str) -> Field | None:
        return next((field for field in self.fields.values() if field.role == role), None)

    @property
    def pictures(self) -> Field:
        field = self.with_role("image")
        if field is None or not isinstance(field.decoder, Image):
            raise DataError(_NOT_FILES.format("this dataset"))
        return field


class Original(NamedTuple):
    """One sample, as a row of the dataset that it came from."""

    home: Declared
    row: int

    def raw(self, field: Field) -> Any:
        return field.column.take(np.array([self.row]))[0]

    @property
    def path(self) -> str:
        """The picture's path, which need not exist. One that is only bytes is named by its row."""
        if isinstance(column := self.home.pictures.column, FileColumn):
            return str(column.paths[self.row])
        if not is_file_value(raw := self.raw(self.home.pictures)):
            raise DataError(_NOT_FILES.format("this dataset"))
        return str(self.row) if isinstance(raw, bytes | bytearray | memoryview) else str(raw)


@dataclass(frozen=True)
class Originals:
    """A dataset, the specs of its fields, and where each of its samples comes from."""

    dataset: Dataset
    specs: Mapping[str, Spec]
    samples: list[Original]

    @classmethod
    def of(cls, dataset: Any) -> Originals:
        if not is_ours(dataset):
            raise DataError(_NOT_FILES.format(f"this {type(dataset).__name__}"))
        if not len(view := fields_of(dataset)):
            raise DataError("The dataset has no samples, so there is nothing to export.")
        samples = _traced(view, np.arange(len(view), dtype=np.int64))
        return cls(dataset, view.schema.specs, samples)

    def __len__(self) -> int:
        return len(self.samples)

    @property
    def homes(self) -> list[Declared]:
        return list(dict.fromkeys(sample.home for sample in self.samples))

    def has_role(self, role: str) -> bool:
        return first_with_role(self.specs, [role]) is not None

    def named(self, *roles: str) -> list[str]:
        """Return the first field of each role that any has."""
        return [name for role in roles if (name := first_with_role(self.specs, [role]))]

    def spec(self, role: str) -> Spec:
        return self.specs[first_with_role(self.specs, [role]) or role]

    def folders(self) -> set[Path]:
        """Return the folders in which new files would get mixed up with the source's."""
        return {Path(folder) for home in self.homes for folder in _folders(home)}

    def notes(self, written: Collection[str]) -> list[str]:
        """Say which of the dataset's settings and fields an export passes over."""
        decoders: list[Any] = [home.pictures.decoder for home in self.homes]
        others = [name for name in self.specs if name not in (*written, *self.named("image"))]
        notes = {
            f"The fields {others} are not written.": bool(others),
            "size= is not applied. Pictures and annotations keep their own size, and the suite resizes them.": any(
                decoder.size for decoder in decoders
            ),
            'mode="L" is not applied. Pictures keep their colours.': any(decoder.mode == "L" for decoder in decoders),
        }
        return [note for note, applies in notes.items() if applies]


def _traced(rows: Rows, places: Indices) -> list[Original]:
    if isinstance(rows, View):
        if not all(isinstance(op, Arrange | DeclareClasses | Select) for op in rows.pipeline.ops):
            raise DataError(
                "export copies the original files, so it cannot apply this dataset's map or transform. Export the "
                "dataset as it is before those steps; subset, split, filter and concat are kept."
            )
        return _traced(rows.base, rows.base_rows(places))
    if isinstance(rows, Concatenated):
        whole = [sample for part in rows.parts for sample in _traced(part, np.arange(len(part), dtype=np.int64))]
        return [whole[place] for place in places.tolist()]
    if isinstance(rows, Annotated):
        home = Declared(rows.table.fields, rows.annotations)
    elif isinstance(rows, Table):
        home = Declared(rows.fields, None)
    else:
        raise DataError(_NOT_FILES.format("this dataset"))
    return [Original(home, row) for row in places.tolist()]


def _folders(home: Declared) -> Iterator[str]:
    """A list may name files anywhere, but a dataset that was found by searching a folder takes in all of it."""
    for field in (home.pictures, home.with_role("mask")):
        if field is not None and isinstance(column := field.column, FileColumn) and not is_url(column.root.path):
            yield from (folders := set(map(os.path.dirname, column.paths)))
            if column.origin(0) is None:
                yield os.path.commonpath([*folders, *_sidecar_folders(home.annotations)])


def _sidecar_folders(annotations: Annotations | None) -> set[str]:
    """Return some folders of annotation files, if each picture has its own."""
    files = set()
    for row in () if annotations is None else (0, len(annotations.pictures) - 1):
        with suppress(DataError, OSError):  # A bad sample is reported when its turn comes.
            files.add(annotations.objects(row).path)  # type: ignore[union-attr]
    return {os.path.dirname(file) for file in files if not is_url(file)} if len(files) > 1 else set()
