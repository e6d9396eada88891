"""Clips of skeletons, packed without their padding."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError
from paddle_readers.formats.cache.entries import CacheEntry
from paddle_readers.formats.columns import Column
from paddle_readers.randomness import Indices

_MOST_BODIES = 5  # A longer axis beside one of two is that of the frames.


@dataclass(slots=True)
class Clips:
    """A batch of clips, as runs of one array whose first row is zeros, so that sampling them is one gather.

    ``numbers`` tell the clips apart.
    """

    rows: NDArray[Any]
    starts: Indices
    lengths: Indices
    numbers: Indices

    @classmethod
    def pack(cls, clips: Sequence[NDArray[Any]], numbers: Indices) -> Clips:
        """Return clips whose rows have one shape, packed."""
        lengths = np.array([len(clip) for clip in clips], np.int64)
        rows = np.concatenate([np.zeros((1, *clips[0].shape[1:]), clips[0].dtype), *clips])
        return cls(rows, 1 + np.cumsum(lengths) - lengths, lengths, numbers)

    def gather(self, places: Indices) -> NDArray[Any]:
        """Return the rows at ``(clips, count)`` places, and zeros for a place past its clip's end."""
        rows = places + self.starts[:, None]
        rows *= places < self.lengths[:, None]
        return self.rows.take(rows, 0)


class ClipColumn(Column):
    """The clips in a cache entry of ``rows``, ``starts`` and ``lengths``. It gives ``Clips``, and copies no rows."""

    def __init__(self, entry: CacheEntry) -> None:
        self._entry = entry

    def __len__(self) -> int:
        return len(self._entry.arrays["starts"])

    def take(self, rows: Indices) -> Any:
        arrays = self._entry.arrays
        return Clips(arrays["rows"], arrays["starts"][rows], arrays["lengths"][rows], rows)


def as_bodies(clips: NDArray[Any], bodies: int | None = None) -> NDArray[Any]:
    """Return stacked clips as ``(clips, frames, bodies, joints, 3)``; ``bodies`` is the count in a flat frame."""
    shape = clips.shape[1:]
    if len(shape) == 4 and shape[0] == 3 and shape[-1] in (1, 2):  # ST-GCN's order.
        clips = clips.transpose(0, 2, 4, 3, 1)
    elif len(shape) == 4 and shape[0] == 2 and shape[1] > _MOST_BODIES:  # PYSKL's order, with the bodies first.
        clips = clips.swapaxes(1, 2)
    elif len(shape) == 2 and shape[1] % (3 * (bodies or 1)) == 0:
        bodies = bodies or (1 if shape[1] % 6 else 2)
        clips = clips.reshape(len(clips), shape[0], bodies, shape[1] // bodies // 3, 3)
    elif len(shape) == 3 and shape[2] == 3:
        clips = clips[:, :, None]
    elif len(shape) == 3 and shape[2] % 3 == 0 and shape[1] <= 2:
        clips = clips.reshape(*clips.shape[:3], shape[2] // 3, 3)
    if clips.ndim != 5 or clips.shape[-1] != 3 or 0 in clips.shape[2:]:
        raise DataError(
            f"a clip has shape {shape}. Expected (frames, bodies × joints × 3), such as (300, 150), "
            "or (frames, bodies, joints, 3)."
        )
    return clips


def present_rows(clips: NDArray[Any]) -> tuple[NDArray[Any], Indices]:
    """Return a row for each body of ``as_bodies`` that is not all zeros, and how many of them each clip has."""
    count, frames, bodies, joints, _ = clips.shape
    rows = clips.reshape(count, frames * bodies, joints * 3)
    is_present = (rows != 0).any(axis=2)
    return rows[is_present], is_present.sum(axis=1, dtype=np.int64)
