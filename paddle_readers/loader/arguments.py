"""Checking a loader's arguments, and choosing the parts that they call for."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from paddle_readers._paddle import paddle
from paddle_readers.core.dataset import Dataset
from paddle_readers.core.foreign import defines, is_indexable
from paddle_readers.core.stream import IterableDataset
from paddle_readers.decoders.casting import describe
from paddle_readers.errors import DataError, whole_number
from paddle_readers.loader.crew import Crew
from paddle_readers.loader.indexed import IndexedEpochs
from paddle_readers.loader.jobs import BatchCollator, IndexedJob, Job, OwnJob, Seeding
from paddle_readers.loader.plan import Plan
from paddle_readers.loader.streamed import StreamedEpochs
from paddle_readers.workers.cores import thread_count

if TYPE_CHECKING:
    from paddle_readers.loader.dataloader import DataLoader


def is_ours(dataset: Any) -> bool:
    """Tell whether a dataset can be loaded a whole batch at a time."""
    return isinstance(dataset, Dataset | IterableDataset) and not dataset._is_overridden


def is_stream(dataset: Any) -> bool:
    """Tell an iterable dataset from an indexable one, and refuse what is neither."""
    if is_indexable(dataset):
        return False
    if isinstance(dataset, paddle.io.IterableDataset):
        return True
    if isinstance(dataset, Iterator):
        raise DataError("A generator object can be read only once. Pass its function to pr.from_reader.")
    if defines(dataset, "__iter__"):
        return True
    advice = "For a reader, use pr.from_reader(reader)." if callable(dataset) else "Define __len__ and __getitem__."
    raise DataError(f"Expected a dataset, got {describe(dataset)}. {advice}")


def length_of(dataset: Any) -> int:
    """Return the length of an indexable dataset."""
    try:
        return len(dataset)
    except Exception as error:
        advice = f"It raised {error!r}." if defines(dataset, "__len__") else "Define it."
        raise DataError(f"{type(dataset).__name__} has __getitem__, but no working __len__. {advice}") from error


def rank_and_world_size(shard: Any) -> tuple[int, int]:
    if shard is None or shard is False:
        return 0, 1
    if shard is True:
        return paddle.distributed.get_rank(), paddle.distributed.get_world_size()
    if not isinstance(shard, tuple | list) or len(shard) != 2:
        raise DataError(f"shard must be True or (rank, world_size), not {shard!r}.")
    rank = whole_number("The rank in shard", shard[0], 0)
    return rank, whole_number(f"The world size for rank {rank}", shard[1], rank + 1)


def make_epochs(
    loader: DataLoader, plan: Plan, num_workers: int | None, worker_type: str, self_sharding: bool, is_seeded: bool
) -> IndexedEpochs | StreamedEpochs:
    """Return the machinery that runs a loader's epochs."""
    dataset = loader.dataset
    ours = is_ours(dataset)
    users_code = not ours or dataset._users_code or _is_users(loader.collate_fn)
    count = num_workers
    if count is None:
        gains = worker_type != "auto" or (not users_code and dataset._threaded)
        count = thread_count() if gains else int(loader.timeout > 0)
    processes = count > 0 and (users_code if worker_type == "auto" else worker_type == "process")
    crew = Crew(count, processes, loader.prefetch_factor, loader.timeout, loader.worker_init_fn)

    seeding: Seeding = "none" if not users_code or (count and not processes) else "own" if count else "borrow"
    stream = is_stream(dataset)
    if ours and stream and not dataset._has_costly_steps and not _is_users(loader.collate_fn):
        seeding = "none"  # Only the source is the user's, and that is seeded as a whole.
    max_errors = loader.max_errors if loader.on_error == "skip" else None
    refill = max_errors is not None and plan.even and plan.world_size > 1
    kind = OwnJob if ours else Job if stream else IndexedJob
    job = kind(dataset, loader.collate_fn, loader.auto_collate_batch, max_errors, refill, seeding, plan.rank)
    if not stream:
        return IndexedEpochs(job, plan, crew, loader.shuffle, loader.batch_sampler)

    if ours and dataset._source.is_batched and job.batched and not isinstance(job.collate_fn, BatchCollator):
        raise DataError("This dataset is batched already, and the loader would batch it twice. Pass batch_size=None.")
    # With no word on seeds or workers, a legacy reader keeps drawing from the caller's generators, as it always has.
    is_legacy = ours and not is_seeded and num_workers is None and not count
    seeded = processes if count else not is_legacy
    read_ahead = ours and num_workers is None and not count and dataset._source.threaded
    return StreamedEpochs(job, plan, crew, self_sharding, seeded, read_ahead)


def _is_users(collate_fn: Any) -> bool:
    return collate_fn is not None and not str(getattr(collate_fn, "__module__", "")).startswith("paddle_readers.")
