"""Reading a file, gzipped or not, whatever its name."""

from __future__ import annotations

import gzip
import io
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import cast

from isal import igzip, isal_zlib

from paddle_readers.errors import FormatError
from paddle_readers.formats.storage import (
    WHOLE,
    Location,
    Span,
    most_inflated,
    open_raw,
    packed_size_of,
    require_plausible,
    size_of,
)

MAX_BYTES = 4 << 30
"""The most that a file may hold once inflated; the course's MNIST has 339 MB, or about 1.5 GB if indented."""

_SAMPLE_BYTES = 32 << 20
_USUAL_RATIO, _MODEST_RATIO = 20, 100  # Lists and records shrink to a tenth or so; gzip's best is a thousandth.


@contextmanager
def open_bytes(path: Location, spans: Sequence[Span] = ()) -> Iterator[io.BufferedIOBase]:
    """Open a file for reading, and unpack it on the way if it is gzipped, whatever its name.

    ``spans`` are those of ``open_raw``.
    """
    with cast(io.BufferedReader, open_raw(path, spans)) as file:
        if not _is_gzip(path, file.peek(1024)):
            yield file
            return
        try:
            with igzip.open(file) as unpacked:  # type: ignore[no-untyped-call]
                yield unpacked
        except (EOFError, gzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
            raise FormatError(f"the gzip data is damaged or truncated ({error}). Copy it again.", path) from error


def _is_gzip(path: Location, start: bytes) -> bool:
    if not start.startswith(b"\x1f\x8b\x08"):
        return False
    try:
        zlib.decompressobj(wbits=31).decompress(start, 1024)
    except zlib.error:  # Binary records may start with those three bytes by chance.
        return path.suffix.lower() == ".gz"
    return True


def inflate(path: Location, piece_bytes: int) -> Iterator[bytes]:
    """Yield a file's content. One that heads past its limit is measured before more time goes into it."""
    size, packed_size, total, is_measured = size_of(path), packed_size_of(path), 0, False
    limit = min(MAX_BYTES, most_inflated(packed_size))
    with open_bytes(path, WHOLE) as content:
        while piece := content.read(piece_bytes):
            total += len(piece)
            expected = max(total * size // getattr(content, "fileobj", content).tell(), total)
            if expected > limit and total > min(_SAMPLE_BYTES, limit) and not is_measured:
                _require_within_limit(path, packed_size)
                is_measured = True
            yield piece


def is_packed(content: io.BufferedIOBase) -> bool:
    """Tell whether ``open_bytes`` is unpacking a file, which then cannot be entered in the middle."""
    return isinstance(content, gzip.GzipFile)


def read_whole(path: Location) -> bytes:
    """Return a file's content, unless it is a small one that would fill the memory."""
    with open_bytes(path, WHOLE) as content:
        if not is_packed(content):
            return content.read()
        if len(start := content.read(_SAMPLE_BYTES)) == _SAMPLE_BYTES:
            _require_within_limit(path, packed_size_of(path))
        return start + content.read()


def require_fitting(path: Location) -> None:
    """Refuse a small gzipped file that would fill the memory. One whose start grows as most do is not read on."""
    with open_bytes(path) as content:
        total, packed_size = 0, packed_size_of(path) if is_packed(content) else 0
        while packed_size and (piece := content.read(1 << 20)):
            require_plausible(total := total + len(piece), packed_size, path)
            if _SAMPLE_BYTES < total < _USUAL_RATIO * getattr(content, "fileobj", content).tell():
                return


def require_modest(path: Location) -> None:
    """Refuse a gzipped or zipped file that is to be held in memory, if it inflates far more than real text does."""
    with open_bytes(path) as content:
        limit, total = max(_SAMPLE_BYTES, _MODEST_RATIO * packed_size_of(path)), 0
        while is_packed(content) and total <= limit and (piece := content.read(1 << 20)):
            total += len(piece)
    if max(total, size_of(path)) > limit:
        reason = (
            f"it inflates to more than the limit of {_SAMPLE_BYTES >> 20} MiB and {_MODEST_RATIO} times its size. "
            "If it is the right file, unpack it first."
        )
        raise FormatError(reason, path)


def _require_within_limit(path: Location, size: int) -> None:
    total = 0
    with open_bytes(path, WHOLE) as content:
        while piece := content.read(1 << 20):
            total += len(piece)
            require_plausible(total, size, path)
            if max(total, size) > MAX_BYTES:
                raise FormatError(f"it holds more than the limit of {MAX_BYTES:,} bytes. Is it the right file?", path)
