"""What a variable holds while a program runs: a tensor, or the rows of several sequences."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from typing import Any, TypeAlias

import paddle
from paddle import Tensor

SPARE_ROWS = 2  # Not 1, which a reduction gives too.


@dataclass(frozen=True)
class Sequences:
    """The steps of all sequences of a batch, one after the other along the first axis, and how many each has."""

    rows: Tensor
    lengths: tuple[int, ...]


Value: TypeAlias = Tensor | Sequences
_NESTS = list, tuple, dict


def rows_of(value: Any) -> Any:
    """Give a value without its lengths."""
    return value.rows if isinstance(value, Sequences) else value


def changed(value: Value, change: Callable[[Tensor], Tensor]) -> Value:
    """Change a value's tensor, and keep its lengths."""
    return Sequences(change(value.rows), value.lengths) if isinstance(value, Sequences) else change(value)


def on_no_rows(function: Callable[..., Any], arguments: dict[str, Any]) -> Any:
    """Call a function of rows for a batch whose sequences are all empty.

    Paddle's kernels fail or crash on tensors without rows, so it gets `SPARE_ROWS` rows of zeros, which are cut again.
    """

    def resized(x: Any, old: int, new: int) -> Any:
        return paddle.zeros([new, *x.shape[1:]], x.dtype) if isinstance(x, Tensor) and x.shape[0] == old else x

    results = function(**mapped(arguments, lambda x: resized(rows_of(x), 0, SPARE_ROWS)))
    return mapped(results, lambda x: resized(x, SPARE_ROWS, 0))


def leaves(value: Any) -> Iterator[Any]:
    """Yield what nested lists, tuples and dicts hold."""
    if isinstance(value, _NESTS):
        for item in value.values() if isinstance(value, dict) else value:
            yield from leaves(item)
    else:
        yield value


def mapped(value: Any, change: Callable[[Any], Any]) -> Any:
    """Change what nested lists, tuples and dicts hold."""
    if not isinstance(value, _NESTS):
        return change(value)
    if isinstance(value, dict):
        return {key: mapped(item, change) for key, item in value.items()}
    items = [mapped(item, change) for item in value]
    return items if isinstance(value, list) else tuple(items)


def eagerly() -> AbstractContextManager[Any]:
    """Let tensors be computed, even in a program that has switched Paddle to its own static mode."""
    return nullcontext() if paddle.in_dynamic_mode() else paddle.base.dygraph.guard()
