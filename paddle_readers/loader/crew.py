"""Choosing a loader's workers from what its work costs, and preparing each to run users' code."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.convert.stacking import name_samples
from paddle_readers.core.worker_info import WorkerInfo, set_worker_info
from paddle_readers.cost import Cost, Work
from paddle_readers.loader.device import on_callers_device
from paddle_readers.loader.generators import held_generators, reseed
from paddle_readers.loader.job import Job, Seeding
from paddle_readers.loader.plan import Task
from paddle_readers.randomness import derive
from paddle_readers.seeding import seed_globals
from paddle_readers.workers.cores import thread_count
from paddle_readers.workers.pool import Pool


@dataclass(frozen=True)
class Crew:
    """How many workers there are (0: none), of which kind, and how far each works ahead."""

    count: int
    processes: bool
    prefetch: int
    timeout: float
    init_fn: Callable[[int], Any] | None

    @staticmethod
    def choose(loading: Cost, reading: Cost, count: int | None, worker_type: str, timeout: float) -> tuple[int, bool]:
        """Return the number of workers, and whether they are processes, from the costs of loading and of reading."""
        is_python = (loading | reading).work is Work.PYTHON
        if count is None:
            gains = worker_type != "auto" or (loading.work is Work.RELEASES_GIL and not is_python)
            count = thread_count() if gains else int(timeout > 0)
        return count, count > 0 and (is_python if worker_type == "auto" else worker_type == "process")

    @property
    def has_threads(self) -> bool:
        return self.count > 0 and not self.processes

    def seeding(self, cost: Cost) -> Seeding:
        """Return how work of this cost is made repeatable. Threads share the generators, so for them it cannot be."""
        if not cost.draws_globally or self.has_threads:
            return Seeding.NONE
        return Seeding.OWN if self.processes else Seeding.BORROW

    def start(self, jobs: Sequence[tuple[Callable[[Any], Any], Any]]) -> Pool:
        """Start a worker for each pair of a job and the dataset that ``get_worker_info()`` shows it."""
        prepare = _as_cpu_process if self.processes else on_callers_device()
        workers = [
            _Worker(job, WorkerInfo(number, len(jobs), dataset, 0), self.processes, prepare, self.init_fn)
            for number, (job, dataset) in enumerate(jobs)
        ]
        return Pool(workers, processes=self.processes, timeout=self.timeout, describe=_describe)


@dataclass
class _Worker:
    """A job that first sets up its thread or process. Every task carries its epoch's ``key``."""

    job: Callable[[Any], Any]
    info: WorkerInfo
    is_process: bool
    prepare: Callable[[], None]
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
        self.prepare()
        if self.is_process:
            paddle.seed(seed + info.id)
            seed_globals(derive(key, "worker", info.id))
        if self.key is None:
            self._reseed_copies(key)
            if self.init_fn is not None:
                self.init_fn(info.id)
        self.key = key

    def _reseed_copies(self, key: int) -> None:
        """Reseed the generators that the user's dataset holds, or each worker and epoch would get the same numbers.

        Those of a stream's feed are left alone, since every rank and every resume must read the same samples.
        """
        if isinstance(self.job, Job) and self.job.seeding is Seeding.OWN:
            for generator in held_generators([self.job.source, self.job.collator]):
                reseed(generator, derive(key, "held", self.info.id, self.job.rank))


def _as_cpu_process() -> None:
    paddle.disable_static()
    paddle.set_device("cpu")  # CUDA does not survive a fork.


def _describe(task: Any, position: int) -> str:
    if isinstance(task, Task):
        ids = task.draws.indices
        return name_samples(ids[position : position + 1] if position >= 0 else ids)
    return f"the stream, after sample {position}" if position >= 0 else ""
