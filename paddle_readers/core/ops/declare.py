"""Giving roles and classes to fields that came without them."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paddle_readers.convert.stacking import for_each
from paddle_readers.core.batch import Batch
from paddle_readers.core.ops.base import Op
from paddle_readers.decoders.casting import is_text, to_array
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema, Spec, with_role

_CODED_MODES = ("P", "PA", "CMYK", "YCbCr", "HSV")  # Those of Pillow in which an array would not hold grey or RGB.


@dataclass(frozen=True)
class DeclareRole(Op):
    """Gives a field a role, and makes arrays of its values, such as Pillow's images."""

    field: str
    role: str

    @property
    def touches(self) -> tuple[str, ...]:
        return (self.field,)

    def after(self, schema: Schema) -> Schema:
        return schema.with_specs({self.field: with_role(schema.specs.get(self.field, Spec()), self.role)})

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        values = batch.columns[self.field]
        if isinstance(values, np.ndarray) or (self.role == "labels" and any(map(is_text, values))):
            return batch
        return batch.replaced({self.field: for_each(self._as_array, values, draws.indices, self.field)})

    def _as_array(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return value
        is_coded = self.role == "image" and getattr(value, "mode", None) in _CODED_MODES
        return to_array(value.convert("RGBA").convert("RGB") if is_coded else value)


@dataclass(frozen=True)
class DeclareClasses(Op):
    """Names the classes of the field ``label``, or of the second of an unnamed pair, where they have no names yet."""

    classes: tuple[Any, ...]

    touches = ()

    def after(self, schema: Schema) -> Schema:
        name = "field_1" if schema.names == ("field_0", "field_1") else "label"
        spec = schema.specs.get(name)
        if spec is None or spec.classes is not None:
            return schema
        return schema.with_specs({name: replace(spec, classes=self.classes)})

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        return batch
