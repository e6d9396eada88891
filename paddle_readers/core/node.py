"""What the rows of a dataset and the feeds of a stream have in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from functools import cached_property, reduce
from operator import or_
from typing import Any

import numpy as np

from paddle_readers.convert.stacking import sample_id
from paddle_readers.core.batch import Batch
from paddle_readers.cost import LIGHT, Cost
from paddle_readers.errors import SampleError
from paddle_readers.randomness import Draws, Indices
from paddle_readers.schema import Schema, require_field
from paddle_readers.seeding import call_aside

MOST_TRIALS = 16
"""How many samples are tried in search of a good one that shows what the fields are."""

Sifted = tuple[Batch, Indices, list[SampleError]]
"""The good samples, their places among those that were asked for, and the errors of the others."""


class Node:
    """An immutable piece of a dataset. By default, its properties are derived from its ``parents``, its inputs."""

    @property
    def parents(self) -> tuple[Node, ...]:
        return ()

    @property
    def own_cost(self) -> Cost:
        return LIGHT

    @cached_property
    def cost(self) -> Cost:
        """The cost of this piece and of all before it."""
        return reduce(or_, (parent.cost for parent in self.parents), self.own_cost)

    @property
    def declared(self) -> Schema:
        """The schema as far as it is known without running users' code."""
        return self.parents[0].declared

    @property
    def schema(self) -> Schema:
        """The whole schema. Where users' code decides the fields, finding it loads one sample, once."""
        # Not a cached_property, whose lock is shared by all instances before Python 3.12 and may be held at a fork.
        if "_schema" not in vars(self):
            declared = self.declared
            vars(self)["_schema"] = call_aside(self.discover) if declared.is_open else declared
        schema: Schema = vars(self)["_schema"]
        return schema

    def discover(self) -> Schema:
        """Find the fields by loading a sample, where users' code decides them (an open schema)."""
        return self.parents[0].schema

    @property
    def is_empty(self) -> bool:
        """Whether it has no sample, which a stream finds out by reading."""
        return all(parent.is_empty for parent in self.parents)

    @property
    def has_unknown_fields(self) -> bool:
        """Whether only a sample could show the fields, and there is none."""
        return not self.schema.names or (self.declared.is_open and self.is_empty)

    def require_field(self, name: str) -> None:
        """Refuse a name that is known not to be a field's."""
        if name not in self.schema.names and not self.has_unknown_fields:
            require_field(name, self.schema.names)

    @property
    def fills(self) -> dict[str, float]:
        """The value that each ragged field is padded with."""
        if not any(spec.is_ragged for spec in self.declared.specs.values()):
            return {}
        return {name: spec.fill for name, spec in self.schema.specs.items() if spec.fill is not None}

    def walk(self) -> Iterator[Node]:
        """Yield this piece and all before it."""
        yield self
        for parent in self.parents:
            yield from parent.walk()


class Loadable(ABC):
    """Makes a batch of some items: the rows of a dataset, or the raw samples of a stream."""

    @abstractmethod
    def load(self, items: Any, draws: Draws) -> Batch:
        """Return the samples, or raise the ``SampleError`` of a bad one, named by its entry in ``draws.indices``."""

    def sift(self, items: Any, draws: Draws) -> Sifted:
        """Load the samples that can be loaded."""
        kept: Indices = np.arange(len(items), dtype=np.int64)
        errors: list[SampleError] = []
        while len(kept):
            attempt = items.take(kept)
            if isinstance(attempt, Batch) and len(kept) > 1:
                attempt = attempt.copied()  # Ops may write to the samples, which the next attempt needs as they were.
            try:
                return self.load(attempt, draws[kept]), kept, errors
            except SampleError as error:
                kept = without(error, draws.indices, kept)
                errors.append(error)
        return Batch({}), kept, errors


def without(error: SampleError, ids: Any, places: Indices) -> Indices:
    """Return ``places`` without the sample that ``error`` names; raise the error if it names none of them."""
    rest: Indices = places[np.array([sample_id(ids, place) != error.index for place in places.tolist()], bool)]
    if len(rest) == len(places):
        raise error
    return rest
