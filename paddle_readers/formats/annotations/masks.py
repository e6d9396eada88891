"""Masks drawn from outlines, and outlines traced from masks.

A pixel belongs to a polygon if its centre does. So a mask agrees with the box around the same outline, and drawing
and then flipping gives what flipping and then drawing does.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError
from paddle_readers.formats.annotations.objects import Floats, Outline, moved

MAX_RUNS = 200_000

_EDGES_AT_ONCE = 1024  # Each may cross every row.


def draw_mask(
    outlines: Sequence[Outline], values: Sequence[int], size: tuple[int, int], placing: Floats | None = None
) -> NDArray[Any]:
    """Return a mask of zeros in which each outline in turn is filled with its value; it is uint8 if they all fit.

    ``size`` is the height and width, and ``placing`` a matrix from the outlines' ``(x, y, 1)`` to the mask's.

    >>> draw_mask([[np.array([[1, 0], [3, 0], [3, 1], [1, 1]])]], [7], (2, 4)).tolist()
    [[0, 7, 7, 0], [0, 0, 0, 0]]
    """
    mask = np.zeros(size, np.uint8 if all(0 <= value <= 255 for value in values) else np.int32)
    for outline, value in zip(outlines, values, strict=True):
        for polygon in outline:
            if len(polygon) > 2:
                _fill(mask, polygon if placing is None else moved(polygon, placing), value)
    return mask


def trace(bitmap: NDArray[np.bool_]) -> list[Floats]:
    """Return polygons without holes that together cover exactly the true pixels.

    >>> [polygon.tolist() for polygon in trace(np.array([[False, True], [False, True]]))]
    [[[1.0, 0.0], [1.0, 2.0], [2.0, 2.0], [2.0, 0.0]]]
    """
    changes = np.diff(bitmap, axis=1, prepend=False, append=False)
    if np.count_nonzero(changes) > 2 * MAX_RUNS:
        raise DataError(f"its mask has more than the limit of {MAX_RUNS:,} runs of pixels. Remove the speckles.")
    rows, columns = np.nonzero(changes)
    strips: list[list[list[int]]] = []  # Each has one run in each of some consecutive rows.
    above: list[list[list[int]]] = []
    current: list[list[list[int]]] = []
    for row, start, stop in zip(rows[::2].tolist(), columns[::2].tolist(), columns[1::2].tolist(), strict=True):
        if current and current[-1][-1][0] != row:
            above, current = current[::-1] if current[-1][-1][0] == row - 1 else [], []
        while above and above[-1][-1][2] <= start:
            above.pop()
        if above and above[-1][-1][1] < stop:
            current.append(above.pop())
        else:
            strips.append([])
            current.append(strips[-1])
        current[-1].append([row, start, stop])
    return [np.concatenate([_side(runs, 1), _side(runs, 2)[::-1]]) for runs in map(np.array, strips)]


def _side(runs: NDArray[np.int64], column: int) -> Floats:
    """Return the corners of the steps down one side of a strip."""
    steps = runs[np.flatnonzero(np.diff(runs[:, column], prepend=-1))]
    levels = np.append(steps[:, 0], runs[-1, 0] + 1).repeat(2)[1:-1]
    return np.column_stack([steps[:, column].repeat(2), levels]).astype(np.float64)


def _fill(mask: NDArray[Any], polygon: Floats, value: int) -> None:
    """Fill the pixels that have an odd number of edges to the left of their centre."""
    starts = np.asarray(polygon, np.float64) - 0.5  # Centres are then at whole numbers.
    cells = np.ceil(starts).clip(0, mask.shape[::-1]).astype(np.intp)
    (left, top), (right, bottom) = cells.min(axis=0), cells.max(axis=0)
    steps, next_rows = np.roll(starts, -1, axis=0) - starts, np.roll(cells[:, 1], -1)
    first_rows, counts = np.minimum(cells[:, 1], next_rows), np.abs(cells[:, 1] - next_rows)
    crossings = np.zeros((bottom - top, right - left + 1), np.uint8)
    for first in range(0, len(starts), _EDGES_AT_ONCE):
        some = counts[first : first + _EDGES_AT_ONCE]
        edges = np.repeat(np.arange(first, first + len(some)), some)
        rows = first_rows[edges] + np.arange(len(edges)) - np.repeat(np.cumsum(some) - some, some)
        x = starts[edges, 0] + (rows - starts[edges, 1]) / steps[edges, 1] * steps[edges, 0]
        np.bitwise_xor.at(crossings, (rows - top, np.ceil(x).clip(left, right).astype(np.intp) - left), 1)
    mask[top:bottom, left:right][np.bitwise_xor.accumulate(crossings, axis=1)[:, :-1].view(bool)] = value
