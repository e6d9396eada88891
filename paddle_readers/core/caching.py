"""Fields whose decoded values are gathered from the cache."""

from __future__ import annotations

import functools
import hashlib
import os
from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.field import Field, is_measured
from paddle_readers.cost import cost_of
from paddle_readers.decoders.array import Array
from paddle_readers.decoders.base import Decoder
from paddle_readers.decoders.pixels import Extent, PixelDecoder
from paddle_readers.errors import DataError, StorageError, StrPath, warn
from paddle_readers.formats.cache.entries import Arrays, CacheEntry, Recipe, Unwritable
from paddle_readers.formats.cache.folder import digest
from paddle_readers.formats.cache.ragged import RaggedRows, pack_rows
from paddle_readers.formats.columns import Column, Values
from paddle_readers.formats.storage import Location, StoredFile, archive_at, is_file_value, location_of
from paddle_readers.progress import progress_bar
from paddle_readers.randomness import Indices
from paddle_readers.workers.cores import thread_count

_RUN_BYTES = 8 << 20  # About this much is decoded before it is written.

Digests = NDArray[np.bytes_]


def build_caches(fields: Mapping[str, Field], rows: Indices, root: StrPath | None) -> dict[str, FieldCache]:
    """Return a cache of some rows for each field whose decoding costs more than a gather."""
    caches, rows = {}, np.unique(rows)
    for name, field in fields.items():
        if not len(rows) or not _is_worth_caching(field, rows):
            continue
        try:
            caches[name] = cache = FieldCache(field, name, rows, root)
        except Unwritable as error:
            warn(f"{error}, so the files are decoded every time. Pass cache() a folder with room.")
            break
        if len(bad := cache.bad_rows):
            first = field.column.origin(int(bad[0])) or _raw(field.column, int(bad[0]))
            warn(
                f"Field {name!r} cannot be decoded for {len(bad)} of {len(rows)} samples (first: {first!s:.200}), "
                "which will fail when they are loaded. pr.check(dataset) lists every bad sample."
            )
    return caches


class FieldCache:
    """The decoded values of some rows of a field."""

    def __init__(self, field: Field, name: str, rows: Indices, root: StrPath | None) -> None:
        sources, digests = _identify(field.column, rows)
        decoding = _Decoding(field.column, field.decoder, rows, name)
        settings = field.decoder, hashlib.sha256(digests.tobytes()).hexdigest()
        recipe = Recipe(
            "decoded", sources, settings, decoding.pieces, fits_in_memory=False, supersedes=decoding.supersedes
        )
        self._decoder, self._rows, self._entry = field.decoder, rows, CacheEntry(recipe, root)
        self._compacts = RaggedRows(self._entry)

    @property
    def bad_rows(self) -> Indices:
        return self._rows[self._compacts.gaps()]

    def take(self, rows: Indices, *, leaves_compact: bool) -> Values | None:
        """Return the values, or ``None`` if one is bad or was not cached: the field itself then loads them."""
        places = np.searchsorted(self._rows, rows)
        compacts = self._compacts.take(places) if (self._rows.take(places, mode="clip") == rows).all() else None
        if compacts is None or leaves_compact or not isinstance(self._decoder, PixelDecoder):
            return compacts
        return self._decoder.expand_batch(compacts)

    def extents(self, rows: Indices) -> list[Extent]:
        """Return the extents of the pictures' sources, for a decoder that ``is_measured``."""
        return list(map(tuple, self._entry.arrays["extents"][np.searchsorted(self._rows, rows)].tolist()))


