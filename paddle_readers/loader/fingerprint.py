"""A running checksum of a stream, by which a restore and the other ranks tell that it is the same one."""

from __future__ import annotations

import os
import zlib
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.batch import Batch
from paddle_readers.formats.columns import Values

# The first samples all count, and then every so many. Saved states depend on these numbers.
_HEAD, _STRIDE = 512, 32
_MOST_ITEMS = 32  # Of a list inside a sample.
_NUMPY, _NESTED = (np.ndarray, np.generic), (tuple, list)


class Fingerprint:
    """It depends on the samples and their order, and not on how they are cut into chunks or batches."""

    def __init__(self, signature: list[Any]) -> None:
        self._value = zlib.crc32(repr(signature).encode())
        self._counted = 0
        self._waiting: list[bytes] = []

    def watching(self, chunks: Iterable[Batch]) -> Iterator[Batch]:
        """Pass chunks on, noting the samples that count before anything can write to them."""
        end = 0
        for chunk in chunks:
            start, end = end, end + len(chunk)
            first = max(start, _HEAD)
            for rows in (slice(0, max(_HEAD - start, 0)), slice(first + -first % _STRIDE - start, None, _STRIDE)):
                if range(end - start)[rows]:
                    self._waiting += _rows_as_bytes(chunk[rows])
            yield chunk

    def up_to(self, end: int) -> int:
        """Return the fingerprint of the samples before ``end``, which never goes back."""
        due = min(end, _HEAD) + -(-max(end - _HEAD, 0) // _STRIDE) - self._counted
        self._value = zlib.crc32(b"".join(self._waiting[:due]), self._value)
        self._counted += due
        del self._waiting[:due]
        return self._value


def _rows_as_bytes(batch: Batch) -> list[bytes]:
    columns = [_column_as_bytes(batch.columns[name]) for name in sorted(batch.columns, key=str)]
    return columns[0] if len(columns) == 1 and isinstance(columns[0], list) else _side_by_side(columns, len(batch))


def _column_as_bytes(values: Values) -> NDArray[Any] | list[bytes]:
    if isinstance(values, np.ndarray) and not values.dtype.hasobject:
        return np.ascontiguousarray(values).reshape(len(values), values[0].size).view(np.uint8)
    return [_checksum(value, 0).to_bytes(4, "little") for value in values]


def _side_by_side(columns: list[NDArray[Any] | list[bytes]], count: int) -> list[bytes]:
    blocks = [np.frombuffer(b"".join(c), np.uint8).reshape(count, 4) if isinstance(c, list) else c for c in columns]
    table = np.concatenate([*blocks, np.zeros((count, 1), np.uint8)], axis=1)
    rows: list[bytes] = table.view(f"V{table.shape[1]}").ravel().tolist()
    return rows


def _checksum(value: Any, running: int) -> int:
    if isinstance(value, _NUMPY):
        return _checksum(value.tolist(), running) if value.dtype.hasobject else zlib.crc32(value.tobytes(), running)
    if isinstance(value, _NESTED):
        for item in value[:: len(value) // _MOST_ITEMS + 1]:
            running = _checksum(item, running)
        return zlib.crc32(b"%d" % len(value), running)
    if isinstance(value, int | float | bytes):
        return zlib.crc32(value if isinstance(value, bytes) else repr(value).encode(), running)
    if isinstance(value, str | os.PathLike):  # The same files may lie in another folder on another machine.
        text = os.fsdecode(value)
        return zlib.crc32((os.path.basename(text) if os.path.isabs(text) else text).encode(errors="replace"), running)
    if isinstance(value, Mapping):
        return _checksum([value[key] for key in sorted(value, key=str)], running)
    if hasattr(value, "__array__") or hasattr(value, "__array_interface__"):
        return _checksum(np.asarray(value), running)
    return running  # Nothing about an unknown object is sure to be the same in another process.
