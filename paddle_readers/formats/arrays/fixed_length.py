"""Binary files of records that all have one length."""

from __future__ import annotations

import io
import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError
from paddle_readers.formats.inflating import is_packed, open_bytes
from paddle_readers.formats.marks import Piece
from paddle_readers.formats.storage import Location

BLOCK_BYTES = 4 << 20


def read_records(
    piece: Piece[Location], record_bytes: int, header_bytes: int, footer_bytes: int
) -> Iterator[NDArray[np.uint8] | FormatError]:
    """Yield new arrays of records, and last the error for one that is short."""
    path, (offset, number) = piece.part, piece.start or (header_bytes, 1)
    count, last = number - 1, math.inf if piece.stop is None else piece.stop.number - 1
    footer_bytes = footer_bytes if piece.stop is None else 0
    with open_bytes(path, [piece.span]) as file:
        passed = file.seek(offset) if piece.start else len(file.read(offset))
        rest = np.empty(0, np.uint8)  # A gzipped file's length is unknown, so what may be its footer is held back.
        filled = wanted = 0
        while filled == wanted and count < last:
            wanted = int(min(max(BLOCK_BYTES // record_bytes, 1), last - count)) * record_bytes + footer_bytes
            block = np.empty(wanted, np.uint8)
            block[: len(rest)] = rest
            filled = len(rest) + file.readinto(block[len(rest) :].data)
            if passed < offset or filled < footer_bytes:
                reason = f"the file has {passed + filled} bytes, too few for its header_bytes and footer_bytes."
                raise FormatError(reason, path)
            records = (filled - footer_bytes) // record_bytes
            end = records * record_bytes
            rest = block[end:filled].copy()
            count += records
            if records:  # A small file's records must not keep a whole block alive.
                yield (block[:end] if filled == wanted else block[:end].copy()).reshape(records, record_bytes)
    if left := len(rest) - footer_bytes:
        reason = (
            f"record {count + 1}, the last, has {left} bytes instead of {record_bytes}. The file is cut short, "
            "or record_bytes, header_bytes or footer_bytes is wrong."
        )
        yield FormatError(reason, path)


def count_records(path: Location, record_bytes: int, header_bytes: int, footer_bytes: int) -> int | None:
    """Return how many whole records a file's size allows, or ``None`` if it is gzipped."""
    with open_bytes(path) as file:
        return None if is_packed(file) else (file.seek(0, io.SEEK_END) - header_bytes - footer_bytes) // record_bytes
