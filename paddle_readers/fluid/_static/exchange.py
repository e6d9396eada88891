"""What enters and leaves a run: feeds become tensors, and fetched tensors become arrays."""

from __future__ import annotations

from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from paddle_readers.decoders.casting import to_array
from paddle_readers.errors import DataError
from paddle_readers.fluid._static.graph import Variable
from paddle_readers.fluid._static.lod_tensor import LoDTensor
from paddle_readers.fluid._static.values import Sequences, Value, rows_of


class Fetched(np.ndarray[Any, Any]):
    """An array that `float()` and `%f` accept if it has one element, as every array did before numpy 2.4."""

    def __float__(self) -> float:
        return float(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __format__(self, spec: str) -> str:
        return format(self.item(), spec) if spec else str(self)

    def __repr__(self) -> str:
        return repr(np.asarray(self))

    def __array_wrap__(self, array: Any, context: Any = None, return_scalar: bool = False) -> Any:
        plain = np.asarray(array)
        return plain[()] if plain.ndim == 0 else plain.view(Fetched)

    def __reduce_ex__(self, protocol: Any) -> Any:
        return np.asarray(self).__reduce_ex__(protocol)  # A pickled loss must load without this package.


def fed(variable: Variable, given: Any) -> Value:
    """Make the value of a variable from an array or a `LoDTensor`."""
    levels = given.recursive_sequence_lengths() if isinstance(given, LoDTensor) else []
    try:
        array = np.atleast_1d(to_array(np.asarray(given), dtype=variable.numpy_dtype))
    except (DataError, ValueError) as error:
        raise DataError(f"The feed of {variable.name!r}: {error}") from None
    declared = variable.shape
    if levels and len(declared) == 1 and array.shape[1:] == (1,):  # `create_lod_tensor` makes a column of a list.
        array = array[:, 0]
    if variable.checks_feed and (
        array.ndim != len(declared) or any(want not in (-1, n) for want, n in zip(declared, array.shape, strict=True))
    ):
        raise DataError(f"{variable.name!r} is declared with shape {list(declared)}, but fed {list(array.shape)}.")
    rows = paddle.to_tensor(array)
    if not levels:
        return rows
    if len(levels) > 1:
        raise DataError(f"The feed of {variable.name!r} has {len(levels)} levels of sequences; only one is supported.")
    if sum(levels[0]) != len(array):
        raise DataError(
            f"The feed of {variable.name!r} has {len(array)} rows, but its lengths add to {sum(levels[0])}."
        )
    return Sequences(rows, tuple(levels[0]))


def fetched(value: Value, return_numpy: bool) -> Any:
    """Copy a value to an array, or to a `LoDTensor`, which keeps the lengths of sequences."""
    tensor: Tensor = rows_of(value)
    array = np.atleast_1d(tensor.numpy())
    if not return_numpy:
        return LoDTensor(array, [value.lengths] if isinstance(value, Sequences) else [])
    return array.view(Fetched)
