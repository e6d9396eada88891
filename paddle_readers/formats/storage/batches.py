"""The files of a batch of samples, when they are at URLs."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from paddle_readers.errors import DataError
from paddle_readers.formats.columns import Column, Values
from paddle_readers.formats.storage.contents import read_contents
from paddle_readers.formats.storage.locations import Location, StorageOptions, is_url, location_of, with_options
from paddle_readers.formats.storage.members import StoredFile
from paddle_readers.formats.storage.remote import in_parallel
from paddle_readers.randomness import Indices


class UrlColumn(Column):
    """Another column, whose URLs get their options."""

    def __init__(self, column: Column, storage_options: StorageOptions) -> None:
        self._column, self._options = column, storage_options

    def __len__(self) -> int:
        return len(self._column)

    def take(self, rows: Indices) -> Values:
        values = self._column.take(rows)
        return [with_options(value, self._options) for value in values] if isinstance(values, list) else values

    def origin(self, row: int) -> str | None:
        return self._column.origin(row)


@dataclass(frozen=True)
class _Fetched(StoredFile):
    source: Any
    name: str
    data: bytes = field(repr=False)

    def __str__(self) -> str:
        return self.name

    @property
    def container(self) -> Location:
        return self.source.container if isinstance(self.source, StoredFile) else location_of(self.source)

    def read_bytes(self) -> bytes:
        return self.data


def fetched(raws: Values) -> Values:
    """Return raw values whose files at URLs are in memory now, having been fetched side by side."""
    return in_parallel(_fetched, raws) if isinstance(raws, list) and any(map(_is_remote, raws[:1])) else raws


def _is_remote(raw: Any) -> bool:
    return is_url(raw.container if isinstance(raw, StoredFile) else raw)


def _fetched(raw: Any) -> Any:
    if not _is_remote(raw):
        return raw
    try:
        data, name = read_contents(raw)
    except DataError:  # The decoder meets it again, and the sample is named then.
        return raw
    return _Fetched(raw, str(name), data)
