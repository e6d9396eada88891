"""Lanes: equal, consecutive parts of a stream, usually one for each rank, that can be read independently."""

from __future__ import annotations

from typing import NamedTuple


class Lane(NamedTuple):
    """One of ``total`` lanes, which take turns: sample ``p`` of an epoch is the next one of lane ``p % total``."""

    number: int
    total: int

    def share(self, samples: int) -> int:
        """Return how many of an epoch's first ``samples`` are this lane's."""
        return len(range(self.number, samples, self.total))

    def rows(self, samples: int) -> range:
        """Return the consecutive rows that this lane reads, of a stream of ``samples`` rows."""
        first = self.number * (samples // self.total) + min(self.number, samples % self.total)
        return range(first, first + self.share(samples))

    def after(self, samples: int) -> Lane:
        """Return which lane of a later pass this one reads, when ``samples`` samples come before that pass."""
        return Lane((self.number - samples) % self.total, self.total)


WHOLE = Lane(0, 1)
