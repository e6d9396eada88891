"""``skip``: all but the first samples."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Pass, Stage
from paddle_readers.core.feeds.cursor import Cursor


@dataclass(frozen=True, eq=False)
class Skipped(Stage):
    count: int

    @property
    def length(self) -> int | None:
        length = self.feed.length
        return None if length is None else max(length - self.count, 0)

    def chunks(self, run: Pass) -> Iterator[Batch]:
        cursor = Cursor(self.feed.chunks(run))
        deque(cursor.pieces(self.count), maxlen=0)
        yield from cursor.rest()
