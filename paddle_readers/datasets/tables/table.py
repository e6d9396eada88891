"""A table of features and labels, with random access."""

from __future__ import annotations

import copy
import os
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.dataset import Dataset, declared_rows, with_field
from paddle_readers.core.field import Field
from paddle_readers.datasets.streams.files import encodings_of
from paddle_readers.datasets.tables.scaling import Scaled, measure, scaling_of
from paddle_readers.decoders.casting import as_dtype
from paddle_readers.decoders.scalars import Label, Number, are_names, warn_of_lookalikes
from paddle_readers.errors import DataError, warn
from paddle_readers.formats.columns import ArrayColumn
from paddle_readers.formats.csv.collector import KEEP_LABEL, Matrix
from paddle_readers.formats.csv.doubts import rounding_of
from paddle_readers.formats.csv.layout import Header, Options
from paddle_readers.formats.csv.matrix import frame_matrix, read_matrix
from paddle_readers.formats.csv.numbers import INTEGER, LEADING_ZERO, changed_by_float32
from paddle_readers.formats.csv.schema import SUFFIXES, Selection, as_columns
from paddle_readers.formats.inflating import require_fitting
from paddle_readers.formats.storage import StorageOptions, find_files
from paddle_readers.formats.text.lines import TextFile


class TableDataset(Dataset):
    """A CSV file, a whitespace table or a DataFrame, in memory, as ``features`` (a float32 vector) and ``label``.

    Columns are given by name or by number. ``label`` is the last column and ``features`` all the others, unless
    given; if ``features`` takes the last column and no ``label`` is named, there is none. A label has shape ``(1,)``.
    It is int64 for integers and for names, which are numbered by their place in ``classes``, and float32 otherwise.
    ``header``, ``field_delim``, ``decimal``, ``encoding``, ``use_quote_delim`` and ``storage_options`` are those of
    ``CSVDataset``.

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
        use_quote_delim: bool = True,
        storage_options: StorageOptions = None,
    ) -> None:
        columns = None if features is None else as_columns(features, "features")
        dtype = None if label_dtype is None else as_dtype(label_dtype)
        as_text = classes is not None or (dtype is not None and dtype != np.float32)
        self._files: list[TextFile] = []
        if hasattr(source, "columns") and hasattr(source, "iloc"):
            table = frame_matrix(source, columns, label, as_text)
        elif isinstance(source, str | os.PathLike | list | tuple):
            self._files = [TextFile(path, encoding) for path in find_files(source, SUFFIXES, storage_options)]
            for file in self._files:
                require_fitting(file.path)
            options = Options(header, field_delim, use_quote_delim, decimal=decimal)
            table = read_matrix(self._files, options, columns, label, as_text)
        else:
            raise DataError(f"TableDataset takes a path or a DataFrame, not {source!r:.60}. For arrays use pr.Dataset.")
        labels, names = _read_labels(table, classes, dtype)
        self._matrix = table.features
        self._scaling: Scaled | None = None
        self.feature_names = table.feature_names
        self.classes = names
        fields = {"features": Field(table.features)}
        if labels is not None:
            fields["label"] = Field(labels.reshape(-1, 1), Label() if labels.dtype == np.int64 else None)
        super().__init__(fields)

    @property
    def encoding(self) -> str | None:
        """The encoding that the file was read in; ``None`` for a DataFrame."""
        return encodings_of(self._files) or None

    @property
    def mean(self) -> NDArray[np.float64]:
        """The mean of each feature in these rows, before any scaling."""
        return np.array(self._own_stats()["mean"])

    @property
    def std(self) -> NDArray[np.float64]:
        """The standard deviation (ddof 0) of each feature in these rows, before any scaling."""
        return np.array(self._own_stats()["std"])

    @property
    def stats(self) -> dict[str, Any]:
        """The statistics that the table is scaled by, or else those of its rows, as a dict that JSON can hold.

        It has the ``kind`` of scaling, if any, and lists of the ``features`` and their ``mean``, ``std``, ``min``
        and ``max``.
        """
        return self._own_stats() if self._scaling is None else copy.deepcopy(dict(self._scaling.stats))

    def scale(self, kind: str | None = None, stats: Mapping[str, Any] | None = None) -> TableDataset:
        """Return the dataset with its features scaled, by another table's ``stats`` or else by those of its own rows.

        ``"standard"`` gives ``(x - mean) / std``, and ``"minmax"`` gives ``(x - min) / (max - min)``. Without ``kind``,
        it is the one that ``stats`` was used for, or else ``"standard"``. A constant feature is only shifted. This
        replaces any earlier scaling, and maps see the scaled values. Split first, to keep test rows out of ``stats``.

        >>> import pandas
        >>> table = TableDataset(pandas.DataFrame({"x": [0, 2, 5], "y": [0.5, 1.5, 2.5]}))
        >>> train, test = table.subset([0, 1]).scale("minmax"), table.subset([2])
        >>> train[1][0], test.scale(stats=train.stats)[0][0]
        (array([1.], dtype=float32), array([2.5], dtype=float32))
        """
        scaling = scaling_of(kind, self._own_stats() if stats is None else stats, self.feature_names)
        scaled = with_field(self, "features", Field(ArrayColumn(self._matrix), scaling))
        scaled._scaling = scaling
        return scaled

    def standardize(self, train: TableDataset | None = None) -> TableDataset:
        """Return ``scale("standard")`` by the rows of ``train``, or else by the table's own."""
        train = self if train is None else train
        if not isinstance(train, TableDataset):
            raise DataError(f"standardize takes the TableDataset to take statistics from, not {train!r:.60}.")
        return self.scale("standard", train._own_stats())

    def _own_stats(self) -> dict[str, Any]:
        return measure(self._matrix, declared_rows(self), self.feature_names)


def _read_labels(
    table: Matrix, classes: Sequence[Any] | None, dtype: np.dtype[Any] | None
) -> tuple[NDArray[Any] | None, list[Any] | None]:
    """Return the labels as numbers, and the classes if they are names."""
    if table.labels is None or table.label_texts is None:
        return table.labels, None
    numbers = {cell: table.style.plain(cell) for cell in table.label_texts}
    counts = Counter(dict(zip(numbers, np.bincount(table.labels).tolist(), strict=True)))
    is_code = dtype is None and any(LEADING_ZERO.fullmatch(number or "") for number in numbers.values())
    if classes is None and (is_code or are_names(counts, lambda cell: numbers[cell] is not None)):
        classes = sorted({cell.strip() for cell in numbers})
        warn_of_lookalikes(classes)
    namer = None if classes is None else Label(classes)
    is_chosen = dtype is not None
    if dtype is None:
        is_whole = namer or all(INTEGER.fullmatch(number) for number in numbers.values() if number)
        dtype = np.dtype("int64" if is_whole else "float32")
    values = []
    for place, (cell, number) in enumerate(numbers.items()):
        try:
            values.append(_label(cell.strip(), number, namer, dtype))
        except DataError as error:
            raise table.error(place, str(error)) from None
    if not is_chosen and dtype == np.float32 and (is_changed := changed_by_float32(exact := np.array(values))).any():
        place = int(is_changed.argmax())
        warn(str(table.error(place, f"{rounding_of(exact[place])} {KEEP_LABEL}")))
    return np.array(values, dtype)[table.labels], None if namer is None else list(namer.classes or ())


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
