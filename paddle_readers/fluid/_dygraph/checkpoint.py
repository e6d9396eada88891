"""Checkpoints in the format of Paddle 1.8: a pickled dict of arrays, read without running anything that it names."""

from __future__ import annotations

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from paddle import Tensor

from paddle_readers.errors import StrPath
from paddle_readers.fluid._common import is_parameter
from paddle_readers.formats.arrays.weights import NAME_TABLE, read_weights, write_weights
from paddle_readers.formats.atomic import replacing

_PARAMETERS, _OPTIMIZER = ".pdparams", ".pdopt"


def save_dygraph(state_dict: Mapping[str, Any], model_path: StrPath) -> None:
    """Write a model's state to `model_path.pdparams`, or an optimizer's to `model_path.pdopt`."""
    if not os.path.basename(model_path):
        raise ValueError(f"model_path must end in a file name, such as {os.path.join(model_path, 'model')!r}.")
    is_model = is_parameter(next(iter(state_dict.values()), None))
    path = Path(os.fspath(model_path) + (_PARAMETERS if is_model else _OPTIMIZER))
    tensors = {key: value for key, value in state_dict.items() if isinstance(value, Tensor)}
    content = {**state_dict, **{key: tensor.numpy() for key, tensor in tensors.items()}}
    content[NAME_TABLE] = {key: tensor.name for key, tensor in tensors.items()}
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as file:
        write_weights(content, file)


def load_dygraph(model_path: StrPath, keep_name_table: bool = False) -> tuple[dict[str, Any], dict[str, Any] | None]:
    """Read the model's state and the optimizer's, which is `None` if it was not saved."""
    stem = os.fspath(model_path).removesuffix(_PARAMETERS).removesuffix(_OPTIMIZER)
    model = read_weights(stem + _PARAMETERS)
    optimizer = read_weights(stem + _OPTIMIZER) if os.path.exists(stem + _OPTIMIZER) else None
    if not keep_name_table:
        for state in model, optimizer or {}:
            state.pop(NAME_TABLE, None)
    return model, optimizer
