"""A batch on its way through a dataset: columns by name."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np

from paddle_readers.convert.padding import stack_field
from paddle_readers.convert.stacking import SampleIds
from paddle_readers.decoders.casting import is_text, to_array
from paddle_readers.errors import DataError
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Indices
from paddle_readers.schema import Form

_UNCHANGING = frozenset((int, float, bool, str, bytes, type(None)))


@dataclass(slots=True)
class Batch:
    """Several samples, field by field. Text may be a list or an array of objects."""

    columns: dict[str, Values]
    form: Form = "tuple"

    @classmethod
    def whole(cls, samples: list[Any]) -> Batch:
        """Return a user's samples as they are, not split into fields."""
        return cls({"sample": samples}, "whole")

    @classmethod
    def named(cls, form: Form, columns: Mapping[Any, Any], names: Sequence[str] = ()) -> Batch:
        """Return a batch of split fields, which take ``names`` if they have none and are as many."""
        if form == "dict":
            names = list(columns)
        elif len(names) != len(columns):
            names = [f"field_{position}" for position in columns]
        values = (column if isinstance(column, np.ndarray) else list(column) for column in columns.values())
        return cls(dict(zip(names, values, strict=True)), form)

    @property
    def tuple_names(self) -> list[str]:
        """The names that a tuple made of a sample takes over. A dict passes on none: its order means nothing."""
        return [] if self.form == "dict" else list(self.columns)

    @classmethod
    def join(cls, batches: Sequence[Batch]) -> Batch:
        """Return the samples of several batches as one."""
        first = batches[0]
        if len(batches) == 1:
            return first
        for other in batches:
            if other.columns.keys() != first.columns.keys():
                raise DataError(
                    f"Some samples have the fields {list(first.columns)}, and others {list(other.columns)}. "
                    "Give every sample the same fields."
                )
        return cls({name: _join([batch.columns[name] for batch in batches]) for name in first.columns}, first.form)

    @classmethod
    def interleave(cls, batches: Sequence[Batch], owners: Indices) -> Batch:
        """Return the samples of several batches in the order of ``owners``, which has each one's place in the list."""
        if len(batches) == 1:
            return batches[0]
        return cls.join(batches).take(np.argsort(np.argsort(owners, kind="stable")))

    def __len__(self) -> int:
        for values in self.columns.values():
            return len(values)
        return 0

    def __getitem__(self, rows: slice) -> Batch:
        return Batch({name: values[rows] for name, values in self.columns.items()}, self.form)

    def take(self, rows: Indices) -> Batch:
        """Return a copy of some rows."""
        return Batch({name: _take(values, rows) for name, values in self.columns.items()}, self.form)

    def copied(self) -> Batch:
        """Return the batch with copies of the values in its lists, which ``take`` leaves shared."""
        lists = ((name, values) for name, values in self.columns.items() if isinstance(values, list))
        return self.replaced({name: list(map(copy_of, values)) for name, values in lists})

    def replaced(self, columns: Mapping[str, Values]) -> Batch:
        """Return the batch with other values in some fields."""
        return Batch({**self.columns, **columns}, self.form)

    def stacked(self, ids: SampleIds, fills: Mapping[str, float]) -> list[Values]:
        """Return one array for each field, or a list for text. The fields in ``fills`` are padded."""
        return [stack_field(values, ids, name, fills.get(name)) for name, values in self.columns.items()]

    def samples(self) -> Iterator[Any]:
        """Iterate over the samples, each in its own form."""
        columns = [_rows(values) for values in self.columns.values()]
        if self.form in ("bare", "whole"):
            return iter(columns[0])
        rows = zip(*columns, strict=True)
        return (dict(zip(self.columns, row, strict=True)) for row in rows) if self.form == "dict" else rows

    def first(self) -> Any:
        """Return the first sample, sooner than ``samples`` would."""
        row = []
        for values in self.columns.values():
            row.append(value := values[0])
            if type(value) is np.bool_:
                return next(self.samples())
        return tuple(row) if self.form == "tuple" else next(self.samples())

    def with_numpy_values(self) -> Batch:
        """Convert the Python numbers that users' code left, so that samples agree with stacked batches."""
        if self.form == "whole":
            return self
        lists = ((name, values) for name, values in self.columns.items() if isinstance(values, list))
        return self.replaced({name: [_numpy_value(value) for value in values] for name, values in lists})


def copy_of(value: Any) -> Any:
    """Return a value whose arrays, pictures, lists and dicts are new, so that writing to it reaches nothing else."""
    kind = type(value)
    if kind in _UNCHANGING:
        return value
    if kind is list and (not value or (type(value[0]) in _UNCHANGING and type(value[-1]) in _UNCHANGING)):
        return value.copy()
    if kind is list or kind is tuple:
        return kind(map(copy_of, value))
    if kind is dict:
        return {key: copy_of(item) for key, item in value.items()}
    # A copy of a picture that Pillow has opened would be decoded at once, and lose its format and file name.
    is_copied = hasattr(kind, "__array_interface__") and hasattr(kind, "copy") and not getattr(value, "format", None)
    return value.copy() if is_copied else value


def _join(parts: Sequence[Values]) -> Values:
    arrays = [part for part in parts if isinstance(part, np.ndarray)]
    if len(arrays) == len(parts) and len({array.shape[1:] for array in arrays}) == 1:
        return np.concatenate(arrays)
    return list(chain.from_iterable(parts))


def _take(values: Values, rows: Indices) -> Values:
    return values.take(rows, 0) if isinstance(values, np.ndarray) else [values[row] for row in rows.tolist()]


def _rows(values: Values) -> Iterable[Any]:
    if isinstance(values, np.ndarray) and values.ndim == 1 and values.dtype.kind == "b":
        return map(np.asarray, values)  # Paddle's collation refuses np.bool_, but not a 0-d array.
    return values


def _numpy_value(value: Any) -> Any:
    if type(value) not in (int, float, list, tuple) or is_text(value):
        return np.asarray(value) if type(value) is np.bool_ else value
    try:
        return to_array(value)[()]
    except DataError:
        return value  # A collate_fn may know what to do with it.
