"""Learning-rate schedules. The optimizer advances them in `minimize`, except those that count epochs."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import paddle
from paddle import Tensor

from paddle_readers.fluid._common import number


class LearningRateDecay:
    """A schedule; a subclass's `step()` gives the rate at `self.step_num`."""

    _state: tuple[str, ...] = ("step_num",)

    def __init__(self, begin: int = 0, step: int = 1, dtype: Any = "float32") -> None:
        self.step_num, self.step_size, self.dtype = begin, step, dtype

    def __call__(self) -> Tensor:
        rate = self.create_lr_var(self.peek())
        self.step_num += self.step_size
        return rate

    def step(self, *args: Any, **kwargs: Any) -> Any:
        raise NotImplementedError(f"{type(self).__name__} must define step().")

    def peek(self) -> Any:
        """Give the next step's rate without advancing."""
        return self.step()

    def create_lr_var(self, lr: Any) -> Tensor:
        return paddle.to_tensor([float(number(lr))], self.dtype)

    def state_dict(self) -> dict[str, Any]:
        return {key: getattr(self, key) for key in self._state}

    def set_dict(self, state_dict: Mapping[str, Any]) -> None:
        if missing := [key for key in self._state if key not in state_dict]:
            raise RuntimeError(f"The checkpoint lacks {missing}: it was not saved with a {type(self).__name__}.")
        vars(self).update({key: number(state_dict[key]) for key in self._state})


class PiecewiseDecay(LearningRateDecay):
    def __init__(
        self, boundaries: Sequence[int], values: Sequence[float], begin: int, step: int = 1, dtype: Any = "float32"
    ) -> None:
        super().__init__(begin, step, dtype)
        self.boundaries, self.values = boundaries, values

    def step(self) -> float:
        reached = (value for end, value in zip(self.boundaries, self.values, strict=False) if self.step_num < end)
        return next(reached, self.values[-1])


