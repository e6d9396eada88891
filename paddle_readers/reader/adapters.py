"""From a reader to a dataset, and back."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any

from paddle_readers.convert.arrays import PerField
from paddle_readers.convert.stacking import for_each
from paddle_readers.core.dataset import Dataset
from paddle_readers.core.feeds.reader import ReaderFeed, Rereading
from paddle_readers.core.foreign import defines, is_indexable
from paddle_readers.core.ops.unpack import Unpack
from paddle_readers.core.stream import IterableDataset
from paddle_readers.reader.protocol import Reader, read, require_readers
from paddle_readers.schema import Schema


def from_reader(reader: Reader, shapes: PerField = None, dtypes: PerField = None) -> IterableDataset:
    """Return a stream of a reader's samples, converted as ``to_arrays`` would.

    Tuples stay tuples, dicts dicts and bare values bare. Fields without names are ``field_0``, ``field_1``, ...

    >>> stream = from_reader(lambda: [([0, 1], 7)], shapes=[None, (1,)], dtypes=["float32", None])
    >>> list(stream)
    [(array([0., 1.], dtype=float32), array([7]))]
    """
    require_readers(reader)
    has_epochs = callable(getattr(reader, "set_epoch", None))
    passes = _ByEpoch(partial(read, reader), reader) if has_epochs else Rereading(partial(read, reader))
    return IterableDataset(ReaderFeed(passes), [Unpack(Schema({}), shapes, dtypes)])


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


@dataclass(frozen=True)
class _ByEpoch(Rereading):
    """A reader that can be told the epoch, such as another loader."""

    reader: Any

    @property
    def epoch(self) -> Any:
        return getattr(self.reader, "epoch", None)

    def set_epoch(self, epoch: int) -> None:
        self.reader.set_epoch(epoch)


def _by_index(source: Any) -> Iterator[Any]:
    for index in range(len(source)):
        yield for_each(source.__getitem__, [index], [index])[0]
