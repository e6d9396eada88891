"""An indexable dataset as a stream: a feed of row numbers, and an op that loads them."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Feed, Pass
from paddle_readers.core.feeds.flow import Flow
from paddle_readers.core.ops.base import Op
from paddle_readers.core.rows.base import Rows
from paddle_readers.cost import Cost
from paddle_readers.errors import SampleError
from paddle_readers.randomness import Draws, epoch_order
from paddle_readers.schema import Schema


def flow_of_rows(rows: Rows, *, shuffles: bool) -> Flow:
    """Return the stream of some rows, in their own order or in a new one for each pass."""
    return Flow(_RowNumbers(len(rows), shuffles)).then(_Load(rows, rows.schema))


@dataclass(frozen=True, eq=False)
class _RowNumbers(Feed):
    count: int
    shuffles: bool

    @property
    def own_cost(self) -> Cost:
        return Cost(draws_keyed=self.shuffles)

    @property
    def declared(self) -> Schema:
        return Schema.blank(["row"])

    @property
    def length(self) -> int:
        return self.count

    def signature(self) -> list[Any]:
        return [self.count]

    def unshuffled(self) -> Feed:
        return replace(self, shuffles=False)

    def chunks(self, run: Pass) -> Iterator[Batch]:
        yield Batch({"row": epoch_order(self.count, run.key) if self.shuffles else np.arange(self.count)})


@dataclass(frozen=True)
class _Load(Op):
    rows: Rows
    schema: Schema

    @property
    def cost(self) -> Cost:
        return self.rows.cost

    def leaving_compact(self, name: str) -> _Load | None:
        rows = self.rows.leaving_compact(name)
        return None if rows is None else replace(self, rows=rows)

    def after(self, schema: Schema) -> Schema:
        return self.schema

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        rows = np.asarray(batch.columns["row"], np.int64)
        try:
            return self.rows.load(rows, draws)
        except SampleError as error:  # It names a place in the stream, by which the user could not find the sample.
            if error.origin is None and len(places := np.flatnonzero(draws.indices == error.index)):
                error.origin = f"index {rows[places[0]]} of its dataset"
            raise
