"""A user's own dataset, or one of Paddle's, as rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_readers.convert.stacking import for_each, name_samples
from paddle_readers.core.batch import Batch
from paddle_readers.core.foreign import length_of
from paddle_readers.core.node import Sifted
from paddle_readers.core.rows.base import Rows
from paddle_readers.cost import USERS_CODE, Cost
from paddle_readers.errors import DataError, SampleError, blame
from paddle_readers.formats.columns import object_array
from paddle_readers.randomness import Draws, Indices
from paddle_readers.schema import Schema
from paddle_readers.workers.status import tracked


@dataclass(frozen=True, eq=False)
class UsersRows(Rows):
    """The whole samples of anything that has ``__getitem__``; with ``in_batches``, its ``__getitems__`` is used."""

    dataset: Any
    in_batches: bool = True

    @property
    def own_cost(self) -> Cost:
        return USERS_CODE

    @property
    def declared(self) -> Schema:
        return Schema.blank(["sample"], "whole")

    def __len__(self) -> int:
        return length_of(self.dataset)

    def checked(self, indices: Any) -> Any:
        return object_array(indices)  # A user's sampler and dataset may agree on any keys, such as names or tuples.

    def load(self, items: Indices, draws: Draws) -> Batch:
        keys = items.tolist()
        if not self._has_getitems:
            return Batch.whole(for_each(self.dataset.__getitem__, tracked(keys), draws.indices))
        try:
            return Batch.whole(self._get_items(keys))
        except Exception as cause:
            for_each(self._get_alone, tracked(keys), draws.indices)
            raise SampleError(f"__getitems__ failed on {name_samples(draws.indices)}: {cause!r}") from cause

    def sift(self, items: Indices, draws: Draws) -> Sifted:
        """Ask for each sample only once, however many are bad."""
        if self._has_getitems:
            return super().sift(items, draws)
        get: Callable[[Any], Any] = self.dataset.__getitem__
        samples, kept, errors = [], [], []
        for position, (key, index) in enumerate(zip(tracked(items.tolist()), draws.indices.tolist(), strict=True)):
            try:
                samples.append(get(key))
                kept.append(position)
            except Exception as cause:
                errors.append(blame(cause, index))
        return Batch.whole(samples), np.array(kept, np.int64), errors

    @property
    def _has_getitems(self) -> bool:
        return self.in_batches and callable(getattr(type(self.dataset), "__getitems__", None))

    def _get_alone(self, key: Any) -> Any:
        return self._get_items([key])[0]

    def _get_items(self, keys: list[Any]) -> list[Any]:
        samples = list(self.dataset.__getitems__(keys))
        if len(samples) != len(keys):
            raise DataError(f"__getitems__ gave {len(samples)} samples for {len(keys)} indices. Return one for each.")
        return samples
