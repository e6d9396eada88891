"""The texts in PaddleOCR's files for recognition, and its dictionaries of characters."""

from __future__ import annotations

import os
import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.formats.annotations.ocr_lists import LabelFile
from paddle_readers.formats.columns import Column, Values
from paddle_readers.formats.storage import existing_file
from paddle_readers.formats.text.lines import read_lines
from paddle_readers.randomness import Indices

_SIZE = re.compile(r"\d+\t\d+")  # The width and height, which PaddleOCR's MultiScaleDataSet wants after the text.


class TextColumn(Column):
    """The text on each line of a label file."""

    def __init__(self, file: LabelFile) -> None:
        self._file = file

    def __len__(self) -> int:
        return len(self._file.labels)

    def take(self, rows: Indices) -> Values:
        return [self._text(row) for row in rows.tolist()]

    def origin(self, row: int) -> str:
        return self._file.listing.origin(row)

    def _text(self, row: int) -> str:
        text, _, rest = (self._file.labels[row] or "").partition("\t")
        if (rest := rest.strip()) and not _SIZE.fullmatch(rest):
            raise self._file.error(row, f"a second tab and {rest!r:.60} follow the text. Remove the tab, or both.")
        if not text:
            raise self._file.error(row, "no text follows the path. Add a tab and the text, or delete the line.")
        return text


class Dictionary:
    """Characters as PaddleOCR's CTC encoder numbers them: from 1, with a space at the end unless it is listed.

    >>> dictionary = Dictionary(["a", "b"])
    >>> dictionary.classes, dictionary.encode("b a").tolist()
    (['', 'a', 'b', ' '], [2, 3, 1])
    """

    def __init__(self, charset: StrPath | Iterable[str]) -> None:
        if isinstance(charset, str | os.PathLike):
            self._name, characters = os.fspath(charset), _read_characters(charset)
        else:
            self._name, characters = "charset=", list(charset) if isinstance(charset, Iterable) else []
            if not characters or not all(isinstance(entry, str) and len(entry) == 1 for entry in characters):
                raise DataError(f"charset is a dictionary file or a list of single characters, not {charset!r:.60}.")
        self.classes = ["", *characters, *[" "] * (" " not in characters)]
        self._numbers = {character: number for number, character in enumerate(self.classes)}  # The last one counts.

    def encode(self, text: str) -> NDArray[np.int64]:
        """Return the number of each character."""
        try:
            return np.array([self._numbers[character] for character in text], np.int64)
        except KeyError as error:
            lacking = f"{error.args[0]!r} (U+{ord(error.args[0]):04X})"
            raise DataError(
                f"the text {text!r:.60} has {lacking}, which is not in {self._name}. Add it there, or mend the text."
            ) from None


def _read_characters(path: StrPath) -> Sequence[str]:
    """Every line takes a number, an empty one too, so that the numbers are PaddleOCR's."""
    try:
        lines = read_lines(file := existing_file(path)).lines
    except FileNotFoundError as error:
        error.strerror = "charset is a dictionary file, or a list of characters such as list('abc'). No such file"
        raise
    if 2 * sum(len(line) == 1 for line in lines) <= sum(map(bool, lines)):
        found = f"found {max(lines, key=len)!r:.60}" if any(lines) else "but it is empty"
        raise FormatError(f"expected one character on each line, {found}. Pass PaddleOCR's dictionary.", file)
    return lines
