"""The base class of models, and the containers."""

from __future__ import annotations

import warnings
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
import paddle
from paddle import Tensor

from paddle_readers.fluid._common import ints, is_parameter


class Layer(paddle.nn.Layer):
    """Today's `Layer`, but `backward()` replaces its gradients and a checkpoint that does not fit is an error."""

    def create_parameter(
        self,
        shape: Sequence[int],
        attr: Any = None,
        dtype: Any = "float32",
        is_bias: bool = False,
        default_initializer: Any = None,
    ) -> Tensor:
        parameter = super().create_parameter(ints(shape), attr, dtype, is_bias, default_initializer)
        _replace_gradient_on_backward(parameter)
        return parameter

    def set_dict(
        self, stat_dict: Mapping[str, Any], include_sublayers: bool = True, use_structured_name: bool = True
    ) -> None:
        """Set every parameter or none; today's method would skip those that do not fit."""
        own = self.state_dict(include_sublayers=include_sublayers)
        own = {key if use_structured_name else parameter.name: parameter for key, parameter in own.items()}
        if missing := [key for key in own if key not in stat_dict]:
            raise RuntimeError(f"The checkpoint lacks {_some(missing)}; it has {_some(list(stat_dict))}.")
        values = {key: np.asarray(stat_dict[key]) for key in own}
        for key, value in values.items():
            if value.shape != tuple(own[key].shape):
                raise ValueError(
                    f"{key} has shape {list(value.shape)} in the checkpoint but {list(own[key].shape)} here."
                )
        for key, value in values.items():
            own[key].set_value(paddle.to_tensor(value).astype(own[key].dtype))
        if unused := [key for key in stat_dict if key not in own]:
            warnings.warn(f"The model has no use for {_some(unused)} of the checkpoint.", stacklevel=2)

    load_dict = set_dict

    def sublayers(self, include_sublayers: bool = True, *, include_self: bool = False) -> list[paddle.nn.Layer]:
        """Give all the layers inside, or only the children; today's first argument is `include_self`."""
        return list(super().sublayers(include_self) if include_sublayers else self.children())

    def __setattr__(self, name: str, value: Any) -> None:
        # Today's Layer would make a buffer of a plain tensor, and then refuse any other value under that name.
        is_plain = isinstance(value, Tensor) and not is_parameter(value)
        if is_plain and not any(name in vars(self).get(kind, ()) for kind in ("_parameters", "_buffers")):
            object.__setattr__(self, name, value)
        else:
            super().__setattr__(name, value)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        for parameter in self._parameters.values():  # A copy of a parameter has no hooks.
            _replace_gradient_on_backward(parameter)


def _replace_gradient_on_backward(parameter: Tensor | None) -> None:
    """In Paddle 1.8 `backward()` does not add to earlier gradients; programs that never clear them rely on that."""
    if parameter is None or parameter.stop_gradient:
        return
    alive = weakref.proxy(parameter)

    def forget_gradient(new_gradient: Tensor) -> None:
        with suppress(ReferenceError):  # The graph can outlive its model.
            alive.clear_gradient(False)

    parameter.register_hook(forget_gradient)


def _some(keys: Sequence[str]) -> str:
    return ", ".join(keys[:5]) + (f" and {len(keys) - 5} more" if len(keys) > 5 else "") or "nothing"


class Sequential(paddle.nn.Sequential, Layer):
    pass


class LayerList(paddle.nn.LayerList, Layer):
    pass


class ParameterList(paddle.nn.ParameterList, Layer):
    pass
