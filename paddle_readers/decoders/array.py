"""The decoder of arrays."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import LIGHT
from paddle_readers.decoders.base import Decoder
from paddle_readers.decoders.casting import Shape, as_dtype, cast, paddle_safe, reshape, to_array
from paddle_readers.formats.arrays.npy import read_npy
from paddle_readers.formats.columns import Values
from paddle_readers.formats.storage import is_file_value
from paddle_readers.schema import Spec


@dataclass(frozen=True)
class Array(Decoder, cost=LIGHT):
    """An array, from numbers or from a ``.npy`` file (its path or its bytes), which is never unpickled.

    ``shape`` is that of one sample. Without ``dtype`` an array keeps its own and Python's floats become float32.
    A ``.npz`` file that holds one array is read too.

    >>> Array(shape=(2, 2), dtype="float32")([1, 2, 3, 4]).tolist()
    [[1.0, 2.0], [3.0, 4.0]]
    """

    shape: Shape | None = None
    dtype: Any = None

    def __post_init__(self) -> None:
        if self.shape is not None:
            object.__setattr__(self, "shape", tuple(np.atleast_1d(self.shape).tolist()))
        if self.dtype is not None:
            object.__setattr__(self, "dtype", as_dtype(self.dtype).name)

    def __call__(self, raw: Any) -> NDArray[Any]:
        value = read_npy(raw) if is_file_value(raw) else raw
        array = to_array(value, self.shape, self.dtype)
        return array if self.dtype else paddle_safe(array)

    def output_spec(self) -> Spec:
        sides = None if self.shape is None else np.atleast_1d(self.shape).tolist()
        shape = None if sides is None else tuple(None if side < 0 else side for side in sides)
        return Spec(self.role, shape=shape, dtype=self.dtype)

    def decode_batch(self, raws: Values) -> Values:
        if not isinstance(raws, np.ndarray):
            return super().decode_batch(raws)
        array = cast(raws, np.dtype(self.dtype)) if self.dtype else paddle_safe(raws)
        if self.shape is None:
            return array
        return array.reshape(len(array), *reshape(np.empty(array.shape[1:], bool), self.shape).shape)
