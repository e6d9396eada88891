"""An op, and a chain of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_

from paddle_readers.core.batch import Batch
from paddle_readers.core.node import Loadable
from paddle_readers.cost import LIGHT, Cost
from paddle_readers.errors import SampleError
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema


class Op(ABC):
    """Turns a batch into one of the same length."""

    @abstractmethod
    def apply(self, batch: Batch, draws: Draws) -> Batch: ...

    @property
    def cost(self) -> Cost:
        return LIGHT

    @property
    def touches(self) -> Sequence[str] | None:
        """The fields that the op reads and changes, or ``None`` if it needs the whole sample."""
        return None

    def after(self, schema: Schema) -> Schema:
        """Return the schema of the result, which is open if users' code decides its fields."""
        return schema

    def observe(self, schema: Schema, batch: Batch, draws: Draws) -> tuple[Schema, Batch]:
        """Run on one sample, and return the schema that the result shows, and the result."""
        return self.after(schema), self.apply(batch, draws)


@dataclass(frozen=True)
class Pipeline(Loadable):
    """Ops that are applied in turn."""

    ops: tuple[Op, ...] = ()

    def then(self, *ops: Op) -> Pipeline:
        return Pipeline((*self.ops, *ops))

    @cached_property
    def cost(self) -> Cost:
        return reduce(or_, (op.cost for op in self.ops), LIGHT)

    def load(self, items: Batch, draws: Draws) -> Batch:
        for op in self.ops:
            items = op.apply(items, draws)
        return items

    def after(self, schema: Schema) -> Schema:
        """Return the schema of the result, as far as it is known without running users' code."""
        for op in self.ops:
            schema = op.after(schema)
        return schema

    def observe(self, schema: Schema, examples: Iterable[tuple[Batch, Draws]]) -> Schema:
        """Return the whole schema of the result, from the first example that can be loaded."""
        needed, known = 0, schema
        for count, op in enumerate(self.ops, 1):
            if (known := op.after(replace(known, is_open=False))).is_open:
                needed = count
        errors = []
        for batch, draws in examples if needed else ():
            seen = schema
            try:
                for op in self.ops[:needed]:
                    seen, batch = op.observe(seen, batch, draws)
            except SampleError as error:
                errors.append(error)
            else:
                return Pipeline(self.ops[needed:]).after(seen)
        if errors:
            raise errors[0]
        return replace(known, is_open=False)

    def only_for(self, names: Sequence[str]) -> Pipeline | None:
        """Return the ops that these fields depend on, or ``None`` if one of them needs the whole sample."""
        if any(op.touches is None for op in self.ops):
            return None
        return Pipeline(tuple(op for op in self.ops if not op.touches or set(op.touches) & set(names)))
