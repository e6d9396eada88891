"""Checking masks: the pixels of each class, and whether a mask fits its picture."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.batch import Batch
from paddle_readers.core.rows.base import Rows
from paddle_readers.decoders import Image, Mask
from paddle_readers.diagnose.doubts import Doubt, Doubts
from paddle_readers.diagnose.placement import spelled
from paddle_readers.diagnose.report import Problem
from paddle_readers.diagnose.stored import Stored, stored, stored_path
from paddle_readers.formats.contents import is_file_value, read_contents
from paddle_readers.formats.npy import is_numpy_file, parse_npy
from paddle_readers.randomness import Indices
from paddle_readers.schema import Spec, first_with_role
from paddle_readers.transforms.pictures import size_of_picture

IGNORED = -(2**63)
"""Stands for the ignored pixels among a mask's counts."""

Sides = tuple[int, ...]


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


@dataclass(frozen=True)
class MaskChecks:
    """Compares each mask in ``specs`` with the first image. A stream has no ``rows``, so only its values are seen."""

    specs: Mapping[str, Spec]
    rows: Rows | None

    def run(self, batch: Batch, ids: Indices, doubts: Doubts) -> Iterator[Problem]:
        """Yield the problems of a loaded batch, and add to ``doubts``."""
        specs = {name: spec for name, spec in self.specs.items() if name in batch.columns}
        if (image := first_with_role(specs, ["image"])) is None:
            return
        for number, name in enumerate(name for name, spec in specs.items() if spec.role == "mask"):
            # A model may want its masks smaller than its pictures.
            is_chosen = specs[name].history.is_mapped or getattr(specs[name].history.decoder, "size", None)
            for position, index in enumerate(ids.tolist()):
                given = [_size(batch.columns[field][position], specs[field]) for field in (image, name)]
                own = [_own_size(stored(self.rows, index, role)) for role in ("image", "mask") if number == 0]
                if (sizes := _known(own)) and _differ_in_shape(*sizes):
                    yield self._misfit(index, name, *sizes, is_first=True)
                elif not is_chosen and (sizes := _known(given)) and sizes[0] != sizes[1]:
                    if _differ_in_shape(*sizes) and not _known(own):
                        yield self._misfit(index, name, *sizes, is_first=number == 0)
                    else:
                        doubts.add(Doubt.MASK_SIZE, index, f"{self._both(index, name, *sizes, number == 0)}.")

    def _misfit(self, index: int, name: str, picture: Sides, mask: Sides, is_first: bool) -> Problem:
        advice = (
            "If the photo is turned by its EXIF data, turn the mask too."
            if not _differ_in_shape(picture, mask[::-1])
            else "Pair it with the right picture, or draw it again."
        )
        message = f"{self._both(index, name, picture, mask, is_first)}. {advice}"
        path = stored_path(self.rows, index, "mask") if is_first else None
        return Problem(index, name, message, "mask that does not fit", path)

    def _both(self, index: int, name: str, picture: Sides, mask: Sides, is_first: bool) -> str:
        called = (is_first and stored_path(self.rows, index, "mask")) or f"the mask in field {name!r}"
        other = stored_path(self.rows, index, "image") or "its picture"
        return f"{called} is {spelled(mask)}, but {other} is {spelled(picture)}"


def _known(sizes: list[Sides | None]) -> tuple[Sides, Sides] | None:
    return (sizes[0], sizes[1]) if sizes and sizes[0] and sizes[1] else None


def _differ_in_shape(one: Sides, other: Sides) -> bool:
    """Tell whether two sizes are further from one proportion than rounding by a pixel explains."""
    return abs(one[0] * other[1] - one[1] * other[0]) > max(sum(one), sum(other))


def _size(value: Any, spec: Spec) -> Sides | None:
    try:
        return size_of_picture(tuple(np.shape(value)), spec)
    except ValueError:
        return None


def _own_size(found: Stored | None) -> Sides | None:
    """Return the size that a picture or mask has before its decoder resizes it."""
    from paddle_readers.formats.frames import read_frame  # Brings Pillow and OpenCV.

    if found is None or type(found.field.decoder) not in (Image, Mask):
        return None
    raw = found.raw
    try:
        if is_file_value(raw):
            data, name = read_contents(raw)
            if not is_numpy_file(data):
                return read_frame(data).size
            raw = parse_npy(data, name)
    except (OSError, ValueError):
        return None
    return _size(raw, Spec(found.field.role, layout="HWC"))
