"""The iterable dataset, and the wrapping of anyone else's."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING, Any, NoReturn, TypeVar

from paddle_readers._paddle import paddle
from paddle_readers.core.batch import Batch
from paddle_readers.core.dataset import Dataset, fields_of, held
from paddle_readers.core.feeds.base import STEADY_SIZE, Feed, Pass
from paddle_readers.core.feeds.batch import Batched
from paddle_readers.core.feeds.concat import concat_flows
from paddle_readers.core.feeds.cursor import Cursor
from paddle_readers.core.feeds.filter import Filtered
from paddle_readers.core.feeds.flat_map import FlatMapped
from paddle_readers.core.feeds.flow import Flow
from paddle_readers.core.feeds.reader import IterableFeed
from paddle_readers.core.feeds.repeat import Repeated
from paddle_readers.core.feeds.rows import flow_of_rows
from paddle_readers.core.feeds.shuffle import Shuffled
from paddle_readers.core.feeds.skip import Skipped
from paddle_readers.core.feeds.source import Source, SourceFeed
from paddle_readers.core.feeds.take import Taken
from paddle_readers.core.foreign import is_stream
from paddle_readers.core.ops.arrange import Arrange
from paddle_readers.core.ops.base import Op, Pipeline
from paddle_readers.core.ops.calling import Call
from paddle_readers.core.ops.filter import Judge
from paddle_readers.core.ops.map import map_op
from paddle_readers.core.ops.select import require_selection
from paddle_readers.core.ops.transform import augment_ops
from paddle_readers.core.ops.unpack import Unpack
from paddle_readers.core.passes import EpochReader, fresh_key, samples_of
from paddle_readers.core.worker_info import as_only_worker, get_worker_info
from paddle_readers.cost import Work
from paddle_readers.display.exhibits import Exhibit, exhibits_of
from paddle_readers.display.show import show
from paddle_readers.errors import DataError, whole_number
from paddle_readers.randomness import derive
from paddle_readers.schema import Schema
from paddle_readers.transforms.base import Transform

Self = TypeVar("Self", bound="IterableDataset")

_READ_SIZE = 1024
_MATERIALIZE = "Call materialize() to read it into memory first; for a CSV table, use pr.TableDataset."


class IterableDataset(paddle.io.IterableDataset):
    """A stream of samples, from a ``Source``, ``from_reader`` or one of the file datasets. Methods return new streams.

    It splits itself among the workers of either loader, so that no sample comes twice.

    >>> import paddle_readers as pr
    >>> squares = pr.from_reader(lambda: range(9)).map(lambda x: x * x).filter(lambda x: x % 2).take(3)
    >>> [int(x) for x in squares]
    [1, 9, 25]
    """

    def __init__(self, source: Source | Feed, steps: Sequence[Op] = ()) -> None:
        if not isinstance(source, Source | Feed):
            raise DataError("Pass a pr.Source, or for a generator function of your own samples use pr.from_reader.")
        feed = source if isinstance(source, Feed) else SourceFeed(bool(source.shuffle_parts), source)
        self._source = Flow(feed, Pipeline(tuple(steps)))
        self._worker_passes = 0

    def __iter__(self) -> Iterator[Any]:
        flow, worker = self._source, get_worker_info()
        if worker is None or worker.num_workers == 1 or not isinstance(worker.dataset, paddle.io.IterableDataset):
            return _read_epoch(flow, fresh_key(flow))
        if flow.feed.cost.draws_globally:  # It may not repeat itself, so one worker has to read all of it.
            return as_only_worker(lambda: _read_epoch(flow, fresh_key(flow))) if worker.id == 0 else iter(())
        self._worker_passes += 1  # Persistent workers keep their seed.
        return _read_epoch(flow, derive(worker.seed, self._worker_passes), worker.id, worker.num_workers)

    def __len__(self) -> int:
        # Paddle's raises RuntimeError, which breaks list(stream) and tqdm(stream).
        raise TypeError("A stream has no length. materialize() reads it into a Dataset, which has.")

    def __getitem__(self, idx: Any) -> NoReturn:
        raise RuntimeError(f"A stream can only be read in order, so it has no [{idx!r}]. {_MATERIALIZE}")

    if not TYPE_CHECKING:  # It would make every name look valid to a type checker.

        def __getattr__(self, name: str) -> Any:
            if name in ("split", "subset", "fetch", "cache"):
                raise AttributeError(f"A stream can only be read in order, so it has no {name}(). {_MATERIALIZE}")
            return super().__getattribute__(name)

    def __bool__(self) -> bool:
        return True

    def __add__(self, other: Any) -> IterableDataset:
        return from_flow(concat_flows([flow_of_fields(self), flow_of_fields(other)]))

    def __radd__(self, other: Any) -> IterableDataset:
        return from_flow(concat_flows([flow_of_fields(other), flow_of_fields(self)]))

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: a stream>"

    @property
    def field_names(self) -> tuple[str, ...]:
        """The names of the fields, in order; where users' code makes them, finding them reads one sample."""
        return self._source.schema.names

    def reader(self, shuffle: bool = False, seed: int | None = None) -> Callable[[], Iterator[Any]]:
        """Return a reader of the samples. With a seed, its passes match the epochs of a loader with that seed."""
        if shuffle:
            raise DataError("A stream cannot be shuffled as a whole. Call .shuffle(buffer_size) on it first.")
        if not is_our_stream(self):
            return self.__iter__
        return EpochReader(partial(_read_epoch, self._source), seed, self._source.cost.draws_keyed)

    def select(self: Self, *names: str) -> Self:
        """Return these fields in this order; the others are not decoded."""
        require_selection(names, self._source)
        return with_flow(self, self._source.select(names))

    def map(self: Self, fn: Callable[..., Any], field: str | None = None, batched: bool = False) -> Self:
        """Return the stream with ``fn`` applied to one field, or to each whole sample, as ``Dataset.map`` does."""
        return with_flow(self, self._source.then(map_op(fn, field, batched, self._source)))

    def shuffle(self: Self, buffer_size: int) -> Self:
        """Return the stream shuffled within a sliding window, in a new order each epoch."""
        window = whole_number("buffer_size", buffer_size, 1)
        return with_flow(self, self._source.reordered(partial(Shuffled, window=window)))

    def repeat(self: Self, count: int | None = None) -> Self:
        """Return ``count`` passes as one stream; ``None`` or -1 is endless."""
        passes = None if count in (None, -1) else whole_number("count", count, 0)
        return with_flow(self, self._source.reordered(partial(Repeated, count=passes)))

    def take(self: Self, count: int) -> Self:
        """Return the first ``count`` samples."""
        return with_flow(self, self._source.reordered(partial(Taken, count=whole_number("count", count, 0))))

    def skip(self, count: int) -> IterableDataset:
        """Return all but the first ``count`` samples."""
        return _changed(self, lambda flow: flow.reordered(partial(Skipped, count=whole_number("count", count, 0))))

    def transform(self, *transforms: Transform) -> IterableDataset:
        """Return the stream with whole-batch transforms from ``pr.transforms`` applied in turn."""
        return _changed(self, lambda flow: flow.then(*augment_ops(transforms, flow.schema)))

    def filter(self, fn: Callable[..., Any], field: str | None = None) -> IterableDataset:
        """Return the samples for which ``fn`` is true. It gets its arguments as in ``map``, as they are read."""
        return _changed(self, lambda flow: Flow(Filtered(flow.then(Judge.checked(fn, field, flow)))))

    def flat_map(self, fn: Callable[..., Any]) -> IterableDataset:
        """Return all the samples that ``fn`` returns or yields for each sample. It gets its arguments as in ``map``."""
        return _changed(self, lambda flow: Flow(FlatMapped(flow, Call.checked("flat_map", fn))))

    def batch(self, batch_size: int, drop_last: bool = False) -> IterableDataset:
        """Return a stream of stacked batches, which a loader takes with ``batch_size=None``."""
        if flow_of_fields(self).batch_size:
            raise DataError("This dataset is batched already, and batching it twice would add an axis. Batch it once.")
        return _changed(self, lambda flow: Flow(Batched(flow, whole_number("batch_size", batch_size, 1), drop_last)))

    def as_dicts(self) -> IterableDataset:
        """Return the stream with samples and batches as dicts by field name."""
        return _changed(self, lambda flow: flow.then(Arrange("dict")))

    def as_tuples(self) -> IterableDataset:
        """Return the stream with samples as tuples, and batches as lists, in field order."""
        return _changed(self, lambda flow: flow.then(Arrange.tuples_of(flow)))

    def materialize(self) -> Dataset:
        """Read one pass into memory, as a dataset that can be indexed, split and shuffled."""
        flow = flow_of_fields(self)
        if flow.is_endless:
            raise DataError("This stream is endless. Call .take(count) before materialize().")
        batches = list(flow.pieces(Pass(fresh_key(flow), _READ_SIZE)))
        schema = flow.declared
        if schema.is_open:  # A second look at a user's reader is needed only to follow roles and classes.
            has_specs = any(spec.role or spec.classes or spec.is_ragged for spec in schema.specs.values())
            schema = flow.schema if has_specs or not batches else replace(schema, specs={}, form=batches[0].form)
        return held(batches, schema, keeps_values=schema.keeps_dicts or any(map(_has_records, batches)))

    def show(self, n: int = 16) -> Any:
        """Return a matplotlib figure of the first ``n`` samples."""
        return show(partial(_exhibits, self), n)


