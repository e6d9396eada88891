"""The DataLoader."""

from __future__ import annotations

import operator
import warnings
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.convert.tensors import CPU, resolve_place
from paddle_readers.core.worker_info import answers_by_thread
from paddle_readers.errors import DataError, require_choice, whole_number
from paddle_readers.loader.arguments import is_stream, length_of, make_epochs, rank_and_world_size
from paddle_readers.loader.delivery import converter
from paddle_readers.loader.device import converted_ahead
from paddle_readers.loader.plan import Plan
from paddle_readers.loader.skipping import record_errors
from paddle_readers.loader.state import Position, read_state, write_state
from paddle_readers.randomness import derive, fresh_seed
from paddle_readers.workers.pool import Pool


class _NoLength(DataError, TypeError):
    """A ValueError, as from Paddle, and a TypeError, which ``list`` and ``tqdm`` expect."""


class DataLoader(paddle.io.DataLoader):
    """A ``paddle.io.DataLoader`` that never hangs, names the bad sample, resumes and shards.

    It takes Paddle's arguments (``use_shared_memory`` has no effect, as none is needed) and these:

    - ``num_workers=None`` chooses threads where built-in decoders gain from them, and no workers otherwise.
    - ``worker_type``: ``"thread"``, ``"process"``, or ``"auto"`` for processes when users' code runs.
    - ``seed`` fixes order and augmentation; ``None`` draws one from ``np.random``, or is 0 with ``shard``.
    - ``shard``: ``True`` for ``paddle.distributed``'s rank and size, or ``(rank, world_size)``.
    - ``even`` repeats samples so that all ranks take equal steps; ``False`` gives each sample exactly once.
    - ``self_sharding`` says that a user's IterableDataset splits itself with ``get_worker_info()``.
    - ``on_error="skip"`` leaves out up to ``max_errors`` bad samples an epoch, and lists them in ``errors``.

    >>> loader = DataLoader(list(range(5)), batch_size=2)
    >>> [batch.tolist() for batch in loader]
    [[0, 1], [2, 3], [4]]
    """

    def __init__(
        self,
        dataset: Any,
        feed_list: Sequence[Any] | None = None,
        places: Any = None,
        return_list: bool = True,
        batch_sampler: Iterable[Any] | None = None,
        batch_size: int | None = 1,
        shuffle: bool = False,
        drop_last: bool = False,
        collate_fn: Callable[..., Any] | None = None,
        num_workers: int | None = None,
        use_buffer_reader: bool = True,
        *,  # Paddle 2.6 and 3.x order the rest differently.
        reader_buffer_size: int = 2,
        prefetch_factor: int = 2,
        use_shared_memory: bool = True,
        timeout: float = 0,
        worker_init_fn: Callable[[int], Any] | None = None,
        persistent_workers: bool = False,
        worker_type: str = "auto",
        seed: int | None = None,
        shard: bool | tuple[int, int] | None = None,
        even: bool = True,
        self_sharding: bool = False,
        on_error: str = "raise",
        max_errors: int = 100,
    ) -> None:
        is_sharded = shard is not None and shard is not False
        self._is_stream = is_stream(dataset)
        if self._is_stream and (shuffle or batch_sampler is not None):
            raise DataError("A stream takes neither shuffle nor batch_sampler. Use dataset.shuffle(buffer_size).")
        if batch_sampler is not None and (batch_size not in (1, None) or shuffle or drop_last or is_sharded):
            raise DataError("With batch_sampler, leave out batch_size, shuffle, drop_last and shard: it decides them.")
        if not timeout >= 0:
            raise DataError(f"timeout must be 0 (none) or a number of seconds, not {timeout!r}.")
        if timeout and num_workers == 0:
            warnings.warn("timeout has no effect with num_workers=0: it needs a worker to wait for.", stacklevel=2)
        if not self._is_stream and batch_sampler is None:
            length_of(dataset)

        self.dataset, self.batch_sampler, self.collate_fn = dataset, batch_sampler, collate_fn
        self.auto_collate_batch = batch_size is not None or batch_sampler is not None
        is_counted = batch_size is not None and batch_sampler is None
        self.batch_size = whole_number("batch_size", batch_size, 1) if is_counted else None
        self.shuffle, self.drop_last = bool(shuffle), bool(drop_last)
        self.feed_list, self.return_list = feed_list, return_list
        self.places = [resolve_place(place) for place in (places if isinstance(places, list | tuple) else [places])]
        self.use_buffer_reader, self.use_shared_memory = use_buffer_reader, use_shared_memory
        self.reader_buffer_size = whole_number("reader_buffer_size", reader_buffer_size, 1)
        self.prefetch_factor = whole_number("prefetch_factor", prefetch_factor, 1)
        self.timeout, self.worker_init_fn, self.persistent_workers = timeout, worker_init_fn, persistent_workers
        require_choice("on_error", on_error, ("raise", "skip"))
        self.on_error = on_error
        self.max_errors = whole_number("max_errors", max_errors, 0)
        self.errors: list[DataError] = []

        self._plan = Plan(self.batch_size or 1, self.drop_last, *rank_and_world_size(shard), even)
        workers = None if num_workers is None else whole_number("num_workers", num_workers, 0)
        require_choice("worker_type", worker_type, ("auto", "thread", "process"))
        self._choices = (worker_type, self_sharding, seed is not None or is_sharded)
        self._assemble(workers)
        draws_seed = seed is None and not is_sharded and self._epochs.needs_seed
        self.seed = fresh_seed() if draws_seed else whole_number("seed", seed or 0, 0)
        self._position = self._upcoming = Position(0)
        self._has_given = False

    def __len__(self) -> int:
        if self._is_stream:
            raise _NoLength("A loader of an IterableDataset has no length.")
        if self.batch_sampler is not None:
            return len(self.batch_sampler)  # type: ignore[arg-type]
        return self._plan.count_steps(len(self.dataset))

    def __bool__(self) -> bool:
        return self._is_stream or len(self) > 0

    def __iter__(self) -> _Iterator:
        self._position = self._upcoming
        return _Iterator(self, self._run_epoch())

    def __call__(self) -> _Iterator:
        return iter(self)

    def set_epoch(self, epoch: int) -> None:
        """Choose the next iteration's epoch. A restored state for the same epoch keeps its place."""
        if whole_number("epoch", epoch, 0) != self._upcoming.epoch:
            self._upcoming = Position(int(epoch))
        self._go_to(self._upcoming)

    def state_dict(self) -> dict[str, Any]:
        """Return a small JSON-serialisable record of the samples delivered so far."""
        return write_state(self.seed, self.shuffle, self._length(), self._position)

    def set_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next iteration go on from a saved state, whose seed replaces this loader's."""
        self.seed, position = read_state(state, self.shuffle, self._length())
        self._go_to(position)

    load_state_dict = set_state_dict

    def _assemble(self, workers: int | None) -> None:
        self._is_stream = is_stream(self.dataset)
        self._epochs = make_epochs(self, self._plan, workers, *self._choices)
        self.num_workers = self._epochs.crew.count
        self._idle_pools: list[Pool] = []
        self._assembled_from = self._parts()

    def _parts(self) -> tuple[Any, ...]:
        """The attributes that Paddle reads afresh for each epoch, so that programs assign to them."""
        return self.dataset, self.batch_sampler, self.collate_fn, self.num_workers, self.worker_init_fn, self.timeout

    def _length(self) -> int | None:
        return None if self._is_stream else length_of(self.dataset)

    def _go_to(self, position: Position) -> None:
        self._position = self._upcoming = position
        if set_epoch := getattr(self.batch_sampler, "set_epoch", None):
            set_epoch(position.epoch)

    def _run_epoch(self) -> Generator[Any, None, None]:
        if not all(map(operator.is_, self._parts(), self._assembled_from)):
            self._assemble(self.num_workers)
        position = self._position = self._upcoming
        self._upcoming = Position(position.epoch + 1)
        self.errors = []
        place = self.places[0]
        convert = converter(place, self.feed_list, self.return_list)
        with ExitStack() as cleanup:
            # Taken out while in use, so that two iterations at once never share workers.
            pools, self._idle_pools = self._idle_pools or self._epochs.start_workers(), []
            if pools and not self._epochs.crew.processes:
                cleanup.enter_context(answers_by_thread())
            steps = self._epochs.run(pools, derive(self.seed, position.epoch), position.offset)
            cleanup.callback(steps.close)
            cleanup.push(lambda kind, error, traceback: self._release(pools, kind in (None, GeneratorExit)))
            if self.on_error == "skip":
                steps = record_errors(steps, self.errors, self.max_errors)
            if copies_ahead := place is not CPU and self.use_buffer_reader and paddle.in_dynamic_mode():
                steps = converted_ahead(steps, convert, self.reader_buffer_size)
                cleanup.callback(steps.close)
            for step in steps:
                position.offset, self._has_given = step.end, True
                yield step.batch if copies_ahead else convert(step.batch)
        if self._is_stream and self._has_given and not position.offset:
            warnings.warn("This epoch is empty, unlike an earlier one. The stream must start afresh.", stacklevel=3)
        if self._position is position:
            self._position = self._upcoming

    def _release(self, pools: list[Pool], are_sound: bool) -> None:
        if self.persistent_workers and are_sound and not self._idle_pools:
            self._idle_pools = pools
            return
        for pool in pools:
            pool.close()


class _Iterator:
    """One epoch. Dropping it stops its workers; it has a length because Paddle's has."""

    def __init__(self, loader: DataLoader, batches: Generator[Any, None, None]) -> None:
        self._loader, self._batches = loader, batches

    def __iter__(self) -> _Iterator:
        return self

    def __next__(self) -> Any:
        return next(self._batches)

    def __len__(self) -> int:
        return len(self._loader)

    def close(self) -> None:
        self._batches.close()
