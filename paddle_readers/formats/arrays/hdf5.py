"""The arrays of an HDF5 file."""

from __future__ import annotations

import gc
import math
import os
import sys
import threading
import traceback
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cached_property
from typing import Any, BinaryIO

import h5py
import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError, StorageError
from paddle_readers.formats.columns import Column, Values
from paddle_readers.formats.storage import (
    Location,
    Url,
    is_folder,
    is_plain_file,
    open_raw,
    path_on_disk,
    require_unchanged,
    stamps_of,
)
from paddle_readers.randomness import Indices

_PIECE_BYTES = 8 << 20
_MOST_PIECE_BYTES = 96 << 20
_ROWS_AT_ONCE = 256  # HDF5 takes quadratic time to select scattered rows.
_NAMES_LISTED = 30

_locks: dict[int, threading.RLock] = {}  # By process, since a fork may copy a lock that is held.


@contextmanager
def open_hdf5(path: Location) -> Iterator[h5py.File]:
    """Open a file for reading, and turn HDF5's complaints about it into errors that name it."""
    on_disk = path_on_disk(path)
    if on_disk is None and not is_plain_file(path) and is_folder(path):
        raise FormatError("this is a folder. Pass the HDF5 file in it.", path)
    try:
        with nullcontext(on_disk) if on_disk else _opened(path) as source, _file_of(source) as file:
            yield file
    except FormatError as error:
        error.path = error.path if on_disk else str(path)  # HDF5 knows no name of what it did not open.
        raise
    except BlockingIOError as error:
        raise FormatError("another program has it open for writing. Close it there first.", path) from error
    except (OSError, KeyError, RuntimeError) as error:
        if getattr(error, "errno", None) or isinstance(error, StorageError):  # Such as a missing permission.
            raise
        raise FormatError(
            f"it is truncated, damaged or not an HDF5 file ({error}). Copy it again; if it is compressed "
            "with a plug-in such as Blosc, import hdf5plugin first.",
            path,
        ) from error


def _file_of(source: str | os.PathLike[str] | BinaryIO) -> h5py.File:
    try:
        return h5py.File(source, "r")
    except BaseException as error:
        # h5py's frames hold a handle of HDF5's on the source, which crashes the process if it outlives Python.
        traceback.clear_frames(error.__traceback__)
        raise


@contextmanager
def _opened(path: Location) -> Iterator[BinaryIO]:
    """At a URL, the garbage collector is stopped meanwhile.

    h5py holds its one lock while it waits for the thread that fetches. If that thread collected an old object of
    h5py's, it would wait for the same lock.
    """
    with ExitStack() as stack:
        if isinstance(path, Url):
            stack.enter_context(_locks.setdefault(os.getpid(), threading.RLock()))
            if gc.isenabled():
                gc.disable()
                stack.callback(gc.enable)
        yield stack.enter_context(open_raw(path))


def find_array(file: h5py.File, key: str) -> h5py.Dataset:
    """Return the array at a key; it has at least one axis."""
    if key not in file or not isinstance(array := file[key], h5py.Dataset):
        raise FormatError(f"there is no array {key!r}. The file has {list_arrays(file)}.", file.filename)
    if not array.shape:
        raise FormatError(f"{key!r} is a single value. Expected one row for each sample.", file.filename)
    return array


def list_arrays(file: h5py.File) -> str:
    """Name a file's arrays, for an error message."""
    names: list[str] = []

    def note(name: str, item: Any) -> bool | None:
        if isinstance(item, h5py.Dataset):
            names.append(repr(name))
        return len(names) > _NAMES_LISTED or None  # Anything but None ends the visit.

    has_more = file.visititems(note)
    return ", ".join(names[:_NAMES_LISTED]) + (" and more" if has_more else "") or "no arrays"


