"""``transform``: whole-batch augmentation of the fields that have a role."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from paddle_readers.core.batch import Batch
from paddle_readers.core.ops.base import Op
from paddle_readers.cost import Cost, Work, cost_of
from paddle_readers.decoders.casting import describe
from paddle_readers.errors import DataError
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema, Spec, mapped
from paddle_readers.transforms.base import Operand, Transform

_FEW_PIXELS = 4096  # On pictures as small as MNIST's, threads mostly wait for the GIL.


@dataclass(frozen=True)
class Augment(Op):
    """Runs a transform on the fields in ``specs``; ``label`` keys its draws."""

    transform: Transform
    specs: Mapping[str, Spec]
    label: str

    @cached_property
    def cost(self) -> Cost:
        cost = cost_of(self.transform, is_given_draws=True)
        specs = [*self.specs.values(), *map(self.transform.output_spec, self.specs.values())]
        return replace(cost, work=Work.LIGHT) if cost.work is Work.RELEASES_GIL and all(map(_is_small, specs)) else cost

    @property
    def touches(self) -> tuple[str, ...]:
        return tuple(self.specs)

    def after(self, schema: Schema) -> Schema:
        return schema.with_specs(
            {name: self._changed(schema.specs[name]) for name in self.specs if name in schema.specs}
        )

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        # In plain loops, since Paddle's own loader comes here for each sample.
        columns, operands = batch.columns.copy(), []
        for name, spec in self.specs.items():
            if name in columns:
                operands.append(Operand(name, spec, columns[name]))
        cost = self.cost
        results = self.transform.apply(operands, draws.fork(self.label) if cost.draws_keyed else draws)
        if cost.draws_globally:
            _require_results(self.transform, results, len(operands), len(draws.indices))
        for place, operand in enumerate(operands):
            columns[operand.name] = results[place]
        return Batch(columns, batch.form)

    def _changed(self, spec: Spec) -> Spec:
        changed = self.transform.output_spec(mapped(spec) if self.cost.draws_globally else spec)
        transforms = (*spec.history.transforms, (self.label, self.transform))
        return replace(changed, history=replace(changed.history, transforms=transforms))


def augment_ops(transforms: Iterable[Any], schema: Schema) -> list[Op]:
    """Return the ops for ``transform(*transforms)``."""
    ops: list[Op] = []
    for transform in transforms:
        if not isinstance(transform, Transform):
            raise DataError(f"transform takes those of pr.transforms, not {transform!r:.60}. Use map for others.")
        kind, roles = type(transform).__name__, transform.roles
        specs = {name: spec for name, spec in schema.specs.items() if spec.role in roles}
        if not specs:
            raise DataError(
                f"{kind} needs a field whose role is {' or '.join(roles)}, and none of {schema.names} has one. "
                f'Declare it with pr.Field(values, role="{roles[0]}"), or pr.as_dataset(dataset, roles=...).'
            )
        # Keyed by kind, not by position, so that adding another transform leaves these draws alone.
        earlier = [pair for spec in schema.specs.values() for pair in spec.history.transforms]
        repeat = len({label for label, other in earlier if type(other) is type(transform)})
        ops.append(Augment(transform, specs, f"{kind} {repeat}"))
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
