"""Objects that hold users' functions, which plain pickle could not carry: most are lambdas or closures."""

from __future__ import annotations

from typing import Any

from paddle_readers.workers import wire


class Portable:
    """Pickles its attributes by value."""

    def __getstate__(self) -> list[bytearray]:
        return [bytearray(piece) for piece in wire.pack_by_value(vars(self))]

    def __setstate__(self, state: list[bytearray]) -> None:
        vars(self).update(wire.unpack(state))


class Held(Portable):
    """Any value."""

    def __init__(self, value: Any) -> None:
        self.value = value
