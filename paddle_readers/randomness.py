"""Random numbers that are a function of their coordinates, not of what was drawn before."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

Indices = NDArray[np.int64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def derive(*coordinates: int | str) -> int:
    """Return the 64-bit key of some coordinates, such as a seed and an epoch.

    Saved loader states depend on these keys: changing them needs a new state format.
    """
    text = "\0".join(map(str, coordinates))
    return int.from_bytes(hashlib.blake2b(text.encode(), digest_size=8).digest(), "little")


def fresh_seed() -> int:
    """Draw a seed from ``np.random``, so that ``np.random.seed`` makes a whole run repeatable."""
    return int(np.random.randint(2**53, dtype=np.int64))  # JSON readers keep 53 bits.


def epoch_order(length: int, key: int) -> Indices:
    """Return the permutation of ``range(length)`` that belongs to ``key``."""
    hashes = _mix(np.arange(length), np.uint64(derive(key, "order")))
    # With the index in the low bits of its hash, a plain sort does the work of a much slower argsort.
    low_bits = np.uint64((1 << length.bit_length()) - 1)
    hashes &= ~low_bits
    hashes |= np.arange(length, dtype=np.uint64)
    hashes.sort()
    return (hashes & low_bits).view(np.int64)


@dataclass(slots=True)
class Draws:
    """The random numbers of a batch; a sample's depend only on ``key`` and its own index."""

    key: int
    indices: Indices

    def fork(self, *labels: int | str) -> Draws:
        """Return independent draws for the same samples."""
        return Draws(derive(self.key, *labels), self.indices)

    def uniform(self, count: int, low: Any = 0.0, high: Any = 1.0) -> NDArray[np.float64]:
        """Return ``(samples, count)`` numbers in ``[low, high)``; the same ones on every call."""
        keys = _mix(np.arange(count), np.uint64(self.key))
        unit = (_mix(self.indices[:, None], keys) >> np.uint64(11)).view(np.int64) * 2.0**-53
        scaled: NDArray[np.float64] = low + unit * (high - low)
        return scaled


def _mix(counters: NDArray[Any], keys: Any) -> NDArray[np.uint64]:
    """The SplitMix64 finaliser, a bijection of the counter for each key."""
    x: NDArray[np.uint64] = counters.astype(np.uint64) * _GOLDEN + keys
    x ^= x >> np.uint64(30)
    x *= np.uint64(0xBF58476D1CE4E5B9)
    x ^= x >> np.uint64(27)
    x *= np.uint64(0x94D049BB133111EB)
    x ^= x >> np.uint64(31)
    return x
