"""What every decoder has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from paddle_readers.cost import Costed
from paddle_readers.formats.columns import Column, Values
from paddle_readers.schema import Spec


class Decoder(Costed, ABC):
    """Turns one raw value, or a batch of them, into arrays that share no memory with the dataset.

    ``role`` tells transforms what the field holds; ``threaded = True`` tells the loader that the work releases the
    GIL and may run on several threads at once.
    """

    role: ClassVar[str | None] = None

    @abstractmethod
    def __call__(self, raw: Any) -> Any:
        """Decode one value."""

    def decode_batch(self, raws: Values) -> Values:
        """Decode several values. If this raises, the dataset tries them singly to find the bad one."""
        return [self(raw) for raw in raws]

    def fitted(self, column: Column) -> Decoder:
        """Return this decoder with the settings that depend on the whole column filled in."""
        return self

    def output_spec(self) -> Spec:
        """Say what the decoded values are."""
        return Spec(self.role)
