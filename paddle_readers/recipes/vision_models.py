"""The models of ``paddle.vision``, and the weights that they are fine-tuned from."""

from __future__ import annotations

import inspect
from typing import Any

import numpy as np

from paddle_readers._paddle import paddle
from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.arrays.weights import NAME_TABLE, read_weights
from paddle_readers.formats.storage import Location

_LEAST_SIZES = {"inception_v3": 75}  # Below this it computes on empty arrays, and raises nothing.


def vision_model(name: str, classes: int) -> Any:
    """Return a model with fresh weights; nothing is downloaded."""
    makers = dict(inspect.getmembers(paddle.vision.models, inspect.isfunction))
    if name not in makers:
        raise DataError(f"--model is {name!r}, but paddle.vision has {', '.join(makers)}.")
    return makers[name](pretrained=False, num_classes=classes)


def require_size(model: Any, name: str, size: int) -> None:
    """Refuse a size of picture that the model's layers do not fit."""
    refusal = DataError(f"{name} cannot take pictures of {size} pixels. Use --size 224, or another --model.")
    if size < _LEAST_SIZES.get(name, 0):
        raise refusal
    model.eval()
    try:
        with paddle.no_grad():
            model(paddle.zeros([1, 3, size, size]))
    except ValueError as error:
        raise refusal from error
    model.train()


def load_weights(model: Any, name: str, classes: int, path: Location) -> bool:
    """Load a file that fits all of a model but perhaps its head, and tell whether the head was loaded too."""
    if path.suffix != ".pdparams":
        raise FormatError("--weights needs a .pdparams file, as from paddle.save(model.state_dict(), path).", path)
    given = read_weights(path)
    given.pop(NAME_TABLE, None)
    shapes = _shapes(model)
    with paddle.utils.unique_name.guard(), paddle.LazyGuard():  # Takes no memory, names or random numbers.
        head = {key for key, shape in _shapes(vision_model(name, classes + 1)).items() if shape != shapes[key]}
    fitting = {key for key, shape in shapes.items() if key in given and _fits(given[key], shape)}
    faults = {
        "missing": [key for key in shapes if key not in head and key not in given],
        "unknown to it": [key for key in given if key not in shapes],
        "of another shape or type": [key for key in shapes if key in given and key not in head | fitting],
        "not finite": [key for key in shapes if key in fitting and not np.isfinite(given[key]).all()],
    }
    if found := [f"{len(keys)} {fault} (such as {keys[0]})" for fault, keys in faults.items() if keys]:
        raise FormatError(
            f"its arrays do not fit paddle.vision's {name}: {', '.join(found)}. Give the --model that they are from.",
            path,
        )
    has_head = head <= fitting
    loaded = {key: given[key].astype(np.float32) for key in (fitting if has_head else fitting - head)}
    model.set_state_dict({**model.state_dict(), **loaded})
    return has_head


def _shapes(model: Any) -> dict[str, tuple[int, ...]]:
    return {key: tuple(value.shape) for key, value in model.state_dict().items()}


def _fits(value: Any, shape: tuple[int, ...]) -> bool:
    return isinstance(value, np.ndarray) and value.dtype.kind == "f" and value.shape == shape
