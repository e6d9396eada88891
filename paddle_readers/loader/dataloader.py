"""The DataLoader."""

from __future__ import annotations

import operator
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.convert.tensors import CPU, resolve_place
from paddle_readers.core.foreign import is_stream, length_of
from paddle_readers.core.worker_info import answers_by_thread
from paddle_readers.errors import DataError, require_choice, warn, whole_number
from paddle_readers.loader.delivery import converter
from paddle_readers.loader.device import converted_ahead
from paddle_readers.loader.epochs import Epochs, LoadSettings
from paddle_readers.loader.indexed import IndexedEpochs
from paddle_readers.loader.job import Loading
from paddle_readers.loader.lookalikes import EpochIterator, NoLength, PlannedBatches
from paddle_readers.loader.orders.choosing import Sampling
from paddle_readers.loader.peers import Peers
from paddle_readers.loader.plan import Plan, rank_and_world_size
from paddle_readers.loader.progress import Progress
from paddle_readers.loader.skipping import record_errors
from paddle_readers.loader.state import Start, State
from paddle_readers.loader.streamed import StreamedEpochs
from paddle_readers.randomness import fresh_seed
from paddle_readers.workers.pool import Pool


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
    - ``weights``, one for each sample, makes an epoch of ``len(dataset)`` draws with replacement.
    - ``balance`` names a field, and takes the weights that make its classes equally frequent.
    - ``bucket_by`` names a field, and puts samples of similar length in it into one batch.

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
        weights: Sequence[float] | None = None,
        balance: str | int | None = None,
        bucket_by: str | int | None = None,
    ) -> None:
        self._is_sharded = shard is not None and shard is not False
        self._sampling = Sampling(weights, balance, bucket_by)
        if isinstance(batch_sampler, PlannedBatches) and (batch_size not in (1, None) or is_stream(dataset)):
            batch_sampler = None  # Copied from another loader together with the arguments that it was made from.
        if batch_sampler is not None and (batch_size not in (1, None) or shuffle or drop_last or self._sampling.given):
            unwanted = ", ".join(["batch_size", "shuffle", "drop_last", *self._sampling.given])
            raise DataError(f"With batch_sampler, leave out {unwanted}: it decides them.")
        if not timeout >= 0:
            raise DataError(f"timeout must be 0 (none) or a number of seconds, not {timeout!r}.")
        if timeout and num_workers == 0:
            warn("timeout has no effect with num_workers=0: it needs a worker to wait for.")
        require_choice("on_error", on_error, ("raise", "skip"))
        require_choice("worker_type", worker_type, ("auto", "thread", "process"))

        self.dataset, self.collate_fn = dataset, collate_fn
        self.auto_collate_batch = batch_size is not None or batch_sampler is not None
        is_counted = batch_size is not None and batch_sampler is None
        self.batch_size = whole_number("batch_size", batch_size, 1) if is_counted else None
        self.shuffle, self.drop_last = bool(shuffle), bool(drop_last)
        self.feed_list, self.return_list = feed_list, return_list
        self.places = [resolve_place(place) for place in (places if isinstance(places, list | tuple) else [places])]
        self.use_buffer_reader, self.use_shared_memory, self.pin_memory = use_buffer_reader, use_shared_memory, False
        self.reader_buffer_size = whole_number("reader_buffer_size", reader_buffer_size, 1)
        self.prefetch_factor = whole_number("prefetch_factor", prefetch_factor, 1)
        self.timeout, self.worker_init_fn = timeout, worker_init_fn
        self.persistent_workers = self._persistent_workers = persistent_workers
        self.on_error, self.max_errors = on_error, whole_number("max_errors", max_errors, 0)
        self.errors: list[DataError] = []

        self._plan = Plan(self.batch_size or 1, self.drop_last, *rank_and_world_size(shard), even)
        self._planned = PlannedBatches(self._plan, self.shuffle)
        self.batch_sampler: Any = self._planned if is_counted else batch_sampler
        self._asked_workers = None if num_workers is None else whole_number("num_workers", num_workers, 0)
        self._worker_type, self._self_sharding, self._has_seed = worker_type, self_sharding, seed is not None
        self._assemble()
        draws_seed = seed is None and not self._is_sharded and self._epochs.needs_seed
        self.seed = fresh_seed() if draws_seed else whole_number("seed", seed or 0, 0)
        self._follow()
        self._progress = Progress()
        # With uneven shares of several workers' streams, each rank counts other offsets.
        can_compare = self._plan.world_size > 1 and is_stream(dataset) and (even or not self_sharding)
        self._peers = Peers(self._plan.world_size) if can_compare else None

    def __len__(self) -> int:
        if not isinstance(epochs := self._current(), IndexedEpochs):
            raise NoLength
        return epochs.order.count_steps(self._plan)

    def __bool__(self) -> bool:
        return is_stream(self.dataset) or len(self) > 0

    def __iter__(self) -> EpochIterator:
        self._progress.prepare()
        return EpochIterator(self, self.dataset, self._run_epoch())

    def __call__(self) -> EpochIterator:
        return iter(self)

    def set_epoch(self, epoch: int) -> None:
        """Choose the next iteration's epoch. A restored state for the same epoch keeps its place."""
        self._progress.set_epoch(whole_number("epoch", epoch, 0), self._current().listeners)

    def state_dict(self) -> dict[str, Any]:
        """Return a small JSON-serialisable record of the samples delivered so far."""
        epochs = self._epochs
        return State(self.seed, self._progress.position, epochs.is_seeded).write(epochs.identity, self._is_sharded)

    def set_state_dict(self, state: Mapping[str, Any]) -> None:
        """Make the next iteration go on from a saved state, whose seed replaces this loader's."""
        saved = State.read(state, self._current().identity, self._is_sharded)
        self.seed = saved.seed
        if saved.seeded and not self._epochs.is_seeded:
            self._has_seed = True
            self._assemble()
        self._follow()
        self._progress.go_to(saved.position, self._epochs.listeners)

    load_state_dict = set_state_dict

    def _assemble(self) -> None:
        sampler = None if self.batch_sampler is self._planned else self.batch_sampler
        settings = LoadSettings(
            collate_fn=self.collate_fn,
            is_batched=self.auto_collate_batch,
            num_workers=self._asked_workers,
            worker_type=self._worker_type,
            prefetch=self.prefetch_factor,
            timeout=self.timeout,
            init_fn=self.worker_init_fn,
            is_persistent=self.persistent_workers,
            max_errors=self.max_errors if self.on_error == "skip" else None,
            ahead=self.prefetch_factor if self.use_buffer_reader else 0,
            has_seed=self._has_seed,
            is_sharded=self._is_sharded,
        )
        self._epochs: Epochs
        if is_stream(self.dataset):
            if self.shuffle or sampler is not None:
                raise DataError("A stream takes neither shuffle nor batch_sampler. Use dataset.shuffle(buffer_size).")
            if given := self._sampling.given:
                raise DataError(f"A stream takes no {given[0]}. Call materialize() on it first, or use pr.mix.")
            self._epochs = StreamedEpochs(self.dataset, self._plan, settings, self._self_sharding)
        else:
            if sampler is None:
                length_of(self.dataset)
            elif self._plan.world_size > 1 and getattr(sampler, "nranks", 1) > 1:
                raise DataError("This batch_sampler splits the data among the ranks already, so leave out shard.")
            self._epochs = IndexedEpochs(self.dataset, self._plan, settings, self.shuffle, self._sampling, sampler)
        self.num_workers = self._epochs.crew.count
        self._idle_pools: list[Pool] = []
        self._assembled_from = self._parts()

    def _parts(self) -> tuple[Any, ...]:
        """The attributes that Paddle reads afresh for each epoch, so that programs assign to them."""
        sizes = self._planned.batch_size, self._planned.drop_last
        return (
            self.num_workers,
            self.dataset,
            self.batch_sampler,
            self.collate_fn,
            self.worker_init_fn,
            self.timeout,
            *sizes,
        )

    def _current(self) -> Epochs:
        if not all(map(operator.is_, self._parts(), self._assembled_from)):
            if self.num_workers != self._assembled_from[0]:
                self._asked_workers = whole_number("num_workers", self.num_workers, 0)
            size = whole_number("batch_size", self._planned.batch_size, 1)
            self._plan = replace(self._plan, batch_size=size, drop_last=bool(self._planned.drop_last))
            self._assemble()
            self._follow()
        return self._epochs

    def _follow(self) -> None:
        order = self._epochs.order if isinstance(self._epochs, IndexedEpochs) else None
        self._planned.follow(self._plan, order, self.seed)

    def _run_epoch(self) -> Generator[Any, None, None]:
        epochs, progress, place = self._current(), self._progress, self.places[0]
        convert = converter(place, self.feed_list, self.return_list)
        with ExitStack() as cleanup:
            position = progress.begin(self._plan.batch_size, epochs.lanes, epochs.listeners)
            cleanup.callback(progress.leave, position, epochs.listeners)
            steps = self._start_loading(epochs, Start.at(position, self.seed, progress.passes), cleanup)
            if self._peers is not None:
                steps = self._peers.compare(steps, position.epoch)
            self.errors = []
            if self.on_error == "skip":
                steps = record_errors(steps, self.errors, self.max_errors)
            if copies_ahead := place is not CPU and self.use_buffer_reader and paddle.in_dynamic_mode():
                steps = converted_ahead((step for step in steps if step.size), convert, self.reader_buffer_size)
                cleanup.callback(steps.close)
            for step in steps:
                if step.size:
                    progress.advance(position, step.end, step.fingerprint, epochs.listeners)
                    yield step.batch if copies_ahead else convert(step.batch)
        if isinstance(epochs, StreamedEpochs) and progress.has_given and not position.offset:
            warn("This epoch is empty, unlike an earlier one. The stream must start afresh.")
        progress.finish(position)

    def _start_loading(self, epochs: Epochs, start: Start, cleanup: ExitStack) -> Loading:
        # Taken out while in use, so that two iterations at once never share workers. A forked child needs its own.
        pools, self._idle_pools = self._idle_pools, []
        if not pools or not all(pool.is_ours for pool in pools):
            pools = epochs.start_workers()
        if epochs.crew.has_threads:
            cleanup.enter_context(answers_by_thread())
        with ExitStack() as release:
            release.push(lambda kind, error, traceback: self._release(epochs, pools, kind in (None, GeneratorExit)))
            steps = epochs.run(pools, start)
            cleanup.callback(steps.close)
            cleanup.push(release.pop_all())
        return steps

    def _release(self, epochs: Epochs, pools: list[Pool], are_sound: bool) -> None:
        if self.persistent_workers and are_sound and epochs is self._epochs and not self._idle_pools:
            self._idle_pools = pools
            return
        for pool in pools:
            pool.close()
