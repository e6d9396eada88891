"""``map``: a user's function of one field or of the whole sample, for each sample or for whole columns."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paddle_readers.convert.arrays import split_fields
from paddle_readers.convert.stacking import SampleIds, name_samples, sample_id
from paddle_readers.core.batch import Batch
from paddle_readers.core.node import Node
from paddle_readers.core.ops.base import Op
from paddle_readers.core.ops.calling import Call
from paddle_readers.core.ops.left_behind import picture_beside_shapes, warn_if_resized
from paddle_readers.core.ops.tracing import Sample, opened, traced
from paddle_readers.core.vision import refuse_hwc_transform
from paddle_readers.cost import USERS_CODE
from paddle_readers.decoders.casting import NUMERIC_KINDS, describe, paddle_safe
from paddle_readers.errors import DataError, SampleError, blame
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws
from paddle_readers.schema import Form, Schema, Spec, mapped


def map_op(function: Any, field: str | None, batched: bool, node: Node) -> Op:
    """Return the op for ``map(function, field, batched)`` on a dataset."""
    call = Call.checked("map", function, field)
    if field is not None:
        node.require_field(field)
    for name, spec in node.declared.specs.items():
        if field in (None, name) and spec.layout == "CHW" and not spec.history.is_mapped:
            refuse_hwc_transform(function, name)
    is_alone = picture_beside_shapes(node.declared, [field]) is not None
    return (
        MapColumns(call, is_alone) if batched else MapSamples(call, is_alone, None if node.declared.keeps_dicts else {})
    )


@dataclass(frozen=True)
class _Map(Op):
    """``is_alone`` says that the function gets a picture without the shapes that lie in it."""

    call: Call
    is_alone: bool

    @property
    def touches(self) -> tuple[str, ...] | None:
        return None if self.call.field is None else (self.call.field,)

    def after(self, schema: Schema) -> Schema:
        field = self.call.field
        return opened(schema) if field is None else schema.with_specs({field: mapped(schema.specs.get(field, Spec()))})

    def observe(self, schema: Schema, batch: Batch, draws: Draws) -> tuple[Schema, Batch]:
        if self.call.field is not None:
            return super().observe(schema, batch, draws)
        given, made, result = self._watch(batch, draws)
        return traced(schema, given, dict(zip(result.columns, made, strict=True)), result.form), result

    def _with_field(self, batch: Batch, field: str, values: Values) -> Batch:
        if self.is_alone:
            warn_if_resized(field, batch.columns[field], values)
        return batch.replaced({field: values})

    @abstractmethod
    def _watch(self, batch: Batch, draws: Draws) -> tuple[Sample, list[Any], Batch]:
        """Return the very objects that the function gets and gives, and the batch of the latter."""


@dataclass(frozen=True)
class MapSamples(_Map):
    """With ``orders``, a tuple takes the keys of the dict that it was made of, in the order that they first had."""

    orders: dict[frozenset[str], list[str]] | None

    cost = USERS_CODE

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        results = self.call.on_each(batch, draws.indices)
        if self.call.field is not None:
            return self._with_field(batch, self.call.field, results)
        names = batch.tuple_names
        if batch.form == "dict" and self.orders is not None:
            names = self.orders.setdefault(frozenset(batch.columns), list(batch.columns))
        return Batch.named(*split_fields(results, draws.indices), names)

    def _watch(self, batch: Batch, draws: Draws) -> tuple[Sample, list[Any], Batch]:
        given = {name: values[0] for name, values in batch.columns.items()}
        result = self.apply(Batch({name: [value] for name, value in given.items()}, batch.form), draws)
        return given, [values[0] for values in result.columns.values()], result


class MapColumns(_Map):
    cost = replace(USERS_CODE, wants_batches=True)

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        if (field := self.call.field) is None:
            return self._watch(batch, draws)[2]
        result = _call_or_blame(self._call, batch, draws.indices, field)
        return self._with_field(batch, field, _column(result, batch, field))

    def _watch(self, batch: Batch, draws: Draws) -> tuple[Sample, list[Any], Batch]:
        result = _call_or_blame(self._call, batch, draws.indices, None)
        form: Form = "dict" if isinstance(result, Mapping) else "tuple" if isinstance(result, tuple) else "bare"
        columns = result if form == "dict" else dict(enumerate(result if form == "tuple" else [result]))
        if not columns:
            raise DataError("The batched function gave no columns. Return a column, or a tuple or dict of them.")
        checked = {key: _column(values, batch, key) for key, values in columns.items()}
        return batch.columns, list(columns.values()), Batch.named(form, checked, batch.tuple_names)

    def _call(self, batch: Batch) -> Any:
        columns = {name: _plain(values) for name, values in batch.columns.items()}
        if self.call.field is not None or batch.form == "bare":
            return self.call.function(columns[self.call.field or next(iter(columns))])
        return self.call.for_form(batch.form)(columns if batch.form == "dict" else tuple(columns.values()))


def _call_or_blame(call: Callable[[Batch], Any], batch: Batch, ids: SampleIds, field: str | None) -> Any:
    """Call a function of a batch; if it fails, find out whether one sample is the reason."""
    try:
        return call(batch)
    except Exception as error:
        failure = error
    for position in range(len(batch)):
        try:
            call(batch[position : position + 1])
        except Exception as cause:
            raise blame(cause, sample_id(ids, position), field)  # noqa: B904 (blame sets the cause)
    reason = f"the batched function failed on {name_samples(ids)} together: {type(failure).__name__}: {failure}"
    raise SampleError(reason, field=field) from failure


def _plain(values: Values) -> Values:
    """Text comes as a list, which is what tokenizers take."""
    return values.tolist() if isinstance(values, np.ndarray) and values.dtype.kind == "O" else values


def _column(values: Any, given: Batch, name: Any) -> Values:
    if isinstance(values, Mapping):
        raise DataError(f"The batched function gave a dict for the field {name!r}. To make several, leave field= out.")
    column = values if isinstance(values, list | tuple) or not hasattr(values, "__array__") else np.asarray(values)
    if isinstance(column, str | bytes) or not np.iterable(column):
        raise DataError(f"The batched function gave {describe(values)} for {name!r}. Return one value for each sample.")
    if not isinstance(column, np.ndarray) or column.dtype.kind not in NUMERIC_KINDS:
        column = column.tolist() if isinstance(column, np.ndarray) else list(column)
    if len(column) != len(given):
        raise DataError(
            f"The batched function gave {len(column)} values for {name!r}, from {len(given)} samples. "
            "Return one for each; filter and flat_map change their number."
        )
    # The function may give an array that it keeps, or fills again on its next call.
    return paddle_safe(column.copy()) if isinstance(column, np.ndarray) else column
