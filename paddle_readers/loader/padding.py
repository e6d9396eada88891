"""Collation of ragged fields."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.convert.arrays import split_fields
from paddle_readers.convert.stacking import for_each, require_alike, stack
from paddle_readers.decoders.casting import cast, is_text, to_array
from paddle_readers.errors import DataError


def pad_collate(samples: Sequence[Any], pad_value: float = 0, fields: Sequence[Any] | None = None) -> Any:
    """Stack samples, padding sequences at their end, and append their true lengths.

    ``fields`` are the positions or keys to pad; by default, all that have an axis, so that the layout is the same
    whether a batch happens to be ragged or not. The result holds every field in order, then the int64 lengths (along
    the first axis) of each padded one; a dict gets those as ``<key>_length``.

    >>> tokens, labels, lengths = pad_collate([([1], 0), ([1, 1], 1)])
    >>> tokens.tolist(), lengths.tolist()
    ([[1, 0], [1, 1]], [1, 2])
    """
    ids = range(len(samples))
    form, columns = split_fields(samples, ids)
    if unknown := [key for key in fields or () if key not in columns]:
        raise DataError(f"pad_collate is to pad {unknown[0]!r}, but the fields are {list(columns)}.")
    stacked, lengths = {}, {}
    for key, values in columns.items():
        has_axis = isinstance(values[0], list | tuple) or np.ndim(values[0]) > 0
        if any(map(is_text, values)) or not has_axis or (fields is not None and key not in fields):
            stacked[key] = stack(values, ids, key)
            continue
        arrays = for_each(to_array, values, ids, key)
        stacked[key] = _pad(arrays, pad_value, key)
        lengths[f"{key}_length"] = np.array([len(array) for array in arrays], np.int64)
    return {**lengths, **stacked} if form == "dict" else [*stacked.values(), *lengths.values()]


def _pad(arrays: list[NDArray[Any]], pad_value: float, key: Any) -> NDArray[Any]:
    # An empty list has neither the dtype nor the inner axes of its field.
    model = max(arrays, key=np.size)
    arrays = [model[:0] if array.shape == (0,) and model.ndim else array for array in arrays]
    require_alike([f"{array.ndim} axes" for array in arrays], range(len(arrays)), key, "Padding cannot add an axis.")
    dtype = np.result_type(*{array.dtype for array in arrays})
    shape = [max(sizes) for sizes in zip(*(array.shape for array in arrays), strict=True)]
    is_ragged = any(array.shape != model.shape for array in arrays)
    padded = np.full((len(arrays), *shape), cast(np.array(pad_value), dtype) if is_ragged else 0, dtype)
    for row, array in enumerate(arrays):
        padded[row][tuple(map(slice, array.shape))] = array
    return padded
