"""The steps that follow decoding. Each keeps one sample for each that it gets, so any worker can run it."""

from __future__ import annotations

import inspect
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np

from paddle_readers.convert.arrays import Form, split_fields
from paddle_readers.convert.stacking import for_each
from paddle_readers.core.batch import Batch
from paddle_readers.core.field import decode, is_users_code
from paddle_readers.core.portable import Portable
from paddle_readers.decoders.base import Decoder
from paddle_readers.decoders.casting import is_text, to_array
from paddle_readers.errors import DataError
from paddle_readers.randomness import Draws
from paddle_readers.transforms.base import Operand, Transform
from paddle_readers.workers.status import tracked


class Step(ABC):
    """Turns a batch into one of the same length."""

    @abstractmethod
    def apply(self, batch: Batch, draws: Draws) -> Batch: ...

    @property
    def users_code(self) -> bool:
        """Whether the step runs a user's code, which wants processes and seeding."""
        return False

    @property
    def threaded(self) -> bool:
        """Whether the step gains from threads."""
        return False

    @property
    def opaque(self) -> bool:
        """Whether the step may read any field, and its own are known only by running it."""
        return False

    def affects(self, names: Sequence[str]) -> bool:
        """Whether some of these fields depend on the step."""
        return True


Steps = tuple[Step, ...]


@dataclass(frozen=True)
class Select(Step):
    """Keeps some fields, in a given order."""

    names: tuple[str, ...]

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        return Batch({name: batch.columns[name] for name in self.names}, batch.form)

    def affects(self, names: Sequence[str]) -> bool:
        return False  # A later selection replaces this one.


@dataclass(frozen=True)
class Decode(Step):
    """Decodes one field of a stream."""

    field: str
    decoder: Decoder

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        values = decode(self.decoder, batch.columns[self.field], draws.indices, self.field)
        return Batch({**batch.columns, self.field: values}, batch.form)

    @property
    def users_code(self) -> bool:
        return is_users_code(self.decoder)

    @property
    def threaded(self) -> bool:
        return self.decoder.threaded

    def affects(self, names: Sequence[str]) -> bool:
        return self.field in names


@dataclass(frozen=True)
class Augment(Step):
    """Runs a transform on the fields that have its roles; ``label`` keys its draws."""

    transform: Transform
    fields: Mapping[str, tuple[str, Decoder]]
    label: str

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        names = [name for name in self.fields if name in batch.columns]
        operands = [Operand(name, *self.fields[name], batch.columns[name]) for name in names]
        results = self.transform.apply(operands, draws.fork(self.label))
        return Batch({**batch.columns, **dict(zip(names, results, strict=True))}, batch.form)

    @property
    def users_code(self) -> bool:
        return is_users_code(self.transform)

    @property
    def threaded(self) -> bool:
        # On pictures as small as MNIST's, threads mostly wait for the GIL.
        shapes = [getattr(decoder, "shape", None) for _, decoder in self.fields.values()]
        return self.transform.threaded and not all(shape and 0 < np.prod(shape) < 4096 for shape in shapes)

    def affects(self, names: Sequence[str]) -> bool:
        return any(name in self.fields for name in names)


@dataclass(frozen=True)
class MapField(Step, Portable):
    """Calls a user's function on one field of each sample."""

    field: str
    function: Callable[[Any], Any]

    users_code = True

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        values = for_each(self.function, tracked(batch.columns[self.field]), draws.indices, self.field)
        return Batch({**batch.columns, self.field: values}, batch.form)

    def affects(self, names: Sequence[str]) -> bool:
        return self.field in names


@dataclass(frozen=True)
class MapSample(Step, Portable):
    """Calls a user's function on each sample, or on its fields if it takes several arguments."""

    function: Callable[..., Any]

    users_code = True
    opaque = True

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        spread = batch.form == "tuple" and self._takes_several
        call = (lambda sample: self.function(*sample)) if spread else self.function
        form, columns = split_fields(for_each(call, tracked(batch.samples()), draws.indices), draws.indices)
        return named_batch(form, columns, list(batch.columns))

    @cached_property
    def _takes_several(self) -> bool:
        try:
            parameters = inspect.signature(self.function).parameters.values()
        except (TypeError, ValueError):
            return False
        positional = [p for p in parameters if p.kind in (p.POSITIONAL_ONLY, p.POSITIONAL_OR_KEYWORD)]
        return sum(p.default is p.empty for p in positional) > 1


def named_batch(form: Form, columns: Mapping[Any, Sequence[Any]], names: Sequence[str] = ()) -> Batch:
    """Return a batch of split fields, which take ``names`` if they have none and are as many."""
    if form == "dict":
        names = list(columns)
    elif len(names) != len(columns):
        names = [f"field_{position}" for position in columns]
    return Batch(dict(zip(names, map(list, columns.values()), strict=True)), form)


def run_steps(steps: Steps, batch: Batch, draws: Draws) -> Batch:
    """Apply steps in turn."""
    for step in steps:
        batch = step.apply(batch, draws)
    return batch


def with_selection(steps: Steps, names: Sequence[str], available: Sequence[str]) -> Steps:
    """Return steps that end in a selection, less those that no longer matter."""
    if not names or len(set(names)) < len(names):
        raise DataError(f"select needs one or more names, each once, from {tuple(available)}; got {tuple(names)}.")
    for name in names:
        require_field(name, available)
    kept = steps if any(step.opaque for step in steps) else [step for step in steps if step.affects(names)]
    return (*kept, Select(tuple(names)))


def map_step(function: Callable[..., Any], field: str | None, names: Callable[[], Sequence[str]]) -> Step:
    """Return the step for ``map(function, field)``; ``names`` is asked only if needed."""
    if not callable(function) or isinstance(function, Transform):
        raise DataError(f"map needs a function, not {function!r:.60}. Pass pr.transforms to ds.transform instead.")
    if field is None:
        return MapSample(function)
    require_field(field, names())
    return MapField(field, function)


def require_field(name: str, available: Sequence[str]) -> None:
    """Refuse a name that is not a field's."""
    if name not in available:
        raise DataError(f"There is no field {name!r}. The fields are {tuple(available)}.")


def with_numpy_values(batch: Batch) -> Batch:
    """Convert the Python numbers that users' code left, so that samples agree with stacked batches."""
    columns = {
        name: [_numpy_value(value) for value in values] if isinstance(values, list) else values
        for name, values in batch.columns.items()
    }
    return Batch(columns, batch.form)


def _numpy_value(value: Any) -> Any:
    if type(value) not in (int, float, list, tuple) or is_text(value):
        return np.asarray(value) if type(value) is np.bool_ else value
    try:
        return to_array(value)[()]
    except DataError:
        return value  # A collate_fn may know what to do with it.
