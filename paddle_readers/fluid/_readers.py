"""The data side of `fluid.io`: the reader decorators, `DataLoader.from_generator` and `PyReader`."""

from __future__ import annotations

from collections.abc import Container, Generator, Iterable, Iterator
from typing import Any, NoReturn

import numpy as np
import paddle

from paddle_readers import reader as decorators
from paddle_readers.convert.arrays import split_fields
from paddle_readers.convert.stacking import stack
from paddle_readers.convert.tensors import resolve_place, to_place
from paddle_readers.decoders.casting import to_numpy
from paddle_readers.errors import DataError, whole_number
from paddle_readers.fluid._common import refuse
from paddle_readers.fluid._feeder import DataFeeder
from paddle_readers.fluid._framework import EOFException
from paddle_readers.fluid._static.graph import Variable, main_program
from paddle_readers.fluid._static.lod_tensor import LoDTensor
from paddle_readers.loader import dataloader
from paddle_readers.reader.protocol import Reader, read, require_readers


class _GeneratorLoader:
    """Reads `capacity` batches ahead on a thread; iterate it as `loader` or `loader()`."""

    def __init__(
        self, feed_list: Iterable[Any] | None, capacity: int | None, iterable: bool, return_list: bool
    ) -> None:
        self._capacity = whole_number("capacity", capacity, 1)
        self._return_list = return_list
        self._batches: Reader | None = None
        self._started: Iterator[Any] | None = None
        self._feeder, self.iterable = None, iterable
        inputs = list(feed_list or ())
        is_fluid = any(isinstance(item, Variable) for item in inputs)
        if is_fluid or not paddle.in_dynamic_mode():
            if not inputs:
                raise DataError("In static-graph mode a loader needs feed_list, the results of fluid.data.")
            if not iterable and not is_fluid:
                raise DataError("iterable=False works only in a fluid.Program; with paddle.static, use iterable=True.")
            self._feeder = DataFeeder(inputs, paddle.CPUPlace())
            if not iterable:
                main_program().readers.append(self)

    def set_sample_generator(
        self, reader: Reader, batch_size: int, drop_last: bool = True, places: Any = None
    ) -> _GeneratorLoader:
        return self.set_sample_list_generator(decorators.batch(reader, batch_size, drop_last), places)

    def set_sample_list_generator(self, reader: Reader, places: Any = None) -> _GeneratorLoader:
        require_readers(reader)
        return self._set(self._feeder.decorate_reader(reader) if self._feeder else lambda: _stacked(reader), places)

    def set_batch_generator(self, reader: Reader, places: Any = None) -> _GeneratorLoader:
        return self._set(decorators.map_readers(self._copied, reader), places)

    def __call__(self) -> _GeneratorLoader:
        return self

    def __iter__(self) -> Iterator[list[Any]]:
        return read(decorators.map_readers(self._delivered, self._read_ahead()))

    def start(self) -> None:
        """Feed each `Executor.run` of the program with the next batch, until that raises `EOFException`."""
        if self.iterable or not self._feeder:
            raise DataError("start() is for a loader of a static graph made with iterable=False; loop over this one.")
        self.reset()
        self._started = read(self._read_ahead())

    def reset(self) -> None:
        started, self._started = self._started, None
        if isinstance(started, Generator):
            started.close()

    def next_feed(self, fed: Container[str]) -> dict[str, Any]:
        """Give a run its batch, or nothing if the loader is not started or the run's own feed replaces it."""
        if self._started is None or not self._feeder or any(name in fed for name in self._feeder.feed_names):
            return {}
        if (feed := next(self._started, None)) is None:
            raise EOFException("The loader has no more batches: call its reset(), and start() for another epoch.")
        return dict(feed)

    def _read_ahead(self) -> Reader:
        if self._batches is None:
            raise DataError(
                "The loader has no data yet: call set_sample_generator, set_sample_list_generator or "
                "set_batch_generator (decorate_... on a PyReader)."
            )
        return decorators.buffered(self._batches, self._capacity)

    def _set(self, batches: Reader, places: Any) -> _GeneratorLoader:
        self._batches = batches
        self._place = places[0] if isinstance(places, list | tuple) else places
        return self

    def _copied(self, batch: Iterable[Any]) -> Any:
        arrays = [values if self._feeder and isinstance(values, LoDTensor) else to_numpy(values) for values in batch]
        if self._feeder and len(arrays) != len(self._feeder.feed_names):
            raise DataError(f"A batch has {len(arrays)} field(s), but feed_list has {self._feeder.feed_names}.")
        return dict(zip(self._feeder.feed_names, arrays, strict=True)) if self._feeder else arrays

    def _delivered(self, batch: Any) -> list[Any]:
        if self._feeder:  # One entry for each device, as Executor.run takes it.
            return [[batch[name] for name in self._feeder.feed_names] if self._return_list else batch]
        return [to_place(np.atleast_1d(array), resolve_place(self._place)) for array in batch]


def _stacked(reader: Reader) -> Iterator[list[Any]]:
    seen = 0
    for samples in read(reader):
        rows = [tuple(sample) if isinstance(sample, list | np.ndarray) else sample for sample in samples]
        ids = range(seen, seen := seen + len(rows))
        columns = split_fields(rows, ids)[1] if rows else {}
        # With numpy's dtypes, since Paddle 1.8 does not cast: Python's floats stay float64.
        yield [stack(values, ids, field, convert=to_numpy) for field, values in columns.items()]


Dataset = paddle.io.Dataset
BatchSampler = paddle.io.BatchSampler


class DataLoader(dataloader.DataLoader):
    """`paddle_readers.DataLoader`, which can also be made from a reader, as in Paddle 1.8.

    >>> loader = DataLoader.from_generator(capacity=2).set_sample_generator(lambda: [(1, 2.5)] * 5, batch_size=2)
    >>> [[field.tolist() for field in batch] for batch in loader()]
    [[[1, 1], [2.5, 2.5]], [[1, 1], [2.5, 2.5]]]
    """

    @staticmethod
    def from_generator(
        feed_list: Iterable[Any] | None = None,
        capacity: int | None = None,
        use_double_buffer: bool = True,
        iterable: bool = True,
        return_list: bool = False,
        use_multiprocess: bool = False,
        drop_last: bool = True,
    ) -> _GeneratorLoader:
        """Make a loader of lists of tensors, or in static-graph mode of feeds for `Executor.run`."""
        return _GeneratorLoader(feed_list, capacity, iterable, return_list)

    @staticmethod
    def from_dataset(*args: Any, **kwargs: Any) -> NoReturn:
        refuse("io.DataLoader.from_dataset")


class PyReader(_GeneratorLoader):
    """The older spelling of `DataLoader.from_generator`."""

    def __init__(
        self,
        feed_list: Iterable[Any] | None = None,
        capacity: int | None = None,
        use_double_buffer: bool = True,
        iterable: bool = True,
        return_list: bool = False,
    ) -> None:
        super().__init__(feed_list, capacity, iterable, return_list)

    def decorate_sample_generator(
        self, sample_generator: Reader, batch_size: int, drop_last: bool = True, places: Any = None
    ) -> None:
        self.set_sample_generator(sample_generator, batch_size, drop_last, places)

    decorate_sample_list_generator = _GeneratorLoader.set_sample_list_generator
    decorate_batch_generator = _GeneratorLoader.set_batch_generator
