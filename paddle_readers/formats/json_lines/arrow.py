"""The fast way to parse a block of records, which gives up wherever it might differ from Python's parser.

Arrow is told every type and guesses none, so that text stays text and whole numbers stay whole. It then refuses any
other type, an unknown key and a repeated one.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow as pa
from numpy.typing import NDArray
from pyarrow import json as arrow_json

from paddle_readers.formats.columns import Values
from paddle_readers.formats.json_lines.numbers import Numbers

_MOST_KEYS = 256  # Of a nested object. Arrow keeps a column for each.
_MINUS_ZERO = re.compile(rb"-0[],} \t]")
_SCALARS = {str: pa.string(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


class _Irregular(Exception):
    """Some values have no one type in Arrow."""


@dataclass(frozen=True)
class JSONParser:
    """``schema`` has every key that is known, and ``wanted`` are those to deliver."""

    schema: pa.Schema
    wanted: Mapping[str, Numbers | None]

    @classmethod
    def for_columns(cls, seen: Mapping[str, list[Any]], wanted: Mapping[str, Numbers | None]) -> JSONParser | None:
        """Return the parser for records like those whose values were ``seen``, if Arrow can read such."""
        try:
            types = {name: _type_of(seen.get(name, []), wanted.get(name)) for name in {**seen, **wanted}}
            schema = pa.schema(types)
        except (_Irregular, UnicodeError):
            return None
        # Arrow would fill in the keys that a nested object lacks, and turn whole numbers among others into floats.
        leaves = [(_leaf_type(types[name]), numbers) for name, numbers in wanted.items()]
        is_exact = not any(pa.types.is_struct(leaf) or (leaf == pa.float64() and not fit) for leaf, fit in leaves)
        return cls(schema, wanted) if is_exact else None

    def parse(self, data: bytes, count: int) -> list[Values] | None:
        """Return the wanted columns of ``count`` records."""
        if not count or b"\0" in data:
            return None
        reading = arrow_json.ReadOptions(use_threads=False, block_size=len(data) + 1)
        parsing = arrow_json.ParseOptions(explicit_schema=self.schema, unexpected_field_behavior="error")
        # A copy in Arrow's own memory: its threads would need the GIL to let go of Python's, which can hang an exit.
        buffer = pa.allocate_buffer(len(data))
        np.frombuffer(buffer, np.uint8)[:] = np.frombuffer(data, np.uint8)
        try:
            table = arrow_json.read_json(pa.BufferReader(buffer), reading, parsing)
            table.validate(full=True)  # The parser lets bytes through that are not UTF-8.
        except pa.ArrowException:
            return None
        if table.num_rows != count:
            return None
        arrays = {name: _whole(table[name]) for name in self.schema.names}
        for name, array in arrays.items():
            if not all(_are_sure(floats, self.wanted.get(name), data) for floats in _floats(array)):
                return None
        return [_values(arrays[name], numbers) for name, numbers in self.wanted.items()]


def _type_of(values: Sequence[Any], numbers: Numbers | None) -> pa.DataType:
    kinds = set(map(type, values)) - {type(None)}
    if kinds == {list}:
        return pa.list_(_type_of([item for value in values for item in value or ()], numbers))
    if kinds == {dict}:
        keys = dict.fromkeys(key for value in values for key in value or ())
        if len(keys) <= _MOST_KEYS:
            return pa.struct({key: _type_of([value.get(key) for value in values if value], None) for key in keys})
    elif kinds <= {int, float} and numbers:
        return pa.int64() if numbers.dtype == "int64" else pa.float64()
    elif kinds == {int, float}:
        return pa.float64()
    elif len(kinds) <= 1:
        return _SCALARS[kinds.pop() if kinds else str]
    raise _Irregular


def _leaf_type(kind: pa.DataType) -> pa.DataType:
    return _leaf_type(kind.value_type) if pa.types.is_list(kind) else kind


def _whole(column: pa.ChunkedArray) -> pa.Array:
    return column.chunk(0) if column.num_chunks == 1 else column.combine_chunks()


def _floats(array: pa.Array) -> Iterator[Any]:
    if pa.types.is_floating(array.type):
        yield array.drop_null().to_numpy()
    elif pa.types.is_list(array.type):
        yield from _floats(array.flatten())
    elif pa.types.is_struct(array.type):
        for child in array.flatten():
            yield from _floats(child)


def _are_sure(floats: NDArray[np.float64], numbers: Numbers | None, data: bytes) -> bool:
    """Arrow also takes ``Inf`` and ``-NaN``, rounds huge whole numbers, and keeps the sign of ``-0``."""
    if numbers is None:
        return bool(np.isfinite(floats).all())
    return numbers.surely_fit(floats) and not (np.signbit(floats[floats == 0]).any() and _MINUS_ZERO.search(data))


def _values(array: pa.Array, numbers: Numbers | None) -> Values:
    is_flat = array.type in (pa.int64(), pa.float64())
    if numbers and is_flat and not array.null_count:
        return array.to_numpy().astype(numbers.dtype)  # type: ignore[no-any-return]
    values: list[Any] = array.to_pylist()
    return list(map(numbers.fitted, values)) if numbers and (is_flat or numbers.dtype == "float64") else values
