"""``repeat``: several passes as one."""

from __future__ import annotations

import itertools
from collections.abc import Iterator
from dataclasses import dataclass

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Feed, Pass, Reordering
from paddle_readers.core.feeds.lanes import Lane
from paddle_readers.errors import DataError


@dataclass(frozen=True, eq=False)
class Repeated(Reordering):
    """Endless if ``count`` is ``None``."""

    count: int | None

    verb = "repeat"

    @property
    def is_endless(self) -> bool:
        return self.count is None or (self.count > 0 and self.feed.is_endless)

    @property
    def length(self) -> int | None:
        length = self.feed.length
        if 0 in (length, self.count):
            return 0
        return None if length is None or self.count is None else length * self.count

    def once(self) -> Feed:
        return self.feed.once() if self.is_endless else self

    def chunks(self, run: Pass) -> Iterator[Batch]:
        for number in itertools.count() if self.count is None else range(self.count):
            is_empty = True
            for chunk in self.feed.chunks(self.feed.repeatable(run.fork("repeat", number))):
                is_empty = is_empty and not len(chunk)
                yield chunk
            if is_empty and number:
                raise DataError(f"Pass {number + 1} of a repeated stream is empty. Its source must start afresh.")
            if is_empty:
                return

    def lane_chunks(self, run: Pass, lane: Lane, start: int) -> Iterator[Batch]:
        if not (length := self.feed.length):  # It is empty or endless, so there is no second pass.
            yield from self.feed.lane_chunks(run.fork("repeat", 0), lane, start) if self.count != 0 else ()
            return
        # The pass of the last sample that was given comes first, since a bad row may follow that.
        first = (lane.number + (start - 1) * lane.total) // length if start else 0
        for number in itertools.count(first) if self.count is None else range(first, self.count):
            given = max(start - lane.share(number * length), 0)
            yield from self.feed.lane_chunks(run.fork("repeat", number), lane.after(number * length), given)
