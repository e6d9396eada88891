"""What every transform has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paddle_readers.decoders.base import Decoder
from paddle_readers.decoders.casting import to_array
from paddle_readers.errors import DataError, SampleError, blame
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws, fresh_seed


@dataclass(frozen=True)
class Operand:
    """One field of a batch, as a transform sees it."""

    name: str
    role: str
    decoder: Decoder | None
    values: Values


class Transform(ABC):
    """Changes, for a whole batch, the fields that have one of ``roles``; called on one array, it changes a copy.

    ``threaded`` tells the loader that the work releases the GIL.
    """

    roles: ClassVar[tuple[str, ...]]
    threaded: ClassVar[bool] = False

    @abstractmethod
    def apply(self, operands: Sequence[Operand], draws: Draws) -> list[Values]:
        """Return new values for each operand; the old ones may be overwritten.

        A sample's result may depend only on that sample and its draws, and a field's only on that field, since
        ``select`` may leave the others out.
        """

    def __call__(self, value: Any) -> NDArray[Any]:
        role = self.roles[0]
        try:
            [values] = self.apply([Operand(role, role, None, [value])], Draws(fresh_seed(), np.zeros(1, np.int64)))
        except SampleError as error:
            raise DataError(f"{type(self).__name__}: {error.reason}") from None
        return np.asarray(values[0])

    def _set(self, **settings: Any) -> None:
        """Put checked settings in the place of those given to a frozen transform."""
        vars(self).update(settings)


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
        index = draws.indices[position : position + 1]
        try:
            results.append(function(to_array(value)[None], Draws(draws.key, index))[0])
        except DataError as cause:
            raise blame(cause, index.item(), operand.name)  # noqa: B904 (blame sets the cause)
    return results


def are_alike(values: Values, first_axis: int = 0) -> bool:
    """Tell whether values are arrays of numbers with one dtype, and one shape from ``first_axis`` on."""
    if not all(isinstance(value, np.ndarray) and value.ndim and value.dtype.kind in "biuf" for value in values):
        return False
    return len({(value.dtype, value.shape[first_axis:]) for value in values}) == 1
