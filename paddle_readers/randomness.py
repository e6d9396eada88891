"""Random numbers that are a function of their coordinates, not of what was drawn before."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError

Indices = NDArray[np.int64]

_GOLDEN = np.uint64(0x9E3779B97F4A7C15)
_REPEAT_STRIDE = 1 << 36  # More than any dataset's length, so that a repeat is never another sample's first draw.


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


def count_repeats(indices: Indices) -> Indices:
    """Return, for each index, how often it stands earlier in the array.

    >>> count_repeats(np.array([5, 2, 5, 5])).tolist()
    [0, 0, 1, 2]
    """
    order = np.argsort(indices, kind="stable")
    ordered = indices[order]
    repeats = np.empty(len(indices), np.int64)
    repeats[order] = np.arange(len(indices)) - np.searchsorted(ordered, ordered)
    return repeats


@dataclass(slots=True)
class Draws:
    """The random numbers of a batch, which a transform gets.

    A sample's depend only on ``key``, its entry in ``indices``, and its entry in ``repeats``: how often the epoch has
    drawn it before (``None`` is never). ``draws[rows]`` are those of some of the samples.

    >>> draws = Draws(7, np.array([4, 9]))
    >>> bool(draws.uniform(1)[1, 0] == draws[1:].uniform(1)[0, 0])
    True
    """

    key: int
    indices: Indices
    repeats: Indices | None = None

    def __getitem__(self, rows: Any) -> Draws:
        return Draws(self.key, self.indices[rows], None if self.repeats is None else self.repeats[rows])

    def fork(self, *labels: int | str) -> Draws:
        """Return independent draws for the same samples."""
        return Draws(derive(self.key, *labels), self.indices, self.repeats)

    def uniform(self, count: int, low: Any = 0.0, high: Any = 1.0) -> NDArray[np.float64]:
        """Return ``(samples, count)`` numbers in ``[low, high)``; the same ones on every call."""
        keys = _mix(np.arange(count), np.uint64(self.key))
        counters = self.indices if self.repeats is None else self.indices + self.repeats * _REPEAT_STRIDE
        unit = (_mix(counters[:, None], keys) >> np.uint64(11)).view(np.int64) * 2.0**-53
        scaled: NDArray[np.float64] = low + unit * (high - low)
        return scaled

    def choice(self, weights: NDArray[np.float64]) -> Indices:
        """Return, for each sample, a place in ``weights``, each as likely as its weight."""
        bounds = np.cumsum(weights)
        return np.searchsorted(bounds / bounds[-1], self.uniform(1)[:, 0], side="right").astype(np.int64)


def checked_weights(weights: Any, count: int, owner: str) -> NDArray[np.float64]:
    """Return a user's weights, of which there must be one for each of ``count`` samples or datasets."""
    try:
        array = np.array(weights, np.float64)
    except (TypeError, ValueError):
        raise DataError(f"weights must be numbers, one for each {owner}; got {weights!r:.60}.") from None
    if array.shape not in ((count,), (count, 1)):
        raise DataError(f"weights has shape {array.shape}, but needs one number for each of the {count} {owner}s.")
    array = array.reshape(count)
    if len(bad := np.flatnonzero(~np.isfinite(array) | (array < 0))):
        raise DataError(f"The weight of {owner} {bad[0]} is {array[bad[0]]}, but must be a number, 0 or more.")
    if count and not array.any():
        raise DataError("All the weights are 0, so nothing can be drawn. Make one of them larger.")
    return array


def _mix(counters: NDArray[Any], keys: Any) -> NDArray[np.uint64]:
    """The SplitMix64 finaliser, a bijection of the counter for each key."""
    x: NDArray[np.uint64] = counters.astype(np.uint64) * _GOLDEN + keys
    x ^= x >> np.uint64(30)
    x *= np.uint64(0xBF58476D1CE4E5B9)
    x ^= x >> np.uint64(27)
    x *= np.uint64(0x94D049BB133111EB)
    x ^= x >> np.uint64(31)
    return x
