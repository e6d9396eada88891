"""What every transform has in common."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from paddle_readers.decoders.base import Decoder
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws


@dataclass(frozen=True)
class Operand:
    """One field of a batch, as a transform sees it."""

    name: str
    role: str
    decoder: Decoder | None
    values: Values


class Transform(ABC):
    """Changes, for a whole batch, the fields that have one of ``roles``.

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
