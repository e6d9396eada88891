"""`LoDTensor`: an array, with the lengths of the sequences that its rows belong to."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError
from paddle_readers.fluid._common import ints, refuse
from paddle_readers.fluid._static.sequences.lengths import from_offsets

_Levels = Sequence[Sequence[int]]


class LoDTensor:
    """What a program is fed for sequences, and what it gives with `return_numpy=False`.

    >>> words = create_lod_tensor([[7, 8], [], [9]], [[2, 0, 1]], place=None)
    >>> np.array(words).tolist(), words.recursive_sequence_lengths(), words.lod()
    ([[7], [8], [9]], [[2, 0, 1]], [[0, 2, 2, 3]])
    """

    def __init__(self, array: Any = (), recursive_sequence_lengths: _Levels = ()) -> None:
        self._array = np.asarray(array)
        self.set_recursive_sequence_lengths(recursive_sequence_lengths)

    def set(self, array: Any, place: Any = None, zero_copy: bool = False) -> None:
        """Take a copy of the values, and keep the lengths."""
        self._array = np.asarray(array) if zero_copy else np.array(array)

    def set_recursive_sequence_lengths(self, recursive_sequence_lengths: _Levels) -> None:
        levels = _levels(recursive_sequence_lengths)
        if any(length < 0 for level in levels for length in level):
            raise DataError(f"The lengths of sequences cannot be negative: {levels}.")
        self._lengths = levels

    def set_lod(self, lod: _Levels) -> None:
        """Set the lengths by the rows at which the sequences begin, followed by the number of rows."""
        self._lengths = [from_offsets(level).tolist() for level in _levels(lod)]

    def recursive_sequence_lengths(self) -> list[list[int]]:
        return [list(level) for level in self._lengths]

    def lod(self) -> list[list[int]]:
        return [list(accumulate(level, initial=0)) for level in self._lengths]

    def has_valid_recursive_sequence_lengths(self) -> bool:
        return all(sum(level) == len(self._array) for level in self._lengths)

    def shape(self) -> list[int]:
        return list(self._array.shape)

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._array, dtype)

    def __repr__(self) -> str:
        return f"LoDTensor({self._array!r}, {self._lengths})"

    def __getattr__(self, name: str) -> Any:
        refuse(f"LoDTensor.{name}")


Tensor = LoDTensor


def _levels(levels: _Levels) -> list[list[int]]:
    if not all(np.iterable(level) for level in levels):
        raise DataError(f"A LoD is a list with a list for each level, like [[2, 3]], not {levels}.")
    if len(levels) > 1:
        raise DataError(f"This LoD has {len(levels)} levels, but sequences of sequences are not supported.")
    return [ints(level) for level in levels]


def create_lod_tensor(data: Any, recursive_seq_lens: _Levels, place: Any) -> LoDTensor:
    """Take an array of all steps, or a list of sequences, whose steps then get a last axis of 1."""
    tensor = LoDTensor(recursive_sequence_lengths=recursive_seq_lens)
    if isinstance(data, list):
        if (found := [[len(sequence) for sequence in data]]) != tensor.recursive_sequence_lengths():
            raise DataError(f"The sequences have the lengths {found}, not {recursive_seq_lens}.")
        data = np.array([step for sequence in data for step in sequence])[..., None]
    tensor.set(data)
    if not tensor.has_valid_recursive_sequence_lengths():
        raise DataError(f"The lengths {recursive_seq_lens} do not add up to the {tensor.shape()[0]} rows of the data.")
    return tensor


def create_random_int_lodtensor(
    recursive_seq_lens: _Levels, base_shape: Sequence[int], place: Any, low: int, high: int
) -> LoDTensor:
    """Draw each step from `low` to `high`, both included, with numpy's global generator."""
    values = np.random.randint(low, high + 1, [sum(_levels(recursive_seq_lens)[0]), *base_shape], np.int64)
    return create_lod_tensor(values, recursive_seq_lens, place)
