"""The boxes of many small files in a few arrays, which are quick to send to a worker."""

from __future__ import annotations

from array import array
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError


class Box(NamedTuple):
    """An object's corners and class, and the number of its line or its place in the file."""

    x1: float
    y1: float
    x2: float
    y2: float
    label: int
    number: int
    is_left_out: bool = False


class PackedBoxes:
    """The boxes of each file, or the error that reading it gave."""

    def __init__(self, files: Iterable[Iterable[Box] | FormatError]) -> None:
        values, ends = array("d"), [0]
        self._faults: dict[int, tuple[str, int | None]] = {}
        for row, boxes in enumerate(files):
            if isinstance(boxes, FormatError):
                self._faults[row] = boxes.reason, boxes.line
            else:
                for box in boxes:
                    values.extend(box)
            ends.append(len(values) // len(Box._fields))
        table = np.frombuffer(values).reshape(-1, len(Box._fields))
        self._corners, self._marks = table[:, :4].copy(), table[:, 4:].astype(np.int32)
        self._ends = np.array(ends)

    @property
    def class_count(self) -> int:
        """One more than the largest label."""
        return int(self._marks[:, 0].max(initial=-1)) + 1

    def of(
        self, row: int, path: str
    ) -> tuple[NDArray[np.float64], NDArray[np.int64], NDArray[np.int64], NDArray[np.bool_]]:
        """Return one file's corners, labels, numbers and what is left out, or raise its error for that path."""
        if row in self._faults:
            reason, line = self._faults[row]
            raise FormatError(reason, path, line)
        span = slice(self._ends[row], self._ends[row + 1])
        labels, numbers, left_out = self._marks[span].T.astype(np.int64)
        return self._corners[span].copy(), labels, numbers, left_out > 0
