"""``transform``: whole-batch augmentation of the fields that have a role."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any

from paddle_readers.core.batch import Batch
from paddle_readers.core.field import has_compact_form
from paddle_readers.core.ops.base import Op
from paddle_readers.core.ops.left_behind import (
    picture_beside_shapes,
    undeclared_fields,
    warn_if_resized,
    warn_of_undeclared,
)
from paddle_readers.cost import LIGHT, Cost, Work, cost_of
from paddle_readers.decoders.casting import describe
from paddle_readers.errors import DataError
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws
from paddle_readers.schema import OBJECT_ROLES, PICTURE_ROLES, Schema, Spec, first_with_role, leading_field, mapped
from paddle_readers.transforms.base import Operand, Transform
from paddle_readers.transforms.chain import Chained, Moving, is_chained
from paddle_readers.transforms.tracks import Track

_FEW_PIXELS = 4096  # On pictures as small as MNIST's, threads mostly wait for the GIL.


@dataclass(frozen=True)
class _Step:
    """One transform, for the fields in ``specs``; ``label`` keys its draws.

    It moves the picture but not the fields in ``undeclared``, or changes the picture ``alone`` but not its shapes.
    """

    transform: Transform
    specs: Mapping[str, Spec]
    label: str
    undeclared: tuple[str, ...]
    alone: str | None

    @cached_property
    def cost(self) -> Cost:
        cost = cost_of(self.transform, is_given_draws=True)
        specs = [*self.specs.values(), *map(self.transform.output_spec, self.specs.values())]
        is_light = cost.work is Work.RELEASES_GIL and not cost.mixes_samples and all(map(_is_small, specs))
        return replace(cost, work=Work.LIGHT) if is_light else cost

    @cached_property
    def chained(self) -> Chained | None:
        return self.transform if isinstance(self.transform, Chained) and is_chained(self.transform) else None

    @cached_property
    def objects(self) -> list[str]:
        """The fields that have an entry for each object in the picture."""
        return [name for name, spec in self.specs.items() if spec.role in OBJECT_ROLES]

    def needs(self, names: Iterable[str]) -> list[str]:
        """Return the fields by which some of these are moved: the picture, and the shapes that may leave it."""
        guides = first_with_role(self.specs, PICTURE_ROLES), leading_field(self.specs)
        return [name for name in guides if name is not None] if set(self.objects) & set(names) else []

    def after(self, schema: Schema) -> Schema:
        names = [name for name in self.specs if name in schema.specs]
        return schema.with_specs({name: self._changed(schema.specs[name]) for name in names})

    def apply(self, columns: dict[str, Values], draws: Draws) -> None:
        # In plain loops, since Paddle's own loader comes here for each sample.
        operands, cost = [], self.cost
        for name, spec in self.specs.items():
            if name in columns:
                operands.append(Operand(name, spec, columns[name]))
        if operands:
            results = self.transform.apply(operands, draws.fork(self.label) if cost.draws_keyed else draws)
            if cost.draws_globally:
                _require_results(self.transform, results, len(operands), len(draws.indices))
                if self.alone in columns:
                    warn_if_resized(
                        self.alone, columns[self.alone], results[[o.name for o in operands].index(self.alone)]
                    )
            for place, operand in enumerate(operands):
                columns[operand.name] = results[place]

    def _changed(self, spec: Spec) -> Spec:
        changed = self.transform.output_spec(mapped(spec) if self.cost.draws_globally else spec)
        transforms = (*spec.history.transforms, (self.label, self.transform))
        return replace(changed, history=replace(changed.history, transforms=transforms))


@dataclass(frozen=True)
class Augment(Op):
    """Transforms that follow one another. The fields in ``compact`` arrive in their decoders' compact form.

    The fields in ``guides`` only show others how to move, and are dropped afterwards, so their pixels are not made.
    """

    steps: tuple[_Step, ...]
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
        kind, roles = type(transform).__name__, [role for role in transform.roles if role not in OBJECT_ROLES]
        roles = roles or list(transform.roles)
        specs = {name: schema.specs[name] for name in transform.choose_fields(schema)}
        if not specs:
            raise DataError(
                f"{kind} needs a field whose role is {' or '.join(roles)}, and none of {schema.names} has one. "
                f'Declare it with pr.Field(values, role="{roles[0]}"), or pr.as_dataset(dataset, roles=...).'
            )
        # Keyed by kind, not by position, so that adding another transform leaves these draws alone.
        earlier = [pair for spec in schema.specs.values() for pair in spec.history.transforms]
        repeat = len({label for label, other in earlier if type(other) is type(transform)})
        undeclared = undeclared_fields(schema) if isinstance(transform, Moving) else ()
        step = _Step(transform, specs, f"{kind} {repeat}", undeclared, picture_beside_shapes(schema, specs))
        ops.append(Augment((step,)))
        schema = ops[-1].after(schema)
    return ops


def _require_results(transform: Transform, results: Any, operands: int, samples: int) -> None:
    """Refuse what a user's transform gave, if it would part the fields of a sample."""
    sizes = [len(values) for values in results] if isinstance(results, list | tuple) else describe(results)
    if sizes != [samples] * operands:
        raise DataError(
            f"{type(transform).__name__}.apply must return a list with the values of each of {operands} operand(s), "
            f"each with {samples} rows; it gave {sizes}."
        )


def _is_small(spec: Spec) -> bool:
    return spec.shape is not None and 0 < math.prod(side or 0 for side in spec.shape) < _FEW_PIXELS
