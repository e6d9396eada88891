"""``batch``: a stream whose every sample is a stacked batch of another."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Pass, Stage
from paddle_readers.core.feeds.cursor import Cursor
from paddle_readers.core.feeds.flow import Flow
from paddle_readers.schema import Schema


@dataclass(frozen=True, eq=False)
class Batched(Stage):
    feed: Flow
    size: int
    drop_last: bool

    @property
    def declared(self) -> Schema:
        return _of_batches(self.feed.declared)

    @property
    def batch_size(self) -> int:
        return self.size

    @property
    def length(self) -> int | None:
        if (samples := self.feed.length) is None:
            return None
        return samples // self.size if self.drop_last else -(-samples // self.size)

    def discover(self) -> Schema:
        return _of_batches(self.feed.schema)

    def chunks(self, run: Pass) -> Iterator[Batch]:
        start, fills = 0, self.feed.fills
        for batch in Cursor(self.feed.pieces(run.sized(self.size))).batches(self.size):
            if len(batch) == self.size or not self.drop_last:
                fields = batch.stacked(np.arange(start, start + len(batch), dtype=np.int64), fills)
                yield Batch({name: [values] for name, values in zip(batch.columns, fields, strict=True)}, batch.form)
            start += len(batch)


def _of_batches(schema: Schema) -> Schema:
    """A transform would take the first axis of a batch for channels, so no field keeps its role."""
    return replace(Schema.blank(schema.names, schema.form), is_open=schema.is_open, keeps_dicts=schema.keeps_dicts)
