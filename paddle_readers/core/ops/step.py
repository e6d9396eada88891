"""One transform, and the fields that it changes."""

from __future__ import annotations

import math
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from paddle_readers.core.ops.left_behind import warn_if_resized
from paddle_readers.cost import Cost, Work, cost_of
from paddle_readers.decoders.casting import describe
from paddle_readers.errors import DataError
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws
from paddle_readers.schema import OBJECT_ROLES, PICTURE_ROLES, Schema, Spec, first_with_role, leading_field, mapped
from paddle_readers.transforms.base import Operand, Transform
from paddle_readers.transforms.chain import Chained, is_chained

_FEW_PIXELS = 4096  # On pictures as small as MNIST's, threads mostly wait for the GIL.


@dataclass(frozen=True)
class Step:
    """One transform, for the fields in ``specs``; ``label`` keys its draws.

    ``undeclared`` are the fields without a role that may hold coordinates, if it moves the picture. ``alone`` names the
    image, if it changes that but not the shapes in it.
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
        """Return the fields needed to move these: the picture, and the shapes that decide which objects are dropped."""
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
            for place, operand in enumerate(operands):
                if cost.draws_globally and operand.name == self.alone:
                    warn_if_resized(operand.name, operand.values, results[place])
                columns[operand.name] = results[place]

    def _changed(self, spec: Spec) -> Spec:
        changed = self.transform.output_spec(mapped(spec) if self.cost.draws_globally else spec)
        transforms = (*spec.history.transforms, (self.label, self.transform))
        return replace(changed, history=replace(changed.history, transforms=transforms))


def _require_results(transform: Transform, results: Any, operands: int, samples: int) -> None:
    """Refuse the results of a user's transform if they no longer match the batch's fields and samples."""
    sizes = [len(values) for values in results] if isinstance(results, list | tuple) else describe(results)
    if sizes != [samples] * operands:
        raise DataError(
            f"{type(transform).__name__}.apply must return a list with the values of each of {operands} operand(s), "
            f"each with {samples} rows; it gave {sizes}."
        )


def _is_small(spec: Spec) -> bool:
    return spec.shape is not None and 0 < math.prod(side or 0 for side in spec.shape) < _FEW_PIXELS
