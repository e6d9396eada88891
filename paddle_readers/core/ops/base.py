"""An op, and a chain of them."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import or_
from typing import Any, TypeVar

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.node import Loadable
from paddle_readers.cost import LIGHT, Cost
from paddle_readers.errors import FormatError, SampleError
from paddle_readers.randomness import Draws, Indices
from paddle_readers.schema import Schema

Maker = TypeVar("Maker")
"""The rows that some ops follow, or ``None`` in a stream."""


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

    def unmixed(self) -> Op:
        """Return the op without the part that blends a sample with others, so that its own label can be seen."""
        return self

    def only_for(self, names: Sequence[str]) -> tuple[Op | None, Sequence[str]]:
        """Return the part of the op that these fields depend on, if any, and the other fields which that reads."""
        return self if not self.touches or set(self.touches) & set(names) else None, ()

    # The methods below let neighbouring ops skip work, without changing the result.

    def joined(self, following: Op) -> Op | None:
        """Return one op that does the work of this one and the next, if that saves any."""
        return None

    @property
    def takes_compact(self) -> Sequence[str]:
        """The fields of pictures that the op would rather get in their decoders' compact form."""
        return ()

    def given_compact(self, name: str) -> Op:
        """Return the op adjusted for getting one of the ``takes_compact`` fields in compact form."""
        return self

    def leaving_compact(self, name: str) -> Op | None:
        """Return the op such that a field which it decodes stays compact, if it can."""
        return None


@dataclass(frozen=True)
class Pipeline(Loadable):
    """Ops that are applied in turn."""

    ops: tuple[Op, ...] = ()

    def then(self, *ops: Op) -> Pipeline:
        chain = list(self.ops)
        for op in ops:
            both = chain[-1].joined(op) if chain else None
            chain[len(chain) - bool(both) :] = [both or op]
        return Pipeline(tuple(chain))

    @cached_property
    def cost(self) -> Cost:
        return reduce(or_, (op.cost for op in self.ops), LIGHT)

    def load(self, items: Batch, draws: Draws) -> Batch:
        batch = items
        try:
            for op in self._fused:
                batch = op.apply(batch, draws)
        except SampleError as error:
            if self._fused is not self.ops:
                retry_plainly(error, draws, lambda rows: self.load_plainly(items.take(rows), draws[rows]))
            raise
        return batch

    def load_plainly(self, batch: Batch, draws: Draws) -> Batch:
        for op in self.ops:
            batch = op.apply(batch, draws)
        return batch

    @cached_property
    def _fused(self) -> tuple[Op, ...]:
        return self.fused_with(None)[1]

    def fused_with(self, base: Maker) -> tuple[Maker, tuple[Op, ...]]:
        """Return what loads the samples, and the ops, such that pictures stay compact wherever both sides can."""
        ops = self.ops
        for place, op in enumerate(self.ops):
            for name in op.takes_compact:
                if (found := left_compact(base, ops[:place], name)) is not None:
                    base, ops = found[0], (*found[1], ops[place].given_compact(name), *ops[place + 1 :])
        return base, ops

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

    def unmixed(self) -> Pipeline:
        return Pipeline(tuple(op.unmixed() for op in self.ops))

    def only_for(self, names: Sequence[str]) -> tuple[Pipeline, tuple[str, ...]]:
        """Return the ops that these fields depend on, and all the fields that those ops need."""
        ops, needed = [], tuple(names)
        for op in reversed(self.ops):
            part, others = op.only_for(needed)
            needed = tuple(dict.fromkeys((*needed, *others)))
            ops += [] if part is None else [part]
        return Pipeline(tuple(reversed(ops))), needed


def left_compact(base: Maker, ops: tuple[Op, ...], name: str) -> tuple[Maker, tuple[Op, ...]] | None:
    """Return the same such that a field ends compact, if the last thing that is done to it is decoding."""
    for place, op in reversed(list(enumerate(ops))):
        if op.touches is None or name in op.touches:
            changed = op.leaving_compact(name)
            return None if changed is None else (base, (*ops[:place], changed, *ops[place + 1 :]))
    rows: Any = base
    rows = None if rows is None else rows.leaving_compact(name)
    return None if rows is None else (rows, ops)


def retry_plainly(error: SampleError, draws: Draws, load: Callable[[Indices], Any]) -> None:
    """Decode a damaged picture again without shortcuts, since only its decoder's error says where it is listed."""
    if isinstance(error.__cause__, FormatError) and error.origin is None:
        load(np.flatnonzero(draws.indices == error.index)[:1])