@dataclass(frozen=True, eq=False)
class _Decoding:
    column: Column
    decoder: Decoder
    rows: Indices
    name: str

    def pieces(self) -> Iterator[Arrays]:
        extents = np.zeros((len(self.rows), 3), np.int32)
        yield from pack_rows(self._runs(extents))
        yield {
            "extents": extents,
            "digests": self._digests,
            "made by": self._maker,
            "total": np.array([len(self.column)]),
        }

    def supersedes(self, other: Arrays) -> bool:
        """Tell whether an entry is of this dataset before it grew. Two splits are of a dataset of one length."""
        if not np.array_equal(other["made by"], self._maker) or other["total"][0] >= len(self.column):
            return False
        if (are_shared := np.isin(other["digests"], self._digests)).all() or not are_shared.any():
            return bool(are_shared.all())
        return bool(np.isin(other["digests"], _identify(self.column, np.arange(len(self.column)))[1]).all())

    @property
    def _maker(self) -> NDArray[np.uint8]:
        return np.frombuffer(digest(self.decoder).encode(), np.uint8)

    @property
    def _digests(self) -> Digests:
        return _identify(self.column, self.rows)[1]  # Made again, so that a pickle need not carry them.

    def _runs(self, extents: NDArray[np.int32]) -> Iterator[list[NDArray[Any] | None]]:
        threads = thread_count()
        with (
            progress_bar(f"Caching {self.name}", len(self.rows), "sample") as progress,
            ThreadPoolExecutor(threads, "paddle-readers-cache") as pool,
        ):
            start, size = 0, threads
            while start < len(self.rows):
                run = list(pool.map(self._compact, self.rows[start : start + size].tolist(), extents[start:]))
                yield run
                progress.update(len(run))
                start += size
                largest = max((compact.nbytes for compact in run if compact is not None), default=0)
                size = min(max(_RUN_BYTES // (largest + 1), threads), 4 * size, 256)

    def _compact(self, row: int, extent: NDArray[np.int32]) -> NDArray[Any] | None:
        """Return a row's values, and fill in ``extent``."""
        decode = self.decoder.compact if isinstance(self.decoder, PixelDecoder) else self.decoder
        try:
            raw = self.column.take(np.array([row]))[0]
            compact: NDArray[Any]
            compact, extent[:] = self.decoder.measured(raw) if is_measured(self.decoder) else (decode(raw), 0)
            return compact
        except StorageError:
            raise
        except Exception:  # Raised when the sample is loaded, where the loader can name or skip it.
            return None


def _is_worth_caching(field: Field, rows: Indices) -> bool:
    if cost_of(field.decoder).draws_globally:  # A user's code may give other values next time.
        return False
    if isinstance(field.decoder, Array):
        first = _raw(field.column, int(rows[0]))
        return first is None or is_file_value(first)
    return isinstance(field.decoder, PixelDecoder)


def _raw(column: Column, row: int) -> Any:
    try:
        return column.take(np.array([row]))[0]
    except (FileNotFoundError, DataError):
        return None


def _identify(column: Column, rows: Indices) -> tuple[list[Location], Digests]:
    """Return the files that some rows come from, and a digest of what each row is."""
    sources: dict[Location, None] = {}
    archive_of = functools.cache(archive_at)
    digests = []
    for row in rows.tolist():
        raw = _raw(column, row)
        if isinstance(raw, StoredFile):
            sources[raw.container] = None
            parts = [ascii(str(raw)).encode()]
        elif isinstance(raw, str | os.PathLike):
            path = location_of(raw)
            sources[archive.path if (archive := archive_of(path.parent)) else path] = None
            parts = [ascii(str(path)).encode()]
        else:
            parts = _contents(raw)
        running = hashlib.sha256()
        for part in parts:
            running.update(b"%d:" % len(part))
            running.update(part)
        digests.append(running.digest())
    return list(sources), np.array(digests, "S16")


def _contents(raw: Any) -> list[bytes]:
    if is_file_value(raw):
        return [b"bytes", bytes(raw)]
    if hasattr(raw, "getpalette"):  # A Pillow image.
        return [repr((raw.mode, raw.size, raw.getpalette(), dict(raw.getexif()))).encode(), raw.tobytes()]
    try:
        array = np.asarray(raw)
    except ValueError:
        array = np.asarray(None)
    return (
        [b"bad"] if array.dtype.hasobject else [repr((type(raw), array.dtype, array.shape)).encode(), array.tobytes()]
    )
