"""Counting the pixels of each class in masks."""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.schema import Spec

IGNORED = -(2**63)
"""Stands for the ignored pixels among a mask's counts."""


def pixel_counts(masks: NDArray[Any], spec: Spec) -> Counter[Any] | None:
    """Return the pixels of each class in stacked masks, or ``None`` if they hold something else, such as heat."""
    if masks.ndim == 4 and masks.shape[1] == spec.one_hot:
        counts = dict(enumerate(np.count_nonzero(masks > 0.5, axis=(0, 2, 3)).tolist()))
        counts[IGNORED] = max(masks[:, 0].size - sum(counts.values()), 0)
        return +Counter(counts)
    has_one_plane = masks.ndim == 3 or (masks.ndim == 4 and 1 in (masks.shape[1], masks.shape[3]))
    if not has_one_plane or not masks.size or masks.dtype.kind not in "biu":
        return None
    if masks.min() >= 0 and masks.max() < 1 << 16:
        pixels = np.bincount(masks.ravel().astype(np.intp, copy=False))
        numbers, pixels = np.flatnonzero(pixels), pixels[pixels > 0]
    else:
        numbers, pixels = np.unique(masks, return_counts=True)
    pairs = zip(numbers.tolist(), pixels.tolist(), strict=True)
    return Counter({IGNORED if number == spec.ignore_index else number: count for number, count in pairs})
