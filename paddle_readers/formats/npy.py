"""``.npy`` files, read without pickle."""

from __future__ import annotations

import io
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError, StrPath


def read_npy(source: StrPath | bytes) -> NDArray[Any]:
    """Return the array in a file, given its path or its bytes."""
    path, data = (None, source) if isinstance(source, bytes) else (source, Path(source).read_bytes())
    try:
        return np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except ValueError as error:
        raise FormatError(f"not a whole .npy file of numbers ({error}). Save it again with np.save.", path) from error
