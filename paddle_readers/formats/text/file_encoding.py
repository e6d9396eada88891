"""The encoding of a whole file, which every process finds alike without reading much of it."""

from __future__ import annotations

import codecs
import io
from collections.abc import Generator, Iterator
from contextlib import closing
from functools import partial
from itertools import islice

import numpy as np

from paddle_readers.formats.cache.entries import Arrays, CacheEntry, Recipe
from paddle_readers.formats.inflating import open_bytes
from paddle_readers.formats.storage import Location
from paddle_readers.formats.text.binaries import refuse_control_codes, refuse_known_binary
from paddle_readers.formats.text.encodings import announced_encoding, encoding_of, sample_of

_START_BYTES = 4096
_HEAD_READS, _HEAD_READ_BYTES, _SEARCH_READ_BYTES = 4, 16 << 10, 1 << 20
_ENOUGH_BYTES = 64


def declared_encoding(path: Location, given: str | None) -> str | None:
    """Return the encoding that is given or that the first bytes show, and refuse a file that is not text."""
    with open_bytes(path) as file:
        start = file.read(_START_BYTES)
    refuse_known_binary(start, path)
    if given is not None and codecs.lookup(given).name != "utf-16":
        return given
    found = encoding_of(start)
    if given is not None:  # Python's decoder for that name insists on a byte order mark.
        return found if found.startswith("utf-16") else "utf-16-le"
    if found.startswith(("utf-8-sig", "utf-16", "utf-32")):
        return announced_encoding(start, path)
    refuse_control_codes(start, path)
    return None


def found_encoding(path: Location) -> str:
    """Return the encoding that the first words beyond ASCII show. A long search for those is made once, and cached."""
    with closing(_stretches(path, _HEAD_READ_BYTES)) as stretches:
        sample = sample_of(islice(stretches, _HEAD_READS))
        is_settled = len(sample) >= _ENOUGH_BYTES or next(stretches, None) is None
    if not is_settled:
        sample = CacheEntry(Recipe("encoding", [path], (), partial(_searched, path))).arrays["sample"].tobytes()
    return announced_encoding(sample, path)


def _searched(path: Location) -> Iterator[Arrays]:
    yield {"sample": np.frombuffer(sample_of(_stretches(path, _SEARCH_READ_BYTES)), np.uint8)}


def _stretches(path: Location, size: int) -> Generator[bytes]:
    """Yield a file's bytes, cut at line ends, since half a character would look like damage."""
    with open_bytes(path) as file, io.TextIOWrapper(file, "latin-1", newline="") as text:  # type: ignore[type-var]
        while stretch := text.read(size):
            yield (stretch + text.readline(_SEARCH_READ_BYTES)).encode("latin-1")
