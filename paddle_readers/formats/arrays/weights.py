"""Paddle's files of weights: a pickled dict of arrays, read without running anything that it names."""

from __future__ import annotations

import io
import pickle
import pickletools
from collections import OrderedDict
from operator import length_hint
from typing import Any, BinaryIO

import numpy as np

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.storage import WHOLE, location_of, open_raw

NAME_TABLE = "StructuredToParameterName@@"
"""The entry in which Paddle keeps the parameters' generated names."""

_MAX_COPIES = 8


def read_weights(path: StrPath) -> dict[str, Any]:
    """Return the dict in a ``.pdparams`` or ``.pdopt`` file."""
    with open_raw(location_of(path), WHOLE) as file:
        data = file.read()
    try:
        reader = _Reader(data)
        content = reader.with_arrays(reader.load())
    except Exception as error:  # A damaged pickle can raise nearly anything.
        raise FormatError(f"this is not a checkpoint of arrays and plain containers: {error}.", path) from error
    if not isinstance(content, dict):
        raise FormatError(f"a checkpoint holds a dict, but this holds a {type(content).__name__}.", path)
    return content


def write_weights(content: dict[str, Any], file: BinaryIO) -> None:
    """Write a dict of arrays as Paddle 1.8 does."""
    _Writer(file, protocol=2).dump(content)


class _Writer(pickle.Pickler):
    """Writes numpy's values without the private module path that differs between numpy 1 and 2."""

    def reducer_override(self, value: Any) -> Any:
        if isinstance(value, np.ndarray):
            return np.ndarray, ((0,), "b"), value.__reduce__()[2]
        if isinstance(value, np.generic):
            return type(value.item()), (value.item(),)
        return NotImplemented


# numpy's own constructors can be made to treat a file's bytes as pointers, so these stand in for them.
class _Dtype:
    def __init__(self, code: str, *flags: Any) -> None:
        self.dtype = np.dtype(code)
        if self.dtype.kind not in "biufc":
            raise pickle.UnpicklingError(f"it has an array of {self.dtype}, not of numbers")

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.dtype = self.dtype.newbyteorder(state[1])


class _Array:
    def __init__(self, *placeholders: Any) -> None:
        pass

    def __setstate__(self, state: tuple[Any, ...]) -> None:
        self.state = state


def _from_buffer(data: bytes | str, dtype: _Dtype, shape: tuple[int, ...] = (), order: Any = "C") -> Any:
    flat = np.frombuffer(_latin1(data) if isinstance(data, str) else data, dtype.dtype)  # Python 2 wrote str.
    return flat.reshape(shape, order=order).astype(dtype.dtype.newbyteorder("="), order="C")


def _latin1(text: str = "", encoding: str = "latin1") -> bytes:
    return text.encode("latin1")


_ADMITTED: dict[str, Any] = {
    "numpy.dtype": _Dtype,
    "numpy.ndarray": _Array,
    "numpy.core.multiarray._reconstruct": _Array,
    "numpy.core.multiarray.scalar": lambda dtype, data: _from_buffer(data, dtype)[()],
    "numpy.core.numeric._frombuffer": _from_buffer,
    "collections.OrderedDict": OrderedDict,
    "_codecs.encode": _latin1,
    "__builtin__.bytes": _latin1,
    "__builtin__.bool": bool,
    "__builtin__.float": float,
    "__builtin__.long": int,
}


class _Reader(pickle.Unpickler):
    """A pickle may use one value many times, so what is copied is counted against the size of the file."""

    def __init__(self, data: bytes) -> None:
        # This also checks each length in the file, which the unpickler would allocate before reading.
        for opcode, index, _ in pickletools.genops(data):
            if opcode.name.endswith("PUT") and isinstance(index, int) and index > len(data):
                raise pickle.UnpicklingError(f"it asks for a table of {index} values")
        super().__init__(io.BytesIO(data), encoding="latin1")
        self._room = _MAX_COPIES * len(data)
        self._finished: dict[int, Any] = {}

    def find_class(self, module: str, name: str) -> Any:
        admitted = _ADMITTED.get(f"{module}.{name}".replace("numpy._core.", "numpy.core."))
        if admitted is None:
            raise pickle.UnpicklingError(f"it refers to {module}.{name}, which is not loaded because it could run code")
        return lambda *args: admitted(*self._counted(args))  # A pickle can set attributes of what it is given.

    def with_arrays(self, value: Any) -> Any:
        if id(value) not in self._finished:
            self._finished[id(value)] = self._finish(value)
        return self._finished[id(value)]

    def _finish(self, value: Any) -> Any:
        if isinstance(value, _Array):
            shape, dtype, is_fortran, data = self._counted(value.state[-4:])
            return _from_buffer(data, dtype, shape, "F" if is_fortran else "C")
        if isinstance(value, dict):
            return {key: self.with_arrays(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return type(value)(map(self.with_arrays, value))
        return value

    def _counted(self, arguments: tuple[Any, ...]) -> tuple[Any, ...]:
        self._room -= sum(getattr(argument, "nbytes", length_hint(argument)) for argument in arguments)
        if self._room < 0:
            raise pickle.UnpicklingError(f"it would grow to more than {_MAX_COPIES} times its size")
        return arguments
