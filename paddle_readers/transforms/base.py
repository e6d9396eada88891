"""What every transform has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import Costed
from paddle_readers.decoders.base import Decoder
from paddle_readers.decoders.casting import to_array
from paddle_readers.errors import DataError, SampleError, blame
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws, fresh_seed
from paddle_readers.schema import Schema, Spec


@dataclass(slots=True)
class Operand:
    """One field of a batch, as a transform sees it. ``values`` is an array, or a list if shapes may differ."""

    name: str
    spec: Spec
    values: Values

    @property
    def role(self) -> str | None:
        """The field's role, which is one of the transform's."""
        return self.spec.role

    @property
    def decoder(self) -> Decoder | None:
        """The decoder that the values came from."""
        decoder: Decoder | None = self.spec.history.decoder
        return decoder


class Transform(Costed, ABC):
    """Changes, for a whole batch, the fields that have one of ``roles``; called on one array, it changes a copy.

    ``threaded = True`` tells the loader that the work releases the GIL and may run on several threads at once.
    """

    roles: ClassVar[tuple[str, ...]]

    @abstractmethod
    def apply(self, operands: Sequence[Operand], draws: Draws) -> list[Values]:
        """Return new values for each operand; the old ones may be overwritten.

        A sample's result may depend only on that sample and its draws, and a field's only on that field, since
        ``select`` may leave the others out.
        """

    def choose_fields(self, schema: Schema) -> list[str]:
        """Return the names of the fields to change; by default, those that have one of ``roles``."""
        return [name for name, spec in schema.specs.items() if spec.role in self.roles]

    def output_spec(self, spec: Spec) -> Spec:
        """Say what a field is afterwards; by default it keeps its role, and its shape and dtype are unknown."""
        return replace(spec, shape=None, dtype=None)

    def __call__(self, value: Any) -> NDArray[Any]:
        role = self.roles[0]
        try:
            [values] = self.apply([Operand(role, Spec(role), [value])], Draws(fresh_seed(), np.zeros(1, np.int64)))
        except SampleError as error:
            raise DataError(f"{type(self).__name__}: {error.reason}") from None
        return np.asarray(values[0])


def settle(transform: Transform, **settings: Any) -> None:
    """Put checked settings in the place of those given to a frozen transform."""
    vars(transform).update(settings)


def by_stacks(function: Callable[[NDArray[Any], Draws], Values], operand: Operand, draws: Draws) -> Values:
    """Run a function of stacked samples, which it may overwrite, and blame the right sample for a ``DataError``.

    Samples that differ in shape go one at a time.
    """
    values = operand.values
    if (isinstance(values, np.ndarray) and len(values)) or are_alike(values):
        try:
            return function(np.asarray(values), draws)
        except DataError:
            pass  # One at a time, below, to find the sample at fault.
    results = []
    for position, value in enumerate(values):
        own = draws[position : position + 1]
        try:
            results.append(function(to_array(value)[None], own)[0])
        except DataError as cause:
            raise blame(cause, own.indices.item(), operand.name)  # noqa: B904 (blame sets the cause)
    return results


def are_alike(values: Values, first_axis: int = 0) -> bool:
    """Tell whether values are arrays of numbers with one dtype, and one shape from ``first_axis`` on."""
    if not all(isinstance(value, np.ndarray) and value.ndim and value.dtype.kind in "biuf" for value in values):
        return False
    return len({(value.dtype, value.shape[first_axis:]) for value in values}) == 1
