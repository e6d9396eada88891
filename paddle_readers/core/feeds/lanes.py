"""Lanes: equal shares of a stream that can be read apart."""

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
        """Return the run of rows that this lane reads, of a stream that has so many."""
        first = self.number * (samples // self.total) + min(self.number, samples % self.total)
        return range(first, first + self.share(samples))

    def after(self, samples: int) -> Lane:
        """Return the lane whose turns this one has in a stream that follows so many samples."""
        return Lane((self.number - samples) % self.total, self.total)


WHOLE = Lane(0, 1)
