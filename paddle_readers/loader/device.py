"""Threads that make tensors: preparing one, and the one that copies batches to a device.

The copies block, and on a GPU they wait for the work that is queued there, so they do not overlap with its compute.
That would need streams and events, and a GPU to prove them on.
"""

from __future__ import annotations

from collections.abc import Callable, Generator, Iterable
from dataclasses import Field, replace
from functools import cache
from typing import Any, ClassVar, Protocol, TypeVar

from paddle_readers._paddle import paddle
from paddle_readers.workers.pool import Pool
from paddle_readers.workers.prefetch import ahead


class HasBatch(Protocol):
    """Any dataclass with a ``batch`` field."""

    __dataclass_fields__: ClassVar[dict[str, Field[Any]]]

    @property
    def batch(self) -> Any: ...


Step = TypeVar("Step", bound=HasBatch)


def on_callers_device() -> Callable[[], None]:
    """Return the function that a new thread calls first, so that it makes tensors as the calling thread does.

    Paddle keeps the mode for each thread, and on 2.6 a new thread starts on GPU 0, where it opens a context of hundreds
    of MB. In static-graph mode there are no tensors to make, and the function does nothing.
    """
    # Paddle has no public way to give one thread a mode: disable_static() replaces the programs of all threads.
    per_thread = paddle.base.framework.global_var
    tracer = per_thread._dygraph_tracer_

    def prepare_thread() -> None:
        if tracer is None:
            return
        # Asking also sets up Paddle's state for this thread, in the mode that any thread chose last.
        if not paddle.in_dynamic_mode():
            per_thread._dygraph_tracer_ = tracer
        # The choice of device is shared by all threads, so a name noted earlier could undo a later set_device.
        paddle.set_device(paddle.get_device())

    return prepare_thread


def converted_ahead(steps: Iterable[Step], convert: Callable[[Any], Any], depth: int) -> Generator[Step, None, None]:
    """Convert each step's batch on a thread, ``depth`` steps ahead.

    ``steps`` is still iterated in the caller's thread, since loading may seed ``random`` and ``np.random``, which is
    safe only there.
    """
    prepare_once = cache(on_callers_device())

    def converted(step: Step) -> Step:
        prepare_once()
        return replace(step, batch=convert(step.batch))

    with Pool([converted]) as pool:
        for ticket in ahead(pool.submit_all(steps), depth):
            yield pool.result(ticket)
