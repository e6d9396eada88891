"""Reading a file in pieces, gzipped or not, whatever its name."""

from __future__ import annotations

import gzip
from collections.abc import Generator, Iterator
from contextlib import closing
from pathlib import Path

from isal import igzip, isal_zlib

from paddle_readers.errors import FormatError

MAX_BYTES = 4 << 30
"""The most that a file may hold once inflated; the course's MNIST has 339 MB, or about 1.5 GB if indented."""

_SAMPLE_BYTES = 32 << 20


def inflate(path: Path, piece_bytes: int) -> Iterator[bytes]:
    """Yield a file's content. One that heads past ``MAX_BYTES`` is measured before more time goes into it."""
    size, total, is_measured = path.stat().st_size, 0, False
    with closing(_pieces(path, piece_bytes)) as pieces:
        for piece, consumed in pieces:
            total += len(piece)
            heads_past = size > MAX_BYTES or (total > _SAMPLE_BYTES and total * size > MAX_BYTES * consumed)
            if (heads_past or total > MAX_BYTES) and not is_measured:
                _require_within_limit(path, size)
                is_measured = True
            yield piece


def _require_within_limit(path: Path, size: int) -> None:
    total = 0
    for piece, _ in _pieces(path, 1 << 20):
        total += len(piece)
        if max(total, size) > MAX_BYTES:
            raise FormatError(f"it holds more than the limit of {MAX_BYTES:,} bytes. Is it the right file?", path)


def _pieces(path: Path, piece_bytes: int) -> Generator[tuple[bytes, int], None, None]:
    """Yield each piece, and how many bytes of the file it took to get there."""
    total = 0
    with open(path, "rb") as file:
        content = igzip.IGzipFile(fileobj=file) if file.peek(2).startswith(b"\x1f\x8b") else file  # type: ignore[no-untyped-call]
        try:
            while piece := content.read(piece_bytes):
                total += len(piece)
                yield piece, file.tell()
        except (EOFError, gzip.BadGzipFile, isal_zlib.error) as error:  # type: ignore[misc]
            fault = "truncated" if isinstance(error, EOFError) else f"damaged ({error})"
            raise FormatError(
                f"the gzip data is {fault}, after {total:,} inflated bytes. Download or copy the file again.", path
            ) from error
