"""Places in a file at which reading can begin."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

from paddle_readers.formats.storage import END, Span

Part = TypeVar("Part")


class Mark(NamedTuple):
    """A place between two records: its ``offset``, such as a byte's, and the ``number`` of the next line or record."""

    offset: int
    number: int


@dataclass(frozen=True)
class Piece(Generic[Part]):
    """What lies between two marks of a file or another part; ``None`` is its start or its end.

    With ``spacing``, whoever reads it gives a mark after about so many bytes, again and again, where the format allows.
    """

    part: Part
    start: Mark | None = None
    stop: Mark | None = None
    spacing: int | None = None

    @property
    def span(self) -> Span:
        """The bytes that it covers, in a file whose marks count bytes."""
        return self.start.offset if self.start else 0, self.stop.offset if self.stop else END
