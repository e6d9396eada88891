"""The header of a JPEG file, read without decoding it."""

from __future__ import annotations

import struct
from typing import NamedTuple

_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_COMMON_FRAMES = (0xC0, 0xC1, 0xC2)  # Baseline, extended and progressive.
_PROGRESSIVE, _START_OF_SCAN, _METADATA, _FILL = 0xC2, 0xDA, 0xE1, 0xFF
_END = b"\xff\xd9"


class JpegHeader(NamedTuple):
    """``is_common`` means 8-bit grey or colour, which every build of libjpeg decodes alike.

    ``end`` is the position of a marker that ends the picture; a truncated file has none.
    """

    height: int
    width: int
    channels: int
    is_common: bool
    has_metadata: bool
    has_one_scan: bool
    end: int | None


def read_jpeg_header(data: bytes) -> JpegHeader | None:
    """Return the header, or ``None`` if the data is no JPEG or an irregular one."""
    if not data.startswith(b"\xff\xd8\xff"):
        return None
    position, frame, has_metadata, is_progressive = 2, None, False, False
    while position + 10 <= len(data) and data[position] == 0xFF:
        marker = data[position + 1]
        if marker == _START_OF_SCAN and frame is not None:
            has_one_scan = not is_progressive and data[position + 4] == frame[2]
            # Sought from here on, since a thumbnail has an end of its own, and phones append videos.
            end = len(data) - len(_END) if data.endswith(_END) else data.find(_END, position)
            return JpegHeader(*frame, has_metadata, has_one_scan, end if end >= 0 else None)
        if marker in _FRAME_MARKERS:
            bits, height, width, channels = struct.unpack_from(">BHHB", data, position + 4)
            frame = height, width, channels, marker in _COMMON_FRAMES and bits == 8 and channels in (1, 3)
        is_progressive |= marker == _PROGRESSIVE
        has_metadata |= marker == _METADATA
        position += 1 if marker == _FILL else 2 + (data[position + 2] << 8 | data[position + 3])
    return None
