"""``filter`` on a stream."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Pass, Stage
from paddle_readers.core.ops.filter import VERDICT
from paddle_readers.schema import Schema


@dataclass(frozen=True, eq=False)
class Filtered(Stage):
    """The samples that are to be kept, of a flow that ends in a ``Judge``."""

    @property
    def declared(self) -> Schema:
        return _without_verdict(self.feed.declared)

    def discover(self) -> Schema:
        return _without_verdict(self.feed.schema)

    def chunks(self, run: Pass) -> Iterator[Batch]:
        for chunk in self.feed.chunks(run):
            yield chunk.take(np.flatnonzero(chunk.columns.pop(VERDICT)))


def _without_verdict(schema: Schema) -> Schema:
    return schema.only(name for name in schema.names if name != VERDICT)
