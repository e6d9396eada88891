"""A running checksum of a stream or a sampler, which shows whether a resume, or another rank, reads the same data."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields, is_dataclass
from functools import reduce
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers._paddle import paddle
from paddle_readers.core.batch import Batch
from paddle_readers.formats.columns import Values
from paddle_readers.formats.storage import without_credentials

# The first samples all count, and then every so many. Saved states depend on these numbers.
_HEAD, _STRIDE = 512, 32
_MOST_ITEMS = 32  # Of a list inside a sample.
_OBJECTS_OR_TEXT = "OSUT"  # The width of an array of text depends on what else is in it.
_NUMPY, _NESTED = (np.ndarray, np.generic), (tuple, list)


class Fingerprint:
    """A checksum of samples and their order, which does not depend on how they are cut into chunks or batches."""

    def __init__(self, signature: list[Any]) -> None:
        self._value = zlib.crc32(repr(signature).encode())
        self._noted = self._counted = 0
        self._waiting: list[bytes] = []

    def watching(self, chunks: Iterable[Batch]) -> Iterator[Batch]:
        """Pass chunks on, after noting their samples, since later steps may overwrite them."""
        for chunk in chunks:
            self.note(chunk)
            yield chunk

    def note(self, chunk: Batch) -> None:
        """Take in the next samples."""
        start, self._noted = self._noted, self._noted + len(chunk)
        first = max(start, _HEAD)
        for rows in (slice(0, max(_HEAD - start, 0)), slice(first + -first % _STRIDE - start, None, _STRIDE)):
            if range(self._noted - start)[rows]:
                self._waiting += _rows_as_bytes(chunk[rows])

    def up_to(self, end: int) -> int:
        """Return the fingerprint of the samples before ``end``. ``end`` must not decrease from call to call."""
        due = min(end, _HEAD) + -(-max(end - _HEAD, 0) // _STRIDE) - self._counted
        self._value = zlib.crc32(b"".join(self._waiting[:due]), self._value)
        self._counted += due
        del self._waiting[:due]
        return self._value


def fingerprint_of(values: Iterable[Any]) -> int:
    """Return the checksum of some values, in which paths count by their last part."""
    return reduce(lambda running, value: _checksum(value, running), values, 0)


def _rows_as_bytes(batch: Batch) -> list[bytes]:
    columns = [_column_as_bytes(batch.columns[name]) for name in sorted(batch.columns, key=str)]
    return columns[0] if len(columns) == 1 and isinstance(columns[0], list) else _side_by_side(columns, len(batch))


def _column_as_bytes(values: Values) -> NDArray[Any] | list[bytes]:
    if isinstance(values, np.ndarray) and values.dtype.kind not in _OBJECTS_OR_TEXT:
        return np.ascontiguousarray(values).reshape(len(values), values[0].size).view(np.uint8)
    return [_checksum(value, 0).to_bytes(4, "little") for value in values]


def _side_by_side(columns: list[NDArray[Any] | list[bytes]], count: int) -> list[bytes]:
    blocks = [np.frombuffer(b"".join(c), np.uint8).reshape(count, 4) if isinstance(c, list) else c for c in columns]
    table = np.concatenate([*blocks, np.zeros((count, 1), np.uint8)], axis=1)
    rows: list[bytes] = table.view(f"V{table.shape[1]}").ravel().tolist()
    return rows


def _checksum(value: Any, running: int) -> int:
    if isinstance(value, _NUMPY):
        is_plain = value.dtype.kind not in _OBJECTS_OR_TEXT and not value.dtype.hasobject
        return zlib.crc32(value.tobytes(), running) if is_plain else _checksum(value.tolist(), running)
    if isinstance(value, _NESTED):
        for item in value[:: len(value) // _MOST_ITEMS + 1]:
            running = _checksum(item, running)
        return zlib.crc32(b"%d" % len(value), running)
    if isinstance(value, int | float | bytes):
        return zlib.crc32(value if isinstance(value, bytes) else repr(value).encode(), running)
    if isinstance(value, str | os.PathLike):  # The same files may lie in another folder on another machine.
        text = without_credentials(os.fsdecode(value))
        is_path = not isinstance(value, str) or os.path.isabs(text) or " " not in os.path.dirname(text)
        return zlib.crc32((os.path.basename(text) if is_path else text).encode(errors="replace"), running)
    if isinstance(value, Mapping):
        return _checksum([value[key] for key in sorted(value, key=str)], running)
    if is_dataclass(value) and not isinstance(value, type):
        return _checksum([getattr(value, field.name, None) for field in fields(value)], running)
    if isinstance(value, paddle.Tensor):
        return _checksum(value.numpy(), running)
    # Other objects are left out: they may differ between processes, and reading one may load it, as with Pillow.
    return running
