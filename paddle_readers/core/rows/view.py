"""Some rows of a dataset, and the ops that follow them."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.node import MOST_TRIALS
from paddle_readers.core.ops.arrange import Arrange
from paddle_readers.core.ops.base import Op, Pipeline, left_compact, retry_plainly
from paddle_readers.core.ops.select import ending_with, narrowed
from paddle_readers.core.rows.base import Rows
from paddle_readers.cost import Cost
from paddle_readers.errors import SampleError, StrPath
from paddle_readers.randomness import Draws, Indices
from paddle_readers.schema import Schema, lacks_picture


@dataclass(frozen=True, eq=False)
class View(Rows):
    """The rows of ``base`` that are in ``index`` (``None`` is all), with the ops of ``pipeline`` applied.

    ``witness`` is the row from which the fields were learnt before a subset was taken, so that the parts of a split
    agree on them. ``unselected`` is the view before ``select`` dropped a picture and kept its boxes or points: a later
    transform needs the picture's size to move them.
    """

    base: Rows
    index: Indices | None = None
    pipeline: Pipeline = field(default_factory=Pipeline)
    witness: int | None = None
    unselected: View | None = None

    @property
    def parents(self) -> tuple[Rows]:
        return (self.base,)

    @property
    def own_cost(self) -> Cost:
        return self.pipeline.cost

    @cached_property
    def declared(self) -> Schema:
        return _as_given(self.pipeline.after(self.base.declared))

    @cached_property
    def length(self) -> int:
        return len(self.base if self.index is None else self.index)

    def __len__(self) -> int:
        return self.length

    def load(self, items: Indices, draws: Draws) -> Batch:
        (base, ops), rows = self._fused, items if self.index is None else self.index[items]
        batch = base.load(rows, draws)
        try:
            for op in ops:
                batch = op.apply(batch, draws)
        except SampleError as error:
            if base is not self.base:
                retry_plainly(error, draws, lambda places: self.base.load(rows[places], draws[places]))
            raise
        if batch.form == "tuple" or (batch.form == "dict" and self.declared.keeps_dicts):
            return batch
        return (Arrange.tuples_of(self) if batch.form == "dict" else Arrange("tuple")).apply(batch, draws)

    @cached_property
    def _fused(self) -> tuple[Rows, tuple[Op, ...]]:
        return self.pipeline.fused_with(self.base)

    def leaving_compact(self, name: str) -> View | None:
        found = left_compact(self.base, self.pipeline.ops, name)
        return None if found is None else replace(self, base=found[0], pipeline=Pipeline(found[1]))

    def discover(self) -> Schema:
        return _as_given(self.pipeline.observe(self.base.schema, self._examples()))

    def base_rows(self, rows: Indices) -> Indices:
        """Return the rows of ``base`` that some of these are."""
        return rows if self.index is None else self.index[rows]

    def then(self, *ops: Op) -> View:
        """Return the view with more ops."""
        is_whole = any(op.touches is None for op in ops)  # It may suit only the rows that are left.
        view = replace(self, pipeline=self.pipeline.then(*ops))
        if is_whole:
            return replace(view, witness=None, unselected=None)
        return view if self.unselected is None else replace(view, unselected=self.unselected.then(*ops))

    def subset(self, rows: Indices) -> View:
        witness = self.witness
        if witness is None and len(self) and self.declared.is_open:
            witness = int(self.base_rows(np.zeros(1, np.int64))[0])
        return replace(self, index=self.base_rows(rows), witness=witness)

    def select(self, names: Sequence[str]) -> View:
        lost_picture = lacks_picture(self.declared.only(names).specs) and not lacks_picture(self.declared.specs)
        view = replace(self, unselected=self if lost_picture else self.unselected)
        if all(op.touches is not None for op in self.pipeline.ops):
            pipeline, needed = self.pipeline.only_for(names)
            if (base := self.base.select(needed)) is not None:
                return replace(view, base=base, pipeline=ending_with(pipeline, needed, names))
        return replace(view, pipeline=narrowed(self.pipeline, names))

    def with_picture(self) -> View | None:
        """Return the same rows with all their fields, if ``select`` has parted shapes from their picture."""
        return None if self.unselected is None else replace(self.unselected, index=self.index)

    def cached(self, rows: Indices, root: StrPath | None) -> View:
        return replace(self, base=self.base.cached(self.base_rows(rows), root))

    def _examples(self) -> Iterator[tuple[Batch, Draws]]:
        own = self.base_rows(np.arange(min(len(self), MOST_TRIALS), dtype=np.int64)).tolist()
        failures = []
        for position, row in [*([] if self.witness is None else [(0, self.witness)]), *enumerate(own)]:
            draws = Draws(0, np.array([position]))
            try:
                yield self.base.load(np.array([row]), draws), draws
            except SampleError as error:
                failures += [error] * (row in own)
        if failures:
            raise failures[0]


def _as_given(schema: Schema) -> Schema:
    """An indexable dataset gives tuples, unless it has been asked for dicts."""
    return schema if schema.form == "dict" and schema.keeps_dicts else replace(schema, form="tuple")
