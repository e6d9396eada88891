"""``select``: keeping some fields."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

from paddle_readers.convert.stacking import sample_id
from paddle_readers.core.batch import Batch
from paddle_readers.core.ops.base import Op
from paddle_readers.errors import DataError, SampleError
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema, require_field


@dataclass(frozen=True)
class Select(Op):
    """Keeps some fields, in a given order."""

    names: tuple[str, ...]

    touches = ()

    def after(self, schema: Schema) -> Schema:
        return schema.only(self.names)

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        try:
            return Batch({name: batch.columns[name] for name in self.names}, batch.form)
        except KeyError as missing:
            reason = f"it has the fields {list(batch.columns)}, but not {missing}. Give every sample the same fields."
            raise SampleError(reason, sample_id(draws.indices, 0)) from None


def require_selection(names: Sequence[str], schema: Schema) -> None:
    """Refuse names that ``select`` cannot take."""
    if not names or len(set(names)) < len(names):
        raise DataError(f"select needs one or more names, each once, from {schema.names}; got {tuple(names)}.")
    for name in names:
        require_field(name, schema.names)
