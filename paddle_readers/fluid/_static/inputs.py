"""`fluid.data` and `fluid.embedding`, and the sizes of an input that decide those of a layer's parameters."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from paddle import Tensor
from paddle.nn import functional as F

from paddle_readers.fluid._static.graph import Variable, main_program
from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.recording import layer_name, parameter, record


def data(name: str, shape: Sequence[int | None], dtype: Any = "float32", lod_level: int = 0) -> Variable:
    """Declare an input with its whole shape, which feeds must have; None or -1 is any size."""
    if lod_level > 1:
        raise ValueError(f"{name!r} has lod_level={lod_level}; sequences of sequences are not supported.")
    block = main_program().global_block()
    variable = block.add(Variable(block, name, shape, dtype, lod_level, stop_gradient=True, is_data=True))
    variable.checks_feed = True
    return variable


def embedding(
    input: Variable,
    size: Sequence[int],
    is_sparse: bool = False,
    is_distributed: bool = False,
    padding_idx: int | None = None,
    param_attr: Any = None,
    dtype: Any = "float32",
) -> Any:
    """Append an axis that holds each index's vector. The gradient is dense, whatever `is_sparse` says."""
    return look_up(input, size, padding_idx, param_attr, dtype, squeeze=False)


def look_up(input: Variable, size: Sequence[int], padding_idx: int | None, attr: Any, dtype: Any, squeeze: bool) -> Any:
    _require_variable(input)
    prefix = layer_name("embedding")
    weight = parameter(prefix, attr, size, dtype)
    return record(
        "embedding", {"input": input, "weight": weight, "padding_idx": padding_idx, "squeeze": squeeze}, prefix
    )


@operation("embedding")
def _embedding(input: Tensor, weight: Tensor, padding_idx: int | None, squeeze: bool) -> Tensor:
    if squeeze and input.ndim > 1 and input.shape[-1] != 1:
        raise ValueError("layers.embedding needs a last axis of size 1; fluid.embedding takes any shape.")
    return F.embedding(input.squeeze(-1) if squeeze and input.ndim > 1 else input, weight, padding_idx)


def _require_variable(input: Any) -> None:
    if not isinstance(input, Variable):
        raise TypeError(
            f"This layer takes a variable of a static graph, such as fluid.data gives, not {type(input).__name__}. "
            "Compute its input after the first fluid.data or inside fluid.program_guard; in dygraph mode, "
            "use the classes of fluid.dygraph."
        )


def channels_of(input: Variable, layout: str) -> int:
    _require_variable(input)
    if layout not in ("NCHW", "NHWC", "NCDHW", "NDHWC"):
        raise ValueError(f"The layout of images is 'NCHW' or 'NHWC', not {layout!r}.")
    if len(input.shape) < 2 or (channels := input.shape[1 if layout.startswith("NC") else -1]) < 0:
        raise ValueError(f"This layer needs a fixed number of channels, which {input!r} does not have.")
    return channels


def width_of(input: Variable, first_axis: int) -> int:
    _require_variable(input)
    if -1 in input.shape[first_axis:]:
        raise ValueError(f"This layer needs fixed sizes from axis {first_axis} on, which {input!r} does not have.")
    return math.prod(input.shape[first_axis:])
