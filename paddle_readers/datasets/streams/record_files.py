"""What the streams of JSON and Parquet records have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from functools import cached_property

from paddle_readers.core.batch import Batch
from paddle_readers.datasets.streams.files import File, FileFeed, keys
from paddle_readers.errors import DataError
from paddle_readers.formats.columns import Values
from paddle_readers.formats.csv.schema import unique_names
from paddle_readers.formats.storage import Location
from paddle_readers.schema import Schema


class RecordFeed(FileFeed[File]):
    """Gives dicts."""

    @property
    @abstractmethod
    def column_names(self) -> tuple[str, ...]: ...

    @cached_property
    def names(self) -> tuple[str, ...]:
        # A column that is called "key" keeps its name.
        return unique_names([*self.column_names, "key"])[-1:] * self.with_key + self.column_names

    @property
    def declared(self) -> Schema:
        return Schema(Schema.blank(self.names).specs, "dict", keeps_dicts=True)

    def batch(self, file: Location, numbers: Iterable[int], columns: Sequence[Values]) -> Batch:
        """Return the samples that have these line or row numbers in a file."""
        key: list[Values] = [keys(file, numbers)] if self.with_key else []
        return Batch(dict(zip(self.names, [*key, *columns], strict=True)), "dict")


def asked_names(columns: Iterable[str] | None) -> tuple[str, ...] | None:
    """Return the names in a ``columns`` argument, which may be a single one."""
    if columns is None:
        return None
    names = tuple(columns) if isinstance(columns, Iterable) and not isinstance(columns, str) else (columns,)
    if not names or not all(isinstance(name, str) for name in names) or len(set(names)) < len(names):
        raise DataError(f"columns must be one or more names, each once, or None for all; got {columns!r:.200}.")
    return names
