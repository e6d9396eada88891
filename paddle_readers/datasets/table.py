"""A table of features and labels, with random access."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.dataset import Dataset, declared_rows, with_field
from paddle_readers.core.field import Field
from paddle_readers.cost import LIGHT
from paddle_readers.datasets.files import encoding_of
from paddle_readers.decoders.base import Decoder
from paddle_readers.decoders.casting import as_dtype
from paddle_readers.decoders.scalars import Label, Number, are_names, warn_of_lookalikes
from paddle_readers.errors import DataError
from paddle_readers.formats.columns import ArrayColumn, Values
from paddle_readers.formats.csv.header import name_key
from paddle_readers.formats.csv.layout import Header, Options
from paddle_readers.formats.csv.matrix import Matrix, frame_matrix, read_matrix
from paddle_readers.formats.csv.numbers import INTEGER, LEADING_ZERO
from paddle_readers.formats.csv.schema import SUFFIXES, Selection, as_columns
from paddle_readers.formats.paths import find_files
from paddle_readers.formats.text import TextFile


class TableDataset(Dataset):
    """A CSV file, a whitespace table or a DataFrame, in memory, as ``features`` (a float32 vector) and ``label``.

    Columns are given by name or by number. ``label`` is the last column and ``features`` all the others, unless
    given; if ``features`` takes the last column and no ``label`` is named, there is none. A label has shape ``(1,)``.
    It is int64 for integers and for names, which are numbered by their place in ``classes``, and float32 otherwise.
    ``header``, ``field_delim``, ``decimal`` and ``encoding`` are those of ``CSVDataset``.

    >>> import pandas
    >>> pets = TableDataset(pandas.DataFrame({"age": [1, 5], "kg": [4.5, 30], "kind": ["dog", "cat"]}))
    >>> pets[0], pets.classes
    ((array([1. , 4.5], dtype=float32), array([1])), ['cat', 'dog'])
    """

    def __init__(
        self,
        source: Any,
        features: Selection | None = None,
        label: int | str | None = None,
        *,
        classes: Sequence[Any] | None = None,
        label_dtype: Any = None,
        header: Header = "auto",
        field_delim: str | None = None,
        decimal: str | None = None,
        encoding: str | None = None,
    ) -> None:
        columns = None if features is None else as_columns(features, "features")
        dtype = None if label_dtype is None else as_dtype(label_dtype)
        as_text = classes is not None or (dtype is not None and dtype != np.float32)
        self._files: list[TextFile] = []
        if hasattr(source, "columns") and hasattr(source, "iloc"):
            table = frame_matrix(source, columns, label, as_text)
        elif isinstance(source, str | os.PathLike | list | tuple):
            self._files = [TextFile(path, encoding) for path in find_files(source, SUFFIXES)]
            table = read_matrix(self._files, Options(header, field_delim, decimal=decimal), columns, label, as_text)
        else:
            raise DataError(f"TableDataset takes a path or a DataFrame, not {source!r:.60}. For arrays use pr.Dataset.")
        labels, names = _read_labels(table, classes, dtype)
        self._matrix = table.features
        self.feature_names = table.feature_names
        self.classes = names
        fields = {"features": Field(table.features)}
        if labels is not None:
            fields["label"] = Field(labels.reshape(-1, 1), Label() if labels.dtype == np.int64 else None)
        super().__init__(fields)

    @property
    def encoding(self) -> str | None:
        """The encoding that the file was read in; ``None`` for a DataFrame."""
        return encoding_of(self._files) or None

    @property
    def mean(self) -> NDArray[np.float64]:
        """The mean of each feature in these rows, before any standardisation."""
        return np.asarray(self._own_rows().mean(axis=0, dtype=np.float64))

    @property
    def std(self) -> NDArray[np.float64]:
        """The standard deviation (ddof 0) of each feature in these rows, before any standardisation."""
        return np.asarray(self._own_rows().std(axis=0, dtype=np.float64))

    def standardize(self, train: TableDataset | None = None) -> TableDataset:
        """Return the dataset with ``(features - mean) / std``, by the statistics of ``train``, or else its own.

        A feature that is constant there is only centred. Maps see the standardised values.

        >>> import pandas
        >>> table = TableDataset(pandas.DataFrame({"x": [0, 2, 5], "y": [0.5, 1.5, 2.5]}))
        >>> train, test = table.subset([0, 1]), table.subset([2])
        >>> train.standardize()[0][0], test.standardize(train)[0][0]
        (array([-1.], dtype=float32), array([4.], dtype=float32))
        """
        train = self if train is None else train
        if not isinstance(train, TableDataset):
            raise DataError(f"standardize takes the TableDataset to take statistics from, not {train!r:.60}.")
        _require_same_features(self.feature_names, train.feature_names)
        std = train.std
        scale = _Standardized(tuple(train.mean.tolist()), tuple(np.where(std > 0, std, 1).tolist()))
        return with_field(self, "features", Field(ArrayColumn(self._matrix), scale))

    def _own_rows(self) -> NDArray[np.float32]:
        if not len(self):
            raise DataError("A table with no rows has no statistics.")
        return self._matrix[declared_rows(self)]


@dataclass(frozen=True)
class _Standardized(Decoder, cost=LIGHT):
    mean: tuple[float, ...]
    std: tuple[float, ...]

    def __call__(self, raw: Any) -> NDArray[np.float32]:
        return np.asarray(np.subtract(raw, self.mean) / self.std, np.float32)

    def decode_batch(self, raws: Values) -> Values:
        return self(raws)


def _require_same_features(own: Sequence[str], others: Sequence[str]) -> None:
    own_keys, other_keys = list(map(name_key, own)), list(map(name_key, others))
    is_named = not any(name.startswith("field_") for name in (*own, *others))
    if len(own) != len(others) or (is_named and own_keys != other_keys):
        raise DataError(
            f"The features are {own!r:.200}, but those of the training part are {others!r:.200}. "
            "Pass features=train.feature_names."
        )


def _read_labels(
    table: Matrix, classes: Sequence[Any] | None, dtype: np.dtype[Any] | None
) -> tuple[NDArray[Any] | None, list[Any] | None]:
    """Return the labels as numbers, and the classes if they are names."""
    if table.labels is None or table.labels.dtype.kind == "f":
        return table.labels, None
    cells: list[str] = table.labels.tolist()
    numbers = {cell: table.style.plain(cell) for cell in dict.fromkeys(cells)}
    is_code = dtype is None and any(LEADING_ZERO.fullmatch(number or "") for number in numbers.values())
    if classes is None and (is_code or are_names(cells, lambda cell: numbers[cell] is not None)):
        classes = sorted({cell.strip() for cell in numbers})
        warn_of_lookalikes(classes)
    namer = None if classes is None else Label(classes)
    if dtype is None:
        is_whole = namer or all(INTEGER.fullmatch(number) for number in numbers.values() if number)
        dtype = np.dtype("int64" if is_whole else "float32")
    values = {}
    for cell, number in numbers.items():
        try:
            values[cell] = _label(cell.strip(), number, namer, dtype)
        except DataError as error:
            raise table.error(cells.index(cell), str(error)) from None
    return np.fromiter(map(values.__getitem__, cells), dtype), None if namer is None else list(namer.classes or ())


def _label(cell: str, number: str | None, namer: Label | None, dtype: np.dtype[Any]) -> Any:
    if not cell:
        raise DataError("the label is empty. Fill it in, or remove the row.")
    if namer is not None:
        if number is None or cell in map(str, namer.classes or ()):
            return namer(cell)[0]
        return namer(int(number) if INTEGER.fullmatch(number) else float(number))[0]
    if number is None or number[-1].isalpha():
        raise DataError(f"{cell[:60]!r} is not a number, unlike the other labels. Mend it, or pass classes=.")
    return float(number) if dtype.kind == "f" else Number(dtype)(number)[0]
