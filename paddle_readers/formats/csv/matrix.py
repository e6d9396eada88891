"""A whole table as a matrix of features and a column of labels, from files or from a DataFrame."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.csv.layout import Layout, Options, find_column, sniff
from paddle_readers.formats.csv.numbers import FLOAT, INTEGER, NumberStyle, is_number
from paddle_readers.formats.csv.reader import TypedReader
from paddle_readers.formats.csv.rows import Row
from paddle_readers.formats.csv.schema import Schema
from paddle_readers.formats.text import TextFile

Columns = Sequence[int | str]


@dataclass(frozen=True)
class Matrix:
    """``labels`` are floats, or else text in an array of objects. ``error`` blames a row's label."""

    feature_names: tuple[str, ...]
    features: NDArray[np.float32]
    labels: NDArray[Any] | None
    style: NumberStyle
    error: Callable[[int, str], DataError]


def read_matrix(
    files: Sequence[TextFile], options: Options, features: Columns | None, label: int | str | None, as_text: bool
) -> Matrix:
    """Read files whole. Labels come as text if ``as_text``, or unless the first rows show them to be floats."""
    options = replace(options, names=tuple(c for c in [*(features or ()), label] if isinstance(c, str)))
    layout, rows = sniff(files[0], options)
    if not layout.width:
        raise FormatError("the file is empty.", layout.file.path)
    places, label_places = _choose(features, label, layout.index, layout.header, layout.width)
    for place in places:
        _refuse_text(layout, rows, place)
    label_types = ["string" if as_text or not _are_floats(layout, rows, p) else "float32" for p in label_places]
    schema = Schema(files, options, ["float32"] * len(places) + label_types, places + label_places)
    columns, blame = _read_all(files, schema)
    _refuse_gaps(columns, blame)
    matrix = np.stack(columns[: len(places)], axis=1)
    labels = columns[-1] if label_places else None
    return Matrix(schema.names[: len(places)], matrix, labels, layout.style, lambda row, why: blame(row, -1, why))


def frame_matrix(frame: Any, features: Columns | None, label: int | str | None, as_text: bool) -> Matrix:
    """Copy a DataFrame, with the same choices and checks as for a file."""
    names = [str(name) for name in frame.columns]

    def index(column: int | str) -> int:  # An integer may be a column's name, too.
        return find_column(str(column) if str(column) in names else column, names, len(names), None)

    def blame(row: int, column: int, reason: str) -> DataError:
        return DataError(f"DataFrame row {frame.index[row]}, column {names[chosen[column]]!r}: {reason}")

    places, label_places = _choose(features, label, index, names, len(names))
    chosen = places + label_places
    columns = []
    for number, place in enumerate(chosen):
        series = frame.iloc[:, place]
        if (is_missing := series.isna().to_numpy()).any():
            raise blame(int(is_missing.argmax()), number, "the value is missing. Use fillna or dropna first.")
        if number == len(places) and (as_text or series.dtype.kind != "f"):
            columns.append(series.astype(str).to_numpy(object))
            continue
        if series.dtype.kind not in "biuf":
            series = series.astype(str)
            if (row := next((r for r, cell in enumerate(series) if not FLOAT.fullmatch(cell.strip())), -1)) >= 0:
                advice = "Encode it, or leave the column out with features=."
                raise blame(row, number, f"{series.iloc[row][:60]!r} is not a number. {advice}")
        with np.errstate(over="ignore"):
            columns.append(series.to_numpy(np.float32, copy=True))
    _refuse_gaps(columns, blame)
    matrix = np.stack(columns[: len(places)], axis=1)
    labels = columns[-1] if label_places else None
    return Matrix(tuple(names[p] for p in places), matrix, labels, NumberStyle(), lambda row, why: blame(row, -1, why))


def _choose(
    features: Columns | None,
    label: int | str | None,
    index: Callable[[int | str], int],
    names: Sequence[str] | None,
    width: int,
) -> tuple[list[int], list[int]]:
    """Return the positions of the features, and of the label if there is one."""
    label_place = index(-1 if label is None else label)
    if features is None:
        start = int(names is not None and not names[0])  # pandas and R save row numbers without a name.
        places = [place for place in range(start, width) if place != label_place]
    else:
        places = [index(column) for column in features]
    if not places:
        raise DataError("The table has no column besides its label. Pass features=, or field_delim= if it has more.")
    if label is not None and label_place in places:
        raise DataError(f"The label {label!r} is also one of the features. Take it out of features=.")
    return places, [] if label_place in places else [label_place]


def _refuse_text(layout: Layout, rows: Sequence[Row], place: int) -> None:
    cells = {row.cells[place] for row in rows}
    if any(map(str.strip, cells)) and not any(map(is_number, cells)):
        row = next(row for row in rows if row.cells[place].strip())
        advice = "Features must be numbers: choose them with features=, and the label with label=."
        raise layout.error(row.line, place, f"{row.cells[place][:60]!r} is text. {advice}")


def _are_floats(layout: Layout, rows: Sequence[Row], place: int) -> bool:
    numbers = [layout.style.plain(row.cells[place]) or "" for row in rows]
    return all(numbers) and not all(map(INTEGER.fullmatch, numbers))


def _read_all(
    files: Sequence[TextFile], schema: Schema
) -> tuple[list[NDArray[Any]], Callable[[int, int, str], DataError]]:
    """Return the columns, and a function that makes the error for a row and column of them."""
    parts = []
    for file in files:
        for chunk in TypedReader(*schema.locate(file), with_lines=True):
            if isinstance(chunk, FormatError):
                raise chunk
            parts.append((file, chunk))
    if not parts:
        raise FormatError("the table has no rows.", files[0].path)

    def blame(row: int, column: int, reason: str) -> DataError:
        file, line = [(file, line) for file, chunk in parts for line in chunk.lines.tolist()][row]
        layout, columns = schema.locate(file)
        return layout.error(line, columns[column][0], reason)

    return [np.concatenate(column) for column in zip(*(chunk.columns for _, chunk in parts), strict=True)], blame


def _refuse_gaps(columns: Sequence[NDArray[Any]], blame: Callable[[int, int, str], DataError]) -> None:
    for number, values in enumerate(columns):
        if values.dtype.kind == "f" and not (is_finite := np.isfinite(values)).all():
            row = int(is_finite.argmin())
            raise blame(row, number, f"{values[row]} as float32 would spoil training. Mend or remove the row.")
