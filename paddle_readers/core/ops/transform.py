"""``transform``: whole-batch augmentation of the fields that have a role."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any

from paddle_readers.core.batch import Batch
from paddle_readers.core.field import has_compact_form
from paddle_readers.core.ops.base import Op
from paddle_readers.core.ops.left_behind import picture_beside_shapes, undeclared_fields, warn_of_undeclared
from paddle_readers.core.ops.step import Step
from paddle_readers.cost import LIGHT, Cost
from paddle_readers.errors import DataError
from paddle_readers.randomness import Draws
from paddle_readers.schema import OBJECT_ROLES, Schema
from paddle_readers.transforms.base import Operand, Transform
from paddle_readers.transforms.chain import Moving
from paddle_readers.transforms.tracks import Track


@dataclass(frozen=True)
class Augment(Op):
    """Transforms that follow one another. The fields in ``compact`` arrive in their decoders' compact form.

    The fields in ``guides`` only show others how to move, and are dropped afterwards, so their pixels are not made.
    """

    steps: tuple[Step, ...]
    compact: frozenset[str] = frozenset()
    guides: frozenset[str] = frozenset()

    @cached_property
    def cost(self) -> Cost:
        return reduce(or_, (step.cost for step in self.steps), LIGHT)

    @property
    def touches(self) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for step in self.steps for name in step.specs))

    @property
    def takes_compact(self) -> list[str]:
        firsts = {name: step for step in reversed(self.steps) for name in step.specs}
        return [name for name, step in firsts.items() if step.chained and has_compact_form(step.specs[name])]

    def given_compact(self, name: str) -> Augment:
        return replace(self, compact=self.compact | {name})

    def unmixed(self) -> Augment:
        return replace(self, steps=tuple(step for step in self.steps if not step.cost.mixes_samples))

    def only_for(self, names: Sequence[str]) -> tuple[Augment | None, Sequence[str]]:
        guides = list(dict.fromkeys(name for step in self.steps for name in step.needs(names) if name not in names))
        is_needed = not set(self.touches).isdisjoint(names)
        return (replace(self, guides=frozenset(guides)), guides) if is_needed else (None, ())

    def joined(self, following: Op) -> Op | None:
        return Augment((*self.steps, *following.steps)) if isinstance(following, Augment) else None

    def after(self, schema: Schema) -> Schema:
        for step in self.steps:
            schema = step.after(schema)
        return schema

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        columns = batch.columns.copy()
        for name, transform in self._undeclared.items():
            warn_of_undeclared(name, columns.get(name, []), transform)
        if len(self.steps) == 1 and not self.compact:
            self.steps[0].apply(columns, draws)
            return Batch(columns, batch.form)
        tracks: dict[str, Track] = {}
        compact = set(self.compact)
        for step in self.steps:
            names = [name for name in step.specs if name in columns]
            if step.chained is None:
                columns.update({name: tracks.pop(name).finish() for name in names if name in tracks})
                step.apply(columns, draws)
            elif names and (step.objects or not self.guides.issuperset(names)):  # Colours do not matter to a guide.
                operands = {name: Operand(name, step.specs[name], columns[name]) for name in names}
                objects = [operands.pop(name) for name in step.objects if name in operands]
                for name in (name for name in operands if name not in tracks):
                    tracks[name] = Track(operands[name], draws.indices, is_compact=name in compact)
                    compact.discard(name)
                columns.update(step.chained.carry([tracks[name] for name in operands], objects, draws.fork(step.label)))
        columns.update({name: track.finish() for name, track in tracks.items() if name not in self.guides})
        return Batch(columns, batch.form)

    @cached_property
    def _undeclared(self) -> dict[str, str]:
        return {name: type(step.transform).__name__ for step in reversed(self.steps) for name in step.undeclared}


def augment_ops(transforms: Iterable[Any], schema: Schema) -> list[Op]:
    """Return the ops for ``transform(*transforms)``."""
    ops: list[Op] = []
    for transform in (one for given in transforms for one in (given if isinstance(given, list | tuple) else [given])):
        if not isinstance(transform, Transform):
            raise DataError(f"transform takes those of pr.transforms, not {transform!r:.60}. Use map for others.")
        kind = type(transform).__name__
        specs = {name: schema.specs[name] for name in transform.choose_fields(schema)}
        if not specs:
            roles = [role for role in transform.roles if role not in OBJECT_ROLES] or transform.roles
            raise DataError(
                f"{kind} needs a field whose role is {' or '.join(roles)}, and none of {schema.names} has one. "
                f'Declare it with pr.Field(values, role="{roles[0]}"), or pr.as_dataset(dataset, roles=...).'
            )
        # Keyed by kind, not by position, so that adding another transform leaves these draws alone.
        earlier = [pair for spec in schema.specs.values() for pair in spec.history.transforms]
        repeat = len({label for label, other in earlier if type(other) is type(transform)})
        undeclared = undeclared_fields(schema) if isinstance(transform, Moving) else ()
        step = Step(transform, specs, f"{kind} {repeat}", undeclared, picture_beside_shapes(schema, specs))
        ops.append(Augment((step,)))
        schema = ops[-1].after(schema)
    return ops
