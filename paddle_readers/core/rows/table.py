"""Rows that are declared field by field."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from paddle_readers.convert.stacking import stack
from paddle_readers.core.batch import Batch
from paddle_readers.core.caching import FieldCache, build_caches
from paddle_readers.core.field import Field, Measuring, compacting, load_field
from paddle_readers.core.rows.base import Rows
from paddle_readers.core.rows.pairing import Pairing, paired_fields
from paddle_readers.cost import LIGHT, Cost, cost_of
from paddle_readers.decoders.base import Decoder
from paddle_readers.errors import DataError, SampleError, StrPath
from paddle_readers.formats.columns import Column, Values
from paddle_readers.randomness import Draws, Indices
from paddle_readers.schema import Schema

_NUMERIC = (np.ndarray, np.number, np.bool_, int, float)


@dataclass(frozen=True, eq=False)
class Table(Rows):
    """Fields of equal length."""

    fields: Mapping[str, Field]
    caches: Mapping[str, FieldCache] = field(default_factory=dict)
    compact: frozenset[str] = frozenset()
    pairing: Pairing = field(default_factory=Pairing)

    @classmethod
    def of(cls, fields: Any) -> Table:
        """Return the table of a user's dict of fields or plain values."""
        if not isinstance(fields, Mapping) or not fields:
            raise DataError('A Dataset needs a dict of one or more fields, such as {"x": xs, "y": ys}.')
        declared = {name: values if isinstance(values, Field) else Field(values) for name, values in fields.items()}
        lengths = {name: len(values) for name, values in declared.items()}
        if len(set(lengths.values())) > 1:
            raise DataError(f"The fields differ in length: {lengths}. Each needs one value for each sample.")
        return cls(declared)

    @classmethod
    def holding(cls, batches: Sequence[Batch], schema: Schema, decoder: Decoder | None) -> Table:
        """Return the table of samples that were loaded, with the specs that they had."""
        loaded = Batch.join(batches).columns if batches else {name: [] for name in schema.names or ["field_0"]}
        names = schema.names if set(schema.names) == set(loaded) else loaded
        fields = {name: Field(_compact(loaded[name], keeps_floats=decoder is not None), decoder) for name in names}
        for name in schema.specs.keys() & fields.keys():
            spec, found = schema.specs[name], fields[name].spec
            fields[name].spec = replace(spec, shape=found.shape or spec.shape, dtype=found.dtype or spec.dtype)
        return cls(fields)

    def __len__(self) -> int:
        return len(next(iter(self.fields.values())))

    @property
    def own_cost(self) -> Cost:
        cost = LIGHT
        for values in self.fields.values():
            cost |= cost_of(values.decoder)
        return cost

    @property
    def declared(self) -> Schema:
        return Schema({name: values.spec for name, values in self.fields.items()})

    def load(self, items: Indices, draws: Draws) -> Batch:
        columns, extents = {}, {}
        for name, column, decoder, cache in self._loading:
            values = cache and cache.take(items, leaves_compact=name in self.compact)
            if values is None:
                values = load_field(column, decoder, items, draws.indices, name)
                if type(decoder) is Measuring:
                    values, extents[name] = decoder.parted(values)
            elif type(decoder) is Measuring:
                extents[name] = cache.extents(items)
            columns[name] = values
        if extents:
            self.pairing.compare(self.fields, extents, items, draws.indices)
        return Batch(columns)

    @cached_property
    def _loading(self) -> list[tuple[str, Column, Decoder, Any]]:
        decoders: dict[str, Any] = {name: values.decoder for name, values in self.fields.items()}
        names = () if self.pairing.is_drawn else paired_fields(self.fields)
        paired = {name: Measuring(decoders[name], name in self.compact) for name in names}
        decoders.update({name: compacting(decoders[name]) for name in self.compact} | paired)
        return [(name, values.column, decoders[name], self.caches.get(name)) for name, values in self.fields.items()]

    def leaving_compact(self, name: str) -> Table | None:
        is_able = name in self.fields and compacting(self.fields[name].decoder) is not None
        return replace(self, compact=self.compact | {name}) if is_able else None

    def select(self, names: Sequence[str]) -> Table:
        return replace(self, fields={name: self.fields[name] for name in names})

    def cached(self, rows: Indices, root: StrPath | None) -> Table:
        return replace(self, caches={**self.caches, **build_caches(self.fields, rows, root)})


def _compact(values: Values, *, keeps_floats: bool) -> Values:
    """Return one array where the values are alike, since it is smaller and is gathered faster."""
    if isinstance(values, np.ndarray) or not all(isinstance(value, _NUMERIC) for value in values):
        return values
    if keeps_floats and any(type(value) is float for value in values):  # A later map is to get all their digits.
        return values
    try:
        return stack(values, range(len(values)), None)
    except SampleError:
        return values
