"""Stock Paddle's collation, with errors that name the sample."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from numbers import Number
from typing import Any

import numpy as np

from paddle_readers._paddle import paddle
from paddle_readers.convert.stacking import (
    FieldName,
    SampleIds,
    are_strings,
    for_each,
    name_samples,
    require_alike,
    sample_id,
    stack,
)
from paddle_readers.decoders.casting import advice_on_object, describe, paddle_safe, to_numpy
from paddle_readers.errors import DataError, SampleError, blame, warn

_NUMERIC = (np.ndarray, np.number, np.bool_, Number, paddle.Tensor)


def collate(values: Sequence[Any], ids: SampleIds, field: FieldName = None) -> Any:
    """Stack samples as ``paddle.io.DataLoader`` does: tuples become lists, dicts stay, strings come as a list."""
    kinds = {_kind(kind) for kind in set(map(type, values))}
    if len(kinds) > 1 or None in kinds:
        for_each(_require_known_kind, values, ids, field)
        require_alike([_kind(type(value)) for value in values], ids, field, "Give every sample the same kind of value.")
    first = values[0]
    if "numbers" in kinds:
        return _stack(values, ids, field)
    if "text" in kinds:
        return list(values)
    if "a dict" in kinds:
        if any(value.keys() != first.keys() for value in values):
            traits = [f"the keys {sorted(value, key=str)}" for value in values]
            require_alike(traits, ids, field, "Give every sample the same keys.")
        return {key: collate([value[key] for value in values], ids, _inside(field, key)) for key in first}
    if len(set(map(len, values))) > 1:
        advice = "Give every sample the same fields, and pad sequences with collate_fn=pr.pad_collate."
        require_alike([f"{len(value)} item(s)" for value in values], ids, field, advice, may_be_ragged=True)
    return [collate(part, ids, _inside(field, key)) for key, part in enumerate(zip(*values, strict=True))]


def collate_with(collate_fn: Callable[[Any], Any], samples: list[Any], ids: SampleIds) -> Any:
    """Call a user's ``collate_fn``; if it fails, find out whether one sample is the reason."""
    try:
        batch = collate_fn(list(samples))
    except SampleError as error:  # From our own converters, which count from the start of the batch.
        if not isinstance(error.index, int) or not 0 <= error.index < len(ids):
            raise
        raise blame(error, sample_id(ids, error.index))  # noqa: B904 (blame sets the cause)
    except Exception as cause:
        failing = [position for position, sample in enumerate(samples) if _fails(collate_fn, [sample])]
        if 0 < len(failing) < max(len(samples), 2):
            raise blame(cause, sample_id(ids, failing[0]))  # noqa: B904
        raise SampleError(f"collate_fn failed on {name_samples(ids)}: {type(cause).__name__}: {cause}") from cause
    try:
        return detach(batch)
    except DataError as error:
        raise SampleError(f"collate_fn's result for {name_samples(ids)}: {error}") from error


def detach(batch: Any) -> Any:
    """Copy the arrays of a batch that users' code made, since they may be the dataset's own, or be reused."""
    return map_arrays(_own_array, batch)


def map_arrays(function: Callable[[Any], Any], value: Any) -> Any:
    """Apply a function to each array and tensor of a batch, in stock Paddle's containers."""
    if isinstance(value, np.ndarray):
        return function(value)
    if isinstance(value, list) and are_strings(value):
        return value
    if isinstance(value, list | tuple):
        return [map_arrays(function, item) for item in value]
    if isinstance(value, Mapping):
        return {key: map_arrays(function, item) for key, item in value.items()}
    return function(value) if isinstance(value, paddle.Tensor) else value


def _kind(kind: type) -> str | None:
    if issubclass(kind, str | bytes):
        return "text"
    if issubclass(kind, _NUMERIC):
        return "numbers"
    return "a dict" if issubclass(kind, Mapping) else "a list or tuple" if issubclass(kind, Sequence) else None


def _require_known_kind(value: Any) -> None:
    if _kind(type(value)) is None:
        raise DataError(f"expected an array, a number or text, found {describe(value)}. {advice_on_object(value)}")


def _inside(field: FieldName, key: Any) -> FieldName:
    return key if field is None else f"{field}.{key}"


def _stack(values: Sequence[Any], ids: SampleIds, field: FieldName) -> Any:
    if isinstance(values[0], paddle.Tensor):
        if values[0].dtype == paddle.bfloat16:  # numpy has no such type.
            return paddle.stack(values)
        values = [np.asarray(value) for value in values]
    _warn_of_uint16(values[0], "A sample" if field is None else f"Field {field!r}")
    return stack(values, ids, field, convert=to_numpy)


def _own_array(value: Any) -> Any:
    if isinstance(value, paddle.Tensor):
        return value.clone() if value.dtype == paddle.bfloat16 else value.numpy()
    _warn_of_uint16(value, "An array from collate_fn or an unbatched sample")
    return value.tolist() if value.dtype.kind in "SU" else paddle_safe(np.array(value, order="C"))


def _warn_of_uint16(value: Any, what: str) -> None:
    if isinstance(value, np.ndarray | np.generic) and value.dtype.char == "H":
        warn(
            f"{what} is uint16, by which Paddle means bfloat16, but it is delivered as int32. For bfloat16, give the "
            'tensor itself instead of its .numpy(). For whole numbers, convert them with astype("int32").'
        )


def _fails(function: Callable[[Any], Any], argument: Any) -> bool:
    try:
        function(argument)
    except Exception:
        return True
    return False
