"""Paddle itself, or an error that says how to get it."""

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

__all__ = ["paddle"]
