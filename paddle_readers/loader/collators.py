"""From a loaded batch to the arrays of one step."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import partial
from itertools import accumulate, pairwise
from typing import Any

import numpy as np

from paddle_readers.convert.arrays import split_fields, to_arrays
from paddle_readers.convert.padding import PadCollation, pad_collate
from paddle_readers.convert.stacking import SampleIds, for_each
from paddle_readers.convert.tensors import to_tensors
from paddle_readers.core.batch import Batch
from paddle_readers.cost import LIGHT, USERS_CODE, Cost
from paddle_readers.errors import NONE_SAMPLE, DataError
from paddle_readers.loader.collate import collate, collate_with, detach


class Collator(ABC):
    """Makes a step's arrays from unstacked columns. It also gets the samples' indices, to name them in an error."""

    @property
    def cost(self) -> Cost:
        return LIGHT

    @abstractmethod
    def __call__(self, batch: Batch, ids: SampleIds) -> Any: ...

    def each(self, batch: Batch, steps: Sequence[SampleIds]) -> Iterator[Any]:
        """Collate several steps whose samples were loaded as one batch."""
        end = 0
        for ids in steps:
            start, end = end, end + len(ids)
            yield self(batch[start:end], ids)


def collator_for(collate_fn: Any, is_batched: bool, fills: Mapping[str, float]) -> Collator:
    """Return the collator that a loader's arguments stand for; ``fills`` are those of its ragged fields."""
    if isinstance(collate_fn, Collator):
        return collate_fn
    if not is_batched:
        return _Single(collate_fn)
    if collate_fn is None:
        return _Stacked(fills)
    function, settings = _taken_apart(collate_fn)
    if function is pad_collate and settings.keys() <= {field.name for field in fields(PadCollation)}:
        return Padded(PadCollation(**settings), fills)
    return _Called(collate_fn)


@dataclass(frozen=True)
class _Stacked(Collator):
    fills: Mapping[str, float]

    def __call__(self, batch: Batch, ids: SampleIds) -> Any:
        if batch.form == "whole":
            return collate(list(batch.samples()), ids)
        stacked = batch.stacked(ids, self.fills)
        if batch.form == "tuple":
            return stacked
        return dict(zip(batch.columns, stacked, strict=True)) if batch.form == "dict" else stacked[0]

    def each(self, batch: Batch, steps: Sequence[SampleIds]) -> Iterator[Any]:
        arrays = list(batch.columns.values())
        if batch.form != "tuple" or not all(type(array) is np.ndarray and array.dtype != object for array in arrays):
            return super().each(batch, steps)
        bounds = pairwise(accumulate(map(len, steps), initial=0))
        return ([array[start:end] for array in arrays] for start, end in bounds)


@dataclass(frozen=True)
class Padded(Collator):
    """``pad_collate`` on the columns, without making samples of them first."""

    collation: PadCollation
    fills: Mapping[str, float]

    def __call__(self, batch: Batch, ids: SampleIds) -> Any:
        form, columns = (
            split_fields(list(batch.samples()), ids) if batch.form == "whole" else (batch.form, batch.columns)
        )
        return self.collation.apply(columns, ids, form == "dict", self.fills)


@dataclass(frozen=True)
class _Called(Collator):
    function: Callable[[Any], Any]

    @property
    def cost(self) -> Cost:
        return LIGHT if _taken_apart(self.function)[0] in (to_arrays, to_tensors) else USERS_CODE

    def __call__(self, batch: Batch, ids: SampleIds) -> Any:
        return collate_with(self.function, list(batch.with_numpy_values().samples()), ids)


@dataclass(frozen=True)
class _Single(Collator):
    """For ``batch_size=None``: the one sample itself, or what a function makes of it."""

    function: Callable[[Any], Any] | None

    @property
    def cost(self) -> Cost:
        return LIGHT if self.function is None else USERS_CODE

    def __call__(self, batch: Batch, ids: SampleIds) -> Any:
        return for_each(self._convert, batch.with_numpy_values().samples(), ids)[0]

    def _convert(self, sample: Any) -> Any:
        if self.function is None and sample is None:
            raise DataError(NONE_SAMPLE)
        return detach(sample if self.function is None else self.function(sample))


def _taken_apart(function: Any) -> tuple[Any, dict[str, Any]]:
    return (function.func, function.keywords) if type(function) is partial and not function.args else (function, {})
