"""Step counters, and the learning-rate schedules of a static graph, which follow one."""

from __future__ import annotations

import copy
from typing import Any

import paddle
from paddle import Tensor

from paddle_readers.fluid._common import number
from paddle_readers.fluid._dygraph.decays import LearningRateDecay, LinearLrWarmup, NoamDecay, PiecewiseDecay
from paddle_readers.fluid._static.graph import Role, Variable, main_program
from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.recording import append, layer_name, persistable


def autoincreased_step_counter(counter_name: str | None = None, begin: int = 1, step: int = 1) -> Variable:
    """Give a variable that starts at `begin - 1`, and grows by `step` at the start of each run."""
    return _counter(counter_name or "@STEP_COUNTER@", begin, step, "forward")


def _counter(name: str, begin: int, step: int, role: Role) -> Variable:
    block = main_program().global_block()
    if not block.has_var(name):
        counter = persistable(name, [1], "int64", begin - 1)
        append("increment", {"x": counter, "value": step, "in_place": False}, [counter], role)
        block.ops.insert(0, block.ops.pop())
    return block.var(name)


def scheduled(schedule: LearningRateDecay) -> Variable:
    """Record a schedule, and give the variable that holds each step's rate."""
    if isinstance(schedule, LinearLrWarmup):
        inner = schedule.learning_rate
        after = scheduled(inner) if isinstance(inner, LearningRateDecay) else inner
        ends = {"start": schedule.start_lr, "end": schedule.end_lr}
        return _rate("warm_up", "learning_rate_warmup", 0, steps=schedule.warmup_steps, after=after, **ends)
    name = "learning_rate" if isinstance(schedule, PiecewiseDecay) else None
    return _rate("decay", name, int(isinstance(schedule, NoamDecay)), schedule=copy.copy(schedule))


def _rate(type: str, name: str | None, begin: int, **settings: Any) -> Variable:
    """Record an operation of the step's number; a rate has a `name` if Paddle 1.8 keeps it in the scope."""
    step, block = _counter("@LR_DECAY_COUNTER@", begin, 1, "optimize"), main_program().global_block()
    rate = persistable(name, [1], "float32", 0) if name else block.create_var(layer_name(type), shape=[1])
    append(type, {"step": step, **settings}, [rate], "optimize")
    return rate


@operation("decay")
def _decay(step: Tensor, schedule: LearningRateDecay) -> Tensor:
    schedule.step_num = step.item()
    return paddle.full([1], number(schedule.peek()), "float32")


@operation("warm_up")
def _warm_up(step: Tensor, steps: int, start: float, end: float, after: Any) -> Tensor:
    done = step.item() / steps
    return paddle.full([1], start + (end - start) * done if done < 1 else number(after), "float32")
