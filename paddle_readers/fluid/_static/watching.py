"""What tells how a static graph is doing: `auc`, `Print`, and its use of memory."""

from __future__ import annotations

import itertools
import math
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import paddle
from numpy.typing import NDArray
from paddle import Tensor
from paddle.utils import unique_name

from paddle_readers.fluid._static.graph import Program, Variable, main_program
from paddle_readers.fluid._static.inference import Result
from paddle_readers.fluid._static.operations import operation
from paddle_readers.fluid._static.recording import append, layer_name, persistable, record
from paddle_readers.fluid._static.values import Sequences, Value, changed, rows_of

_PRINT_KEYS = itertools.count()
_PRINTED: Counter[tuple[int, str]] = Counter()


def auc(
    input: Variable,
    label: Variable,
    curve: str = "ROC",
    num_thresholds: int = 2**12 - 1,
    topk: int = 1,
    slide_steps: int = 1,
) -> tuple[Variable, Variable, list[Variable]]:
    """Give the area under the ROC curve of all batches so far, that of the last `slide_steps`, and their counts."""
    if curve != "ROC":
        raise ValueError(f"auc takes only curve='ROC', which Paddle 1.8 computed for curve={curve!r} too.")
    prefix, bins, counts = layer_name("auc"), num_thresholds + 1, []
    block = main_program().global_block()
    total, recent = (
        block.create_var(unique_name.generate(f"{prefix}.tmp"), shape=[1], dtype="float64") for _ in range(2)
    )
    for area, window in ((recent, slide_steps), (total, 0)):
        shape = [(window + 1) * bins + 1] if window else [1, bins]
        state = [persistable(unique_name.generate("_generated_var"), shape, "int64", 0) for _ in range(2)]
        append("auc", {"input": input, "label": label, "counts": state, "bins": bins, "window": window}, [area, *state])
        counts += state
    return total, recent, counts


@operation("auc")
def _auc(input: Tensor, label: Tensor, counts: Sequence[Tensor], bins: int, window: int) -> list[Tensor]:
    scores, labels = input.numpy()[:, -1], label.numpy().ravel()
    if len(scores) != len(labels) or not ((scores >= 0) & (scores <= 1)).all():
        raise ValueError("auc needs one label a sample, and probabilities from 0 to 1 in the input's last column.")
    places = (scores * (bins - 1)).astype("int64")
    states = [tensor.numpy() for tensor in counts]
    positive, negative = (
        _counted(state.reshape(-1), np.bincount(places[chosen], minlength=bins), window)
        for state, chosen in zip(states, (labels > 0, labels == 0), strict=True)
    )
    area = positive @ (np.cumsum(negative) - negative / 2) / max(positive.sum() * negative.sum(), 1)
    return [paddle.to_tensor(array) for array in (np.array([area]), *states)]


def _counted(state: NDArray[np.int64], batch: NDArray[np.int64], window: int) -> NDArray[np.int64]:
    """Add a batch's histogram, and give the total. A state holds `window` histograms, their total, and their number."""
    table = state[: (window + 1) * len(batch)].reshape(window + 1, -1)
    total: NDArray[np.int64] = table[-1]
    if window:
        total -= table[state[-1] % window]
        table[state[-1] % window] = batch
        state[-1] += 1
    total += batch
    return total


def Print(
    input: Variable,
    first_n: int = -1,
    message: str | None = None,
    summarize: int = 20,
    print_tensor_name: bool = True,
    print_tensor_type: bool = True,
    print_tensor_shape: bool = True,
    print_tensor_lod: bool = True,
    print_phase: str = "both",
) -> Any:
    """Give `input`, and print it, or its gradient, or both, in each of the `first_n` runs."""
    if print_phase.lower() not in ("forward", "backward", "both"):
        raise ValueError(f"print_phase must be 'forward', 'backward' or 'both', not {print_phase!r}.")
    shown = {"name": print_tensor_name, "dtype": print_tensor_type, "shape": print_tensor_shape}
    arguments = {
        "input": input,
        "label": input.name,
        "message": message,
        "fields": [field for field, is_shown in (shown | {"lengths": print_tensor_lod}).items() if is_shown],
        "phase": print_phase.lower(),
        "summarize": summarize,
        "first_n": first_n,
        "key": next(_PRINT_KEYS),
    }
    return record("print", arguments, results=Result(input.shape, input.dtype, input.lod_level))


@operation("print", takes_sequences=True, has_effect=True)
def _print(
    input: Value, label: str, message: str | None, fields: list[str], phase: str, summarize: int, first_n: int, key: int
) -> Value:
    def show(tensor: Tensor, name: str) -> None:
        _PRINTED[key, name] += 1
        if 0 < first_n < _PRINTED[key, name]:
            return
        array, lengths = tensor.numpy(), list(input.lengths) if isinstance(input, Sequences) else None
        facts = {"name": name, "dtype": array.dtype, "shape": list(array.shape), "lengths": lengths}
        parts = [message, *(f"{field}={facts[field]}" for field in fields if facts[field] is not None)]
        print(*filter(None, parts), f"data=[{' '.join(map(str, array.flat[: None if summarize < 0 else summarize]))}]")

    result = changed(input, paddle.assign)
    if phase != "backward":
        show(rows_of(input), label)
    if phase != "forward" and not rows_of(result).stop_gradient:
        rows_of(result).register_hook(lambda gradient: show(gradient, f"{label}@GRAD"))
    return result


def memory_usage(program: Program, batch_size: int) -> tuple[float, float, str]:
    """Give a low and a high estimate of the memory that a run's results take, and their unit."""
    results = {variable.name: variable for node in program.global_block().ops for variable in node.outputs}
    size = sum(
        v.numpy_dtype.itemsize * math.prod(batch_size if n < 0 else n for n in v.shape) for v in results.values()
    )
    power = sum(size > 1024**n for n in (1, 2))
    return size * 1.05 / 1024**power, size * 1.1 / 1024**power, ("B", "KB", "MB")[power]


def memory_optimize(
    input_program: Program, skip_opt_set: Any = None, print_log: bool = False, level: int = 0, skip_grads: bool = True
) -> None:
    """Do nothing, as in 1.8.5: a run frees each result after its last use."""


def release_memory(input_program: Program, skip_opt_set: Any = None) -> None:
    """Do nothing, as in 1.8.5."""
