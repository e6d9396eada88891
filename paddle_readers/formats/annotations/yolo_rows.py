"""The rows of YOLO's label files: a class number, and then a box or a polygon in shares of the picture's size."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from paddle_readers.errors import FormatError, warn
from paddle_readers.formats.text.encodings import encoding_of
from paddle_readers.formats.text.lines import split_lines

_MOST_CLASSES = 100_000
_SAMPLE_ROWS = 500
_OVERHANG = 0.5  # The corners of a rotated box may well lie outside the picture.
_FORM = "class x_centre y_centre width height"


@dataclass(frozen=True)
class LabelRow:
    line: int
    label: int
    values: list[float]


def label_rows(data: bytes) -> Iterator[LabelRow]:
    """Yield the numbers on each line that is not blank."""
    text = data.decode(encoding_of(data), "replace")
    for number, line in enumerate(split_lines(text.replace("\ufeff", "").rstrip("\x1a")), 1):
        if not (cells := line.split()):
            continue
        try:
            label, *values = map(float, cells)
        except ValueError:
            reason = f"expected numbers with spaces between, {_FORM!r}, but found {line.strip()!r:.80}. Mend it."
            raise FormatError(reason, line=number) from None
        if not (label.is_integer() and 0 <= label < _MOST_CLASSES):
            reason = f"the class {cells[0]:.40} is not a whole number from 0 to {_MOST_CLASSES - 1:,}. Write {_FORM!r}."
            raise FormatError(reason, line=number)
        yield LabelRow(number, int(label), values)


@dataclass(frozen=True)
class RowForm:
    """How many numbers a box's keypoints take, and whether a polygon ends in a confidence, as predictions do."""

    keypoints: int = 0
    has_confidence: bool = False

    @classmethod
    def of(cls, files: Iterable[bytes], keypoints: int, path: str) -> RowForm:
        """Return the dialect of a sample of files, where nothing states the ``keypoints``; one row cannot tell."""
        rows = list(islice(_values(files), _SAMPLE_ROWS))
        long = [values for values in rows if len(values) > 5]
        if not keypoints and long and _have_visibilities(long):
            keypoints = len(long[0]) - 4
        if keypoints:
            return cls(keypoints)
        if 2 * sum(map(_is_like_a_pose, long)) > len(long) and len(set(map(len, long))) == 1:
            warn(
                f"{path}: rows of {len(long[0]) + 1} numbers are read as polygons, but look like boxes with keypoints. "
                "If they are, state their kpt_shape in a data.yaml."
            )
        has_confidence = 2 * sum(len(values) % 2 for values in long) > len(long) > 1
        if has_confidence or any(len(values) == 5 and 0 <= values[4] <= 1 for values in rows):
            warn(f"{path}: rows have one number too many. The last is taken for a confidence, and is not used.")
        return cls(0, has_confidence)

    def shape(self, row: LabelRow) -> list[float]:
        """Return the four numbers of a row's box, or those of its polygon."""
        values, count = row.values, len(row.values)
        if count in (4, 5, 4 + self.keypoints, 5 + self.keypoints):
            shape, extra = values[:4], values[4:] if count == 5 else values[4 + self.keypoints :]
        elif self.keypoints:
            raise _error(row, f"it has {count + 1} numbers, but a box with its keypoints has {5 + self.keypoints}.")
        elif count >= 6 and (count % 2 == 0 or self.has_confidence):
            shape, extra = values[: count - count % 2], values[count - count % 2 :]
        else:
            expected = f"Expected {_FORM!r}, or a class and three or more pairs of x and y."
            raise _error(row, f"it has {count + 1} number{'s' * bool(count)}. {expected}")
        for value in shape:
            if not -_OVERHANG <= value <= 1 + _OVERHANG:
                advice = "Divide pixels by the picture's width and height."
                raise _error(row, f"its coordinates must be between 0 and 1, but one is {value:g}. {advice}")
        if extra and not 0 <= extra[0] <= 1:
            raise _error(row, f"its last number, {extra[0]:g}, is no confidence between 0 and 1. Remove it.")
        return shape


def corners(shape: Sequence[float]) -> tuple[float, float, float, float]:
    """Return the corners of a box, or of the box around a polygon."""
    if len(shape) > 4:
        xs, ys = shape[0::2], shape[1::2]
        return min(xs), min(ys), max(xs), max(ys)
    x, y, width, height = shape
    return x - width / 2, y - height / 2, x + width / 2, y + height / 2


def _error(row: LabelRow, reason: str) -> FormatError:
    return FormatError(reason, line=row.line)


def _values(files: Iterable[bytes]) -> Iterator[list[float]]:
    for data in files:
        with suppress(FormatError):
            yield from (row.values for row in islice(label_rows(data), 20))


def _have_visibilities(rows: Sequence[Sequence[float]]) -> bool:
    """Tell rows in which each point after the box has a third number of 0, 1 or 2."""
    count = len(rows[0])
    if (count - 4) % 3 or any(len(values) != count for values in rows):
        return False
    marks = {mark for values in rows for mark in values[6::3]}
    # A polygon along the picture's edge has zeros and ones too, but not always in the same places.
    return marks <= {0, 1, 2} and (2 in marks or count % 2 == 1 or len(rows) >= 5)


def _is_like_a_pose(values: Sequence[float]) -> bool:
    """Tell a row whose first four numbers, as a box in the picture, hold all later points but not their own second."""
    x1, y1, x2, y2 = corners(values[:4])

    def is_inside(x: float, y: float) -> bool:
        return x1 - 0.02 <= x <= x2 + 0.02 and y1 - 0.02 <= y <= y2 + 0.02

    if min(x1, y1) < -0.02 or max(x2, y2) > 1.02 or is_inside(*values[2:4]):
        return False
    layouts = (zip(values[4::step], values[5::step], strict=False) for step in (2, 3))
    return any(all(is_inside(x, y) or x == y == 0 for x, y in points) for points in layouts)
