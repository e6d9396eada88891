"""`fluid.dygraph.parallel`, over `paddle.distributed`."""

from __future__ import annotations

import os
from typing import Any

import paddle
from paddle import Tensor

from paddle_readers.fluid._dygraph.layer import Layer


class ParallelEnv(paddle.distributed.ParallelEnv):
    @property
    def dev_id(self) -> int:
        """Give this rank's GPU; a CPU build of today's Paddle has no such number."""
        return int(os.environ.get("FLAGS_selected_gpus", "0").split(",")[0])  # noqa: SIM112


Env = ParallelEnv


def prepare_context(strategy: Any = None) -> Any:
    """Connect the ranks of a launch; a single process gets `None`."""
    if ParallelEnv().nranks < 2:
        return None
    paddle.distributed.init_parallel_env()
    return ParallelEnv()


class DataParallel(Layer):
    """A model whose `backward()` averages gradients over the ranks, which leaves the two old steps nothing to do."""

    def __init__(self, layers: Layer, strategy: Any) -> None:
        super().__init__(f"{layers.full_name()}_data_parallel")
        self._layers = layers
        is_parallel = ParallelEnv().nranks > 1
        # Paddle 1.8 lets a step leave some parameters out.
        self._run = (paddle.DataParallel(layers, find_unused_parameters=True) if is_parallel else layers).__call__

    def forward(self, *inputs: Any, **kwargs: Any) -> Any:
        return self._run(*inputs, **kwargs)

    def scale_loss(self, loss: Tensor) -> Tensor:
        return loss

    def apply_collective_grads(self) -> None:
        pass

    def state_dict(self, *args: Any, **kwargs: Any) -> Any:
        return self._layers.state_dict(*args, **kwargs)
