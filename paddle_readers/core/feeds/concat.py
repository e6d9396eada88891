"""``concat`` of streams."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Pass
from paddle_readers.core.feeds.flow import Flow
from paddle_readers.core.feeds.joining import Junction, joined
from paddle_readers.errors import DataError


def concat_flows(flows: Sequence[Flow]) -> Flow:
    """Return the samples of several flows, one after another."""
    if any(flow.is_endless for flow in flows[:-1]):
        raise DataError("An endless stream would keep those after it from being read. Use take, or pr.mix.")
    return joined(flows, _Chained)


class _Chained(Junction):
    @property
    def length(self) -> int | None:
        lengths = [feed.length for feed in self.feeds]
        return None if None in lengths else sum(length or 0 for length in lengths)

    def chunks(self, run: Pass) -> Iterator[Batch]:
        for number, feed in enumerate(self.feeds):
            yield from feed.chunks(feed.repeatable(run.fork("concat", number)))
