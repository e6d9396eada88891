"""From a sample to what it was declared with, through views and concatenations."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from paddle_readers.core.field import Field
from paddle_readers.core.rows.base import Rows
from paddle_readers.core.rows.concat import Concatenated
from paddle_readers.core.rows.table import Table
from paddle_readers.core.rows.view import View
from paddle_readers.formats.storage import path_of_value


class StoredValue(NamedTuple):
    """One row of a field as it was declared."""

    name: str
    field: Field
    row: int

    @property
    def raw(self) -> Any:
        return self.field.column.take(np.array([self.row]))[0]


def beneath(rows: Rows, row: int) -> Iterator[tuple[Rows, int]]:
    """Yield all the rows that a sample comes through, from the outside in, and its number in each."""
    yield rows, row
    if isinstance(rows, View):
        yield from beneath(rows.base, int(rows.base_rows(np.array([row]))[0]))
    elif isinstance(rows, Concatenated):
        for part in rows.parts:
            if row < len(part):
                yield from beneath(part, row)
                return
            row -= len(part)
    elif len(rows.parents) == 1 and isinstance(parent := rows.parents[0], Rows):
        yield from beneath(parent, row)


def stored(rows: Rows | None, row: int, role: str) -> StoredValue | None:
    """Return a sample's first declared field that has a role. A stream has no rows, and so no such field."""
    for table, own_row in () if rows is None else beneath(rows, row):
        for name, field in table.fields.items() if isinstance(table, Table) else ():
            if field.role == role:
                return StoredValue(name, field, own_row)
    return None


def stored_path(rows: Rows | None, row: int, role: str) -> str | None:
    """Return the path of the file behind a sample's first declared field that has a role."""
    return None if (found := stored(rows, row, role)) is None else path_of_value(found.raw)
