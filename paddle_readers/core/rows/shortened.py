"""The rows of a user's subclass that has its own ``__len__``."""

from __future__ import annotations

from collections.abc import Sized
from dataclasses import dataclass

from paddle_readers.core.batch import Batch
from paddle_readers.core.rows.base import Rows
from paddle_readers.randomness import Draws, Indices


@dataclass(frozen=True, eq=False)
class Shortened(Rows):
    """The first ``len(dataset)`` rows. The length is asked for each time, since the subclass may change it."""

    rows: Rows
    dataset: Sized

    @property
    def parents(self) -> tuple[Rows]:
        return (self.rows,)

    def __len__(self) -> int:
        return len(self.dataset)

    def load(self, items: Indices, draws: Draws) -> Batch:
        return self.rows.load(items, draws)
