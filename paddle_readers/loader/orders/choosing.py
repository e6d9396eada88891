"""The order that a loader's arguments ask for."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import partial
from typing import Any

import numpy as np

from paddle_readers.convert.stacking import for_each
from paddle_readers.core.dataset import fields_of
from paddle_readers.core.rows.base import Rows
from paddle_readers.cost import Work
from paddle_readers.errors import DataError, warn
from paddle_readers.formats.columns import object_array
from paddle_readers.loader.orders.base import Plain, RowOrder, ShuffledOrder
from paddle_readers.loader.orders.bucketed import Bucketed, length_of_value
from paddle_readers.loader.orders.weighted import Weighted, balancing_weights, class_of
from paddle_readers.randomness import Draws, checked_weights
from paddle_readers.seeding import call_seeded


@dataclass(frozen=True)
class Sampling:
    """The loader's arguments of these names."""

    weights: Any = None
    balance: str | int | None = None
    bucket_by: str | int | None = None

    def __post_init__(self) -> None:
        if self.weights is not None and self.balance is not None:
            raise DataError("balance works out the weights. Give weights or balance, not both.")
        for argument, key in (("balance", self.balance), ("bucket_by", self.bucket_by)):
            if key is not None and type(key) not in (str, int):
                raise DataError(f'{argument} is the name or position of a field, such as "label"; got {key!r:.60}.')

    @property
    def given(self) -> list[str]:
        return [argument.name for argument in fields(self) if getattr(self, argument.name) is not None]

    def order(self, dataset: Any, rows: Rows, shuffle: bool, skips: bool) -> RowOrder:
        """Return the order. The fields that it goes by are read now; with ``skips``, bad samples are passed over."""
        order: RowOrder = ShuffledOrder(rows) if shuffle else Plain(rows)
        if self.weights is not None:
            order = Weighted(rows, checked_weights(self.weights, len(rows), "sample"))
        if self.balance is not None:
            order = Weighted(rows, balancing_weights(_measured(dataset, self.balance, class_of, skips)))
        if self.bucket_by is not None:
            lengths = [length or 0 for length in _measured(dataset, self.bucket_by, length_of_value, skips)]
            if len(lengths) > 1 and len(set(lengths)) == 1:
                warn(
                    f"bucket_by does nothing, since every {self.bucket_by!r} has the length {lengths[0]} along its "
                    "first axis. Name a field that holds each sample's length as a plain number."
                )
            order = Bucketed(rows, order, np.array(lengths, np.int64), shuffle or order.has_repeats)
        return order


def _measured(dataset: Any, key: str | int, measure: Callable[[Any], Any], skips: bool) -> list[Any]:
    """Return a measure of one field for each sample, or ``None`` for a bad one; the same on each rank and run."""
    view = fields_of(dataset)
    if not len(view):
        return []
    name = view.schema.name_of(key)
    view = replace(view, pipeline=view.pipeline.unmixed()).select([name])
    size = 1024 if view.cost.work is Work.LIGHT or view.cost.wants_batches else 64
    measures = np.full(len(view), None)
    if skips:
        measure = partial(_unless_a_gap, measure)

    def read() -> None:
        for rows in np.split(np.arange(len(view), dtype=np.int64), range(size, len(view), size)):
            draws = Draws(0, rows)
            batch, kept = view.sift(rows, draws)[:2] if skips else (view.load(rows, draws), slice(None))
            if len(batch):
                measures[rows[kept]] = object_array(for_each(measure, batch.columns[name], rows[kept], name))

    call_seeded(0, read)
    found: list[Any] = measures.tolist()
    return found


def _unless_a_gap(measure: Callable[[Any], Any], value: Any) -> Any:
    """Treat a missing value as a bad sample, for the epoch to report. Other wrong values mean a wrong field."""
    return None if value is None else measure(value)
