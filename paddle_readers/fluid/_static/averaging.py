"""`ExponentialMovingAverage`: parameters averaged over the steps of training, to evaluate with."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import paddle
from paddle import Tensor
from paddle.utils import unique_name

from paddle_readers.fluid._static.graph import Variable, main_program
from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.recording import append, persistable
from paddle_readers.fluid._static.scope import global_scope
from paddle_readers.fluid._static.values import eagerly


class ExponentialMovingAverage:
    """Averages the parameters that the current program has so far. Call `update()` after `minimize`."""

    def __init__(self, decay: float = 0.999, thres_steps: Variable | None = None, name: str | None = None) -> None:
        self._settings = {"highest": decay, "thres_steps": thres_steps}
        self._decay = persistable("scheduled_ema_decay_rate", [1], "float32", decay)
        self._steps = persistable("@EMA_STEP_COUNTER@", [1], "int64", 0)
        self._parameters = main_program().all_parameters()
        self._averages = [
            persistable(unique_name.generate(f"{name or ''}{p.name}_ema"), p.shape, p.dtype, 0)
            for p in self._parameters
        ]
        self._trained: dict[str, Tensor] = {}

    def update(self) -> None:
        """Make each run of the current program update the averages."""
        arguments = {"parameters": self._parameters, "averages": self._averages, "steps": self._steps, **self._settings}
        append("moving_average", arguments, [self._decay, self._steps, *self._averages], "optimize")

    @contextmanager
    def apply(self, executor: Any, need_restore: bool = True) -> Iterator[None]:
        """Put the averages, corrected for their start at 0, in the place of the parameters."""
        tensors = global_scope().tensors
        if self._steps.name not in tensors:
            raise ValueError("There are no averages in this scope: run the startup program, and train or load them.")
        self._trained = {parameter.name: tensors[parameter.name] for parameter in self._parameters}
        with eagerly():
            if correction := 1 - tensors[self._decay.name].item() ** tensors[self._steps.name].item():
                for parameter, average in zip(self._parameters, self._averages, strict=True):
                    tensors[parameter.name] = tensors[average.name] / correction
        try:
            yield
        finally:
            if need_restore:
                self.restore(executor)

    def restore(self, executor: Any) -> None:
        global_scope().tensors.update(self._trained)


@operation("moving_average")
def _moving_average(
    parameters: list[Tensor], averages: list[Tensor], steps: Tensor, highest: float, thres_steps: Tensor | None
) -> list[Tensor]:
    decay = highest if thres_steps is None else min(highest, (thres_steps.item() + 1) / (thres_steps.item() + 10))
    updated = [old * decay + new * (1 - decay) for old, new in zip(averages, parameters, strict=True)]
    return [paddle.to_tensor([decay], "float32"), steps + 1, *updated]
