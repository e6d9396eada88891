"""``take``: the first samples."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Pass, Stage
from paddle_readers.core.feeds.cursor import Cursor


@dataclass(frozen=True, eq=False)
class Taken(Stage):
    count: int

    is_endless = False
    stops_early = True

    @property
    def length(self) -> int | None:
        length = self.feed.length
        return None if length is None else min(length, self.count)

    def chunks(self, run: Pass) -> Iterator[Batch]:
        if self.count:
            yield from Cursor(self.feed.chunks(run.sized(min(run.chunk_size, self.count)))).pieces(self.count)
