"""One set of named, typed columns for several files, each of which may be saved in its own way."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.csv.columns import ColumnType, declared_types, infer_type
from paddle_readers.formats.csv.layout import SAMPLE_ROWS, Layout, Options, sniff
from paddle_readers.formats.csv.rows import Row
from paddle_readers.formats.text import TextFile

SUFFIXES = (".csv", ".tsv")
Selection = Iterable[int | str] | int | str

_ENOUGH_CELLS = 50_000  # A wide table needs no second file to make up its sample.


class Schema:
    """The ``names`` and ``types`` of the chosen columns, from the first file that has any.

    A later file's columns are matched by name if both have a header, and by position otherwise.
    """

    def __init__(
        self, files: Sequence[TextFile], options: Options, record_defaults: Any, select_cols: Selection | None
    ) -> None:
        declared = None if record_defaults is None else declared_types(record_defaults)
        chosen = None if select_cols is None else as_columns(select_cols, "select_cols")
        if declared and chosen and len(declared) != len(chosen):
            raise DataError(
                f"select_cols has {len(chosen)} columns and record_defaults {len(declared)}. Give one default for each."
            )
        self._options = _with_expectations(options, declared, chosen)
        self._layouts: dict[TextFile, Layout] = {}
        self._first, rows = self._first_table(files)
        self._positions = [self._first.index(column) for column in chosen or range(self._first.width)]
        if declared and len(declared) != len(self._positions):
            reason = (
                f"the header has {self._first.width} columns, but record_defaults has {len(declared)}. "
                "Give one default for each, or choose columns with select_cols."
            )
            raise FormatError(reason, self._first.file.path, self._first.first_line - 1)
        self.names = unique_names(map(self._name, chosen or self._positions))
        header = self._first.header or ()
        names = tuple(header[place] for place in self._positions if place < len(header) and header[place])
        self._options = replace(self._options, width=self._first.width, names=names)
        self.types = declared or self._infer(rows, files[files.index(self._first.file) + 1 :])

    def locate(self, file: TextFile) -> tuple[Layout, list[tuple[int, ColumnType]]]:
        """Return a file's layout, and the position and type of each column in it."""
        if file not in self._layouts:
            is_numeric = {place: not kind.is_text for place, kind in zip(self._positions, self.types, strict=True)}
            self._layouts[file] = sniff(file, replace(self._options, is_numeric=is_numeric))[0]
        layout = self._layouts[file]
        return layout, list(zip(self._positions_in(layout), self.types, strict=True))

    def _first_table(self, files: Sequence[TextFile]) -> tuple[Layout, list[Row]]:
        for file in files:
            layout, rows = sniff(file, self._options)
            if rows or layout.header or (layout.width and not self._options.width):
                break
        if not layout.width:
            raise FormatError("the file is empty, so its columns are unknown.", files[0].path)
        self._layouts[layout.file] = layout
        return layout, rows

    def _infer(self, first_rows: list[Row], later_files: Sequence[TextFile]) -> list[ColumnType]:
        tables = [(self._first, self._positions, first_rows)]
        count = len(first_rows)
        for file in later_files:
            if count >= SAMPLE_ROWS or count * self._first.width > _ENOUGH_CELLS:
                break
            layout, rows = sniff(file, self._options)
            tables.append((layout, self._positions_in(layout), rows[: SAMPLE_ROWS - count]))
            count += len(rows)
        return [
            infer_type([(layout, places[number], rows) for layout, places, rows in tables], self._options.na_value)
            for number in range(len(self._positions))
        ]

    def _positions_in(self, layout: Layout) -> list[int]:
        header = self._first.header
        if not header or not layout.header or layout.header == header:
            return [layout.index(place) for place in self._positions]
        return [layout.index(header[place] if any(header[place : place + 1]) else place) for place in self._positions]

    def _name(self, column: int | str) -> str:
        return column if isinstance(column, str) else self._first.name(self._first.index(column))


def as_columns(columns: Selection, argument: str) -> list[int | str]:
    """Return one or several columns as a list."""
    listed = list(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else [columns]
    if not listed:
        raise DataError(f"{argument} is empty. Give one or more names or numbers, or leave it out.")
    return listed


def unique_names(names: Iterable[str]) -> tuple[str, ...]:
    """Number the repeats of a name.

    >>> unique_names(["a", "b", "a"])
    ('a', 'b', 'a_2')
    """
    unique: dict[str, None] = {}
    for name in names:
        candidate, count = name, 1
        while candidate in unique:
            candidate = f"{name}_{(count := count + 1)}"
        unique[candidate] = None
    return tuple(unique)


def _with_expectations(
    options: Options, declared: Sequence[ColumnType] | None, chosen: Sequence[int | str] | None
) -> Options:
    """Tell the sniffer what the arguments give away about the files."""
    names = options.names or tuple(column for column in chosen or () if isinstance(column, str))
    if declared is None:
        return replace(options, names=names)
    kinds = zip(chosen or range(len(declared)), declared, strict=True)
    is_numeric = {column: not kind.is_text for column, kind in kinds if not isinstance(column, str)}
    return replace(options, names=names, is_numeric=is_numeric, width=None if chosen else len(declared))
