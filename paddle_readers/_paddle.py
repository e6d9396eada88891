"""Paddle itself, or an error that says how to get it."""

import random

# Importing Paddle draws random numbers, and may happen here after the program has called `random.seed`.
_state = random.getstate()
try:
    import paddle
except ModuleNotFoundError as error:
    if error.name != "paddle":
        raise
    raise ModuleNotFoundError(
        "PaddlePaddle is not installed. Run `pip install paddlepaddle` for the CPU or `pip install paddlepaddle-gpu` "
        "for a GPU (the extras [cpu] and [gpu] of paddle-readers), never both.",
        name="paddle",
    ) from None
finally:
    random.setstate(_state)

__all__ = ["paddle"]
