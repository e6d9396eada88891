"""Reading all the rows of a dataset in the calling thread."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.passes import fresh_key
from paddle_readers.core.rows.base import Rows
from paddle_readers.cost import Work
from paddle_readers.errors import SampleError
from paddle_readers.randomness import Draws, Indices
from paddle_readers.workers.prefetch import in_background

_PIECE_BYTES = 8 << 20  # From 4 MiB on, numpy asks for huge pages.
_MOST_SAMPLES = {Work.LIGHT: 8192, Work.RELEASES_GIL: 32, Work.PYTHON: 1024}


def read_all(rows: Rows) -> Iterator[Batch]:
    """Yield every sample in order, in pieces."""
    return in_pieces(rows, np.arange(len(rows), dtype=np.int64), fresh_key(rows))


def read_lazily(rows: Rows, order: Indices, key: int) -> Iterator[Batch]:
    """Yield the samples for a reader. Users' code runs no sooner than they expect, and the rest is loaded ahead."""
    cost = rows.cost
    if cost.is_sample_by_sample:
        return in_pieces(rows, order, key, most=1)
    if not cost.draws_globally and (cost.work is Work.RELEASES_GIL or len(order) > _MOST_SAMPLES[Work.LIGHT]):
        return in_background(lambda: in_pieces(rows, order, key), 2)
    return in_pieces(rows, order, key)


def in_pieces(rows: Rows, order: Indices, key: int, most: int | None = None) -> Iterator[Batch]:
    """Load an order in pieces that grow from one sample, so that the first comes at once and the rest cheaply."""
    start, size, most = 0, 1, most or _MOST_SAMPLES[rows.cost.work]
    while start < len(order):
        indices = order[start : start + size]
        try:
            piece = rows.load(indices, Draws(key, indices))
        except SampleError:
            if size == 1:
                raise
            size = most = 1  # The samples before the bad one are still due.
            continue
        start += size
        if most > 1:
            sample_bytes = sum(getattr(values[0], "nbytes", 0) for values in piece.columns.values())
            size = min(4 * size, most, 1 + _PIECE_BYTES // max(sample_bytes, 1))
        yield piece
