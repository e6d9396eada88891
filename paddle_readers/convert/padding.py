"""Collation of ragged fields."""

from __future__ import annotations

import array as packed
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.convert.arrays import split_fields
from paddle_readers.convert.stacking import FieldName, SampleIds, for_each, require_alike, stack
from paddle_readers.decoders.casting import cast, is_text, paddle_safe, to_array
from paddle_readers.errors import DataError, require_choice, whole_number
from paddle_readers.randomness import Indices


def pad_collate(
    samples: Sequence[Any],
    pad_value: Any = 0,
    fields: Sequence[Any] | None = None,
    *,
    axis: Any = 0,
    max_length: int | None = None,
    side: str = "right",
    mask: bool = False,
) -> Any:
    """Stack samples, padding their sequences, and append the true lengths.

    ``fields`` are the positions or keys to pad; by default, all that have an axis, so that the layout is the same
    whether a batch happens to be ragged or not. The result holds every field in order, then the int64 lengths of each
    padded one; a dict gets those as ``<key>_length``. With ``mask``, masks of 0 and 1 (``<key>_mask``) replace them.

    ``pad_value`` and ``axis`` are one number, a dict by key or position, or a list in the order of ``fields``.
    Lengths, ``max_length`` (at which longer sequences are cut) and ``side`` are about ``axis``.

    >>> tokens, labels, lengths = pad_collate([([1], 0), ([1, 1], 1)])
    >>> tokens.tolist(), lengths.tolist()
    ([[1, 0], [1, 1]], [1, 2])
    >>> batch = pad_collate([{"ids": [5]}, {"ids": [6, 7]}], {"ids": -1}, side="left", mask=True)
    >>> batch["ids"].tolist(), batch["ids_mask"].tolist()
    ([[-1, 5], [6, 7]], [[0, 1], [1, 1]])
    """
    if not len(samples):
        raise DataError("There are no samples to pad: the list is empty.")
    ids = range(len(samples))
    form, columns = split_fields(samples, ids)
    return PadCollation(pad_value, fields, axis, max_length, side, mask).apply(columns, ids, form == "dict", {})


@dataclass(frozen=True)
class PadCollation:
    """The arguments of ``pad_collate``, to be applied to whole columns. ``None`` pads a field with its own fill."""

    pad_value: Any = None
    fields: Sequence[Any] | None = None
    axis: Any = 0
    max_length: int | None = None
    side: str = "right"
    mask: bool = False

    def apply(self, columns: Mapping[Any, Any], ids: SampleIds, as_dict: bool, fills: Mapping[str, float]) -> Any:
        """Return the batch; ``fills`` are those of the fields that their dataset declares ragged."""
        require_choice("side", self.side, ("right", "left"))
        most = None if self.max_length is None else whole_number("max_length", self.max_length, 1)
        keys = list(columns)
        named = [self.fields] if isinstance(self.fields, str | int) else self.fields
        chosen = keys if named is None else [_key_of(key, keys, "fields") for key in named]
        padded = [key for key in chosen if _are_sequences(columns[key])]
        orders = ([] if as_dict else [keys, padded]) if named is None else [chosen, *([] if as_dict else [keys])]
        is_vector = _is_one_step(self.pad_value, [columns[key] for key in padded])
        values = (
            dict.fromkeys(keys, self.pad_value) if is_vector else _by_key(self.pad_value, keys, orders, "pad_value")
        )
        axes = _by_key(self.axis, keys, orders, "axis")
        stacked, extras = {}, {}
        for key, column in columns.items():
            if key not in padded:
                stacked[key] = stack_field(column, ids, key, fills.get(key))
                continue
            value = fills.get(key, 0) if values.get(key) is None else values[key]
            padding = Padding(value, axes.get(key) or 0, most, self.side)
            stacked[key], lengths = padding.apply(column, ids, key)
            extras[f"{key}_{'mask' if self.mask else 'length'}"] = (
                padding.mask_of(lengths).astype(np.int64) if self.mask else lengths
            )
        if as_dict and self.mask and (taken := [key for key in extras if key in stacked]):
            raise DataError(f"There is a field {taken[0]!r} already. Rename it, or leave out mask=True.")
        return {**extras, **stacked} if as_dict else [*stacked.values(), *extras.values()]


def stack_field(values: Any, ids: SampleIds, field: FieldName, fill: float | None) -> Any:
    """Return one field of a batch as an array, padded if it has a ``fill``; text stays a list."""
    if isinstance(values, np.ndarray) and values.dtype.kind != "O":
        return values
    if fill is not None:
        return Padding(fill).apply(values, ids, field)[0]
    return stack(values if type(values) is list else list(values), ids, field)


