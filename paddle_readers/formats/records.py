"""Binary files of records that all have one length."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError
from paddle_readers.formats.inflating import open_bytes

BLOCK_BYTES = 4 << 20


def read_records(
    path: Path, record_bytes: int, header_bytes: int, footer_bytes: int
) -> Iterator[NDArray[np.uint8] | FormatError]:
    """Yield new arrays of records, and last the error for one that is short."""
    wanted = max(BLOCK_BYTES // record_bytes, 1) * record_bytes + footer_bytes
    count = 0
    with open_bytes(path) as file:
        header = file.read(header_bytes)
        rest = np.empty(0, np.uint8)  # A gzipped file's length is unknown, so what may be its footer is held back.
        filled = wanted
        while filled == wanted:
            block = np.empty(wanted, np.uint8)
            block[: len(rest)] = rest
            filled = len(rest) + file.readinto(block[len(rest) :].data)
            if len(header) < header_bytes or filled < footer_bytes:
                reason = f"the file has {len(header) + filled} bytes, too few for its header_bytes and footer_bytes."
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
