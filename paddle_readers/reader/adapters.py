"""From a reader to a dataset, and back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from paddle_readers.convert.arrays import PerField, field_count, per_field, split_fields
from paddle_readers.convert.stacking import for_each, stack
from paddle_readers.core.batch import Batch
from paddle_readers.core.dataset import Dataset
from paddle_readers.core.foreign import defines, is_indexable
from paddle_readers.core.portable import Held
from paddle_readers.core.sources import ReaderSource
from paddle_readers.core.steps import Step, named_batch
from paddle_readers.core.stream import IterableDataset
from paddle_readers.decoders.casting import to_array
from paddle_readers.errors import SampleError
from paddle_readers.randomness import Draws
from paddle_readers.reader.protocol import Reader, read, require_readers


def from_reader(reader: Reader, shapes: PerField = None, dtypes: PerField = None) -> IterableDataset:
    """Return a stream of a reader's samples, converted as ``to_arrays`` would.

    Tuples stay tuples, dicts dicts and bare values bare. Fields without names are ``field_0``, ``field_1``, ...

    >>> stream = from_reader(lambda: [([0, 1], 7)], shapes=[None, (1,)], dtypes=["float32", None])
    >>> list(stream)
    [(array([0., 1.], dtype=float32), array([7]))]
    """
    require_readers(reader)
    return IterableDataset(ReaderSource(partial(_read_held, Held(reader))), (_Unpack(shapes, dtypes),))


def to_reader(source: Any) -> Reader:
    """Return a reader of any dataset, sequence or loader; a reader is returned as it is.

    >>> list(to_reader([(1, "a"), (2, "b")])())
    [(1, 'a'), (2, 'b')]
    """
    if isinstance(source, Dataset | IterableDataset):
        return source.reader()
    if is_indexable(source) and defines(source, "__len__"):
        return partial(_by_index, source)
    if defines(source, "__iter__") and not isinstance(source, Iterator):
        return partial(iter, source)
    require_readers(source)
    reader: Reader = source
    return reader


def _by_index(source: Any) -> Iterator[Any]:
    for index in range(len(source)):
        yield for_each(source.__getitem__, [index], [index])[0]


def _read_held(held: Held) -> Iterator[Any]:
    return read(held.value)


@dataclass(frozen=True)
class _Unpack(Step):
    """Splits whole samples into fields, and gives them the shapes and dtypes that were asked for."""

    shapes: PerField
    dtypes: PerField

    opaque = True

    def apply(self, batch: Batch, draws: Draws) -> Batch:
        ids = draws.indices
        fields = named_batch(*split_fields(list(batch.columns["sample"]), ids, field_count(self.shapes, self.dtypes)))
        names = list(fields.columns)
        shapes, dtypes = per_field(self.shapes, names, "shapes"), per_field(self.dtypes, names, "dtypes")
        for name, shape, dtype in zip(names, shapes, dtypes, strict=True):
            if shape is None and dtype is None:
                continue
            values = list(fields.columns[name])
            try:
                fields.columns[name] = stack(values, ids, name, shape, dtype)
            except SampleError:  # Ragged values are in order so far: a collate_fn may pad them.
                fields.columns[name] = for_each(partial(to_array, shape=shape, dtype=dtype), values, ids, name)
        return fields
