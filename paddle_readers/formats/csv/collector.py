"""The rows of a table, gathered into one matrix without ever holding them twice."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError, warn
from paddle_readers.formats.csv.doubts import rounding_of
from paddle_readers.formats.csv.numbers import NumberStyle, changed_by_float32, has_large
from paddle_readers.randomness import Indices

KEEP_LABEL = "Pass label_dtype='float64' to keep it."

Blame = Callable[[int, int, str], DataError]
"""Makes the error for a line or row, one of the chosen columns, and a reason."""


@dataclass(frozen=True)
class Matrix:
    """``labels`` are floats, or else places in ``label_texts``. ``error`` blames the first row with one of those."""

    feature_names: tuple[str, ...]
    features: NDArray[np.float32]
    labels: NDArray[Any] | None
    label_texts: list[str] | None
    style: NumberStyle
    error: Callable[[int, str], DataError]


class TableCollector:
    """Takes features as float64, and then any label as float64 or as text."""

    def __init__(self, feature_names: tuple[str, ...]) -> None:
        self._names = feature_names
        self._features, self._labels = bytearray(), bytearray()  # These grow in place, unlike a joined array.
        self._label_dtype: np.dtype[Any] | None = None
        self._texts: dict[str, int] = {}
        self._first_seen: list[tuple[Indices, Blame]] = []
        self._has_warned = False

    def __len__(self) -> int:
        return len(self._features) // (4 * len(self._names))

    def add(self, columns: Sequence[NDArray[Any]], lines: Indices, blame: Blame) -> None:
        """Append some rows, which are on these lines."""
        width = len(self._names)
        numbers = self._narrowed([column for column in columns if column.dtype.kind == "f"], lines, blame)
        self._features += numbers[:width].T.tobytes()
        if len(columns) > width:
            labels = numbers[width] if len(numbers) > width else self._numbered(columns[width], lines, blame)
            self._labels += labels.tobytes()
            self._label_dtype = labels.dtype

    def matrix(self, style: NumberStyle) -> Matrix:
        """Return all the rows."""
        features = np.frombuffer(self._features, np.float32).reshape(-1, len(self._names))
        labels = None if self._label_dtype is None else np.frombuffer(self._labels, self._label_dtype)
        texts = list(self._texts) if self._label_dtype == np.int32 else None
        return Matrix(self._names, features, labels, texts, style, self._label_error)

    def _narrowed(self, columns: Sequence[NDArray[Any]], lines: Indices, blame: Blame) -> NDArray[np.float32]:
        with np.errstate(over="ignore"):
            numbers = np.array(columns, np.float32)
        if not (is_finite := np.isfinite(numbers)).all():
            row, column = np.argwhere(~is_finite.T)[0].tolist()
            reason = f"{numbers[column, row]} as float32 would spoil training. Mend or remove the row."
            raise blame(int(lines[row]), column, reason)
        if not self._has_warned and has_large(numbers) and (is_changed := changed_by_float32(np.array(columns))).any():
            row, column = np.argwhere(is_changed.T)[0].tolist()
            advice = "If it is an id or a date, leave it out with features=, or subtract an offset in a DataFrame."
            advice = advice if column < len(self._names) else KEEP_LABEL
            warn(str(blame(int(lines[row]), column, f"{rounding_of(columns[column][row])} {advice}")))
            self._has_warned = True
        return numbers

    def _numbered(self, texts: NDArray[Any], lines: Indices, blame: Blame) -> NDArray[np.int32]:
        known, cells = len(self._texts), texts.tolist()
        for cell in dict.fromkeys(cells):
            self._texts.setdefault(cell, len(self._texts))
        places = np.fromiter(map(self._texts.__getitem__, cells), np.int32, len(cells))
        if len(self._texts) > known:
            found, rows = np.unique(places, return_index=True)
            self._first_seen.append((lines[rows[found >= known]], blame))
        return places

    def _label_error(self, place: int, reason: str) -> DataError:
        line, blame = [(line, blame) for lines, blame in self._first_seen for line in lines.tolist()][place]
        return blame(line, len(self._names), reason)
