"""Samples to stacked arrays, and back."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from paddle_readers.convert.stacking import SampleIds, require_alike, sample_id, stack
from paddle_readers.decoders.casting import describe
from paddle_readers.errors import NONE_SAMPLE, DataError, SampleError
from paddle_readers.formats.columns import Values
from paddle_readers.schema import Form

PerField = Sequence[Any] | Mapping[Any, Any] | None
"""A setting for each field, in order or by name."""


def to_arrays(samples: Iterable[Any], shapes: PerField = None, dtypes: PerField = None) -> Any:
    """Stack a list of tuples (or dicts) into a tuple (or dict) of arrays; text stays a list.

    ``shapes`` and ``dtypes`` have one entry for each field, ``None`` to keep it, and a shape is that of one sample.
    A list of numbers is one array, Python's floats become float32 and its ints int64.

    >>> x, y = to_arrays([([0.5, 1.5], 1), ([2.5, 3.5], 0)], shapes=[None, (1,)])
    >>> x.dtype.name, x.shape, y.dtype.name, y.shape
    ('float32', (2, 2), 'int64', (2, 1))
    """
    if type(samples) is not list and (not np.iterable(samples) or isinstance(samples, Mapping)):
        raise DataError(f"Expected a list of samples, got {describe(samples)}. For a reader, pass list(reader()).")
    listed = samples if isinstance(samples, list) else list(samples)
    if not listed:
        raise DataError("There are no samples to stack: the list is empty.")
    ids = range(len(listed))
    form, columns = split_fields(listed, ids, field_count(shapes, dtypes))
    keys = list(columns)
    settings = zip(keys, per_field(shapes, keys, "shapes"), per_field(dtypes, keys, "dtypes"), strict=True)
    stacked = [stack(columns[key], ids, key, shape, dtype) for key, shape, dtype in settings]
    return dict(zip(keys, stacked, strict=True)) if form == "dict" else tuple(stacked)


def to_tuples(stacked: Any) -> list[tuple[Any, ...]]:
    """Turn stacked arrays, tensors or parallel lists back into a list of tuples of numpy values.

    >>> to_tuples((["a", "b"], [1, 2]))
    [('a', 1), ('b', 2)]
    """
    if isinstance(stacked, Mapping):
        stacked = list(stacked.values())
    columns = [_rows(column) for column in (stacked if isinstance(stacked, list | tuple) else [stacked])]
    if len(set(lengths := [len(column) for column in columns])) > 1:
        raise DataError(f"The fields have {lengths} rows, but each needs one row for each sample.")
    return list(zip(*columns, strict=True))


def split_fields(samples: Sequence[Any], ids: SampleIds, expected: int | None = None) -> tuple[Form, dict[Any, Any]]:
    """Return the form of some samples, and their fields by key or position.

    A list of numbers is one field, unless ``expected`` says that there are as many fields as numbers.
    """
    if set(map(type, samples)) == {tuple}:
        try:
            return "tuple", dict(enumerate(zip(*samples, strict=True)))
        except ValueError:
            pass  # The odd one is found below.
    for position, sample in enumerate(samples):
        if sample is None:
            raise SampleError(NONE_SAMPLE, sample_id(ids, position))
    require_alike([_outline(sample, expected) for sample in samples], ids, None, "Give every sample the same fields.")
    form = _form(samples[0], expected)
    if form == "dict":
        return form, {key: [sample[key] for sample in samples] for key in samples[0]}
    return form, dict(enumerate(zip(*samples, strict=True) if form == "tuple" else [samples]))


def field_count(*settings: PerField) -> int | None:
    """Return how many fields some ``shapes`` or ``dtypes`` speak of."""
    for entries in settings:
        if entries is not None and isinstance(entries, list | tuple):
            return len(entries)
    return None


def per_field(entries: PerField, keys: Sequence[Any], argument: str) -> Sequence[Any]:
    """Return one entry of ``shapes`` or ``dtypes`` for each field."""
    if entries is None:
        return [None] * len(keys)
    if isinstance(entries, Mapping):
        if unknown := [key for key in entries if key not in keys]:
            raise DataError(f"{argument} names {unknown[0]!r}, but the fields are {list(keys)}.")
        return [entries.get(key) for key in keys]
    if not isinstance(entries, list | tuple) or len(entries) != len(keys):
        raise DataError(
            f"{argument} is {entries!r}, but a sample has {len(keys)} field(s). "
            "Give a list with one entry for each field; None keeps a field as it is."
        )
    return entries


def _form(sample: Any, expected: int | None) -> Form:
    if isinstance(sample, Mapping):
        return "dict"
    if isinstance(sample, list) and len(sample) != expected and all(isinstance(item, Number) for item in sample):
        return "bare"
    return "tuple" if isinstance(sample, tuple | list) else "bare"


def _outline(sample: Any, expected: int | None) -> str:
    form = _form(sample, expected)
    if form == "dict":
        return f"the keys {sorted(sample, key=str)}"
    return f"{len(sample)} field(s)" if form == "tuple" else "one bare value"


def _rows(column: Any) -> Values:
    rows = np.asarray(column) if hasattr(column, "__array__") else column
    if isinstance(rows, str | bytes) or not np.iterable(rows):
        raise DataError(f"Expected one row for each sample in every field, got {describe(rows)}.")
    return rows if isinstance(rows, np.ndarray) else list(rows)
