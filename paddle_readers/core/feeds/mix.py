"""``mix``: samples drawn from several streams by weight."""

from __future__ import annotations

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import STEADY_SIZE, Pass
from paddle_readers.core.feeds.cursor import Cursor
from paddle_readers.core.feeds.flow import Flow
from paddle_readers.core.feeds.joining import Junction, joined
from paddle_readers.cost import KEYED, Work
from paddle_readers.randomness import Draws, Indices, checked_weights, derive

_LIGHT_SIZE = 4096


def mix_flows(flows: Sequence[Flow], weights: Any) -> Flow:
    """Return the mixture of several flows; without ``weights`` they are equally likely."""
    shares = checked_weights(np.ones(len(flows)) if weights is None else weights, len(flows), "dataset")
    return joined(flows, partial(_Mixed, weights=tuple(shares.tolist())))


@dataclass(frozen=True, eq=False)
class _Mixed(Junction):
    """Ends at the first draw of a feed that has no sample left."""

    weights: tuple[float, ...]

    own_cost = KEYED

    @property
    def is_endless(self) -> bool:
        return all(feed.is_endless for feed, weight in zip(self.feeds, self.weights, strict=True) if weight)

    def chunks(self, run: Pass) -> Iterator[Batch]:
        size = STEADY_SIZE if self.cost.work is Work.PYTHON or self.cost.draws_globally else _LIGHT_SIZE
        passes = (run.fork("mixed", number).sized(size) for number in itertools.count())
        cursors = [Cursor(feed.chunks(own)) for feed, own in zip(self.feeds, passes, strict=False)]
        key, weights = derive(run.key, "mix"), np.array(self.weights)
        for start in itertools.count(0, size):
            owners = Draws(key, np.arange(start, start + size)).choice(weights)
            end, failure, taken = size, None, {}
            for number in np.unique(owners).tolist():
                places = np.flatnonzero(owners[:end] == number)
                pieces: list[Batch] = []
                taken[number] = pieces
                error = None
                try:
                    pieces.extend(cursors[number].pieces(len(places)))
                except Exception as cause:  # It is due after the samples of the other feeds that come before it.
                    error = cause
                if (count := sum(map(len, pieces))) < len(places):
                    end, failure = int(places[count]), error
            if end:
                yield _woven(taken, owners[:end])
            if failure is not None:
                raise failure
            if end < size:
                return


def _woven(taken: dict[int, list[Batch]], owners: Indices) -> Batch:
    numbers, counts = np.unique(owners, return_counts=True)
    parts = [Batch.join(taken[number])[:count] for number, count in zip(numbers.tolist(), counts.tolist(), strict=True)]
    return Batch.interleave(parts, owners)
