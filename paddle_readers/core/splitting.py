"""Dividing a dataset's rows into parts."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from paddle_readers.errors import DataError
from paddle_readers.randomness import Indices, derive, epoch_order


def split_rows(length: int, fractions: Sequence[float], seed: int, labels: Any, shuffle: bool) -> list[Indices]:
    """Return disjoint, sorted parts of ``range(length)``: random, with a share of every label, or consecutive."""
    sizes = np.diff(np.round(np.cumsum([0, *_shares(fractions, length)]) * length)).astype(np.int64)
    if not shuffle:
        if labels is not None:
            raise DataError("Consecutive pieces cannot be stratified. Leave out stratify, or shuffle=False.")
        return np.split(np.arange(length, dtype=np.int64), np.cumsum(sizes)[:-1])
    order = epoch_order(length, derive(seed, "split"))
    if labels is not None:
        order = order[np.argsort(_class_numbers(labels, length)[order], kind="stable")]
    # Each part takes evenly spaced places in the order, so it takes its share of each run of one label.
    places = np.concatenate([(np.arange(size) + 0.5) / max(size, 1) for size in sizes])
    owners = np.repeat(np.arange(len(sizes)), sizes)[np.argsort(places, kind="stable")]
    return [np.sort(order[owners == part]) for part in range(len(sizes))]


def _shares(fractions: Sequence[float], length: int) -> list[float]:
    given = np.asarray(fractions, float)
    are_counts = given.sum() == length and (given % 1 == 0).all()
    if given.ndim == 1 and given.size and (given >= 0).all() and (are_counts or np.isclose(given.sum(), 1)):
        return list(given / (given.sum() or 1))
    raise DataError(
        f"split needs fractions that add up to 1, such as [0.9, 0.1], or counts that add up to {length}; "
        f"got {fractions!r}."
    )


def _class_numbers(labels: Any, length: int) -> Indices:
    values = np.asarray(labels)
    if values.size != length:
        raise DataError(f"stratify needs one label for each of the {length} samples, but has shape {values.shape}.")
    return np.unique(values.reshape(-1), return_inverse=True)[1]
