"""Parsed or decoded arrays, kept as memory-mapped ``.npy`` files."""

from __future__ import annotations

import json
import os
import shutil
import time
import warnings
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import StrPath
from paddle_readers.formats.cache.folder import (
    MANIFEST,
    Versions,
    cache_root,
    digest,
    lock_of,
    note_sources,
    shared_start,
    stored_in,
)
from paddle_readers.formats.columns import ArrayColumn
from paddle_readers.formats.storage import stamps_of

FORMAT_VERSION = 2  # Raise it too when a parser or decoder starts to give other values.

Arrays = Mapping[str, NDArray[Any]]


@dataclass(frozen=True)
class Recipe:
    """What a cache entry is made from, and how.

    ``pieces`` yields rows to append to arrays of any names, and must be picklable. The ``repr`` of ``settings``
    must cover everything but ``sources`` that the arrays depend on. ``supersedes`` tells from the arrays of another
    entry of this kind whether that one is of no more use.
    """

    kind: str
    sources: Sequence[StrPath]
    settings: object
    pieces: Callable[[], Iterable[Arrays]]
    fits_in_memory: bool = True
    supersedes: Callable[[Arrays], bool] | None = None


class Unwritable(OSError):
    """The cache cannot be written, and the recipe's arrays are too large to be kept in memory instead."""


class CacheEntry:
    """The arrays of a recipe, built if they are missing, stale or damaged; pickled without its data."""

    def __init__(self, recipe: Recipe, root: StrPath | None = None) -> None:
        self._recipe = recipe
        self._root = cache_root() if root is None else Path(root).expanduser().absolute()
        self.arrays = _open_or_build(recipe, self._root)

    def __reduce__(self) -> tuple[Any, ...]:
        return CacheEntry, (self._recipe, self._root)


class CachedColumn(ArrayColumn):
    """One array of a cache entry."""

    def __init__(self, entry: CacheEntry, name: str) -> None:
        super().__init__(entry.arrays[name])
        self._entry, self._name = entry, name

    def __reduce__(self) -> tuple[Any, ...]:
        return CachedColumn, (self._entry, self._name)


class _SourceFailed(Exception):
    """Carries an OSError of the source past the handler for those of the cache."""


def _open_or_build(recipe: Recipe, root: Path) -> Arrays:
    paths = [str(source) for source in recipe.sources]
    family = f"{recipe.kind}-{digest((paths, recipe.settings))}"
    stamps = stamps_of(recipe.sources)
    folder = root / f"{family}-{digest((FORMAT_VERSION, stamps))}"
    if (arrays := _open(folder)) is not None:
        return arrays
    try:
        root.mkdir(parents=True, exist_ok=True)
        with lock_of(root, family):
            if (arrays := _open(folder)) is None:  # Another process may have built it while we waited.
                for stale in root.glob(f"{family}-*"):
                    with suppress(OSError):  # On Windows, one that is in use stays whole until a later build.
                        shutil.rmtree(stale)
                versions = dict(zip(paths, map(digest, stamps), strict=True))
                _remove_outdated(root, recipe, versions)
                _build(folder, _read_pieces(recipe), versions)
                arrays = _map(folder)
        return arrays
    except _SourceFailed as failure:
        raise failure.args[0] from None
    except (OSError, NotImplementedError) as error:  # The latter from a file system without locks.
        problem = f"The cache in {root} cannot be written ({getattr(error, 'strerror', None) or error})"
        if not recipe.fits_in_memory:
            raise Unwritable(problem) from error
        warnings.warn(
            f"{problem}, so the data is kept in memory and read again next time. "
            "Set PADDLE_READERS_CACHE to a folder with room.",
            stacklevel=2,
        )
    return _join_in_memory(recipe.pieces())


def _remove_outdated(root: Path, recipe: Recipe, versions: Versions) -> None:
    """Make room for a new entry, by removing dead builds and what was made from an earlier state of its data."""
    start = shared_start(versions)
    for entry in stored_in(root):
        with suppress(OSError, ValueError, KeyError):  # An entry that is damaged or not ours to remove stays.
            supersedes = recipe.supersedes if entry.kind == recipe.kind else None
            if (
                entry.is_partial
                or entry.is_outdated_by(versions, start)
                or (supersedes and supersedes(_open(entry.folder) or {}))
            ):
                entry.remove()


def _stamp(path: StrPath) -> list[int]:
    status = os.stat(path)
    return [status.st_size, status.st_mtime_ns]


def _read_pieces(recipe: Recipe) -> Iterator[Arrays]:
    try:
        yield from recipe.pieces()
    except OSError as error:
        raise _SourceFailed(error) from error


def _open(folder: Path) -> Arrays | None:
    try:
        return _map(folder)
    except (OSError, ValueError, TypeError, KeyError, EOFError):
        return None


def _map(folder: Path) -> Arrays:
    arrays = {}
    for number, (name, stamp) in enumerate(json.loads((folder / MANIFEST).read_bytes())["arrays"]):
        path = folder / f"{number}.npy"
        if _stamp(path) != stamp:
            raise OSError(f"{path} was changed")
        arrays[name] = np.asarray(np.load(path, mmap_mode="r"))
    return arrays


def _build(folder: Path, pieces: Iterable[Arrays], versions: Versions) -> None:
    partial = folder.with_suffix(".partial")
    partial.mkdir()
    try:
        note_sources(partial, versions)
        writers: dict[str, _NpyWriter] = {}
        with ExitStack() as files:
            for piece in pieces:
                for name, rows in piece.items():
                    if name not in writers:
                        file = files.enter_context(open(partial / f"{len(writers)}.npy", "wb"))
                        writers[name] = _NpyWriter(file, rows)
                    writers[name].append(rows)
            for writer in writers.values():
                writer.finish()
        for path in partial.iterdir():  # Backdated, so that a change within the clock's same tick still shows.
            os.utime(path, (time.time() - 10,) * 2)
        stamps = [(name, _stamp(partial / f"{number}.npy")) for number, name in enumerate(writers)]
        (partial / MANIFEST).write_text(json.dumps({"arrays": stamps}), encoding="utf-8")
        partial.rename(folder)
    finally:
        shutil.rmtree(partial, ignore_errors=True)


def _join_in_memory(pieces: Iterable[Arrays]) -> Arrays:
    parts = defaultdict(list)
    for piece in pieces:
        for name, rows in piece.items():
            parts[name].append(rows)
    return {name: np.concatenate(rows) for name, rows in parts.items()}


class _NpyWriter:
    """Writes an array whose length is known only at the end."""

    def __init__(self, file: BinaryIO, like: NDArray[Any]) -> None:
        self._file, self._dtype, self._row_shape, self._length = file, like.dtype, like.shape[1:], 0
        self._write_header()

    def append(self, rows: NDArray[Any]) -> None:
        if (rows.dtype, rows.shape[1:]) != (self._dtype, self._row_shape) or rows.dtype.hasobject:
            raise TypeError(f"cannot append {rows.dtype} {rows.shape[1:]} to {self._dtype} {self._row_shape}")
        self._file.write(np.ascontiguousarray(rows).reshape(-1).view(np.uint8).data)
        self._length += len(rows)

    def finish(self) -> None:
        self._file.seek(0)
        self._write_header()  # numpy pads the header so that the first axis can grow in place.
        self._file.flush()
        os.fsync(self._file.fileno())

    def _write_header(self) -> None:
        header = {"descr": self._dtype.str, "fortran_order": False, "shape": (self._length, *self._row_shape)}
        np.lib.format.write_array_header_1_0(self._file, header)
