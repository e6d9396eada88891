"""Stacking one field of several samples, with errors that name the sample."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import partial
from operator import countOf
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from paddle_readers.decoders.casting import Shape, describe, is_text, reshape, to_array
from paddle_readers.errors import DataError, RaggedError, SampleError, blame
from paddle_readers.formats.columns import Values

T = TypeVar("T")
FieldName = str | int | None
SampleIds = Sequence[Any] | NDArray[Any]
"""What to call each sample of a batch in an error."""


def sample_id(ids: SampleIds, position: int) -> Any:
    """Return the plain Python index of the sample at a position."""
    index = ids[position]
    return index.item() if isinstance(index, np.generic) else index


def name_samples(ids: SampleIds) -> str:
    """Return a phrase such as ``samples 4, 5, 6``."""
    listed = ", ".join(str(sample_id(ids, position)) for position in range(min(len(ids), 64)))
    return f"sample{'' if len(ids) == 1 else 's'} {listed}{', ...' if len(ids) > 64 else ''}"


def for_each(function: Callable[[Any], T], values: Any, ids: SampleIds, field: FieldName = None) -> list[T]:
    """Apply a function to each value, and blame its sample for any exception."""
    results: list[T] = []
    try:
        for value in values:
            results.append(function(value))
    except Exception as error:
        raise blame(error, sample_id(ids, len(results)), field)  # noqa: B904 (blame sets the cause)
    return results


def require_alike(
    traits: Sequence[Hashable], ids: SampleIds, field: FieldName, advice: str, *, may_be_ragged: bool = False
) -> None:
    """Blame the first sample whose trait, a phrase such as ``shape (2, 3)``, is not the batch's commonest."""
    [(usual, count)] = Counter(traits).most_common(1)
    if count < len(traits):
        odd = next(position for position, trait in enumerate(traits) if trait != usual)
        other = sample_id(ids, traits.index(usual))
        kind = RaggedError if may_be_ragged and is_ragged(count, len(traits)) else SampleError
        raise kind(f"it has {traits[odd]}, but sample {other} has {usual}. {advice}", sample_id(ids, odd), field)


def is_ragged(commonest: int, total: int) -> bool:
    """Tell a field whose shapes vary from one with a few bad samples: no shape is that of more than half."""
    return 2 * commonest <= total


def stack(
    values: Sequence[Any],
    ids: SampleIds,
    field: FieldName,
    shape: Shape | None = None,
    dtype: Any = None,
    *,
    convert: Callable[[Any], NDArray[Any]] | None = None,
) -> Values:
    """Return a new array of one field's values, or a list if they are text or dicts.

    ``convert`` makes the array, in the place of ``to_array`` and its rules for Python's numbers.
    """
    keeps_text = dtype is None and convert is None
    if keeps_text and are_strings(values):
        return list(values)
    first = next((value for value in values if _is_kept(value) or not _is_empty(value)), None)
    if keeps_text and _is_kept(first):
        for_each(_require_value, values, ids, field)  # However many gaps there are, they are the bad ones.
        kind = "a dict" if isinstance(first, Mapping) else "text"
        traits = [kind if _is_kept(value) or _is_empty(value) else describe(value) for value in values]
        require_alike(traits, ids, field, "Give every sample the same kind of value.")
        return list(values)
    make = convert or partial(to_array, dtype=dtype)
    try:
        array = make(values)
        return array if shape is None else array.reshape(len(array), *reshape(array[0], shape).shape)
    except (ValueError, TypeError):
        pass  # One at a time, below, to find the sample at fault.
    arrays = for_each(lambda value: make(value) if shape is None else reshape(make(value), shape), values, ids, field)
    advice = "Resize them to one shape, or pad them with collate_fn=pr.pad_collate."
    require_alike([f"shape {array.shape}" for array in arrays], ids, field, advice, may_be_ragged=True)
    return np.stack(arrays)


def are_strings(values: Sequence[Any]) -> bool:
    """Tell quickly whether there are values, and all of them are plain strings."""
    return len(values) > 0 and type(values[0]) is str and countOf(map(type, values), str) == len(values)


def _require_value(value: Any) -> None:
    if value is None:
        raise DataError("its value is None. Leave such samples out with filter, or fill the gap with map.")


def _is_kept(value: Any) -> bool:
    while type(value) is list and value:
        value = value[0]
    return type(value) is not np.ndarray and (is_text(value) or isinstance(value, Mapping))


def _is_empty(value: Any) -> bool:
    return isinstance(value, list | tuple) and not value
