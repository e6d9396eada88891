"""The structure of a JPEG file, read without decoding it."""

from __future__ import annotations

import struct
from collections.abc import Iterator
from typing import NamedTuple

_FRAME_MARKERS = frozenset(range(0xC0, 0xD0)) - {0xC4, 0xC8, 0xCC}
_COMMON_FRAMES = (0xC0, 0xC1, 0xC2)  # Baseline, extended and progressive.
_SEQUENTIAL_FRAMES = (0xC0, 0xC1)
_NOTES = frozenset(range(0xE0, 0xF0)) | {0xFE}  # Applications' segments, and comments.
_START_OF_SCAN, _METADATA, _FILL = 0xDA, 0xE1, 0xFF
_START, _END = b"\xff\xd8", b"\xff\xd9"
_ALL_COEFFICIENTS = bytes([0, 63, 0])


class JpegHeader(NamedTuple):
    """``is_common`` means 8-bit grey or colour, which every build of libjpeg decodes alike.

    ``end`` is the position of a marker that ends the picture; a truncated file has none.
    """

    height: int
    width: int
    channels: int
    is_common: bool
    has_metadata: bool
    end: int | None


def read_jpeg_header(data: bytes) -> JpegHeader | None:
    """Return the header, or ``None`` if the data is no JPEG."""
    frame, has_metadata = None, False
    for marker, start, _ in _segments(data):
        if marker == _START_OF_SCAN and frame is not None:
            # Sought from here on, since a thumbnail has an end of its own, and phones append videos.
            end = len(data) - len(_END) if data.endswith(_END) else data.find(_END, start)
            return JpegHeader(*frame, has_metadata, end if end >= 0 else None)
        if marker in _FRAME_MARKERS:
            bits, height, width, channels = struct.unpack_from(">BHHB", data, start + 4)
            frame = height, width, channels, marker in _COMMON_FRAMES and bits == 8 and channels in (1, 3)
        has_metadata |= marker == _METADATA
    return None


def bare_jpeg(data: bytes) -> bytes | None:
    """Return a JPEG without its metadata and the harmless quirks of its header, or ``None`` if the data is no JPEG."""
    parts, is_sequential = [_START], False
    for marker, start, stop in _segments(data):
        is_sequential |= marker in _SEQUENTIAL_FRAMES
        if marker == _START_OF_SCAN:
            # Some phones leave the end of this segment zero, since it means nothing in a sequential picture.
            scan = data[start : stop - 3] + _ALL_COEFFICIENTS if is_sequential else data[start:stop]
            return b"".join([*parts, scan, data[stop:]])
        if marker not in _NOTES:
            parts.append(data[start:stop])
    return None


def _segments(data: bytes) -> Iterator[tuple[int, int, int]]:
    """Yield the marker, start and stop of each segment. Stray bytes between them are passed over, as libjpeg does."""
    position = len(_START) if data.startswith(_START + b"\xff") else len(data)
    while 0 <= (position := data.find(_FILL, position)) <= len(data) - 10:
        if (marker := data[position + 1]) in (_FILL, 0):
            position += 1
            continue
        stop = position + 2 + (data[position + 2] << 8 | data[position + 3])
        yield marker, position, stop
        position = stop
