"""The rows of an annotated dataset, in which objects are placed as their picture is decoded."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.rows.base import Rows
from paddle_readers.core.rows.table import Table
from paddle_readers.cost import THREADED
from paddle_readers.datasets.annotated.marked import Marked
from paddle_readers.decoders import Image
from paddle_readers.decoders.pixels import Size, place
from paddle_readers.errors import StrPath, blame, warn
from paddle_readers.formats.annotations.objects import Annotations
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws, Indices
from paddle_readers.schema import OBJECT_SPECS, Schema, Spec
from paddle_readers.transforms.base import Operand
from paddle_readers.transforms.shapes import Shapes


@dataclass(frozen=True, eq=False)
class Annotated(Rows):
    """The fields in ``specs``. ``table`` holds the pictures, and the others are their objects' fields."""

    table: Table
    annotations: Annotations
    decoder: Image
    specs: Mapping[str, Spec]
    warned: set[str] = field(default_factory=set)

    own_cost = THREADED

    @property
    def parents(self) -> tuple[Table]:
        return (self.table,)

    @property
    def declared(self) -> Schema:
        return Schema(self.specs)

    def __len__(self) -> int:
        return len(self.annotations.pictures)

    def load(self, items: Indices, draws: Draws) -> Batch:
        columns = self.table.load(items, draws).columns
        if names := [name for name in self.specs if name not in columns]:
            columns.update(self._objects(names, items, draws.indices))
        return Batch({name: columns[name] for name in self.specs})

    def select(self, names: Sequence[str]) -> Annotated:
        table = self.table.select([name for name in names if name in self.table.fields])
        return replace(self, table=table, specs={name: self.specs[name] for name in names})

    def leaving_compact(self, name: str) -> Annotated | None:
        table = self.table.leaving_compact(name)
        return None if table is None else replace(self, table=table)

    def cached(self, rows: Indices, root: StrPath | None) -> Annotated:
        return replace(self, table=self.table.cached(rows, root))

    def _objects(self, names: Sequence[str], rows: Indices, ids: Indices) -> dict[str, Values]:
        if not len(rows):
            return {name: [] for name in names}
        samples = zip(rows.tolist(), ids.tolist(), strict=True)
        pictures = list(self.annotations.pictures.root.each(lambda pair: self._marked(*pair, names[0]), samples))
        leader = pictures[0].leader
        specs = {leader: OBJECT_SPECS[leader], **{name: self.specs[name] for name in names}}
        shapes = Shapes([Operand(name, specs[name], [one.targets(name) for one in pictures]) for name in specs], ids)
        sizes = [picture.frame.size for picture in pictures]
        shapes.place(np.array([picture.placing for picture in pictures]), np.array(sizes))
        for picture, kept in zip(pictures, shapes.kept, strict=True):
            if not kept.all():
                lost = picture.objects.error(picture.target_places[kept.argmin()], "it is empty or outside its picture")
                self._warn_once("lost", f"{lost}, and is left out. pr.check(dataset) lists all such objects.")
        if (size := self.decoder.size) is not None:
            matrices = np.array([_fitting(own, size, self.decoder.fit) for own in sizes])
            shapes.place(matrices, np.tile(size, (len(sizes), 1)))
        return {operand.name: operand.values for operand in shapes.now()}

    def _marked(self, row: int, index: int, name: str) -> Marked:
        try:
            picture = Marked.read(self.annotations, row)
        except Exception as cause:
            error = blame(cause, index, name)
            error.origin = self.annotations.pictures.origin(row)
            raise error  # noqa: B904 (blame sets the cause)
        if (mismatch := picture.size_mismatch) is not None:
            self._warn_once("size", f"{mismatch} pr.check(dataset) lists all such pictures.")
        return picture

    def _warn_once(self, kind: str, message: str) -> None:
        if kind not in self.warned:
            self.warned.add(kind)
            warn(message)


def _fitting(own: Size, size: Size, fit: str) -> list[list[Any]]:
    """Return the matrix by which the decoder takes a picture of one size to another."""
    rows, columns = place(own, size, fit)
    along = [1 / columns.scale, 0, columns.margin - columns.start / columns.scale]
    return [along, [0, 1 / rows.scale, rows.margin - rows.start / rows.scale], [0, 0, 1]]
