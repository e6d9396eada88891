"""`fluid.data`, the input of a static graph."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle_readers.fluid._static.graph import Variable, main_program


def data(name: str, shape: Sequence[int | None], dtype: Any = "float32", lod_level: int = 0) -> Variable:
    """Declare an input with its whole shape, which feeds must have; None or -1 is any size."""
    if lod_level > 1:
        raise ValueError(f"{name!r} has lod_level={lod_level}; sequences of sequences are not supported.")
    block = main_program().global_block()
    variable = block.add(Variable(block, name, shape, dtype, lod_level, stop_gradient=True, is_data=True))
    variable.checks_feed = True
    return variable
