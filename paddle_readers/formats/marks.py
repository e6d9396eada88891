"""Places in a file at which reading can begin."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Generic, NamedTuple, TypeVar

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