@dataclass(frozen=True)
class Padding:
    """How one field is padded. Other axes than ``axis`` that vary are padded at their end."""

    value: Any = 0
    axis: int = 0
    max_length: int | None = None
    side: str = "right"

    def apply(self, values: Any, ids: SampleIds, field: FieldName) -> tuple[NDArray[Any], Indices]:
        """Return the padded array and each sample's length."""
        if not isinstance(self.axis, int | np.integer):
            raise DataError(f"axis is {self.axis!r}. Give one number, or a list with one for each field.")
        steps, lengths = self._flat_lists(values) or self._flat_arrays(values, ids, field)
        if np.size(self.value) > 1 and np.ndim(self.value) >= steps.ndim:  # It would be laid along the sequence.
            raise DataError(f"pad_value is {self.value!r}. Give one number, or a list with one for each field.")
        steps, is_real = paddle_safe(steps), self.mask_of(lengths)
        if is_real.all():
            padded = steps.reshape(*is_real.shape, *steps.shape[1:])
        else:
            padded = self._filled((*is_real.shape, *steps.shape[1:]), steps.dtype, field)
            padded[is_real] = steps
        axis = self.axis % (padded.ndim - 1)
        return np.ascontiguousarray(np.moveaxis(padded, 1, axis + 1)) if axis else padded, lengths

    def mask_of(self, lengths: Indices) -> NDArray[np.bool_]:
        """Return which places of each padded sample are its own."""
        places = np.arange(lengths.max(initial=0))
        return (places if self.side == "right" else places[::-1]) < lengths[:, None]

    def _flat_lists(self, values: Any) -> tuple[NDArray[Any], Indices] | None:
        """Lists of numbers, as a tokenizer gives, are joined without making an array of each."""
        if self.axis not in (0, -1) or set(map(type, values)) != {list}:
            return None
        rows = values if self.max_length is None else [row[: self.max_length] for row in values]
        steps = _numbers_in(rows)
        return None if steps is None else (steps, np.fromiter(map(len, rows), np.int64, len(rows)))

    def _flat_arrays(self, values: Any, ids: SampleIds, field: FieldName) -> tuple[NDArray[Any], Indices]:
        arrays = for_each(lambda value: value if _is_numeric(value) else to_array(value), values, ids, field)
        # An empty list has neither the dtype nor the inner axes of its field.
        model = max(arrays, key=np.size)
        if not -model.ndim <= self.axis < model.ndim:
            raise DataError(f"axis is {self.axis}, but field {field!r} has shape {model.shape}. Choose with fields=.")
        empty = model.take([], self.axis)
        arrays = [empty if array.shape == (0,) else array for array in arrays]
        if len({array.ndim for array in arrays}) > 1:
            require_alike([f"{array.ndim} axes" for array in arrays], ids, field, "Padding cannot add an axis.")
        if self.axis or self.max_length is not None:
            arrays = [np.moveaxis(array, self.axis, 0)[: self.max_length] for array in arrays]
        lengths = np.fromiter(map(len, arrays), np.int64, len(arrays))
        if len(inner := {array.shape[1:] for array in arrays}) == 1:
            return np.concatenate(arrays), lengths
        shape = int(lengths.sum()), *map(max, zip(*inner, strict=True))
        steps = self._filled(shape, np.result_type(*{array.dtype for array in arrays}), field)
        for array, end in zip(arrays, np.cumsum(lengths).tolist(), strict=True):
            steps[end - len(array) :][tuple(map(slice, array.shape))] = array
        return steps, lengths

    def _filled(self, shape: tuple[int, ...], dtype: np.dtype[Any], field: FieldName) -> NDArray[Any]:
        try:
            return np.full(shape, cast(np.array(self.value), dtype), dtype)
        except ValueError as error:
            raise DataError(f"Field {field!r} cannot be padded with {self.value!r}: {error}") from None


def _numbers_in(rows: list[list[Any]]) -> NDArray[Any] | None:
    """Return all the items of some lists as one array, if they are Python's numbers."""
    kind = type(next((row[0] for row in rows if row), None))
    if kind is int:
        with suppress(TypeError, OverflowError):  # Unlike numpy, this refuses a float instead of cutting it.
            whole = packed.array("q")
            for row in rows:
                whole.fromlist(row)
            return np.frombuffer(whole, np.int64)
    with suppress(DataError):
        return to_array(list(chain.from_iterable(rows))) if kind in (int, float) else None
    return None


def _is_numeric(value: Any) -> bool:
    return type(value) is np.ndarray and value.dtype.kind in "biuf"


def _are_sequences(values: Any) -> bool:
    first = next((value for value in values if not isinstance(value, list | tuple) or value or is_text(value)), [0])
    if isinstance(first, list | tuple):
        return not is_text(first) and not isinstance(first[0], Mapping)
    return np.ndim(first) > 0


def _key_of(key: Any, keys: Sequence[Any], argument: str) -> Any:
    if key in keys:
        return key
    if isinstance(key, int | np.integer) and 0 <= key < len(keys):
        return keys[int(key)]
    raise DataError(f"pad_collate's {argument} names {key!r}, but the fields are {list(keys)}.")


def _is_one_step(value: Any, columns: Sequence[Any]) -> bool:
    """Tell whether a list is the padding of one step in sequences of vectors, such as ``[-1, -2]`` for ``(T, 2)``."""
    if not isinstance(value, list | tuple) or not columns:
        return False
    firsts = (next((sequence[0] for sequence in column if len(sequence)), ()) for column in columns)
    return all(np.shape(first)[-1:] == (len(value),) for first in firsts)


def _by_key(setting: Any, keys: Sequence[Any], orders: Sequence[Sequence[Any]], argument: str) -> dict[Any, Any]:
    """Return a setting for each field. A list goes with the first of ``orders`` that is as long."""
    if isinstance(setting, Mapping):
        return {_key_of(key, keys, argument): value for key, value in setting.items()}
    if isinstance(setting, list | tuple) and len(setting) > 1 and not orders:
        raise DataError(f"{argument} is a list, but the keys of a dict have no fixed order. Give a dict, or fields=.")
    for meant in orders if isinstance(setting, list | tuple) else ():
        if len(setting) == len(meant):
            return dict(zip(meant, setting, strict=True))
    return dict.fromkeys(keys, setting)
