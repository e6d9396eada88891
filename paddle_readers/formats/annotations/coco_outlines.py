"""COCO's ``segmentation`` as polygons, whether it is written as such or as the runs of a mask (RLE)."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError
from paddle_readers.formats.annotations.objects import Floats

_MOST_PIXELS = 150_000_000
_LONGEST_RUN_BITS = 60


def read_outline(segmentation: Any) -> list[Floats]:
    """Return the polygons that have three corners or more.

    >>> read_outline([[0, 0, 4, 0, 4, 2]])[0].tolist()
    [[0.0, 0.0], [4.0, 0.0], [4.0, 2.0]]
    >>> read_outline({"size": [2, 3], "counts": [2, 4]})[0].tolist()
    [[1.0, 0.0], [1.0, 2.0], [3.0, 2.0], [3.0, 0.0]]
    """
    try:
        polygons = _polygons(segmentation or [])
    except (ValueError, TypeError, KeyError, OverflowError):
        polygons = None
    if polygons is None or not all(np.isfinite(polygon).all() for polygon in polygons):
        raise DataError(
            f"its segmentation is {segmentation!r:.80}, which is neither polygons of x and y nor the runs of a mask. "
            "Mend it, or delete it."
        )
    return [polygon for polygon in polygons if len(polygon) > 2]


def _polygons(segmentation: Any) -> list[Floats]:
    parts = segmentation if isinstance(segmentation, list) else [segmentation]
    is_one = not any(isinstance(part, dict) or (isinstance(part, list) and len(part) != 2) for part in parts)
    polygons: list[Floats] = []
    for part in [parts] if is_one else parts:  # Some tools leave out the outer list, or write each corner as a pair.
        polygons += _traced(_mask(part)) if isinstance(part, dict) else [np.array(part, float).reshape(-1, 2)]
    return polygons


def _mask(encoded: dict[str, Any]) -> NDArray[np.uint8]:
    height, width = map(int, encoded["size"])
    counts = encoded["counts"]
    runs = _unpacked(counts) if isinstance(counts, str) else list(map(int, counts))
    if not 0 <= sum(runs) == height * width <= _MOST_PIXELS or min(runs, default=0) < 0:
        raise ValueError("the runs do not fill the mask")
    return np.repeat((np.arange(len(runs)) % 2).astype(np.uint8), runs).reshape(width, height).T


def _unpacked(text: str) -> list[int]:
    """Each character has five bits of a signed number, and a sixth that says that more follow.

    From the fourth on, a number is the difference from the run two places before.
    """
    runs: list[int] = []
    number = bits = 0
    for code in (ord(char) - ord("0") for char in text):
        if not 0 <= code < 64 or bits > _LONGEST_RUN_BITS:
            raise ValueError("not a run")
        number, bits = number | (code & 31) << bits, bits + 5
        if code < 32:
            runs.append(number - (1 << bits if code & 16 else 0) + (runs[-2] if len(runs) > 2 else 0))
            number = bits = 0
    return runs


def _traced(mask: NDArray[np.uint8]) -> list[Floats]:
    """Return polygons along the edges of the pixels. A hole is reached by a cut of no width."""
    import cv2

    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(mask))
    if not width:
        return []
    # OpenCV runs through the centres of the outermost pixels. At twice the size, those round to the edges.
    doubled = mask[top : top + height, left : left + width].repeat(2, 0).repeat(2, 1)
    contours, family = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings = [(contour[:, 0] + 1) // 2 + [left, top] for contour in contours]
    rings = [ring[(ring != np.roll(ring, 1, 0)).any(axis=1)] for ring in rings]
    parents = family[0, :, 3].tolist()
    for hole, parent in zip(rings, parents, strict=True):
        if parent >= 0:
            outer = rings[parent]
            nearest = int(np.square(outer - hole[0]).sum(axis=1).argmin())
            rings[parent] = np.concatenate([outer[: nearest + 1], hole, hole[:1], outer[nearest:]])
    return [ring.astype(float) for ring, parent in zip(rings, parents, strict=True) if parent < 0]
