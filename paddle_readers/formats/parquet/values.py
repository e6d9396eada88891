"""Arrow's columns as the values of samples. A value's type never depends on the rows beside it."""

from __future__ import annotations

from itertools import pairwise
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from paddle_readers.errors import DataError
from paddle_readers.formats.columns import Values

# Paddle has no unsigned types but uint8.
_WIDER = {"uint16": "int32", "uint32": "int64", "uint64": "int64"}


def kind_of(kind: pa.DataType) -> str:
    """Name what a column holds, leaving out how it is stored. Files agree if these names do."""
    types = pa.types
    if types.is_dictionary(kind):
        return kind_of(kind.value_type)
    if _is_list(kind):
        return f"lists of {kind_of(kind.value_type)}"
    if types.is_integer(kind) or types.is_floating(kind):
        return "numbers"
    name = str(kind).partition("(")[0].partition("[")[0].partition("<")[0]
    name = name.removeprefix("large_").removeprefix("fixed_size_").removesuffix("_view").rstrip("0123456789")
    return {"string": "text", "binary": "bytes", "struct": "dicts"}.get(name, f"{name} values")


def dtype_of(kind: pa.DataType) -> np.dtype[Any] | None:
    """Return the dtype in which a column's numbers, or those in its lists, are delivered."""
    if pa.types.is_dictionary(kind) or _is_list(kind):
        return dtype_of(kind.value_type)
    if kind_of(kind) != "numbers":
        return None
    stored: np.dtype[Any] = np.dtype(kind.to_pandas_dtype())
    return np.dtype(_WIDER.get(stored.name, stored))


def values_of(array: pa.Array, dtype: np.dtype[Any] | None) -> Values:
    """Return numbers as ``dtype``, a list of them as an array, a gap as ``None``, and all else as Python's objects."""
    if pa.types.is_dictionary(array.type):
        array = array.dictionary_decode()
    if dtype is None or dtype_of(array.type) is None:
        return array.to_pylist()  # type: ignore[no-any-return]
    if array.null_count:
        present = iter(values_of(array.drop_null(), dtype))
        return [next(present) if is_valid else None for is_valid in array.is_valid().to_pylist()]
    if not _is_list(array.type):
        return _numbers(array.to_numpy(), dtype)
    items = values_of(array.flatten(), dtype)
    lengths = pc.list_value_length(array).to_numpy()
    rows = [items[start:stop] for start, stop in pairwise([0, *np.cumsum(lengths).tolist()])]
    return rows if isinstance(items, np.ndarray) else [_stacked(row, dtype) for row in rows]


def _is_list(kind: pa.DataType) -> bool:
    return bool(pa.types.is_list(kind) or pa.types.is_large_list(kind) or pa.types.is_fixed_size_list(kind))


def _numbers(stored: NDArray[Any], dtype: np.dtype[Any]) -> Values:
    with np.errstate(invalid="ignore", over="ignore"):
        numbers = stored.astype(dtype)  # Also a copy of Arrow's memory, which is read-only.
        if stored.dtype == dtype:
            return numbers
        is_changed = (numbers != stored) | (numbers.astype(stored.dtype) != stored)
    is_changed &= ~(np.isnan(stored) & np.isnan(numbers))
    if not is_changed.any():
        return numbers
    if stored.dtype == np.uint64 and dtype == np.int64:  # Such as hashes, which no tensor can hold.
        return [int(old) if old >> np.uint64(63) else new for old, new in zip(stored, numbers, strict=True)]
    raise DataError(
        f"{stored[is_changed][0]} cannot be held as {dtype}, which the column has in the first file. "
        f"Put a file that has {stored.dtype} first, or write all files with one type."
    )


def _stacked(row: Any, dtype: np.dtype[Any]) -> Any:
    """Return a list as an array, unless it has gaps or its own lists differ in length."""
    shapes = {getattr(item, "shape", None) for item in row}
    return np.array(row, dtype) if len(shapes) <= 1 and None not in shapes else row
