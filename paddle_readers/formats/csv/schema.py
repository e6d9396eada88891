"""One set of named, typed columns for several files, each of which may be saved in its own way."""

from __future__ import annotations

import math
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from itertools import starmap
from typing import Any, NamedTuple

import numpy as np

from paddle_readers.errors import DataError, FormatError, warn
from paddle_readers.formats.cache.entries import CacheEntry, Recipe
from paddle_readers.formats.csv.columns import ColumnType, declared_types
from paddle_readers.formats.csv.inference import Inferred, Located, infer_type, widened
from paddle_readers.formats.csv.layout import SAMPLE_ROWS, Layout, Options, sniff
from paddle_readers.formats.csv.rows import Row
from paddle_readers.formats.storage import Stamp, reading_ahead, stamps_of
from paddle_readers.formats.text.lines import TextFile

SUFFIXES = (".csv", ".tsv")
Selection = Iterable[int | str] | int | str

_ENOUGH_CELLS = 50_000  # A wide table needs no second file to make up its sample.
LAYOUT_BYTES, _TYPES_BYTES = 32 << 10, 128 << 10  # Every rank reads this much of a file's start.
_FEW_FILES, _SMALL_BYTES, _LARGE_BYTES = 64, 1 << 20, 64 << 20


class _Seen(NamedTuple):
    """A file as it was when it had this stamp."""

    stamp: Stamp | None
    layout: Layout
    rows: list[Row]


class TypedColumns:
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
        self.types: Sequence[ColumnType] = declared or ()
        stamp, self._first, rows = self._first_table(files, LAYOUT_BYTES if declared else _TYPES_BYTES)
        self._positions = [self._first.index(column) for column in chosen or range(self._first.width)]
        if declared and len(declared) != len(self._positions):
            reason = (
                f"the header has {self._first.width} columns, but record_defaults has {len(declared)}. "
                "Give one default for each, or choose columns with select_cols."
            )
            raise FormatError(reason, self._first.file.path, self._first.first_line - 1)
        self.names = unique_names(map(self._name, chosen or self._positions))
        header = self.header
        names = tuple(header[place] for place in self._positions if place < len(header) and header[place])
        self._options = replace(self._options, width=self._first.width, names=names)
        self._seen = {self._first.file: _Seen(stamp, self._first, rows[:1])}
        if not declared:
            self._infer(rows, files[files.index(self._first.file) :])
            if self._needs_more_rows(self._first):
                del self._seen[self._first.file]

    @property
    def settings(self) -> object:
        """All that decides how a file is read, apart from the file, with a ``repr`` that is the same in every run."""
        return self._options, self._first.header, self._positions, self.types

    @property
    def header(self) -> Sequence[str]:
        """The header of the first table, if it has one."""
        return self._first.header or ()

    def locate(self, files: Sequence[TextFile]) -> Iterator[Located]:
        """Yield the layout of each file as it is now, and the position and type of each column in it."""
        for file, stamp in zip(files, stamps_of([file.path for file in files]), strict=True):
            if file not in self._seen or self._seen[file].stamp != stamp:
                self._seen[file] = self._see(file, stamp)
            layout = self._seen[file].layout
            yield layout, list(zip(self._positions_in(layout), self.types, strict=True))

    def _see(self, file: TextFile, stamp: Stamp | None) -> _Seen:
        before = self._seen.get(file)
        file = TextFile(file.path, file.given_encoding) if before else file  # Its encoding may be new, too.
        is_numeric = {place: not kind.is_text for place, kind in zip(self._positions, self.types, strict=True)}
        layout, rows = self._sniff(file, replace(self._options, is_numeric=is_numeric), LAYOUT_BYTES)
        starts_otherwise = before and before.rows and [row.cells for row in rows[:1]] != [before.rows[0].cells]
        if starts_otherwise and not (layout.header and self._first.header):
            warn(
                f"{file.path} has changed since it was last read, and has no header to find its columns by. They are "
                "taken by position. If they have moved, make the dataset anew."
            )
        return _Seen(stamp, layout, rows[:1])

    def _first_table(self, files: Sequence[TextFile], most_bytes: int) -> _Seen:
        def look(file: TextFile) -> _Seen:
            return _Seen(stamps_of([file.path])[0], *self._sniff(file, self._options, most_bytes))

        for seen in reading_ahead(map(look, files), [(files[0].path, [(0, most_bytes)])]):  # One request, at a URL.
            _, layout, rows = seen
            if rows or layout.header or (layout.width and not self._options.width):
                break
        if not layout.width:
            raise FormatError("the file is empty, so its columns are unknown.", files[0].path)
        return seen

    def _sniff(self, file: TextFile, options: Options, most_bytes: int) -> tuple[Layout, list[Row]]:
        layout, rows = sniff(file, options, most_bytes)
        return sniff(file, options) if self._needs_more_rows(layout) else (layout, rows)

    def _needs_more_rows(self, layout: Layout) -> bool:
        """Tell whether the rows that were seen leave the decimal mark open, or whether the last column is in use."""
        lacks_mark = not layout.style.is_certain and any(kind.dtype.kind == "f" for kind in self.types)
        return layout.is_hasty and (lacks_mark or layout.length > layout.width)

    def _infer(self, first_rows: list[Row], files: Sequence[TextFile]) -> None:
        locations = [file.path for file in files] if len(files) <= _FEW_FILES else []
        size = sum(stamp.size for stamp in stamps_of(locations) if stamp) or math.inf
        sample = partial(self._sampled_types, first_rows, files)
        if len(first_rows) < SAMPLE_ROWS and _SMALL_BYTES < size < _LARGE_BYTES:
            # A full sample of such long rows would be much of what a rank reads, each time it starts.
            settings = self.settings, files[0].given_encoding
            kept = CacheEntry(Recipe("types", locations, settings, lambda: [{"types": np.array(sample())}]))
            found = list(starmap(Inferred, kept.arrays["types"].tolist()))
        else:
            found = sample()
        for warning in filter(None, (column.warning for column in found)):
            warn(warning)
        self.types = [column.kind for column in found]
        if size <= _SMALL_BYTES:
            self.types = widened(self.types, self.locate(files), self._options.na_value)

    def _sampled_types(self, first_rows: list[Row], files: Sequence[TextFile]) -> list[Inferred]:
        tables, count = [], 0
        for file in files:
            if count >= SAMPLE_ROWS or count * self._first.width > _ENOUGH_CELLS:
                break
            is_at_hand = file is self._first.file and not self._first.is_hasty
            layout, rows = (self._first, first_rows) if is_at_hand else sniff(file, self._options)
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
