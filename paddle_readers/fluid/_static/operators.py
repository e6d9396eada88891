"""Python's operators on the variables of a static graph."""

from __future__ import annotations

from collections.abc import Callable
from importlib import import_module
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from paddle_readers.decoders.casting import as_dtype
from paddle_readers.fluid._common import at_least_1d
from paddle_readers.fluid._static.operations import find, operation


def _record(operation: str, /, **arguments: Any) -> Any:
    # Recording makes variables, so its module can be imported only after this one.
    recording = import_module(f"{__package__}.recording")
    return recording.record(operation, arguments)


def _binary(layer: str, reflected: bool = False) -> Callable[[Any, Any], Any]:
    def method(self: Any, other: Any) -> Any:
        if not isinstance(other, Operators | Tensor | int | float | np.number | np.ndarray):
            return NotImplemented
        # Paddle 1.8 aligns the first axes, and not the last, if the right operand has a batch axis.
        has_batch = layer.startswith("elementwise") and getattr(other, "shape", ())[:1] == (-1,)
        return _record(
            "operator", layer=layer, x=self, y=other, reflected=reflected, **{"axis": 0} if has_batch else {}
        )

    return method


@operation("operator")
def _operator(layer: str, x: Tensor, y: Any, reflected: bool, **axis: int) -> Tensor:
    """Apply a layer of two operands, after casting the second to the dtype of the first as Paddle 1.8 does."""
    if isinstance(y, float) and not x.is_floating_point() and not y.is_integer():
        raise TypeError(f"{y} would be cut to an integer; cast the variable first, with .astype('float32').")
    other = paddle.full([1], y, x.dtype) if isinstance(y, int | float) else y
    other = other if other.dtype == x.dtype else other.astype(x.dtype)
    return find(layer).function(*((other, x) if reflected else (x, other)), **axis)


@operation("getitem")
def _getitem(x: Tensor, index: list[Any]) -> Tensor:
    """Index with numbers, "..." and slices, which are lists of their start, stop and step."""

    def item(part: Any) -> Any:
        if isinstance(part, list):
            return slice(*map(item, part))
        return int(part.item()) if isinstance(part, Tensor) else ... if part == "..." else part

    return at_least_1d(x[tuple(map(item, index))])


class Operators:
    """The methods of a variable that record a node."""

    shape: tuple[int, ...]
    __array_ufunc__ = None  # Makes a numpy number on the left leave the operation to us.

    __add__, __radd__ = _binary("elementwise_add"), _binary("elementwise_add", True)
    __sub__, __rsub__ = _binary("elementwise_sub"), _binary("elementwise_sub", True)
    __mul__, __rmul__ = _binary("elementwise_mul"), _binary("elementwise_mul", True)
    __truediv__, __rtruediv__ = _binary("elementwise_div"), _binary("elementwise_div", True)
    __pow__, __rpow__ = _binary("elementwise_pow"), _binary("elementwise_pow", True)
    __floordiv__, __mod__ = _binary("elementwise_floordiv"), _binary("elementwise_mod")
    __lt__, __le__ = _binary("less_than"), _binary("less_equal")
    __gt__, __ge__ = _binary("greater_than"), _binary("greater_equal")
    __eq__, __ne__ = _binary("equal"), _binary("not_equal")
    __hash__ = object.__hash__

    def __neg__(self) -> Any:
        return _record("scale", x=self, scale=-1.0)

    def astype(self, dtype: Any) -> Any:
        return _record("cast", x=self, dtype=as_dtype(dtype).name)

    def __getitem__(self, index: Any) -> Any:
        parts = index if isinstance(index, tuple) else (index,)
        if any(isinstance(part, list | np.ndarray) for part in parts):
            raise TypeError("A variable is indexed with numbers and slices; fluid.layers.gather picks a list of rows.")
        plain = [[p.start, p.stop, p.step] if isinstance(p, slice) else "..." if p is ... else p for p in parts]
        return _record("getitem", x=self, index=plain)

    def __iter__(self) -> Any:
        if self.shape[0] < 0:
            raise TypeError(f"{self!r} has no fixed number of rows to loop over. Is a list of variables meant?")
        return (self[row] for row in range(self.shape[0]))
