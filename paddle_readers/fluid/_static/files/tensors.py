"""Paddle 1.8's files of tensors: for each one a short header and its raw values, with no name."""

from __future__ import annotations

import math
import os
import struct
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
from google.protobuf.message import DecodeError
from numpy.typing import NDArray
from paddle.base.proto.framework_pb2 import VarType

from paddle_readers.errors import FormatError
from paddle_readers.fluid._static.files.folders import listed

Array = NDArray[Any]

DTYPES = dict(enumerate(["bool", "int16", "int32", "int64", "float16", "float32", "float64"])) | {
    20: "uint8",
    21: "int8",
}
_CODES = {name: code for code, name in DTYPES.items()}

_MAX_RANK = 9  # Paddle's own limit.
_LFS_POINTER = b"version https://git-lfs"
COPY_AGAIN = "Copy or download the file again, or save the model again."
_NO_NAMES = (
    "A file of several variables holds no names, so load it with the same program, filename and kind of call "
    "(params or persistables) that saved it."
)


def write_tensors(arrays: Iterable[Array], file: BinaryIO) -> None:
    for array in arrays:
        description = VarType.TensorDesc(data_type=_CODES[array.dtype.name], dims=array.shape).SerializeToString()
        file.write(struct.pack("<IQIi", 0, 0, 0, len(description)) + description)  # Two versions, and no LoD between.
        file.write(np.ascontiguousarray(array).data)


def read_tensors(path: Path, names: Sequence[str]) -> Iterator[tuple[str, Array]]:
    """Read a file that holds exactly the variables of these names, in this order."""
    with open(path, "rb") as file:
        refuse_lfs_pointer(file.peek(), path)
        reader = _Reader(file, path)
        for count, name in enumerate(names):
            if count and not reader.left:
                reason = f"this ends after {count} of the {len(names)} variables to load, before {name!r}."
                raise FormatError(f"{reason} {_NO_NAMES}", path)
            yield name, reader.tensor(name)
        if reader.left:
            raise FormatError(f"{reader.left} bytes follow the variables to load, {listed(names)}. {_NO_NAMES}", path)


def refuse_lfs_pointer(start: bytes, path: Path) -> None:
    if start.startswith(_LFS_POINTER):
        raise FormatError("this is a Git LFS pointer, not the file itself. Run `git lfs pull`.", path)


class _Reader:
    """Checks each size against what is left of the file, before anything of that size is allocated."""

    def __init__(self, file: BinaryIO, path: Path) -> None:
        self.file, self.path, self.name = file, path, ""
        self.left = os.fstat(file.fileno()).st_size

    def tensor(self, name: str) -> Array:
        self.name = name
        version, levels = struct.unpack("<IQ", self.take(12))
        self.expect(version == 0 and levels <= _MAX_RANK)
        for _ in range(levels):  # Sequence offsets, which a parameter may inherit but no layer reads.
            self.take(*struct.unpack("<Q", self.take(8)))
        version, size = struct.unpack("<II", self.take(8))
        self.expect(version == 0)
        description = VarType.TensorDesc()
        try:
            description.ParseFromString(bytes(self.take(size)))
        except DecodeError:
            description.Clear()
        shape = list(description.dims)
        self.expect(description.HasField("data_type") and description.data_type in DTYPES)
        self.expect(len(shape) <= _MAX_RANK and min(shape, default=0) >= 0 and math.prod(filter(None, shape)) < 2**60)
        dtype = np.dtype(DTYPES[description.data_type])
        return np.frombuffer(self.take(math.prod(shape) * dtype.itemsize), dtype).reshape(shape)

    def take(self, count: int) -> bytearray:
        if count > self.left:
            raise FormatError(
                f"the file is cut or damaged: {self.name!r} needs {count} more bytes, and {self.left} are left. "
                + COPY_AGAIN,
                self.path,
            )
        data = bytearray(count)
        self.expect(self.file.readinto(data) == count)  # type: ignore[attr-defined]
        self.left -= count
        return data

    def expect(self, is_sound: bool) -> None:
        if not is_sound:
            raise FormatError(
                f"what should hold {self.name!r} is damaged, or is not a tensor that save_params or its kin wrote. "
                f"{COPY_AGAIN} A .pdparams file is for fluid.load.",
                self.path,
            )
