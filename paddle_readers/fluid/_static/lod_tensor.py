"""`LoDTensor`: an array, with the lengths of the sequences that its rows belong to."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray


class LoDTensor:
    def __init__(self, array: Any = (), recursive_sequence_lengths: Sequence[Sequence[int]] = ()) -> None:
        self._array = np.asarray(array)
        self._lengths = [list(level) for level in recursive_sequence_lengths]

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> NDArray[Any]:
        return np.array(self._array, dtype)

    def recursive_sequence_lengths(self) -> list[list[int]]:
        return self._lengths
