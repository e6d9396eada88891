"""A user's ``batch_sampler``."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from paddle_readers.core.rows.base import Rows
from paddle_readers.errors import DataError
from paddle_readers.loader.orders.base import Order
from paddle_readers.loader.plan import Plan, Task
from paddle_readers.loader.state import Start
from paddle_readers.randomness import Draws, count_repeats, derive
from paddle_readers.seeding import iterate_seeded
from paddle_readers.workers.prefetch import in_lists


@dataclass(frozen=True, eq=False)
class Sampled(Order):
    """The order of a user's batch sampler, which is seeded so that it repeats itself on each rank and on resume.

    Seeding and restoring the global generators costs as much as loading a small batch, so ``lookahead`` batches are
    taken at a time.
    """

    rows: Rows
    sampler: Any
    lookahead: int

    def tasks(self, plan: Plan, start: Start) -> Iterator[Task]:
        return plan.dealt(self._batches(start.key), start.offset)

    def count_steps(self, plan: Plan) -> int:
        return plan.count_rounds(len(self.sampler))

    def _batches(self, key: int) -> Iterator[Draws]:
        groups = iterate_seeded(derive(key, "sampler"), lambda: in_lists(map(_as_list, self.sampler), self.lookahead))
        drawn = np.zeros(len(self.rows), np.int64) if self.rows.cost.draws_keyed else None
        for indices in chain.from_iterable(groups):
            rows, repeats = self.rows.checked(indices), None
            if drawn is not None:
                repeats = drawn[rows] + count_repeats(rows)
                np.add.at(drawn, rows, 1)
            yield Draws(key, rows, repeats)


def _as_list(indices: Iterable[Any]) -> list[Any]:
    if not np.iterable(indices):
        raise DataError(f"batch_sampler gave {indices!r}, not a list of indices. Wrap it in paddle.io.BatchSampler.")
    return list(indices.tolist() if hasattr(indices, "tolist") else indices)
