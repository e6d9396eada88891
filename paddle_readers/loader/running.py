"""Where tasks are loaded: by workers, on one thread ahead of the caller, or by the caller itself."""

from __future__ import annotations

import time
from collections.abc import Iterator
from contextlib import closing
from functools import cache
from itertools import islice

import numpy as np

from paddle_readers.errors import SampleError
from paddle_readers.loader.device import on_callers_device
from paddle_readers.loader.job import Job, Loaded, Loading
from paddle_readers.loader.plan import Task
from paddle_readers.randomness import Draws
from paddle_readers.seeding import Sharer, is_lent
from paddle_readers.workers.pool import Pool
from paddle_readers.workers.prefetch import ahead

_GROUP_BYTES = 3 << 20  # More is no faster, and a batch that the user keeps holds its whole group's memory.
_GROUP_STEPS = 32
_SLOW_SECONDS = 0.002  # Handing a step from one thread to another takes a few hundredths of this.


def in_pool(pool: Pool, tasks: Iterator[Task], depth: int) -> Loading:
    """Load on workers, which are up to ``depth`` steps ahead together."""
    return (pool.result(ticket) for ticket in ahead(pool.submit_all(tasks), depth))


def on_a_thread(job: Job, tasks: Iterator[Task], depth: int) -> Loading:
    """Load up to ``depth`` steps ahead, as Paddle's loader does without workers; 0 loads in the caller's thread."""
    if not depth or is_lent():
        yield from map(job, tasks)
        return
    prepare_once, sharer = cache(on_callers_device()), Sharer()

    def load(task: Task) -> Loaded:
        prepare_once()
        return sharer.call(job, task)

    with Pool([load]) as pool, closing(sharer):
        for ticket in ahead(pool.submit_all(tasks), depth):
            if is_lent():  # The caller has seeded the generators, and the thread waits for them: a deadlock.
                sharer.close()
            yield pool.result(ticket)


def while_quick(job: Job, tasks: Iterator[Task], depth: int, *, in_groups: bool) -> Loading:
    """Load light work in the caller's thread, and move to a background thread if two rounds in a row are slow.

    With ``in_groups``, several small steps are loaded as one batch and then cut up. The result is the same, since a
    sample's random numbers do not depend on its batch.
    """
    count, slow = 1, 0
    while slow < 2 and (group := list(islice(tasks, count))):
        started = time.perf_counter()
        steps, size = _load_group(job, group) if in_groups else (iter([job(group[0])]), _GROUP_BYTES + 1)
        slow = slow + 1 if depth and time.perf_counter() - started > _SLOW_SECONDS * len(group) else 0
        count = min(_GROUP_BYTES * len(group) // max(size, 1) + 1, _GROUP_STEPS)
        yield from steps
    if slow >= 2:
        yield from on_a_thread(job, tasks, depth)


def _load_group(job: Job, group: list[Task]) -> tuple[Iterator[Loaded], int]:
    """Return the steps of some tasks, and how many bytes they have."""
    rows = np.concatenate([task.items for task in group])
    repeats = [task.draws.repeats for task in group if task.draws.repeats is not None]
    try:
        batch = job.source.load(rows, Draws(group[0].key, rows, np.concatenate(repeats) if repeats else None))
    except SampleError:  # Load them one by one, to deliver the steps before the bad one.
        return map(job, group), _GROUP_BYTES + 1
    results = job.collator.each(batch, [task.items for task in group])
    steps = (Loaded(result, len(task.items), task.span, task.end) for task, result in zip(group, results, strict=True))
    return steps, sum(getattr(values[0], "nbytes", 0) for values in batch.columns.values()) * len(rows)
