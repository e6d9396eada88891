"""Calling a user's function on samples, in the one way that ``map``, ``filter`` and ``flat_map`` share."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from paddle_readers.convert.stacking import SampleIds, for_each
from paddle_readers.core.batch import Batch
from paddle_readers.core.portable import Portable
from paddle_readers.errors import DataError
from paddle_readers.schema import Form
from paddle_readers.transforms.base import Transform
from paddle_readers.workers.status import tracked


@dataclass(frozen=True)
class Call(Portable):
    """A function of one field, or of a whole sample, whose fields it gets apart if it needs several arguments."""

    function: Callable[..., Any]
    field: str | None = None

    @classmethod
    def checked(cls, verb: str, function: Any, field: str | None = None) -> Call:
        if isinstance(function, Transform):
            raise DataError(
                f"{verb} needs a function, not {function!r:.60}. Pass pr.transforms to ds.transform instead."
            )
        if not callable(function):
            raise DataError(f"{verb} needs a function, not {function!r:.60}.")
        return cls(function, field)

    def on_each(self, batch: Batch, ids: SampleIds) -> list[Any]:
        """Return the result for each sample."""
        if self.field is not None:
            return for_each(self.function, tracked(batch.columns[self.field]), ids, self.field)
        return for_each(self.for_form(batch.form), tracked(batch.samples()), ids)

    def for_form(self, form: Form) -> Callable[[Any], Any]:
        """Return the function as one of a whole sample."""
        return (lambda sample: self.function(*sample)) if form == "tuple" and self._takes_several else self.function

    @cached_property
    def _takes_several(self) -> bool:
        try:
            parameters = inspect.signature(self.function).parameters.values()
        except (TypeError, ValueError):
            return False
        positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        return sum(p.default is p.empty for p in positional) > 1
