"""Which epoch a loader is in and which comes next, and keeping a user's sampler or stream at the same one."""

from __future__ import annotations

from collections.abc import Sequence
from numbers import Integral
from typing import Any

from paddle_readers.loader.state import Position


class Progress:
    """Tracks the loader's epoch and offset, and calls ``set_epoch`` on the user's sampler or streams, the listeners.

    ``position`` is what a state records: a place in the running or abandoned epoch, or the start of the next. Listeners
    get the next epoch's number when an epoch ends, and not when the next begins. Otherwise the loader would overwrite a
    number that the program has set between the two.
    """

    def __init__(self) -> None:
        self.position = self._upcoming = Position(0)
        self.passes = 0
        self.has_given = False
        self._still_at: list[tuple[Any, int | None]] = []  # Each listener's epoch at the latest step, until it ends.

    def set_epoch(self, epoch: int, listeners: Sequence[Any]) -> None:
        is_restored = epoch == self._upcoming.epoch and self._upcoming.offset > 0
        self.go_to(self._upcoming if is_restored else Position.start_of(epoch), listeners)

    def go_to(self, position: Position, listeners: Sequence[Any]) -> None:
        self.position = self._upcoming = position
        self._still_at = []
        is_rewound = self.passes and position.epoch == 0 and position.told is None  # Listeners must return to 0.
        _tell(listeners, 0 if is_rewound else position.told)

    def prepare(self) -> None:
        """Note that a new iterator has been made, before it gives its first batch.

        The previous iterator may never have ended, as when a loop calls ``next`` a fixed number of times. Its epoch
        ends here: each listener is moved on, unless the program has set that listener's epoch since the last step.
        """
        _tell([listener for listener, epoch in self._still_at if _epoch_of(listener) == epoch], self._upcoming.told)
        self.position, self._still_at = self._upcoming, []

    def begin(self, batch_size: int, lanes: int | None, listeners: Sequence[Any]) -> Position:
        """Start the next epoch, and return its position, which ``advance`` updates after each step."""
        position = self.position = self._upcoming
        position.batch_size = position.batch_size or batch_size
        position.lanes = position.lanes if position.offset else lanes
        for listener in listeners:
            if (epoch := _epoch_of(listener)) is not None:
                position.told = epoch
        told = position.epoch if position.told is None else position.told
        self._upcoming = Position(position.epoch + 1, told=told + 1)
        self.passes += 1
        return position

    def advance(self, position: Position, end: int, fingerprint: int | None, listeners: Sequence[Any]) -> None:
        """Count a step as delivered."""
        position.offset, position.fingerprint, self.has_given = end, fingerprint, True
        if listeners and self.position is position:
            self._still_at = [(listener, _epoch_of(listener)) for listener in listeners]

    def leave(self, position: Position, listeners: Sequence[Any]) -> None:
        """End an epoch, whether or not it has given all its batches."""
        if self.position is position:
            _tell(listeners, self._upcoming.told)
            self._still_at = []

    def finish(self, position: Position) -> None:
        if self.position is position:
            self.position = self._upcoming


def _epoch_of(listener: Any) -> int | None:
    epoch = getattr(listener, "epoch", None)
    return int(epoch) if isinstance(epoch, Integral) and int(epoch) >= 0 else None


def _tell(listeners: Sequence[Any], epoch: int | None) -> None:
    for listener in listeners if epoch is not None else ():
        listener.set_epoch(epoch)
