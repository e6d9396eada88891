"""Choosing a loader's workers, and preparing each to run users' code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.convert.stacking import name_samples
from paddle_readers.core.worker_info import WorkerInfo, set_worker_info
from paddle_readers.loader.plan import Task
from paddle_readers.randomness import derive
from paddle_readers.seeding import seed_globals
from paddle_readers.workers.pool import Pool


@dataclass(frozen=True)
class Crew:
    """How many workers there are (0: none), of which kind, and how far each works ahead."""

    count: int
    processes: bool
    prefetch: int
    timeout: float
    init_fn: Callable[[int], Any] | None

    def start(self, jobs: Sequence[tuple[Callable[[Any], Any], Any]]) -> Pool:
        """Start a worker for each pair of a job and the dataset that ``get_worker_info()`` shows it."""
        workers = [
            _Worker(job, WorkerInfo(number, len(jobs), dataset, 0), self.processes, self.init_fn)
            for number, (job, dataset) in enumerate(jobs)
        ]
        return Pool(workers, processes=self.processes, timeout=self.timeout, describe=_describe)


@dataclass
class _Worker:
    """A job that first sets up its thread or process. Every task carries its epoch's ``key``."""

    job: Callable[[Any], Any]
    info: WorkerInfo
    is_process: bool
    init_fn: Callable[[int], Any] | None
    key: int | None = None

    def __call__(self, task: Any) -> Any:
        if task.key != self.key:
            self._start_epoch(task.key)
        return self.job(task)

    def _start_epoch(self, key: int) -> None:
        seed = key >> 33  # Users add the worker's id and give it to np.random.seed, which takes 32 bits.
        info = self.info
        set_worker_info(WorkerInfo(info.id, info.num_workers, info.dataset, seed), whole_process=self.is_process)
        if self.is_process:
            paddle.disable_static()
            paddle.set_device("cpu")  # CUDA does not survive a fork.
            paddle.seed(seed + info.id)
            seed_globals(derive(key, "worker", info.id))
        if self.key is None and self.init_fn is not None:
            self.init_fn(info.id)
        self.key = key


def _describe(task: Any, position: int) -> str:
    if isinstance(task, Task):
        return name_samples(task.ids[position : position + 1] if position >= 0 else task.ids)
    return f"the stream, after sample {position}" if position >= 0 else ""