class _PeriodicDecay(LearningRateDecay):
    def __init__(
        self,
        learning_rate: float,
        decay_steps: float,
        decay_rate: float,
        staircase: bool = False,
        begin: int = 0,
        step: int = 1,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.decay_steps = learning_rate, decay_steps
        self.decay_rate, self.staircase = decay_rate, staircase

    def _periods(self) -> float:
        return self.step_num // self.decay_steps if self.staircase else self.step_num / self.decay_steps


class NaturalExpDecay(_PeriodicDecay):
    def step(self) -> float:
        return self.learning_rate * math.exp(-self.decay_rate * self._periods())


class ExponentialDecay(_PeriodicDecay):
    def step(self) -> float:
        return self.learning_rate * math.pow(self.decay_rate, self._periods())


class InverseTimeDecay(_PeriodicDecay):
    def step(self) -> float:
        return self.learning_rate / (1 + self.decay_rate * self._periods())


class PolynomialDecay(LearningRateDecay):
    def __init__(
        self,
        learning_rate: float,
        decay_steps: float,
        end_learning_rate: float = 0.0001,
        power: float = 1.0,
        cycle: bool = False,
        begin: int = 0,
        step: int = 1,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.decay_steps, self.end_learning_rate = learning_rate, decay_steps, end_learning_rate
        self.power, self.cycle = power, cycle

    def step(self) -> float:
        cycles = max(1, math.ceil(self.step_num / self.decay_steps)) if self.cycle else 1
        left = max(0.0, 1 - self.step_num / (self.decay_steps * cycles))
        return (self.learning_rate - self.end_learning_rate) * math.pow(left, self.power) + self.end_learning_rate


class CosineDecay(LearningRateDecay):
    def __init__(
        self,
        learning_rate: float,
        step_each_epoch: int,
        epochs: int,
        begin: int = 0,
        step: int = 1,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.step_each_epoch, self.epochs = learning_rate, step_each_epoch, epochs

    def step(self) -> float:
        return self.learning_rate * (math.cos(self.step_num // self.step_each_epoch * math.pi / self.epochs) + 1) / 2


class NoamDecay(LearningRateDecay):
    def __init__(
        self,
        d_model: float,
        warmup_steps: float,
        begin: int = 1,
        step: int = 1,
        dtype: Any = "float32",
        learning_rate: float = 1.0,
    ) -> None:
        super().__init__(begin, step, dtype)
        self.d_model, self.warmup_steps, self.learning_rate = d_model, warmup_steps, learning_rate

    def step(self) -> float:
        warm_up = math.pow(self.warmup_steps, -1.5) * self.step_num
        return self.learning_rate / math.sqrt(self.d_model) * min(1 / math.sqrt(self.step_num), warm_up)


class LinearLrWarmup(LearningRateDecay):
    """A warm-up that, as in 1.8.5's dygraph mode, climbs from 0 to `end_lr - start_lr`."""

    def __init__(
        self,
        learning_rate: float | LearningRateDecay,
        warmup_steps: int,
        start_lr: float,
        end_lr: float,
        begin: int = 1,
        step: int = 1,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(begin, step, dtype)
        self.learning_rate, self.warmup_steps = learning_rate, warmup_steps
        self.start_lr, self.end_lr = start_lr, end_lr
        self.lr_ratio_before_warmup = (end_lr - start_lr) / warmup_steps

    def step(self) -> Any:
        after = self.learning_rate() if isinstance(self.learning_rate, LearningRateDecay) else self.learning_rate
        return self.lr_ratio_before_warmup * self.step_num if self.step_num < self.warmup_steps else after


class _EpochDecay(LearningRateDecay):
    """A schedule that the program advances by calling `epoch()`."""

    _state = ("epoch_num", "learning_rate")

    def __init__(self, learning_rate: float, factor: Callable[[int], float]) -> None:
        super().__init__()
        self.base_lr, self._factor, self.epoch_num = learning_rate, factor, -1
        self.epoch()

    def epoch(self, epoch: int | None = None) -> None:
        self.epoch_num = self.epoch_num + 1 if epoch is None else epoch
        self.learning_rate = self.base_lr * self._factor(self.epoch_num)

    def step(self) -> float:
        return self.learning_rate


class StepDecay(_EpochDecay):
    def __init__(self, learning_rate: float, step_size: int, decay_rate: float = 0.1) -> None:
        super().__init__(learning_rate, lambda epoch: decay_rate ** (epoch // step_size))


class MultiStepDecay(_EpochDecay):
    def __init__(self, learning_rate: float, milestones: Sequence[int], decay_rate: float = 0.1) -> None:
        super().__init__(learning_rate, lambda epoch: decay_rate ** sum(epoch >= start for start in milestones))


class LambdaDecay(_EpochDecay):
    def __init__(self, learning_rate: float, lr_lambda: Callable[[int], float]) -> None:
        super().__init__(learning_rate, lr_lambda)


class ReduceLROnPlateau(LearningRateDecay):
    """A rate that falls when the values given to `step(loss)` stop improving."""

    _state = ("cooldown_counter", "best_loss", "num_bad_epochs", "epoch_num", "learning_rate")

    def __init__(
        self,
        learning_rate: float,
        mode: str = "min",
        decay_rate: float = 0.1,
        patience: int = 10,
        verbose: bool = False,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: float = 0,
        eps: float = 1e-8,
        dtype: Any = "float32",
    ) -> None:
        super().__init__(dtype=dtype)
        settings = mode, decay_rate, patience, threshold, threshold_mode, cooldown, min_lr, eps, verbose
        self._modern = paddle.optimizer.lr.ReduceOnPlateau(float(learning_rate), *settings)

    def step(self, loss: Any) -> None:
        self._modern.step(float(number(loss)))

    def peek(self) -> Any:
        return self._modern()

    def state_dict(self) -> dict[str, Any]:
        return {old: getattr(self._modern, new) for old, new in zip(self._state, _MODERN_STATE, strict=True)}

    def set_dict(self, state_dict: Mapping[str, Any]) -> None:
        super().set_dict(state_dict)
        self._modern.set_state_dict(
            {new: vars(self).pop(old) for old, new in zip(self._state, _MODERN_STATE, strict=True)}
        )


_MODERN_STATE = ("cooldown_counter", "best", "num_bad_epochs", "last_epoch", "last_lr")
