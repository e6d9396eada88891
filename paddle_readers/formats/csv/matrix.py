"""A whole table as a matrix of features and a column of labels, from files or from a DataFrame."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.csv.collector import Blame, Matrix, TableCollector
from paddle_readers.formats.csv.layout import Layout, Options, find_column, sniff
from paddle_readers.formats.csv.numbers import FLOAT, INTEGER, NumberStyle, is_number
from paddle_readers.formats.csv.reader import Chunk, TypedReader
from paddle_readers.formats.csv.rows import Row
from paddle_readers.formats.csv.schema import TypedColumns
from paddle_readers.formats.storage import WHOLE, reading_ahead
from paddle_readers.formats.text.lines import TextFile

Columns = Sequence[int | str]

_FRAME_CELLS = 1 << 20  # How many of a DataFrame's cells are copied at a time.


def read_matrix(
    files: Sequence[TextFile], options: Options, features: Columns | None, label: int | str | None, as_text: bool
) -> Matrix:
    """Read files whole. Labels come as text if ``as_text``, or unless the first rows show them to be floats."""
    options = replace(options, names=tuple(c for c in [*(features or ()), label] if isinstance(c, str)))
    first, rows = sniff(files[0], options)
    if not first.width:
        raise FormatError("the file is empty.", first.file.path)
    places, label_places = _choose(features, label, first.index, first.header, first.width)
    for place in places:
        _refuse_text(first, rows, place)
    label_types = ["string" if as_text or not _are_floats(first, rows, p) else "float64" for p in label_places]
    schema = TypedColumns(files, options, ["float64"] * len(places) + label_types, places + label_places)
    collector = TableCollector(schema.names[: len(places)])
    for chunk, blame in reading_ahead(_chunks(schema, files), [(file.path, WHOLE) for file in files]):
        collector.add(chunk.columns, chunk.lines, blame)
    if not len(collector):
        raise FormatError("the table has no rows.", files[0].path)
    return collector.matrix(first.style)


def frame_matrix(frame: Any, features: Columns | None, label: int | str | None, as_text: bool) -> Matrix:
    """Copy a DataFrame, with the same choices and checks as for a file."""
    names = [str(name) for name in frame.columns]

    def index(column: int | str) -> int:  # An integer may be a column's name, too.
        return find_column(str(column) if str(column) in names else column, names, len(names), None)

    def blame(row: int, column: int, reason: str) -> DataError:
        return DataError(f"DataFrame row {frame.index[row]}, column {names[chosen[column]]!r}: {reason}")

    def values(number: int, start: int) -> NDArray[Any]:
        series = columns[number].iloc[start : start + step]
        if (is_missing := series.isna().to_numpy()).any():
            raise blame(start + int(is_missing.argmax()), number, "the value is missing. Use fillna or dropna first.")
        if number == len(places) and (as_text or series.dtype.kind != "f"):
            return np.asarray(series.astype(str).to_numpy(object))
        if series.dtype.kind not in "biuf":
            series = series.astype(str)
            if (row := next((r for r, cell in enumerate(series) if not FLOAT.fullmatch(cell.strip())), -1)) >= 0:
                advice = "Encode it, or leave the column out with features=."
                raise blame(start + row, number, f"{series.iloc[row][:60]!r} is not a number. {advice}")
        return np.asarray(series.to_numpy(np.float64))

    places, label_places = _choose(features, label, index, names, len(names))
    chosen = places + label_places
    columns, step = [frame.iloc[:, place] for place in chosen], max(_FRAME_CELLS // len(chosen), 4096)
    collector = TableCollector(tuple(names[place] for place in places))
    for start in range(0, max(len(frame), 1), step):
        some = [values(number, start) for number in range(len(chosen))]
        collector.add(some, np.arange(start, start + len(some[0]), dtype=np.int64), blame)
    return collector.matrix(NumberStyle())


def _chunks(schema: TypedColumns, files: Sequence[TextFile]) -> Iterator[tuple[Chunk, Blame]]:
    said: set[object] = set()
    for layout, columns in schema.locate(files):
        blame = partial(_blame_line, layout, [place for place, _ in columns])
        for chunk in TypedReader(layout, columns, with_lines=True, said=said):
            if isinstance(chunk, FormatError):
                raise chunk
            yield chunk, blame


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


def _blame_line(layout: Layout, places: Sequence[int], line: int, column: int, reason: str) -> DataError:
    return layout.error(line, places[column], reason, may_be_header=False)
