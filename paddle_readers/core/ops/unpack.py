"""Splitting a user's whole samples into fields."""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.convert.arrays import PerField, field_count, per_field, split_fields
from paddle_readers.convert.stacking import for_each, stack
from paddle_readers.core.batch import Batch, copy_of
from paddle_readers.core.ops.base import Op
from paddle_readers.core.ops.tracing import opened
from paddle_readers.decoders.casting import to_array
from paddle_readers.errors import SampleError
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema


@dataclass(frozen=True)
class Unpack(Op):
    """Splits samples into fields, with the shapes and dtypes that were asked for.

    Fields take their names and specs from ``like``, where that has as many. With ``copies``, values are copied.
    """

    like: Schema
    shapes: PerField = None
    dtypes: PerField = None
    copies: bool = False

    def after(self, schema: Schema) -> Schema:
        return opened(self.like)

    def observe(self, schema: Schema, batch: Batch, draws: Draws) -> tuple[Schema, Batch]:
        fields = self.apply(batch, draws)
        return replace(self.after(schema).only(fields.columns), form=fields.form, is_open=False), fields

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        ids = draws.indices
        form, columns = split_fields(list(batch.samples()), ids, field_count(self.shapes, self.dtypes))
        fields = Batch.named(form, columns, self.like.names)
        names = list(fields.columns)
        shapes, dtypes = per_field(self.shapes, names, "shapes"), per_field(self.dtypes, names, "dtypes")
        for name, shape, dtype in zip(names, shapes, dtypes, strict=True):
            values = list(fields.columns[name])
            if shape is not None or dtype is not None:
                try:
                    fields.columns[name] = stack(values, ids, name, shape, dtype)
                except SampleError:  # Ragged values are in order so far: a collate_fn may pad them.
                    fields.columns[name] = for_each(partial(to_array, shape=shape, dtype=dtype), values, ids, name)
            elif self.copies:
                fields.columns[name] = list(map(_own_value, values))
        return fields


def _own_value(value: Any) -> Any:
    if isinstance(value, paddle.Tensor):  # As a TensorDataset gives. numpy has no bfloat16.
        return (value.astype("float32") if value.dtype == paddle.bfloat16 else value).numpy()[()]
    return copy_of(value)
