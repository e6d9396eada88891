"""The columns of some JSON records, which the first of them decide."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from typing import Any, NamedTuple

import numpy as np

from paddle_readers.errors import DataError, FormatError, require_choice
from paddle_readers.formats.columns import Values
from paddle_readers.formats.json_lines.arrow import JSONParser
from paddle_readers.formats.json_lines.files import records_of
from paddle_readers.formats.json_lines.numbers import DTYPES, Numbers
from paddle_readers.formats.json_lines.records import Record, Records
from paddle_readers.formats.marks import Piece
from paddle_readers.formats.text.lines import TextFile

HEAD_BYTES = 128 << 10

_HEAD_FILES = 16
_MOST_ERRORS = 1000  # Of a file that has no good record at its top.
_MOST_GAPS = 100  # For each value. More come of keys that are data, such as ids.


class GoodRecords(NamedTuple):
    """Some good records: their numbers, and their values in each column."""

    numbers: Iterable[Any]
    columns: list[Values]


class LateKey(NamedTuple):
    """A key that is not among the columns, and the place of a record that has it."""

    key: str
    where: FormatError


class JSONColumns:
    """The keys that are ``asked`` for, or else those of the first records and those in ``dtypes``."""

    def __init__(self, files: Sequence[TextFile], asked: Sequence[str] | None, dtypes: Mapping[str, str]) -> None:
        head = _head(files)
        values: dict[str, list[Any]] = {}
        for record in head:
            for key, value in record.items():
                values.setdefault(key, []).append(value)
        self.names, self._takes_all = tuple(asked or {**values, **dtypes}), asked is None
        if unknown := [name for name in self.names if name not in values and name not in dtypes]:
            raise DataError(
                f"The first records have no key {unknown[0]!r}, only {list(values)!r:.500}. "
                f"If it comes later, give its type: dtypes={{{unknown[0]!r}: 'object'}}."
            )
        for name, dtype in dtypes.items():
            require_choice("A key of dtypes", name, self.names)
            require_choice(f"The dtype of {name!r}", dtype, (*DTYPES, "object"))
        if not self.names:
            raise FormatError("it has no record with a key in it. Is it the right file?", files[0].path)
        is_sparse = len(values) * len(head) > _MOST_GAPS * sum(map(len, head)) and len(values) > 1000
        if is_sparse and asked is None:
            reason = f"its first {len(head):,} records have {len(values):,} different keys. Choose some with columns=."
            raise FormatError(reason, files[0].path)
        self.numbers = {name: _numbers(name, dtypes.get(name), values.get(name, ())) for name in self.names}
        self._arrow = None if is_sparse else JSONParser.for_columns(values, self.numbers)

    def parse(self, records: Records) -> list[GoodRecords | FormatError | LateKey]:
        """Return some records as columns, with a bad one's error in its place. Several threads may call this."""
        numbers = records.numbers_if_plain() if self._arrow else None
        if self._arrow and numbers is not None and (columns := self._arrow.parse(records.data, len(numbers))):
            return [GoodRecords(numbers, columns)]
        return list(self._one_by_one(records))

    def _one_by_one(self, records: Records) -> Iterator[GoodRecords | FormatError | LateKey]:
        rows: dict[int, Record] = {}
        known, fitting = set(self.names), [numbers for numbers in self.numbers.values() if numbers]
        for number, record in records.parsed():
            if not isinstance(record, FormatError):
                try:
                    for numbers in fitting:
                        record[numbers.name] = numbers.fitted(record.get(numbers.name))
                except DataError as error:
                    record = records.error(number, str(error))
            if isinstance(record, FormatError):
                yield from self._chunk(rows)
                yield record
                rows = {}
                continue
            rows[number] = record
            if self._takes_all and not known.issuperset(record):
                yield from (LateKey(key, records.error(number, "")) for key in record if key not in known)
                known.update(record)
        yield from self._chunk(rows)

    def _chunk(self, rows: Mapping[int, Record]) -> Iterator[GoodRecords]:
        if rows:
            yield GoodRecords(list(rows), [_compact([row.get(name) for row in rows.values()]) for name in self.names])


def _numbers(name: str, dtype: str | None, values: Sequence[Any]) -> Numbers | None:
    if dtype is None:
        return Numbers.inferred(name, values)
    return None if dtype == "object" else Numbers(name, dtype, is_asked=True)


def _compact(values: list[Any]) -> Values:
    return np.array(values) if isinstance(values[0], np.number) and len(set(map(type, values))) == 1 else values


def _head(files: Sequence[TextFile]) -> list[Record]:
    """Return the good records in the first bytes. Damage after some of those is left for reading to report."""
    head: list[Record] = []
    errors: list[FormatError] = []
    size = 0
    try:
        for place, file in enumerate(files):
            if head and place >= _HEAD_FILES:
                break
            with closing(records_of(Piece(file), HEAD_BYTES // 4)) as blocks:
                for records in blocks:
                    for _, record in records.parsed():
                        if isinstance(record, FormatError):
                            errors.append(record)
                        else:
                            head.append(record)
                    size += len(records.data)
                    if head and size >= HEAD_BYTES:
                        return head
                    if not head and len(errors) >= _MOST_ERRORS:
                        raise errors[0]
    except FormatError as error:
        errors.append(error)
    if errors and not head:
        raise errors[0]
    return head
