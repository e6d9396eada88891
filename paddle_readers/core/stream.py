"""The iterable dataset."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from itertools import chain
from typing import Any, TypeVar

import numpy as np

from paddle_readers._paddle import paddle
from paddle_readers.core.batch import Batch
from paddle_readers.core.dataset import Dataset
from paddle_readers.core.epochs import EpochReader
from paddle_readers.core.sources import Pass, Repeated, Shuffled, Source, Taken, rechunk
from paddle_readers.core.steps import Decode, Select, Steps, map_step, run_steps, with_numpy_values, with_selection
from paddle_readers.core.views import Viewable
from paddle_readers.core.vision import refuse_hwc_transform
from paddle_readers.core.worker_info import as_only_worker, get_worker_info
from paddle_readers.errors import DataError, whole_number
from paddle_readers.randomness import Draws, Indices, derive, fresh_seed

View = TypeVar("View", bound="IterableDataset")

_READ_SIZE = 1024


class IterableDataset(Viewable, paddle.io.IterableDataset):
    """A stream of samples, made by ``from_reader`` or one of the file datasets. Methods return new streams.

    It splits itself among the workers of either loader, so that no sample comes twice. Ordering (``shuffle``,
    ``repeat``, ``take``) is done on raw samples, and decoding and ``map`` after it, wherever they stand in a chain.

    >>> import paddle_readers as pr
    >>> squares = pr.from_reader(lambda: range(5)).map(lambda x: x * x).take(3)
    >>> [int(x) for x in squares]
    [0, 1, 4]
    """

    def __init__(self, source: Source, steps: Steps = ()) -> None:
        if not isinstance(source, Source):
            raise DataError("To make a stream of your own samples, pass a generator function to pr.from_reader.")
        self._source = source
        self._steps = steps
        self._worker_passes = 0

    def __iter__(self) -> Iterator[Any]:
        worker = get_worker_info()
        if worker is None or worker.num_workers == 1 or not isinstance(worker.dataset, paddle.io.IterableDataset):
            return self._read_epoch(self._fresh_key())
        if self._source.users_code:  # It may not repeat itself, so one worker has to read all of it.
            return as_only_worker(lambda: self._read_epoch(self._fresh_key())) if worker.id == 0 else iter(())
        self._worker_passes += 1  # Persistent workers keep their seed.
        return self._read_epoch(derive(worker.seed, self._worker_passes), worker.id, worker.num_workers)

    def __len__(self) -> int:
        # Paddle's raises RuntimeError, which breaks list(stream) and tqdm(stream).
        raise TypeError("A stream has no length. materialize() reads it into a Dataset, which has.")

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: a stream>"

    @property
    def field_names(self) -> tuple[str, ...]:
        """The names of the fields, in order; where users' code makes them, finding them reads one sample."""
        for step in reversed(self._steps):
            if isinstance(step, Select):
                return step.names
            if step.opaque:
                first = next(self._read_batches(Pass(0, 1), 0, 1), None)
                return () if first is None else tuple(first.columns)
        return self._source.names

    def reader(self, shuffle: bool = False, seed: int | None = None) -> Callable[[], Iterator[Any]]:
        """Return a reader of the samples. With a seed, its k-th pass is the loader's epoch k."""
        if shuffle:
            raise DataError("A stream cannot be shuffled as a whole. Call .shuffle(buffer_size) on it first.")
        return self.__iter__ if self._is_overridden else EpochReader(self._read_epoch, seed, self._source.is_random)

    def select(self: View, *names: str) -> View:
        """Return these fields in this order; the others are not decoded."""
        return self._with(_steps=with_selection(self._steps, names, self.field_names))

    def map(self: View, fn: Callable[..., Any], field: str | None = None) -> View:
        """Return the stream with ``fn`` applied to one field, or to each whole sample, as ``Dataset.map`` does."""
        step = map_step(fn, field, lambda: self.field_names)
        last = next((earlier for earlier in self._steps[::-1] if field is None or earlier.affects([field])), None)
        if isinstance(last, Decode) and getattr(last.decoder, "layout", None) == "CHW":
            refuse_hwc_transform(fn, last.field)
        return self._with(_steps=(*self._steps, step))

    def shuffle(self: View, buffer_size: int) -> View:
        """Return the stream shuffled within a sliding window, in a new order each epoch."""
        return self._with(_source=Shuffled(self._source, whole_number("buffer_size", buffer_size, 1)))

    def repeat(self: View, count: int | None = None) -> View:
        """Return ``count`` passes as one stream; ``None`` or -1 is endless."""
        passes = None if count in (None, -1) else whole_number("count", count, 0)
        return self._with(_source=Repeated(self._source, passes))

    def take(self: View, count: int) -> View:
        """Return the first ``count`` samples."""
        return self._with(_source=Taken(self._source, whole_number("count", count, 0)))

    def materialize(self) -> Dataset:
        """Read one pass into memory, as a dataset that can be indexed, split and shuffled."""
        if self._source.endless:
            raise DataError("This stream is endless. Call .take(count) before materialize().")
        batches = list(self._read_batches(Pass(self._fresh_key(), _READ_SIZE), 0, 1))
        return Dataset(Batch.join(batches).columns if batches else {name: [] for name in self._source.names})

    # What follows is for the loader and the rest of the package.

    @property
    def _users_code(self) -> bool:
        return self._source.users_code or any(step.users_code for step in self._steps)

    @property
    def _threaded(self) -> bool:
        return any(step.threaded for step in self._steps)

    @property
    def _has_costly_steps(self) -> bool:
        return self._threaded or any(step.users_code for step in self._steps)

    @property
    def _is_overridden(self) -> bool:
        return type(self).__iter__ is not IterableDataset.__iter__

    def _finish(self, raw: Batch, positions: Indices, key: int) -> Batch:
        return run_steps(self._steps, raw, Draws(key, positions)) if self._steps else raw

    def _fresh_key(self) -> int:
        return fresh_seed() if self._source.is_random else 0

    def _read_epoch(self, key: int, worker: int = 0, workers: int = 1) -> Iterator[Any]:
        # One at a time where there are steps, so that a bad sample does not take its neighbours along.
        run = Pass(key, 1 if self._steps or self._source.users_code else _READ_SIZE)
        batches = self._read_batches(run, worker, workers)
        if self._users_code:
            batches = map(with_numpy_values, batches)
        return chain.from_iterable(map(Batch.samples, batches))

    def _read_batches(self, run: Pass, worker: int, workers: int) -> Iterator[Batch]:
        chunks = self._source.chunks(run)
        start = 0
        for raw in rechunk(chunks, run.chunk_size) if self._steps else chunks:
            mine = slice((worker - start) % workers, None, workers)
            positions = np.arange(start, start + len(raw), dtype=np.int64)[mine]
            start += len(raw)
            if len(positions):
                yield self._finish(raw[mine], positions, run.key)
