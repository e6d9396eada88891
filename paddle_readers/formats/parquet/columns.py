"""The columns of a set of Parquet files, which the first file decides."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
import pyarrow as pa

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.columns import Values
from paddle_readers.formats.parquet.footers import Footer, naming_damage, partition_of, partition_types
from paddle_readers.formats.parquet.groups import RowGroup
from paddle_readers.formats.parquet.values import dtype_of, kind_of, values_of
from paddle_readers.formats.storage import Location


class ParquetColumns:
    """The columns that are ``asked`` for, or else all: those stored, a named index, and the folders' partitions."""

    def __init__(self, files: Sequence[Location], asked: Sequence[str] | None) -> None:
        first = Footer.read(files[0])
        self._first, self._takes_all, self._partitions = first.file, asked is None, partition_types(files)
        types = self._types_in(first)
        self.names = tuple(self._all_in(first) if asked is None else asked)
        if unknown := [name for name in self.names if name not in types]:
            raise FormatError(f"it has no column {unknown[0]!r}. Its columns are {list(types)!r:.500}.", first.file)
        if not self.names:
            raise FormatError("it has no columns. Is it the right file?", first.file)
        self.types = {name: types[name] for name in self.names}
        self.classes = {name: first.classes[name] for name in self.names if first.classes.get(name)}

    def footer_of(self, file: Location) -> Footer:
        """Read a file's footer, and refuse it if its columns are not like the first file's."""
        footer = Footer.read(file)
        if difference := next(self._differences(footer), None):
            advice = "Pass columns= to read only what the files share, or read them as separate datasets."
            raise FormatError(f"{difference} {self._first}. {advice}", file)
        return footer

    def read(self, group: RowGroup) -> Iterator[tuple[range, list[Values]]]:
        """Yield the numbers of some rows in their file, counted from 1, and their values in each column."""
        footer, start = group.footer, group.footer.starts[group.number]
        for batch in group.batches:
            rows, columns = range(start, start := start + batch.num_rows), []
            for name, kind in self.types.items():
                with naming_damage(footer.file, f"column {name!r} in {group.part}"):
                    array = batch.column(name) if name in footer.schema.names else self._unstored(footer, name, rows)
                    try:
                        columns.append(values_of(array, dtype_of(kind)))
                    except DataError as error:
                        raise FormatError(f"column {name!r}: {error}", footer.file) from None
            yield range(rows.start + 1, rows.stop + 1), columns

    def _unstored(self, footer: Footer, name: str, rows: range) -> pa.Array:
        if name in footer.ranges:
            numbers = footer.ranges[name][rows.start : rows.stop]
            return pa.array(np.arange(numbers.start, numbers.stop, numbers.step, dtype=np.int64))
        value = pa.scalar(partition_of(footer.file)[name], pa.string())
        return pa.repeat(value.cast(self._partitions[name]), len(rows))

    def _types_in(self, footer: Footer) -> dict[str, pa.DataType]:
        stored = dict(zip(footer.schema.names, footer.schema.types, strict=True))
        if len(stored) < len(footer.schema):
            raise FormatError(
                f"two of its columns have one name: {footer.schema.names!r:.200}. Rename one.", footer.file
            )
        partitions = {name: self._partitions[name] for name in partition_of(footer.file)}
        others = partitions | dict.fromkeys(footer.ranges, pa.int64())
        return stored | {name: kind for name, kind in others.items() if name not in stored}

    def _all_in(self, footer: Footer) -> list[str]:
        return [name for name in self._types_in(footer) if not footer.is_row_number(name)]

    def _differences(self, footer: Footer) -> Iterator[str]:
        types = self._types_in(footer)
        for name in self.names:
            if name not in types:
                yield f"it lacks the column {name!r} of"
                continue
            here, there = kind_of(types[name]), kind_of(self.types[name])
            if here != there and "null" not in here + there:  # A column of nothing but gaps has no type.
                yield f"its column {name!r} holds {here}, but {there} in"
            if name in self.classes and footer.classes.get(name, self.classes[name]) != self.classes[name]:
                yield f"its column {name!r} numbers other classes than in"
        if self._takes_all:
            yield from (f"its column {name!r} is not in" for name in self._all_in(footer) if name not in self.types)
