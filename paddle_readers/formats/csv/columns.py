"""The type and default of each column, and how TensorFlow declares them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError
from paddle_readers.formats.csv.numbers import INTEGER, LEADING_ZERO, NumberStyle

TEXT, FLOAT32, FLOAT64, INT32, INT64 = map(np.dtype, (object, np.float32, np.float64, np.int32, np.int64))

_DTYPE_NAME = re.compile(r"u?int(8|16|32|64)?|float(16|32|64)?|double|bool|str(ing)?")


@dataclass(frozen=True)
class ColumnType:
    """A column's dtype, ``object`` for text, and the value of an empty cell; ``None`` if it needs one."""

    dtype: np.dtype[Any]
    default: Any = None
    is_inferred: bool = False

    @property
    def is_text(self) -> bool:
        return bool(self.dtype == TEXT)

    def read(self, cell: str, style: NumberStyle, na_value: str) -> Any:
        """Return the value of a file's cell, or raise a ``DataError`` that says what is wrong with it."""
        if self.is_text:
            return self.fill(cell) if cell in ("", na_value) else cell
        if cell == na_value or cell.strip() in ("", na_value):
            return self.fill(cell)
        if (number := style.plain(cell)) is None:
            raise DataError(style.complaint(cell, self.is_inferred or self.default is not None) + self._origin)
        if self.is_inferred and self.dtype.kind == "i" and LEADING_ZERO.fullmatch(number):
            raise DataError(f"{cell[:60]!r} would lose its leading zeros as a number.{self._origin}")
        return self.convert(number, cell)

    def fill(self, cell: str) -> Any:
        """Return the value of a cell that is missing."""
        if self.default is None:
            found = f"{cell!r} marks a missing value" if cell.strip() else "the cell is empty"
            raise DataError(f"{found}, but the column needs a value. Fill it in, or remove the row.{self._origin}")
        return self.default

    def convert(self, number: str, cell: str) -> float:
        """Return the value of a number that is written as in Python."""
        if self.dtype.kind == "f":
            return float(number)
        if not INTEGER.fullmatch(number):
            raise DataError(f"{cell[:60]!r} is not an integer. Mend it, or read the column as float32.{self._origin}")
        if len(number) > 100 or int(number) not in self._range:
            raise DataError(f"{cell[:60]!r} does not fit {self.dtype}. Mend it, or use a wider type.{self._origin}")
        return int(number)

    def array(self, values: Sequence[Any]) -> NDArray[Any]:
        """Return values as one array; as in TensorFlow, a float that is too large becomes infinite."""
        with np.errstate(over="ignore"):
            return np.array(values, self.dtype)

    @cached_property
    def _range(self) -> range:
        return range(np.iinfo(self.dtype).min, np.iinfo(self.dtype).max + 1)

    @property
    def _origin(self) -> str:
        return f" The first rows made this column {self.dtype}; record_defaults= sets its type." * self.is_inferred


def declared_types(record_defaults: Any) -> list[ColumnType]:
    """Return the columns that TensorFlow's ``record_defaults`` describes.

    >>> [(str(column.dtype), column.default) for column in declared_types([[4.0], [0], "int64"])]
    [('float32', 4.0), ('int32', 0), ('int64', None)]
    """
    is_list = isinstance(record_defaults, Iterable) and not isinstance(record_defaults, str | bytes | Mapping)
    if not is_list or not (types := [_declared_type(entry) for entry in record_defaults]):
        raise DataError(
            'record_defaults needs one entry for each column, such as [["None"], [4.0], "int64"]; '
            f"got {record_defaults!r:.60}."
        )
    return types


def _declared_type(entry: Any) -> ColumnType:
    if (name := _dtype_name(entry)) is not None:
        return ColumnType(_supported(np.dtype({"string": "str", "float": "float32"}.get(name, name)), entry))
    values = np.asarray(entry)
    if values.size > 1:
        raise DataError(f"A column has one default, but record_defaults gives {entry!r:.60}.")
    dtype = _supported(values.dtype, entry)
    inner = entry[0] if isinstance(entry, list | tuple) and entry else entry
    if type(inner) is int:
        dtype = INT32 if -(2**31) <= inner < 2**31 else INT64
    elif type(inner) in (float, list, tuple):  # To TensorFlow, [] is a required float.
        dtype = FLOAT32
    default = values.item() if values.size else None
    return ColumnType(dtype, default.decode() if isinstance(default, bytes) else default)


def _dtype_name(entry: Any) -> str | None:
    if isinstance(entry, type):
        return entry.__name__.rstrip("_")
    if isinstance(entry, np.dtype):
        return "str" if entry.kind in "OSU" else entry.name
    name = str(entry).removeprefix("paddle.")
    return name if not isinstance(entry, np.generic) and _DTYPE_NAME.fullmatch(name) else None


def _supported(dtype: np.dtype[Any], entry: Any) -> np.dtype[Any]:
    if dtype.kind not in "iufSU":
        raise DataError(f"A column holds integers, floats or text, but record_defaults has {entry!r:.60}.")
    return TEXT if dtype.kind in "SU" else dtype
