"""A feed that reads parts, such as files, and can begin anywhere once they are counted."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Feed, Pass, Stage
from paddle_readers.core.feeds.lanes import Lane
from paddle_readers.errors import DataError, SampleError
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.randomness import Indices, derive, epoch_order

Read = Iterator[Batch | DataError | Mark]
"""Samples, with a bad one's error in its place, and between them marks at which reading could begin."""

Stretches = NDArray[np.int64]
"""Each stretch between two marks, in order: the number of its part, its count of samples, and the mark before it.

Every part has at least one, and the mark of its first is ``START``.
"""

START = Mark(-1, -1)

_CHANGED = "The files have changed since this epoch counted their samples. Start the epoch anew."


@dataclass(frozen=True, eq=False)
class PartsFeed(Feed):
    """Reads parts one after another, in a new order for each key if ``shuffles``."""

    shuffles: bool

    @abstractmethod
    def parts(self) -> Sequence[Any]: ...

    @abstractmethod
    def read(self, pieces: Sequence[Piece[Any]], key: int) -> Read:
        """Yield what is in some pieces of the parts. ``key`` seeds users' code."""

    @abstractmethod
    def stretches(self) -> Stretches:
        """Count the samples of a feed that ``has_lanes``."""

    def chunks(self, run: Pass) -> Iterator[Batch]:
        parts = self.parts()
        for chunk in self.read([Piece(parts[place]) for place in self.order(len(parts), run).tolist()], run.key):
            if isinstance(chunk, DataError):
                run.on_error(chunk)
            elif isinstance(chunk, Batch):
                yield chunk

    def counted(self) -> Feed:
        return _Counted(self, self.signature(), self.parts(), self.stretches())

    def unshuffled(self) -> Feed:
        return replace(self, shuffles=False)

    def order(self, count: int, run: Pass) -> Indices:
        """Return the numbers of the parts, as a pass reads them."""
        return epoch_order(count, derive(run.key, "files")) if self.shuffles else np.arange(count, dtype=np.int64)


@dataclass(frozen=True, eq=False)
class _Counted(Stage):
    feed: PartsFeed
    sizes: list[Any]
    parts: Sequence[Any]
    stretches: Stretches

    @property
    def length(self) -> int:
        return int(self.stretches[:, 1].sum())

    def chunks(self, run: Pass) -> Iterator[Batch]:
        return self.feed.chunks(run)

    def lane_chunks(self, run: Pass, lane: Lane, start: int) -> Iterator[Batch]:
        """Yield a lane's samples, and report the bad rows that belong to it.

        A bad row belongs to the lane of its neighbours in its stretch, or else to the lane of the sample after it.
        """
        if self.feed.signature() != self.sizes:  # In a later pass, the marks could lie in the middle of a row.
            raise DataError(_CHANGED)
        turns = np.argsort(self.feed.order(len(self.parts), run))
        stretches = self.stretches[np.argsort(turns[self.stretches[:, 0]], kind="stable")]
        ends = np.cumsum(stretches[:, 1])
        starts, rows = ends - stretches[:, 1], lane.rows(self.length)
        first, stop = rows.start + start, rows.stop
        # A resumed lane looks behind its last sample, for a bad row that stopped it there.
        has_own = (ends > first - bool(start)) & (starts < stop)
        is_bare = (starts == ends) & (starts >= first) & (starts < stop + (lane.number == lane.total - 1))
        if not len(chosen := np.flatnonzero(has_own | is_bare)):
            return
        place, end = int(starts[chosen[0]]), int(ends[chosen[-1]])
        for chunk in self._read(stretches, range(chosen[0], chosen[-1] + 1), place, run.key):
            if isinstance(chunk, DataError) and place >= first:
                run.on_error(chunk)
            elif isinstance(chunk, Batch):
                own, place = chunk[max(first - place, 0) : max(stop - place, 0)], place + len(chunk)
                if len(own):
                    yield own
                if stop < end and place >= stop:
                    return
        if place != end:
            raise DataError(_CHANGED)

    def _read(self, stretches: Stretches, chosen: range, place: int, key: int) -> Read:
        """Read a run of stretches, which begins at the sample ``place``, as one piece for each part."""

        def mark(number: int) -> Mark | None:
            found = Mark(*stretches[number, 2:].tolist()) if number < len(stretches) else START
            return None if found == START else found

        changes = chosen.start + 1 + np.flatnonzero(np.diff(stretches[chosen, 0]))
        bounds = pairwise([chosen.start, *changes.tolist(), chosen.stop])
        try:
            yield from self.feed.read([Piece(self.parts[stretches[a, 0]], mark(a), mark(b)) for a, b in bounds], key)
        except SampleError as error:  # The feed has counted from the first piece.
            error.index = None if error.index is None else error.index + place
            raise
