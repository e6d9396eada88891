"""The feed behind GeneratorDataset, and the checks for the mistakes that people make with it."""

from __future__ import annotations

import copy
import types
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Feed, Pass
from paddle_readers.core.feeds.reader import read_in_lists
from paddle_readers.core.foreign import defines, is_indexable
from paddle_readers.core.portable import Held
from paddle_readers.cost import USERS_CODE, Cost
from paddle_readers.decoders.casting import describe
from paddle_readers.errors import NONE_SAMPLE, DataError, SampleError, blame
from paddle_readers.randomness import epoch_order
from paddle_readers.reader.protocol import read
from paddle_readers.schema import Schema


def require_usable(source: Any) -> None:
    """Refuse a source that could not give a whole pass, again and again."""
    kind = type(source).__name__
    if isinstance(source, types.GeneratorType):
        raise DataError(
            "The source is a generator object, which is empty after one pass. "
            "Pass the function that makes it: `make` or `lambda: make(arguments)`, not `make()`."
        )
    if is_indexable(source) and not defines(source, "__len__"):
        raise DataError(f"{kind} has __getitem__ but no __len__. Define __len__ to return the number of samples.")
    if defines(source, "__next__") and not defines(source, "__iter__") and not is_indexable(source):
        raise DataError(f"{kind} has __next__ but no __iter__. Define __iter__ to rewind it and return self.")
    if not (is_indexable(source) or defines(source, "__iter__") or callable(source)):
        raise DataError(f"The source must be indexable, iterable or a generator function; got {describe(source)}.")


@dataclass(eq=False)
class GeneratorFeed(Feed):
    """A user's samples as named columns. A shard is every ``shards``-th sample, padded by wrapping round."""

    held: Held
    column_names: tuple[str, ...] | None
    shuffle: bool
    shards: int
    shard: int
    has_given: bool = False

    is_legacy = True

    @property
    def own_cost(self) -> Cost:
        return replace(USERS_CODE, draws_keyed=self.shuffle)

    @property
    def declared(self) -> Schema:
        return Schema({}, is_open=True) if self.column_names is None else Schema.blank(self.column_names)

    @property
    def users_objects(self) -> tuple[Any, ...]:
        return (self.held.value,)

    def discover(self) -> Schema:
        return Schema.blank(next((sample.columns for sample in self.first_samples()), ()))

    def first_samples(self) -> Iterator[Batch]:
        return Feed.first_samples(self._stand_in())

    def signature(self) -> list[Any]:
        return [self.length]

    @property
    def length(self) -> int | None:
        return -(-len(self.held.value) // self.shards) if defines(self.held.value, "__len__") else None

    def unshuffled(self) -> Feed:
        return replace(self, shuffle=False)

    def chunks(self, run: Pass) -> Iterator[Batch]:
        names = self.column_names
        samples = self._by_index(run) if is_indexable(self.held.value) else self._in_order()
        for group in read_in_lists(lambda: samples, run.chunk_size):
            rows: list[Any] = []
            for index, sample in group:
                names = names or _names_of(sample)
                row = sample if isinstance(sample, SampleError) else _row(sample, names, index)
                if isinstance(row, SampleError):
                    yield from _batch(rows, names)
                    rows = []
                    run.on_error(row)
                else:
                    rows.append(row)
            yield from _batch(rows, names)

    def _stand_in(self) -> GeneratorFeed:
        """Return a source to look into, since an iterator that serves every pass may not rewind."""
        source = self.held.value
        if is_indexable(source) or _start(source) is not _start(source):
            return replace(self)
        try:
            return copy.deepcopy(self)
        except Exception as error:
            raise DataError(
                "The source gives the same iterator for every pass, so finding its columns would take a sample from "
                "it. Pass a function that returns a new generator each time, or give column_names."
            ) from error

    def _by_index(self, run: Pass) -> Iterator[tuple[int, Any]]:
        source = self.held.value
        # A shard's members are fixed, so shards stay disjoint even if their processes disagree on the seed.
        indices = (self.shard + self.shards * np.arange(self.length or 0)) % max(len(source), 1)
        for index in (indices[epoch_order(len(indices), run.key)] if self.shuffle else indices).tolist():
            try:
                sample = _taken(source[index])
            except Exception as cause:
                sample = blame(cause, index)
            yield index, sample

    def _in_order(self) -> Iterator[tuple[int, Any]]:
        source = self.held.value
        head: list[tuple[int, Any]] = []
        count = 0
        try:
            for sample in map(_taken, _start(source)):
                self.has_given = True
                if count < self.shards - 1:
                    head.append((count, sample))
                if count % self.shards == self.shard:
                    yield count, sample
                count += 1
        except Exception as cause:
            raise blame(cause, count)  # noqa: B904 (blame sets the cause)
        if self.has_given and not count:
            raise DataError(
                "The source is empty on its second pass: it is an iterator that does not rewind. "
                "Reset it in __iter__, or pass a function that returns a new generator each time."
            )
        if 0 < count % self.shards <= self.shard:
            yield head[(self.shard - count % self.shards) % count]


def _start(source: Any) -> Iterator[Any]:
    return iter(source) if defines(source, "__iter__") else read(source)


def _taken(sample: Any) -> Any:
    """Return a sample with arrays of its own: MindSpore copies each at once, so its users refill one buffer."""
    if isinstance(sample, np.ndarray):
        return sample.copy()
    if sample is StopIteration or isinstance(sample, StopIteration):
        raise DataError("the source returned StopIteration as a sample. To end, write `raise StopIteration`.")
    if isinstance(sample, tuple | list):
        return [_own(value) for value in sample]
    return {name: _own(value) for name, value in sample.items()} if isinstance(sample, dict) else sample


def _own(value: Any) -> Any:
    return value.copy() if isinstance(value, np.ndarray | list) else value


def _names_of(sample: Any) -> tuple[str, ...]:
    if isinstance(sample, Mapping):
        return tuple(sample)
    count = 0 if isinstance(sample, SampleError) else len(sample) if isinstance(sample, tuple | list) else 1
    return tuple(f"field_{position}" for position in range(count))


def _row(sample: Any, names: tuple[str, ...], index: int) -> Any:
    """Return a sample's values in column order, or the error that it deserves."""
    if isinstance(sample, Mapping):
        if sample.keys() == set(names):
            return [sample[name] for name in names]
        return SampleError(
            f"it has the keys {list(sample)}, but column_names is {list(names)}. Make them agree.", index
        )
    if sample is None:
        return SampleError(NONE_SAMPLE, index)
    values = sample if isinstance(sample, tuple | list) else (sample,)
    if len(values) == len(names):
        return values
    return SampleError(
        f"it has {len(values)} column(s), but column_names has {len(names)}: {list(names)}. "
        "A tuple or list is one column for each item, and an array is one column.",
        index,
    )


def _batch(rows: list[Any], names: Iterable[str] | None) -> Iterator[Batch]:
    if rows and names:
        yield Batch(dict(zip(names, map(list, zip(*rows, strict=True)), strict=True)))
