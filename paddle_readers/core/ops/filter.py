"""The question that ``filter`` asks of each sample."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_readers.convert.stacking import for_each
from paddle_readers.core.batch import Batch
from paddle_readers.core.node import Node
from paddle_readers.core.ops.base import Op
from paddle_readers.core.ops.calling import Call
from paddle_readers.cost import USERS_CODE
from paddle_readers.randomness import Draws
from paddle_readers.schema import Schema, Spec

VERDICT = "\0kept"
"""The name of the column that ``Judge`` adds, which no field has."""


@dataclass(frozen=True)
class Judge(Op):
    """Adds a column that says which samples to keep."""

    call: Call

    cost = USERS_CODE

    @classmethod
    def checked(cls, function: Any, field: str | None, node: Node) -> Judge:
        call = Call.checked("filter", function, field)
        if field is not None:
            node.require_field(field)
        return cls(call)

    def after(self, schema: Schema) -> Schema:
        return schema.with_specs({VERDICT: Spec()})

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        verdicts = for_each(bool, self.call.on_each(batch, draws.indices), draws.indices, self.call.field)
        return batch.replaced({VERDICT: np.array(verdicts, bool)})
