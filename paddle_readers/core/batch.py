"""A batch on its way through a dataset: columns by name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from paddle_readers.convert.arrays import Form
from paddle_readers.convert.stacking import SampleIds, stack
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Indices


@dataclass(slots=True)
class Batch:
    """Several samples, field by field. Text may be a list or an array of objects."""

    columns: dict[str, Values]
    form: Form = "tuple"

    def __len__(self) -> int:
        for values in self.columns.values():
            return len(values)
        return 0

    @classmethod
    def join(cls, batches: Sequence[Batch]) -> Batch:
        """Return the samples of several batches as one."""
        first = batches[0]
        if len(batches) == 1:
            return first
        return cls({name: _join([batch.columns[name] for batch in batches]) for name in first.columns}, first.form)

    def __getitem__(self, rows: slice) -> Batch:
        return Batch({name: values[rows] for name, values in self.columns.items()}, self.form)

    def take(self, rows: Indices) -> Batch:
        """Return a copy of some rows."""
        return Batch({name: _take(values, rows) for name, values in self.columns.items()}, self.form)

    def stacked(self, ids: SampleIds) -> list[Values]:
        """Return one array for each field, or a list for text."""
        return [
            values if isinstance(values, np.ndarray) and values.dtype.kind != "O" else stack(list(values), ids, name)
            for name, values in self.columns.items()
        ]

    def samples(self) -> Iterator[Any]:
        """Iterate over the samples, each in its own form."""
        columns = [_rows(values) for values in self.columns.values()]
        if self.form == "bare":
            return iter(columns[0])
        rows = zip(*columns, strict=True)
        return (dict(zip(self.columns, row, strict=True)) for row in rows) if self.form == "dict" else rows


def _join(parts: Sequence[Values]) -> Values:
    if all(isinstance(part, np.ndarray) for part in parts):
        return np.concatenate(parts)
    return list(chain.from_iterable(parts))


def _take(values: Values, rows: Indices) -> Values:
    return values.take(rows, 0) if isinstance(values, np.ndarray) else [values[row] for row in rows.tolist()]


def _rows(values: Values) -> Iterable[Any]:
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind == "b":
        return map(np.asarray, values)  # Paddle's collation refuses np.bool_, but not a 0-d array.
    return values
