"""Texts and their labels, from a tab-separated list."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from contextlib import suppress
from itertools import islice
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.dataset import Dataset
from paddle_readers.core.field import Field
from paddle_readers.datasets.images.labels import number_each
from paddle_readers.decoders import Label, Text
from paddle_readers.decoders.base import Decoder
from paddle_readers.errors import DataError, FormatError, StrPath, warn
from paddle_readers.formats.columns import ArrayColumn, Values, object_array
from paddle_readers.formats.storage import Listing, Location, StorageOptions, existing, is_folder
from paddle_readers.formats.text.labelled import (
    LABEL_NAME,
    LabelledLines,
    Place,
    columns_of,
    read_labelled,
    require_labels,
)
from paddle_readers.formats.text.lines import TextFile
from paddle_readers.randomness import Indices

_SENTENCE_LENGTH = 8


class TextList(Dataset):
    """The ``text`` and ``label`` of each line of a tab-separated file, in memory. Quotes are ordinary characters.

    ``label`` and ``text`` are columns: a number, such as 0 or -1, or a name in the header. The text is by default
    the one other column that is not numbers or ids. With ``label=None`` there are texts alone. Labels that are numbers
    are kept; names are numbered by their place in ``classes``, by default in sorted order. A bad line is an error
    when its sample is loaded.

    >>> import pathlib, tempfile
    >>> path = pathlib.Path(tempfile.mkdtemp(), "news.tsv")
    >>> _ = path.write_text("sport\\tThe home team won\\nmoney\\tPrices are up\\n")
    >>> news = TextList(path)
    >>> news[0], news.classes
    (('The home team won', array([1])), ['money', 'sport'])
    """

    def __init__(
        self,
        file: StrPath,
        label: Place | None = 0,
        *,
        classes: Sequence[Any] | None = None,
        text: Place | None = None,
        header: bool | Literal["auto"] = "auto",
        encoding: str | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        if header not in ("auto", True, False):
            raise DataError(f"header must be True, False or 'auto', not {header!r}.")
        source = TextFile(existing(file, storage_options), encoding)
        if is_folder(source.path):
            raise FormatError("this is a folder. Pass one list in it, or join several with pr.concat.", source.path)
        columns, entries = read_labelled(source, label, text, header)
        self.encoding = source.encoding
        self.classes: list[Any] | None = None
        listing = Listing(source.path.name, np.array(entries.lines, np.int64))
        fields = {"text": _field(object_array(entries.texts), Text(), entries.faults, source.path, listing)}
        if label is not None:
            labels = [cell for cell in entries.labels if cell]
            try:
                require_labels(columns, labels, entries.texts, classes is not None)
            except DataError as error:
                raise FormatError(str(error), source.path) from None
            numbers, self.classes = number_each(labels, classes)
            if classes is None and -1 in numbers.values():
                warn(f"{source.path} has the label -1, which means no label. If it is a class, list it in classes=.")
            fields["label"] = _label_field(entries, numbers, source.path, listing)
        super().__init__(fields)


def open_text_list(path: Location) -> TextList | None:
    """Return the list in a file whose first lines are sentences and a few short labels, and ``None`` for any other."""
    with suppress(DataError):
        blocks = islice(TextFile(path).blocks(1 << 15), 2)
        lines = [line for block in blocks for line in block.lines if line.strip()]
        named: list[Place] = [name for name in "".join(lines[:1]).split("\t") if LABEL_NAME.fullmatch(name)]
        for label in [*named, 0, -1]:
            if _are_labelled_sentences(lines, label):
                return TextList(path, label)
    return None


def _are_labelled_sentences(lines: Sequence[str], label: Place) -> bool:
    try:
        columns = columns_of(lines, label, None, "auto")
    except DataError:
        return False
    pairs = []
    for line in lines[columns.start :]:
        with suppress(DataError):
            pairs.append(columns.split(line))
    if columns.width > (3 if isinstance(label, str) else 2) or 2 * len(pairs) <= len(lines):
        return False
    texts, labels = zip(*pairs, strict=True)
    letters = sum(sum(map(str.isalpha, text)) for text in texts)
    are_classes = 2 * len(set(labels)) <= len(labels) and not any("." in label for label in labels)
    return are_classes and letters >= _SENTENCE_LENGTH * len(texts) and 2 * len(set(texts)) > len(set(labels)) + 2


class _Listed(ArrayColumn):
    """Values from the lines of a file, some of which have a fault instead."""

    def __init__(self, values: NDArray[Any], faults: Mapping[int, str], path: Location, listing: Listing) -> None:
        super().__init__(values)
        self._faults, self._path, self._listing = faults, path, listing

    def take(self, rows: Indices) -> Values:
        for row in filter(self._faults.__contains__, rows.tolist() if self._faults else ()):
            raise FormatError(self._faults[row], self._path, int(self._listing.lines[row]))
        return super().take(rows)

    def origin(self, row: int) -> str:
        return self._listing.origin(row)


def _field(
    values: NDArray[Any], decoder: Decoder, faults: Mapping[int, str], path: Location, listing: Listing
) -> Field:
    field = Field(values, decoder)  # A decoder is fitted to all values, which a fault would prevent.
    field.column = _Listed(values, faults, path, listing)
    return field


def _label_field(
    entries: LabelledLines, numbers: Mapping[str, int | DataError], path: Location, listing: Listing
) -> Field:
    found = [numbers.get(cell, 0) for cell in entries.labels]
    faults = {row: str(number) for row, number in enumerate(found) if isinstance(number, DataError)}
    values = np.array([0 if isinstance(number, DataError) else number for number in found], np.int64)
    return _field(values, Label(), faults | entries.faults, path, listing)
