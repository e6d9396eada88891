"""IDX, the format in which MNIST and its look-alikes are published."""

from __future__ import annotations

import math
import struct

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError
from paddle_readers.formats.inflating import MAX_BYTES, inflate
from paddle_readers.formats.storage import Location, packed_size_of, require_plausible

_PIECE_BYTES = 1 << 20


def read_idx(path: Location, axes: int) -> NDArray[np.uint8]:
    """Return the bytes of an IDX file, gzipped or not, that has ``axes`` axes."""
    pieces = inflate(path, _PIECE_BYTES)
    data = bytearray(next(pieces, b""))
    header = struct.Struct(f">4s{axes}I")
    if len(data) < header.size or not data.startswith(bytes([0, 0, 8, axes])):
        raise FormatError(
            f"expected an IDX file of bytes with {axes} axes, but it starts with {bytes(data[:16])!r}. "
            "Download it again, and check its name.",
            path,
        )
    shape = header.unpack_from(data)[1:]
    expected = header.size + math.prod(shape)
    if expected <= MAX_BYTES and len(data) == _PIECE_BYTES:  # A shorter file has ended already.
        require_plausible(expected, packed_size_of(path), path)
    while len(data) <= expected <= MAX_BYTES and (piece := next(pieces, b"")):
        data += piece
    if len(data) != expected:
        fault = "past the size limit" if expected > MAX_BYTES else "truncated" if len(data) < expected else "too long"
        raise FormatError(
            f"the file is {fault}: its header gives shape {shape}, which takes {expected:,} bytes. Download it again.",
            path,
        )
    return np.frombuffer(data, np.uint8, offset=header.size).reshape(shape)
