"""The class numbers of labels that are written as text."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.decoders import Label
from paddle_readers.decoders.scalars import are_names, warn_of_lookalikes
from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.annotations.ocr_lists import are_regions

NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
NUMBERS = re.compile(rf"{NUMBER}(?:[\s,;]+{NUMBER})*")

_MOST_CLASSES = 1_000_000
_SIDECARS = {
    ".xml": "Use pr.VOC for boxes in XML files.",
    ".json": "Use pr.LabelMe with the folder of those files.",
    ".txt": "Use pr.YOLO if it holds boxes.",
    ".npy": "Use pr.SegmentationList for masks.",
}


def number_labels(
    labels: Sequence[str],
    classes: Sequence[Any] | None,
    error: Callable[[int, str], FormatError],
    check_name: Callable[[str, bool], None],
) -> tuple[NDArray[np.int64], list[Any]]:
    """Return the number of each label, and the classes that the numbers stand for.

    ``error`` makes the error for a row. ``check_name`` may refuse a name, and is told whether the classes are guessed.
    """
    numbers, names = number_each(labels, classes, check_name)
    for text, number in numbers.items():
        if isinstance(number, DataError):
            raise error(list(labels).index(text), str(number))
    return np.array([numbers[text] for text in labels], np.int64), names


def number_each(
    labels: Sequence[str], classes: Sequence[Any] | None, check_name: Callable[[str, bool], None] | None = None
) -> tuple[dict[str, int | DataError], list[Any]]:
    """Return the number or the error of each different label, in the order in which they come, and the classes."""
    given, texts = Label(classes).classes, list(dict.fromkeys(labels))
    are_numbers = not are_names(labels, NUMBERS.fullmatch)
    if given is not None and any(NUMBERS.fullmatch(str(name)) for name in given) and given != tuple(range(len(given))):
        are_numbers = False  # Such as classes=[1, 2, 3], to number them from 0.
    label = Label() if are_numbers else Label(sorted(texts) if given is None else given)
    numbers: dict[str, int | DataError] = {}
    for text in texts:
        try:
            if check_name and not are_numbers:
                if given is None:
                    _refuse_annotation(text)
                check_name(text, given is None)
            numbers[text] = _class_number(text, given) if are_numbers else int(label(text)[0])
        except DataError as cause:
            numbers[text] = cause
    good = [number for number in numbers.values() if isinstance(number, int)]
    if given is None and not are_numbers and len(good) == len(texts):
        warn_of_lookalikes(texts)
    return numbers, list(given or label.classes or range(max(good, default=-1) + 1))


def _refuse_annotation(text: str) -> None:
    if are_regions(text):
        raise DataError("expected a label, found PaddleOCR's regions of text. Use pr.OCRDetection.")
    if advice := _SIDECARS.get(posixpath.splitext(text)[1].lower()):
        raise DataError(f"expected a label, found the path {text!r:.80}. {advice}")


def _class_number(text: str, classes: Sequence[Any] | None) -> int:
    if not re.fullmatch(NUMBER, text) or not float(text).is_integer():
        raise DataError(
            f"the label {text!r:.60} is not one whole number. Mend it, or pass classes= if labels are names."
        )
    number, count = int(float(text)), _MOST_CLASSES if classes is None else len(classes)
    if not -1 <= number < count:  # -1 is the usual mark of a sample with no label.
        raise DataError(f"the label {text} is not between 0 and {count - 1}. Mend it, or list the labels in classes=.")
    return number
