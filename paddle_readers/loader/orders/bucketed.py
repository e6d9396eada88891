"""``bucket_by``: batches of samples of similar length."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_readers.decoders.casting import describe
from paddle_readers.errors import DataError
from paddle_readers.loader.orders.base import RowOrder, checksum
from paddle_readers.randomness import Indices, derive, epoch_order

_POOL_BATCHES = 100  # Sorted together. More would pad hardly less, and would put the same samples together each time.


@dataclass(frozen=True, eq=False)
class Bucketed(RowOrder):
    """The rows of another order, sorted by length: all of them, or with ``shuffles`` a pool at a time.

    A bucket has one rank's batch size, so the order does not depend on the number of ranks.
    """

    inner: RowOrder
    lengths: Indices
    shuffles: bool

    @property
    def name(self) -> str:
        return f"{self.inner.name} buckets {checksum(self.lengths)}".strip()

    @property
    def has_repeats(self) -> bool:
        return self.inner.has_repeats

    def epoch(self, key: int, batch_size: int) -> Indices:
        if len(self.rows) != len(self.lengths):
            raise DataError(
                f"The dataset now has {len(self.rows)} samples, not {len(self.lengths)}. Make a new loader."
            )
        rows = self.inner.epoch(key, batch_size)
        if not self.shuffles or not len(rows):
            return rows[np.argsort(self.lengths[rows], kind="stable")]
        count, short = divmod(len(rows), batch_size)
        # The last pool takes the rest, since a small one would pad much.
        pools = np.minimum(np.arange(len(rows)) // (_POOL_BATCHES * batch_size), max(count // _POOL_BATCHES - 1, 0))
        rows = rows[np.lexsort((self.lengths[rows], pools))]
        # The short batch goes last. It is cut from a random place, so that drop_last does not always drop the longest.
        first = int(pools[-1]) * _POOL_BATCHES
        cut = (first + derive(key, "short batch") % (count - first + 1)) * batch_size
        buckets = np.delete(rows, slice(cut, cut + short)).reshape(count, batch_size)
        return np.concatenate([buckets[epoch_order(count, derive(key, "buckets"))].ravel(), rows[cut : cut + short]])


def length_of_value(value: Any) -> int:
    """Return the length that one value of the field to bucket by has; a whole number is a length itself."""
    if isinstance(value, int | np.integer):
        return int(value)
    try:
        return len(value)
    except TypeError:
        raise DataError(f"bucket_by needs sequences, text or lengths, not {describe(value)}.") from None
