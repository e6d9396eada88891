"""Places, data types and the other names at the top of `fluid` and in `fluid.core`."""

from __future__ import annotations

import os
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from typing import Any

import paddle
from paddle import Tensor

from paddle_readers.fluid._common import ints, refuse
from paddle_readers.fluid._layers.activations import activate
from paddle_readers.fluid._static import graph

VarBase = Tensor
CPUPlace = paddle.CPUPlace
run_check = paddle.utils.run_check


class EOFException(Exception):
    """Raised by `Executor.run` when a loader that was started has no more batches."""


class _EitherVariable(type):
    def __instancecheck__(cls, value: object) -> bool:
        return isinstance(value, Tensor | graph.Variable)


class Variable(metaclass=_EitherVariable):
    """For `isinstance`: a tensor, or a variable of a static graph."""


def in_dygraph_mode() -> bool:
    return paddle.in_dynamic_mode() and not graph.is_building()


class VarDesc:
    class VarType:
        BOOL, UINT8, INT8, INT16 = paddle.bool, paddle.uint8, paddle.int8, paddle.int16
        INT32, INT64, FP16, FP32, FP64 = paddle.int32, paddle.int64, paddle.float16, paddle.float32, paddle.float64


def get_cuda_device_count() -> int:
    return int(paddle.device.cuda.device_count()) if paddle.is_compiled_with_cuda() else 0


def is_compiled_with_cuda() -> bool:
    """Tell whether a GPU can be used, which is what old code asks this for."""
    return get_cuda_device_count() > 0


class _GpuPlace(type):
    """Makes a class stand for Paddle's place of the same name, in calls and in `isinstance`."""

    def __call__(cls, *device_id: int) -> Any:
        if is_compiled_with_cuda():
            return getattr(paddle, cls.__name__)(*device_id)
        warnings.warn(f"fluid.{cls.__name__}: there is no GPU that Paddle can use, so the CPU is used.", stacklevel=2)
        return CPUPlace()

    def __instancecheck__(cls, place: object) -> bool:
        return isinstance(place, getattr(paddle, cls.__name__))


class CUDAPlace(metaclass=_GpuPlace):
    """A GPU by its number; without one, the CPU and a warning."""


class CUDAPinnedPlace(metaclass=_GpuPlace):
    """Page-locked memory; without a GPU, the CPU and a warning."""


def cpu_places(device_count: int | None = None) -> list[Any]:
    return [CPUPlace() for _ in range(int(os.environ.get("CPU_NUM", 1)) if device_count is None else device_count)]


def cuda_places(device_ids: int | Iterable[int] | None = None) -> list[Any]:
    if is_compiled_with_cuda():
        return list(paddle.static.cuda_places(device_ids))
    return [CUDAPlace()]


def _is_paddles_graph() -> bool:
    """Tell whether the program builds its graph with `paddle.static`, and not with this package."""
    return not paddle.in_dynamic_mode() and not graph.is_building()


def default_main_program() -> Any:
    return paddle.static.default_main_program() if _is_paddles_graph() else graph.main_program()


def default_startup_program() -> Any:
    return paddle.static.default_startup_program() if _is_paddles_graph() else graph.startup_program()


@contextmanager
def name_scope(prefix: str | None = None) -> Iterator[None]:
    """Do nothing, since these names only label the drawing of a graph."""
    yield


def require_version(min_version: str, max_version: str | None = None) -> None:
    """Accept any version: the program's bounds speak of the Paddle that this package stands in for."""


def one_hot(input: Tensor, depth: int | Tensor, allow_out_of_range: bool = False) -> Tensor:
    """Append an axis of size `depth`; `layers.one_hot` replaces the last axis instead."""
    [classes] = ints(depth)
    if allow_out_of_range:
        return (input.unsqueeze(-1) == paddle.arange(classes, dtype=input.dtype)).astype("float32")
    return paddle.nn.functional.one_hot(input, classes)


class LayerHelper:
    """The one use that dygraph models make of this class: `LayerHelper(name, act="relu").append_activation(x)`."""

    def __init__(self, layer_type: str, **kwargs: Any) -> None:
        self.layer_type = layer_type
        self.kwargs = kwargs

    def append_activation(self, input_var: Tensor) -> Tensor:
        return activate(input_var, self.kwargs.get("act"))

    def __getattr__(self, name: str) -> Any:
        refuse(f"layer_helper.LayerHelper.{name}")
