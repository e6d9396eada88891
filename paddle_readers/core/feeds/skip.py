"""``skip``: all but the first samples."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Pass, Reordering
from paddle_readers.core.feeds.cursor import Cursor
from paddle_readers.core.feeds.lanes import WHOLE, Lane


@dataclass(frozen=True, eq=False)
class Skipped(Reordering):
    count: int

    verb = "skip"

    @property
    def has_lanes(self) -> bool:
        return self.feed.has_lanes and not self.is_endless

    @property
    def length(self) -> int | None:
        length = self.feed.length
        return None if length is None else max(length - self.count, 0)

    def chunks(self, run: Pass) -> Iterator[Batch]:
        cursor = Cursor(self.feed.chunks(run))
        cursor.pass_over(self.count)
        yield from cursor.rest()

    def lane_chunks(self, run: Pass, lane: Lane, start: int) -> Iterator[Batch]:
        """What is skipped must not depend on the number of lanes, so these are cut from the feed's own order."""
        rows = lane.rows(self.length or 0)[start:]
        cursor = Cursor(self.feed.lane_chunks(run, WHOLE, min(self.count + rows.start, self.feed.length or 0)))
        yield from cursor.rest() if lane.number == lane.total - 1 else cursor.pieces(len(rows))
