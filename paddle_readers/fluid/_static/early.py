"""Warns of calls that a graph would repeat in each run, but that ran once because no graph had begun yet.

Tensors do not tell where they came from, so the warning waits until a graph takes in any such tensor.
"""

from __future__ import annotations

import warnings

from paddle import Tensor

# What they give, or what is computed from it, changes from run to run.
CHANGING = """create_global_var dropout gaussian_random gaussian_random_batch_size_like increment uniform_random
    uniform_random_batch_size_like"""

_LINES: dict[str, str] = {}


def note(function: str, line: str) -> None:
    _LINES[function] = line


def warn_if_frozen(tensor: Tensor) -> None:
    """Warn once of each noted call that the tensor may come from. A global variable itself does join the graph."""
    for function in [name for name in _LINES if name == "increment" or not tensor.persistable]:
        warnings.warn(
            f"{function} ({_LINES.pop(function)}) gave a tensor, and not a variable of the static graph, so what is "
            "computed from it may keep its first values in every run. Call it, and what makes its inputs, after the "
            "first fluid.data or inside fluid.program_guard.",
            stacklevel=2,
        )