def read_in_pieces(array: h5py.Dataset) -> Iterator[tuple[int, NDArray[Any]]]:
    """Yield runs of rows of bounded size, each with the number of its first row."""
    row_bytes = max(array.dtype.itemsize * math.prod(array.shape[1:]), 1)
    # A chunk is decompressed whole, so a piece covers whole chunks unless that takes too much memory.
    chunk_rows = array.chunks[0] if array.chunks else 1
    chunk_rows = math.ceil(chunk_rows / math.ceil(chunk_rows * row_bytes / _MOST_PIECE_BYTES))
    step = chunk_rows * max(_PIECE_BYTES // (chunk_rows * row_bytes), 1)
    for start in range(0, len(array), step):
        yield start, array[start : start + step]


class HDF5Column(Column):
    """One array, read on demand. No HDF5 handle outlives a call, since none may cross into another process."""

    def __init__(self, path: Location, key: str) -> None:
        self._path, self._key, self._stamp = path, key, stamps_of([path])[0]
        # Windows lets nobody replace or delete a file while it is mapped.
        self._is_mappable = path_on_disk(path) is not None and sys.platform != "win32"
        with open_hdf5(path) as file:
            array = find_array(file, key)
            self._shape, self._dtype, self._offset = array.shape, array.dtype, _plain_offset(array, file)
            self._is_text = h5py.check_string_dtype(self._dtype) is not None and _starts_with_text(array)
        if self._dtype.base.kind not in "biufcS" and h5py.check_vlen_dtype(self._dtype) is None:
            raise FormatError(f"{key!r} holds {self._dtype}. Save each part as an array of numbers or text.", path)

    def __len__(self) -> int:
        return int(self._shape[0])

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "_mapped"}

    def take(self, rows: Indices) -> Values:
        require_unchanged(self._path, self._stamp)
        if self._offset is not None and self._is_mappable:
            return self._mapped.take(rows, 0)
        wanted, places = np.unique(rows, return_inverse=True)
        if self._offset is not None:
            return self._plain_rows(self._offset, wanted)[places]
        with open_hdf5(self._path) as file:
            array = file[self._key]
            values = _read_rows(array.asstr("utf-8") if self._is_text else array, wanted)[places]
        return values.tolist() if values.dtype.kind in "OS" else values

    def origin(self, row: int) -> str:
        return f"{self._path.name} {self._key}[{row}]"

    @cached_property
    def _mapped(self) -> NDArray[Any]:
        with open_raw(self._path) as file:
            return np.asarray(np.memmap(file, self._dtype, "r", self._offset or 0, self._shape))

    def _plain_rows(self, offset: int, rising: Indices) -> NDArray[Any]:
        """Each run of consecutive rows is one request at a URL, and several are made at once."""
        size = self._dtype.itemsize * math.prod(self._shape[1:])
        runs = [run.tolist() for run in np.split(rising, np.flatnonzero(np.diff(rising) > 1) + 1) if len(run)]
        spans, data = [(offset + run[0] * size, offset + (run[-1] + 1) * size) for run in runs], bytearray()
        with open_raw(self._path, spans) as file:
            for start, stop in spans:
                file.seek(start)
                data += file.read(stop - start)
        return np.frombuffer(data, self._dtype).reshape(len(rising), *self._shape[1:])


def _starts_with_text(strings: h5py.Dataset) -> bool:
    """HDF5's strings also hold whole files, and text in other encodings; those are left as bytes."""
    try:
        strings.asstr("utf-8")[:_ROWS_AT_ONCE]
    except UnicodeDecodeError:
        return False
    return True


def _plain_offset(array: h5py.Dataset, file: h5py.File) -> int | None:
    """Return where an array starts, if the file holds it just as numpy would."""
    is_plain = array.dtype.kind in "iuf" and array.id.get_type() == h5py.h5t.py_create(array.dtype)
    is_here = array.file.filename == file.filename and array.id.get_storage_size() == array.nbytes > 0
    return array.id.get_offset() if is_plain and is_here else None


def _read_rows(array: Any, rising: Indices) -> NDArray[Any]:
    if not len(rising):
        return np.asarray(array[:0])
    if rising[-1] - rising[0] < len(rising):
        return np.asarray(array[rising[0] : rising[-1] + 1])
    return np.concatenate([array[rising[at : at + _ROWS_AT_ONCE]] for at in range(0, len(rising), _ROWS_AT_ONCE)])
