"""``concat`` of indexable datasets."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.merging import Conform, merged, uncast
from paddle_readers.core.rows.base import Rows
from paddle_readers.core.rows.view import View
from paddle_readers.errors import StrPath
from paddle_readers.randomness import Draws, Indices
from paddle_readers.schema import Schema


def concat_rows(views: Sequence[View]) -> View:
    """Return the samples of several views, one after another."""
    parts = [part for view in views for part in _parts_of(view)]
    return View(Concatenated(tuple(parts), merged(views)))


def _parts_of(view: View) -> Sequence[View]:
    """Return the parts of an earlier ``concat``, so that ``a + b + c + ...`` does not nest ever deeper."""
    is_plain = view.index is None and not view.pipeline.ops
    return view.base.parts if is_plain and isinstance(view.base, Concatenated) else [view]


@dataclass(frozen=True, eq=False)
class Concatenated(Rows):
    parts: tuple[View, ...]
    common: Schema

    @property
    def parents(self) -> tuple[View, ...]:
        return self.parts

    @property
    def declared(self) -> Schema:
        return self.common

    def __len__(self) -> int:
        return int(self._starts[-1])

    def load(self, items: Indices, draws: Draws) -> Batch:
        owners, conform, batches = self._owners(items), Conform(self.common), []
        for part, places, rows in self._shares(items, owners):
            batches.append(conform.apply(self.parts[part].load(rows, draws[places]), draws[places]))
        return Batch.interleave(batches, owners)

    def select(self, names: Sequence[str]) -> Concatenated:
        return Concatenated(tuple(part.select(names) for part in self.parts), self.common.only(names))

    def leaving_compact(self, name: str) -> Concatenated | None:
        parts = tuple(compact for part in self.parts if (compact := part.leaving_compact(name)) is not None)
        return Concatenated(parts, uncast(self.common, name)) if len(parts) == len(self.parts) else None

    def cached(self, rows: Indices, root: StrPath | None) -> Concatenated:
        parts = list(self.parts)
        for part, _, own_rows in self._shares(rows, self._owners(rows)):
            parts[part] = parts[part].cached(own_rows, root)
        return Concatenated(tuple(parts), self.common)

    @cached_property
    def _starts(self) -> Indices:
        return np.cumsum([0, *map(len, self.parts)], dtype=np.int64)

    def _owners(self, rows: Indices) -> Indices:
        return np.searchsorted(self._starts, rows, side="right") - 1

    def _shares(self, rows: Indices, owners: Indices) -> Iterator[tuple[int, Indices, Indices]]:
        """Yield each part that has some of the rows, their places among them, and their numbers in that part."""
        for part in np.unique(owners).tolist():
            places = np.flatnonzero(owners == part)
            yield part, places, rows[places] - self._starts[part]
