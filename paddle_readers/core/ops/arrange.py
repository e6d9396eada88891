"""``as_dicts`` and ``as_tuples``: what holds the fields of a sample."""

from __future__ import annotations

from dataclasses import dataclass, replace

from paddle_readers.convert.stacking import sample_id
from paddle_readers.core.batch import Batch
from paddle_readers.core.node import Node
from paddle_readers.core.ops.base import Op
from paddle_readers.errors import SampleError
from paddle_readers.randomness import Draws
from paddle_readers.schema import Form, Schema


@dataclass(frozen=True)
class Arrange(Op):
    """Gives samples a form. With ``names``, they must have just these fields, which are put in this order."""

    form: Form
    names: tuple[str, ...] | None = None

    @classmethod
    def tuples_of(cls, node: Node) -> Arrange:
        """Return the op that makes tuples, in one order even if users' code makes dicts in several."""
        return cls("tuple", node.schema.names if node.declared.is_open else None)

    @property
    def touches(self) -> tuple[str, ...] | None:
        return () if self.names is None else None

    def after(self, schema: Schema) -> Schema:
        return replace(schema.only(self.names or schema.names), form=self.form, keeps_dicts=self.form == "dict")

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        if self.names is None:
            return Batch(batch.columns, self.form)
        if batch.columns.keys() != set(self.names):
            reason = f"it has the fields {list(batch.columns)}, but others have {list(self.names)}."
            raise SampleError(f"{reason} Give every sample the same fields.", sample_id(draws.indices, 0))
        return Batch({name: batch.columns[name] for name in self.names}, self.form)
