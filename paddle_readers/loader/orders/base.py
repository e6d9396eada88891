"""The protocol of orders, and the two plain ones."""

from __future__ import annotations

import zlib
from abc import ABC, abstractmethod
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.rows.base import Rows
from paddle_readers.loader.plan import Plan, Task
from paddle_readers.loader.state import Start
from paddle_readers.randomness import Draws, Indices, count_repeats, epoch_order


class Order(ABC):
    """Decides which rows come in which step."""

    @property
    def name(self) -> str:
        """What a saved state must match, besides the length and ``shuffle``."""
        return ""

    @abstractmethod
    def tasks(self, plan: Plan, start: Start) -> Iterator[Task]: ...

    @abstractmethod
    def count_steps(self, plan: Plan) -> int: ...


@dataclass(frozen=True, eq=False)
class RowOrder(Order):
    """An order that is one array of rows for each epoch, as long as the dataset, whatever the ranks."""

    rows: Rows

    @abstractmethod
    def epoch(self, key: int, batch_size: int) -> Indices: ...

    @property
    def has_repeats(self) -> bool:
        return False

    def tasks(self, plan: Plan, start: Start) -> Iterator[Task]:
        rows = self.epoch(start.key, start.batch_size or plan.batch_size)
        repeats = count_repeats(rows) if self.has_repeats and self.rows.cost.draws_keyed else None
        return plan.indexed(Draws(start.key, rows, repeats), start.offset)

    def count_steps(self, plan: Plan) -> int:
        return plan.count_steps(len(self.rows))


class Plain(RowOrder):
    def epoch(self, key: int, batch_size: int) -> Indices:
        return np.arange(len(self.rows), dtype=np.int64)


class ShuffledOrder(RowOrder):
    def epoch(self, key: int, batch_size: int) -> Indices:
        return epoch_order(len(self.rows), key)


def checksum(values: NDArray[Any]) -> str:
    """Return a short name for the numbers that an order is made from."""
    return f"{zlib.crc32(values.astype('<f4').tobytes()):08x}"