def is_our_stream(dataset: Any) -> bool:
    """Tell whether the loader may use a stream's feed and ops directly. If it overrides ``__iter__``, it may not."""
    return isinstance(dataset, IterableDataset) and type(dataset).__iter__ is IterableDataset.__iter__


def own_flow(stream: IterableDataset) -> Flow:
    """Return the ``Flow`` inside one of our streams, ignoring any ``__iter__`` of a subclass."""
    return stream._source


def with_flow(stream: Self, flow: Flow) -> Self:
    """Return a stream of the same class, so that a subclass's attributes carry over."""
    changed = copy.copy(stream)
    changed._source = flow
    return changed


def from_flow(flow: Flow) -> IterableDataset:
    """Return the plain stream of a flow."""
    return IterableDataset(flow.feed, flow.pipeline.ops)


def flow_of(stream: Any) -> Flow:
    """Return the flow of any stream, as the loader takes it: anyone else's samples stay whole, and are not copied."""
    return own_flow(stream) if is_our_stream(stream) else Flow(IterableFeed(stream, copies=False))


def flow_of_fields(dataset: Any, *, shuffles_rows: bool = False) -> Flow:
    """Return any dataset as a flow of fields."""
    if isinstance(dataset, Source):
        return own_flow(IterableDataset(dataset))
    if not is_stream(dataset):
        return flow_of_rows(fields_of(dataset), shuffles=shuffles_rows)
    if is_our_stream(dataset):
        return own_flow(dataset)
    beneath = getattr(dataset, "_source", None)  # That of a subclass, whose fields are likely to be the same.
    like = beneath.declared if isinstance(beneath, Flow) else Schema({})
    return Flow(IterableFeed(dataset)).then(Unpack(replace(like, keeps_dicts=True), copies=True))


def _changed(stream: IterableDataset, change: Callable[[Flow], Flow]) -> IterableDataset:
    flow = change(flow_of_fields(stream))
    return with_flow(stream, flow) if is_our_stream(stream) else from_flow(flow)


def _read_epoch(flow: Flow, key: int, worker: int = 0, workers: int = 1) -> Iterator[Any]:
    cost = flow.cost
    size = 1 if cost.is_sample_by_sample else _READ_SIZE if flow.pipeline.cost.work is Work.LIGHT else STEADY_SIZE
    return samples_of(flow.pieces(Pass(key, size), worker, workers), flow)


def _has_records(batch: Batch) -> bool:
    """Tell whether some values are gaps or nested records, of which no array can be made."""
    lists = (values for values in batch.columns.values() if isinstance(values, list))
    return any(value is None or isinstance(value, dict) for values in lists for value in values)


def _exhibits(stream: IterableDataset, count: int) -> list[Exhibit]:
    flow = flow_of_fields(stream)
    pieces = list(Cursor(flow.pieces(Pass(fresh_key(flow), 1))).pieces(count))
    return exhibits_of(Batch.join(pieces).with_numpy_values().columns if pieces else {}, flow.schema)
