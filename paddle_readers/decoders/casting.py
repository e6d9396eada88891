"""The rules by which Python values become arrays, shared by the decoders and the converters."""

from __future__ import annotations

import os
from collections.abc import Sequence
from numbers import Number
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError

Shape = int | Sequence[int]

# Paddle has no unsigned types but uint8, and takes the bits of a uint16 array for bfloat16.
_WIDER = {np.dtype("uint16"): "int32", np.dtype("uint32"): "int64", np.dtype("uint64"): "int64"}
NUMERIC_KINDS = "biufc"
_RAGGED_ROWS = "its rows differ in length. Pad them to one length."
_TEXT, _NESTED = (str, bytes, os.PathLike), (list, tuple, range)


def as_dtype(dtype: Any) -> np.dtype[Any]:
    """Return the numpy form of a numpy or Paddle dtype, or of its name."""
    name = str(dtype)
    try:
        found: np.dtype[Any] = np.dtype(name.removeprefix("paddle.") if name.startswith("paddle.") else dtype)
    except TypeError:
        raise DataError(f"{dtype!r} is not a dtype. Use a name such as 'float32' or 'int64'.") from None
    return found


class NoTexts(list[str]):
    """An empty list of texts. A plain empty list is taken for one of numbers, and becomes an array."""


def is_text(value: Any) -> bool:
    """Tell whether a value is a string, bytes or a path, or a list of those."""
    return type(value) is not np.ndarray and isinstance(_first_leaf(value), (*_TEXT, NoTexts))


def to_array(value: Any, shape: Shape | None = None, dtype: Any = None) -> NDArray[Any]:
    """Return a new array of numbers; Python's floats become float32 and its ints int64."""
    try:
        array = np.array(value)
    except ValueError:
        raise DataError(_RAGGED_ROWS) from None
    if array.dtype.kind == "O":
        array = _unbox(array)
    if array.dtype.kind in "SU" and dtype is not None:
        array = _parse(array)
    if array.dtype.kind not in NUMERIC_KINDS:
        raise DataError(f"expected numbers, found {describe(value)}.{_advice_on(_first_leaf(value))}")
    if dtype is None and type(_first_leaf(value)) in (int, float) and array.dtype.kind != "c":
        dtype = "float32" if array.dtype.kind == "f" else "int64"
    if dtype is not None:
        array = cast(array, as_dtype(dtype))
    return array if shape is None else reshape(array, shape)


def cast(array: NDArray[Any], dtype: np.dtype[Any]) -> NDArray[Any]:
    """Convert to ``dtype``; floats may be rounded to fewer digits, but nothing else may change."""
    if array.dtype == dtype:
        return array
    if dtype.kind not in NUMERIC_KINDS:
        raise DataError(f"cannot convert numbers to {dtype}. Use a numeric dtype, or None.")
    with np.errstate(invalid="ignore", over="ignore"):
        result = array.astype(dtype)
        if array.dtype.itemsize < dtype.itemsize and np.can_cast(array.dtype, dtype):
            return result
        if array.dtype.kind == dtype.kind and dtype.kind in "fc":
            changed = np.isinf(result) & np.isfinite(array)
        else:
            changed = (result != array) | (result.astype(array.dtype) != array)
    if changed.any():
        raise DataError(f"{array[changed].flat[0]} cannot be held as {dtype}. Mend the value, or use another dtype.")
    return result


def to_numpy(value: Any) -> NDArray[Any]:
    """Return a new array with the dtype that numpy and Paddle's own loader give: Python's floats become float64."""
    try:
        array = np.array(value)
    except ValueError:
        raise DataError(_RAGGED_ROWS) from None
    return paddle_safe(array)


def reshape(array: NDArray[Any], shape: Shape) -> NDArray[Any]:
    """Give one sample's array the shape that was asked for."""
    try:
        return array.reshape(shape)
    except ValueError:
        raise DataError(
            f"shape {array.shape} cannot become {shape}. A shape is that of one sample, without the batch size."
        ) from None


def paddle_safe(array: NDArray[Any]) -> NDArray[Any]:
    """Return the same values in a dtype that Paddle reads rightly."""
    if array.dtype.kind not in NUMERIC_KINDS:
        raise DataError(f"expected numbers, found {describe(array)}.{_advice_on(array)}")
    native = array.dtype.newbyteorder("=")
    return cast(array, np.dtype(_WIDER.get(native, native)))


def describe(value: Any) -> str:
    """Name a value briefly, for an error message."""
    if isinstance(value, np.ndarray):
        return f"an array of dtype {value.dtype} and shape {value.shape}"
    if isinstance(value, np.generic):
        value = value.item()
    if value is None or isinstance(value, int | float | str | bytes | list | tuple):
        text = repr(value)
        return text if len(text) <= 60 else f"{text[:57]}..."
    return f"a {type(value).__module__}.{type(value).__qualname__}".replace("builtins.", "")


def advice_on_object(value: Any) -> str:
    """Say what to do about a value that is neither numbers nor text."""
    if value is None:
        return "Is a `return` missing? If the data has gaps, fill them with map, or drop them with filter."
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        return "Convert it with np.asarray."
    return "A sample holds numbers, arrays and text. Convert this field with map, or leave it out with select."


def _advice_on(value: Any) -> str:
    usual = (Number, np.generic, np.ndarray, *_TEXT, *_NESTED)
    if not isinstance(value, np.ndarray):
        return "" if isinstance(value, usual) else f" {advice_on_object(value)}"
    for item in value.flat if value.dtype.kind == "O" else ():
        if not isinstance(item, usual):
            return f" It holds {describe(item)}. {advice_on_object(item)}"
    return " Convert it with astype, or pad ragged rows."


def _first_leaf(value: Any) -> Any:
    while isinstance(value, _NESTED) and value:
        value = value[0]
    return value


def _unbox(array: NDArray[Any]) -> NDArray[Any]:
    """Let numpy look again at numbers that came as objects, as those of a mixed DataFrame do."""
    try:
        return np.array(array.tolist())
    except ValueError:
        return array


def _parse(texts: NDArray[Any]) -> NDArray[Any]:
    for dtype in ("int64", "float64"):
        try:
            return texts.astype(dtype)
        except (ValueError, OverflowError):
            continue
    return texts
