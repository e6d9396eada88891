"""Completes the translations of ops that take more than renaming, and has the operations that only they need."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from paddle_readers.fluid._common import at_least_1d, ints
from paddle_readers.fluid._static.files.old_ops import Call, OldOp
from paddle_readers.fluid._static.files.tensors import DTYPES
from paddle_readers.fluid._static.operations import find, operation
from paddle_readers.fluid._static.values import changed

_Adjustment = Callable[[OldOp, Call], None]

ADJUSTMENTS: dict[str, _Adjustment] = {}


def _adjusts(operations: str) -> Callable[[_Adjustment], None]:
    return lambda adjustment: ADJUSTMENTS.update(dict.fromkeys(operations.split(), adjustment))


@_adjusts("equal not_equal less_than less_equal greater_than greater_equal")
def _comparison(op: OldOp, call: Call) -> None:
    op.require("axis", -1, abs(len(call.arguments["x"].shape) - len(call.arguments["y"].shape)))


@_adjusts("reduce_sum reduce_mean reduce_max reduce_min reduce_prod reduce_all reduce_any")
def _reduction(op: OldOp, call: Call) -> None:
    axes = op.take("dim", [0])
    call.arguments["dim"] = None if op.take("reduce_all") else axes


@_adjusts("fill_constant fill_constant_batch_size_like")
def _constant(op: OldOp, call: Call) -> None:
    """Prefer the value as text, which has more digits than the attribute of 32 bits."""
    tensor, text, rounded = op.take("ValueTensor"), op.take("str_value"), op.take("value", 0.0)
    exact = (int(text) if text.lstrip("-").isdigit() else float(text)) if text else rounded
    call.arguments["value"] = exact if tensor is None else tensor


@_adjusts("assign")
def _array(op: OldOp, call: Call) -> None:
    if op.type == "assign_value":
        values = [value for kind in ("bool", "fp32", "int32", "int64") for value in op.take(f"{kind}_values", [])]
        call.arguments["input"] = np.array(values, DTYPES[op.take("dtype")]).reshape(op.take("shape"))


@_adjusts("range linspace")
def _series(op: OldOp, call: Call) -> None:
    call.arguments["dtype"] = call.arguments["start"].numpy_dtype.name


@_adjusts("tril_triu")
def _triangle(op: OldOp, call: Call) -> None:
    call.operation = "tril" if op.take("lower") else "triu"


@_adjusts("split")
def _split(op: OldOp, call: Call) -> None:
    count = op.take("num")
    call.arguments["num_or_sections"] = op.take("SectionsTensorList*|sections") or count


@_adjusts("slice strided_slice")
def _slice(op: OldOp, call: Call) -> None:
    if op.type == "strided_slice":
        call.arguments |= op.arguments("strides=StridesTensor|StridesTensorList*|strides")
    if dropped := op.take("decrease_axis"):
        call.operation, call.arguments = "slice_and_drop", call.arguments | {"dropped": dropped}


@_adjusts("image_resize")
def _resize(op: OldOp, call: Call) -> None:
    """Take the size from the first of its four sources that is set."""
    op.require("interp_method", op.type.removesuffix("_interp"))
    shape, scale = op.take("SizeTensor*|OutSize"), op.take("Scale|scale", 0.0)
    sizes = [op.take("out_h"), op.take("out_w")]
    is_scaled = shape is None and not (isinstance(scale, int | float) and scale <= 0)
    call.arguments |= {"scale": scale} if is_scaled else {"out_shape": sizes if shape is None else shape}
    call.arguments["resample"] = op.type.removesuffix("_interp").upper()


@_adjusts("softmax_with_cross_entropy")
def _with_softmax(op: OldOp, call: Call) -> None:
    op.require("use_softmax", True)
    call.arguments["return_softmax"] = True


@_adjusts("embedding")
def _embedding(op: OldOp, call: Call) -> None:
    call.arguments["squeeze"] = op.type == "lookup_table"


@_adjusts("conv2d conv2d_transpose conv3d")
def _convolution(op: OldOp, call: Call) -> None:
    call.arguments["padding"] = _padding(op)
    if op.type == "conv3d" and call.arguments["data_format"] == "NCHW":
        call.arguments["data_format"] = "NCDHW"


@_adjusts("pool2d pool3d")
def _pooling(op: OldOp, call: Call) -> None:
    settings = op.arguments("pool_stride=strides global_pooling ceil_mode exclusive data_format")
    settings["pool_padding"] = _padding(op)
    if settings.get("data_format") == "AnyLayout":
        del settings["data_format"]
    if op.take("adaptive") and not settings.get("global_pooling"):
        op.require("data_format", "NCHW", "NCDHW", "AnyLayout")
        call.operation = f"adaptive_{op.type}"
    else:
        call.arguments |= settings


def _padding(op: OldOp) -> Any:
    sizes, algorithm = op.take("paddings", 0), op.take("padding_algorithm", "EXPLICIT")
    return sizes if algorithm == "EXPLICIT" else algorithm


@operation("full_like")
def _full_like(x: Tensor, value: float = 0.0) -> Tensor:
    return paddle.full_like(x, value)


@operation("slice_and_drop")
def _slice_and_drop(input: Tensor, dropped: list[int], **bounds: Any) -> Tensor:
    part = find("strided_slice" if "strides" in bounds else "slice").function(input, **bounds)
    return at_least_1d(part.reshape([size for axis, size in enumerate(part.shape) if axis not in ints(dropped)]))


@operation("ctc_align", takes_sequences=True)
def _ctc_align(x: Any, blank: int) -> Any:
    """Decode from each step's best class."""
    scores = changed(x, lambda best: paddle.nn.functional.one_hot(best.flatten(), int(best.max()) + 1))
    return find("ctc_greedy_decoder").function(scores, blank)


@operation("accuracy_of_indices")
def _accuracy_of_indices(indices: Tensor, label: Tensor) -> Tensor:
    return at_least_1d((indices == label.reshape([-1, 1])).any(1).astype("float32").mean())
