"""The interface that runs epochs of an indexable dataset or of a stream, and the settings that both use."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from paddle_readers.core.node import Loadable, Node
from paddle_readers.cost import Cost
from paddle_readers.loader.collators import Collator, collator_for
from paddle_readers.loader.crew import Crew
from paddle_readers.loader.job import Job, Loading, Seeding
from paddle_readers.loader.plan import Plan
from paddle_readers.loader.state import Identity, Start
from paddle_readers.workers.pool import Pool


@dataclass(frozen=True)
class LoadSettings:
    """A loader's arguments about how tasks are loaded, checked.

    ``max_errors`` is ``None`` unless bad samples are skipped. ``ahead`` is how many steps a thread may load ahead when
    there are no workers, and ``has_seed`` says that the user asked for a repeatable run.
    """

    collate_fn: Any
    is_batched: bool
    num_workers: int | None
    worker_type: str
    prefetch: int
    timeout: float
    init_fn: Callable[[int], Any] | None
    is_persistent: bool
    max_errors: int | None
    ahead: int
    has_seed: bool
    is_sharded: bool

    def collator(self, node: Node) -> Collator:
        return collator_for(self.collate_fn, self.is_batched, node.fills)

    def crew(self, loading: Cost, reading: Cost) -> Crew:
        count, processes = Crew.choose(loading, reading, self.num_workers, self.worker_type, self.timeout)
        return Crew(count, processes, self.prefetch, self.timeout, self.init_fn)

    def job(self, source: Loadable, collator: Collator, seeding: Seeding, plan: Plan) -> Job:
        refill = self.max_errors is not None and plan.even and plan.world_size > 1
        return Job(source, collator, self.max_errors, refill, seeding, plan.rank)


class Epochs(ABC):
    """Runs the epochs of one dataset."""

    crew: Crew
    needs_seed: bool
    """If not, none is drawn, so that a migrated program's ``np.random`` gives the numbers that it always did."""
    is_seeded: bool
    """Whether users' code runs on seeded generators, and not on the program's own."""
    listeners: list[Any]
    """The user's sampler or streams that have a ``set_epoch``."""

    @property
    @abstractmethod
    def identity(self) -> Identity: ...

    @property
    def lanes(self) -> int | None:
        """How many lanes an epoch that begins now is cut into, if any."""
        return None

    @abstractmethod
    def start_workers(self) -> list[Pool]: ...

    @abstractmethod
    def run(self, pools: list[Pool], start: Start) -> Loading: ...


def with_set_epoch(*objects: Any) -> list[Any]:
    """Return, once each, those that can be told the epoch."""
    return list({id(found): found for found in objects if callable(getattr(found, "set_epoch", None))}.values())
