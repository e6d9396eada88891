"""A feed and the ops that follow it, which is what a stream is."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import STEADY_SIZE, Feed, Pass, Stage
from paddle_readers.core.feeds.cursor import Cursor
from paddle_readers.core.ops.base import Op, Pipeline
from paddle_readers.core.ops.select import narrowed
from paddle_readers.cost import Cost, Work
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema

_LIGHT_SIZE = 1024


@dataclass(frozen=True, eq=False)
class Flow(Stage):
    """The raw samples of ``feed``, with the ops of ``pipeline`` applied.

    The loader orders, shards and resumes the feed, and runs the ops on its workers. A method that needs the ops'
    results, such as ``filter``, instead uses the whole flow as its feed, and the ops then run as that is read.
    """

    pipeline: Pipeline = field(default_factory=Pipeline)

    @property
    def own_cost(self) -> Cost:
        return self.pipeline.cost

    @cached_property
    def declared(self) -> Schema:
        return self.pipeline.after(self.feed.declared)

    @property
    def length(self) -> int | None:
        return self.feed.length

    def discover(self) -> Schema:
        examples = ((raw, Draws(0, np.array([place]))) for place, raw in enumerate(self.feed.first_samples()))
        return self.pipeline.observe(self.feed.schema, examples)

    def then(self, *ops: Op) -> Flow:
        """Return the flow with more ops."""
        return replace(self, pipeline=self.pipeline.then(*ops))

    def reordered(self, change: Callable[[Feed], Feed]) -> Flow:
        """Return the flow with its feed shuffled, repeated or cut. The ops stay last, since they keep every sample."""
        return replace(self, feed=change(self.feed))

    def select(self, names: Sequence[str]) -> Flow:
        return replace(self, pipeline=narrowed(self.pipeline, names))

    def chunks(self, run: Pass) -> Iterator[Batch]:
        is_light = self.pipeline.cost.work is Work.LIGHT and not self.cost.draws_globally
        return self.pieces(run.sized(_LIGHT_SIZE if is_light else STEADY_SIZE))

    def pieces(self, run: Pass, worker: int = 0, workers: int = 1) -> Iterator[Batch]:
        """Yield the samples, of which the ops get ``run.chunk_size`` at a time; a worker gets every ``workers``-th."""
        chunks, start = self.feed.chunks(run), 0
        for raw in _evenly(chunks, run.chunk_size) if self.pipeline.ops else chunks:
            mine = slice((worker - start) % workers, None, workers)
            positions = np.arange(start, start + len(raw), dtype=np.int64)[mine]
            start += len(raw)
            if len(positions):
                yield from self._finished(raw[mine], Draws(run.key, positions), run)

    def _finished(self, raw: Batch, draws: Draws, run: Pass) -> Iterator[Batch]:
        if not self.pipeline.ops:
            yield raw
            return
        batch, kept, errors = self.pipeline.sift(raw, draws)
        given = 0
        for error in sorted(errors, key=lambda error: error.index):
            if (before := int(np.searchsorted(draws.indices[kept], error.index))) > given:
                yield batch[given:before]
            given = before
            run.on_error(error)
        if given < len(kept):
            yield batch[given:] if given else batch


def _evenly(chunks: Iterator[Batch], size: int) -> Iterator[Batch]:
    """Yield batches of ``size``, and before an error the samples that came before it."""
    cursor = Cursor(chunks)
    while True:
        pieces: list[Batch] = []
        try:
            pieces.extend(cursor.pieces(size))
        except Exception:
            if pieces:
                yield Batch.join(pieces)
            raise
        if not pieces:
            return
        yield Batch.join(pieces)
