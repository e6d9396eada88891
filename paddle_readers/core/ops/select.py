"""``select``: keeping some fields."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from paddle_readers.convert.stacking import sample_id
from paddle_readers.core.batch import Batch
from paddle_readers.core.node import Node
from paddle_readers.core.ops.arrange import Arrange
from paddle_readers.core.ops.base import Op, Pipeline
from paddle_readers.errors import DataError, SampleError
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema


@dataclass(frozen=True)
class Select(Op):
    """Keeps some fields, in a given order."""

    names: tuple[str, ...]

    touches = ()

    def after(self, schema: Schema) -> Schema:
        return schema.only(self.names)

    def only_for(self, names: Sequence[str]) -> tuple[None, Sequence[str]]:
        return None, ()

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        try:
            return Batch({name: batch.columns[name] for name in self.names}, batch.form)
        except KeyError as missing:
            reason = f"it has the fields {list(batch.columns)}, but not {missing}. Give every sample the same fields."
            raise SampleError(reason, sample_id(draws.indices, 0)) from None


def narrowed(pipeline: Pipeline, names: Sequence[str]) -> Pipeline:
    """Return the ops that give just these fields. After the last op that needs whole samples, no other is worked on."""
    ops = [Arrange(op.form) if isinstance(op, Arrange) else op for op in pipeline.ops]
    cut = max((count for count, op in enumerate(ops, 1) if op.touches is None), default=0)
    rest, needed = Pipeline(tuple(ops[cut:])).only_for(names)
    # The others go before the first op that might see them, as a transform would an image that was not decoded.
    first = next((place for place, op in enumerate(rest.ops) if op.touches), len(rest.ops))
    return ending_with(
        Pipeline((*pipeline.ops[:cut], *rest.ops[:first], Select(needed), *rest.ops[first:])), needed, names
    )


def ending_with(pipeline: Pipeline, given: Sequence[str], names: Sequence[str]) -> Pipeline:
    """Return ops that give some fields such that only those in ``names`` are left."""
    return pipeline if len(given) == len(names) else Pipeline((*pipeline.ops, Select(tuple(names))))


def require_selection(names: Sequence[str], node: Node) -> None:
    """Refuse names that ``select`` cannot take."""
    if not names or len(set(names)) < len(names):
        raise DataError(f"select needs one or more names, each once, from {node.schema.names}; got {tuple(names)}.")
    for name in names:
        node.require_field(name)
