"""``.npy`` files, read without pickle."""

from __future__ import annotations

import io
import math
import zipfile
from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError
from paddle_readers.formats.storage import read_contents, require_plausible

_NPY, _NPZ, _PICKLE = b"\x93NUMPY", b"PK\x03\x04", b"\x80"
_NO_PICKLE = "which is never loaded, since that can run code. Save an array of numbers with np.save."


def is_numpy_file(data: bytes) -> bool:
    """Tell whether some bytes start like a ``.npy`` or ``.npz`` file."""
    return data.startswith((_NPY, _NPZ))


def read_npy(source: Any) -> NDArray[Any]:
    """Return the read-only array in a ``.npy`` file, or the only one in a ``.npz``, given its path or its bytes."""
    return parse_npy(*read_contents(source))


def parse_npy(data: bytes, name: str | None) -> NDArray[Any]:
    """Return a view of the array in a file's bytes; nothing is allocated on the word of its header."""
    if data.startswith(_NPZ):
        data = _only_member(data, name)
    if not data.startswith(_NPY):
        found = f"not a .npy file: it starts with {data[:16]!r}." if data else "the file is empty."
        reason = f"a pickle, {_NO_PICKLE}" if data.startswith(_PICKLE) else f"{found} Save it again with np.save."
        raise FormatError(reason, name)
    length_end = 10 if data[6:7] == b"\x01" else 12
    start = length_end + int.from_bytes(data[8:length_end], "little")
    try:
        shape, is_fortran, dtype = _parse_header(data[:start])
    except Exception as error:  # numpy lets the faults of Python's own parser through.
        raise FormatError(f"the .npy header is damaged ({error}). Save it again with np.save.", name) from error
    if dtype.hasobject:
        raise FormatError(f"it holds Python objects as a pickle, {_NO_PICKLE}", name)
    count = math.prod(shape)
    if min(shape, default=0) < 0 or not dtype.itemsize or count * dtype.itemsize > len(data) - start:
        raise FormatError(
            f"the file is cut short: its header promises {dtype} of shape {shape}, but {len(data) - start} bytes "
            "follow. Save it again with np.save.",
            name,
        )
    return np.frombuffer(data, dtype, count, start).reshape(shape, order="F" if is_fortran else "C")


@lru_cache(maxsize=256)  # Parsing takes longer than reading a small file, and a dataset's headers are mostly alike.
def _parse_header(header: bytes) -> tuple[tuple[int, ...], bool, np.dtype[Any]]:
    file = io.BytesIO(header)
    major, _ = np.lib.format.read_magic(file)
    return (np.lib.format.read_array_header_1_0 if major == 1 else np.lib.format.read_array_header_2_0)(file)


def _inflated(archive: zipfile.ZipFile, stored: int, name: str | None) -> bytes:
    [member] = archive.infolist()
    require_plausible(member.file_size, stored, name)
    if member.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # zipfile inflates others without bound.
        raise FormatError("it is not compressed as numpy does it. Save it again with np.savez_compressed.", name)
    with archive.open(member) as file:
        return file.read(member.file_size + 1)  # Without a size, all is inflated, whatever the header says.


def _only_member(data: bytes, name: str | None) -> bytes:
    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            members = archive.namelist()
            if len(members) == 1:
                return _inflated(archive, len(data), name)
    except FormatError:
        raise
    except Exception as error:  # zipfile and zlib have errors of many kinds.
        raise FormatError(f"the .npz file is damaged or cut short ({error}). Save it again.", name) from error
    arrays = [member.removesuffix(".npy") for member in members]
    raise FormatError(f"expected one array, but it holds {arrays!r:.100}. Save the one you need with np.save.", name)
