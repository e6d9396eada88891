"""The one schema of several datasets that are joined or mixed."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.node import Node
from paddle_readers.core.ops.arrange import Arrange
from paddle_readers.core.ops.base import Op
from paddle_readers.decoders.casting import cast, describe
from paddle_readers.decoders.mask import Mask
from paddle_readers.errors import DataError, warn
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema, Spec

_CURES = {
    "role": "Give it one role in all of them.",
    "layout": "Give all of them the same decoder.",
    "dtype": "Give all of them the same decoder.",
    "one_hot": "Give all of them the same decoder.",
    "fill": "Give all of them the same decoder.",
    "ignore_index": "A pixel would count in one and not in the other: make all of them with the same ignore_index=.",
    "classes": "A number would mean two things: make all of them with the same classes=.",
}


def merged(nodes: Sequence[Node]) -> Schema:
    """Return the schema of all the samples, in the first one's order and form, or refuse those that differ."""
    known = [(number, node.schema) for number, node in enumerate(nodes)]
    if len({frozenset(schema.names) for _, schema in known}) > 1:
        known = [(number, schema) for number, schema in known if not nodes[number].has_unknown_fields] or known[:1]
    lead, first = known[0]
    for number, schema in known:
        if set(schema.names) != set(first.names):
            raise DataError(
                f"Dataset {number} has the fields {schema.names}, but dataset {lead} has {first.names}. "
                "Keep the same ones with select, or name them alike with a map that returns a dict."
            )
    specs = {name: _merged(name, {number: schema.specs[name] for number, schema in known}) for name in first.names}
    return replace(first, specs=specs)


@dataclass(frozen=True)
class Conform(Op):
    """Gives one dataset's samples the order, form and dtypes that all have together."""

    schema: Schema

    def after(self, schema: Schema) -> Schema:
        return self.schema

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        batch = Arrange(self.schema.form, self.schema.names).apply(batch, draws)
        for name, spec in self.schema.specs.items():
            if spec.dtype is not None and isinstance(values := batch.columns[name], np.ndarray):
                batch.columns[name] = cast(values, np.dtype(spec.dtype))
        return batch


def uncast(schema: Schema, name: str) -> Schema:
    """Return the schema such that ``Conform`` leaves the dtype of one field alone."""
    return schema.with_specs({name: replace(schema.specs[name], dtype=None)})


def _merged(name: str, specs: dict[int, Spec]) -> Spec:
    role = _agreed(name, "role", specs)
    # A map may have changed the values so that they agree.
    certain = {number: spec for number, spec in specs.items() if not spec.history.is_mapped}
    settings = {setting: _agreed(name, setting, certain) for setting in ("layout", "one_hot", "classes")}
    if len(certain) < len(specs):
        if len(named := {spec.classes for spec in specs.values()} - {None}) > 1:
            warn(
                f"Field {name!r} had other classes in each dataset before a map: {describe(sorted(named, key=repr))}. "
                f"Unless the map has renumbered them, mend that. {_CURES['classes']}"
            )
        settings = {key: _unanimous([getattr(spec, key) for spec in specs.values()]) for key in settings}
    if role is not None:  # Pixels of 0 to 255 must not be mixed with those of 0 to 1.
        _agreed(name, "dtype", specs)
    dtypes = [spec.dtype for spec in specs.values() if spec.dtype is not None]
    transforms = {label: transform for spec in specs.values() for label, transform in spec.history.transforms}
    first = next(iter(specs.values()))
    return replace(
        first,
        role=role,
        fill=_agreed(name, "fill", specs),
        ignore_index=_agreed(name, "ignore_index", specs),
        shape=_unanimous([spec.shape for spec in specs.values()]),
        dtype=np.result_type(*dtypes).name if len(dtypes) == len(specs) else None,
        history=replace(first.history, transforms=tuple(transforms.items()), is_mapped=len(certain) < len(specs)),
        **settings,
    )


def _agreed(name: str, setting: str, specs: dict[int, Spec]) -> Any:
    """Return the value that all the specs which know one have."""
    known = [(number, getattr(spec, setting)) for number, spec in specs.items() if _knows(spec, setting)]
    for number, value in known:
        if value != known[0][1]:
            raise DataError(
                f"Field {name!r} has the {setting} {describe(value)} in dataset {number}, but {describe(known[0][1])} "
                f"in dataset {known[0][0]}. {_CURES[setting]}"
            )
    return known[0][1] if known else None


def _knows(spec: Spec, setting: str) -> bool:
    """A mask decoder without an ``ignore_index`` takes every value for a class."""
    is_decoded = isinstance(spec.history.decoder, Mask) and not spec.history.is_mapped
    return getattr(spec, setting) is not None or (setting == "ignore_index" and is_decoded)


def _unanimous(values: list[Any]) -> Any:
    return values[0] if all(value == values[0] for value in values) else None
