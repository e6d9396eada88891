"""``pr.Source``, and the feed that reads one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, ClassVar

import numpy as np

from paddle_readers.core.batch import Batch, copy_of
from paddle_readers.core.feeds.parts import START, PartsFeed, Read, Stretches
from paddle_readers.cost import Cost, Costed, cost_of
from paddle_readers.decoders.casting import NUMERIC_KINDS, describe, paddle_safe
from paddle_readers.errors import DataError, blame, whole_number
from paddle_readers.formats.columns import Values
from paddle_readers.formats.marks import Piece
from paddle_readers.randomness import derive
from paddle_readers.schema import Schema
from paddle_readers.seeding import is_lent, iterate_seeded
from paddle_readers.workers.status import tracked


class Source(Costed, ABC):
    """The base class of sequential data; ``pr.IterableDataset(source)`` shuffles, shards and resumes it.

    Set ``shuffle_parts = True`` for a new order of the parts in each epoch, and ``threaded = True`` if reading
    releases the GIL.

    >>> import paddle_readers as pr
    >>> class Squares(pr.Source):
    ...     def read(self, part):
    ...         yield {"n": [2, 3], "square": [4, 9]}
    >>> [int(square) for n, square in pr.IterableDataset(Squares())]
    [4, 9]
    """

    shuffle_parts: ClassVar[bool] = False

    def parts(self) -> Iterable[Any]:
        """Return picklable pieces that can be read apart, such as paths, in a fixed order; by default there is one."""
        return [None]

    @abstractmethod
    def read(self, part: Any) -> Iterable[Any]:
        """Yield a part's samples as dicts of equally long columns; a ``pr.DataError`` in between is a bad row."""

    def count(self, part: Any) -> int | None:
        """Return how many samples a part has, bad rows aside, or ``None`` if that is not known without reading it."""
        return None


@dataclass(frozen=True, eq=False)
class SourceFeed(PartsFeed):
    """The parts of a user's source, checked and copied."""

    source: Source

    @property
    def own_cost(self) -> Cost:
        return replace(cost_of(self.source), draws_keyed=self.shuffles)

    @property
    def declared(self) -> Schema:
        return Schema({}, is_open=True)

    @property
    def length(self) -> int | None:
        counts = self.signature()
        return None if None in counts else sum(count or 0 for count in counts)

    @property
    def users_objects(self) -> tuple[Any, ...]:
        return (self.source,)

    def discover(self) -> Schema:
        return Schema.blank(next((sample.columns for sample in self.first_samples()), ()))

    def signature(self) -> list[Any]:
        return [self._count(part) for part in self.source.parts()]

    def parts(self) -> Sequence[tuple[int, Any]]:
        return list(enumerate(self.source.parts()))

    @property
    def has_lanes(self) -> bool:
        return self.length is not None

    def stretches(self) -> Stretches:
        counted = [(number, count, *START) for number, count in enumerate(self.signature())]
        return np.array(counted, np.int64).reshape(-1, 4)

    def identity(self) -> list[Any]:
        return [self.shuffles, *self.signature(), *self.source.parts()]

    def read(self, pieces: Sequence[Piece[tuple[int, Any]]], key: int) -> Read:
        names: list[str] = []
        place = 0
        for number, part in (piece.part for piece in pieces):
            # Two lanes that share a part must find it in the same order, whatever each has read before.
            read = partial(self.source.read, part)
            origin, start = type(self.source).__name__ + ("" if part is None else f", part {part!s:.200}"), place
            try:
                count = self._count(part)
                for chunk in tracked(iterate_seeded(derive(key, "part", number), read) if is_lent() else read()):
                    if not isinstance(chunk, DataError):
                        chunk = _checked(chunk, names)
                        place += len(chunk)
                    if count is not None and place - start > count:  # Now, since a lane may end before the part does.
                        raise DataError(f"count gave {count} samples, but read gave more. Make them agree.")
                    yield chunk
                if count not in (None, place - start):
                    raise DataError(f"count gave {count} samples, but read gave {place - start}. Make them agree.")
            except Exception as cause:
                error = blame(cause, place)
                error.origin = origin
                raise error  # noqa: B904 (blame sets the cause)

    def _count(self, part: Any) -> int | None:
        # A subclass that has an attribute `count` of its own has not meant the method.
        count = self.source.count(part) if callable(self.source.count) else None
        return None if count is None else whole_number("What count gives", count, 0)


def _checked(chunk: Any, names: list[str]) -> Batch:
    """Return a copy of a chunk, with the columns of the first one, which ``names`` remembers."""
    if not isinstance(chunk, Mapping) or not chunk:
        raise DataError(f'read gave {describe(chunk)}. Yield dicts of columns, such as {{"x": [1, 2], "y": [3, 4]}}.')
    names[:] = names or chunk
    if set(chunk) != set(names):
        raise DataError(f"read gave the columns {list(chunk)}, after {names}. Yield the same ones every time.")
    columns = {name: _column(name, chunk[name]) for name in names}
    if len(set((lengths := {name: len(values) for name, values in columns.items()}).values())) > 1:
        raise DataError(f"read gave columns of different lengths: {lengths}. Each needs one value for each sample.")
    return Batch(columns)


def _column(name: str, values: Any) -> Values:
    if isinstance(values, str | bytes | Mapping) or not np.iterable(values):
        raise DataError(
            f"read gave {describe(values)} as column {name!r}. Yield a list or an array, even of one value."
        )
    if not hasattr(values, "__array__"):
        return list(map(copy_of, values))
    array = np.array(values)
    return paddle_safe(array) if array.dtype.kind in NUMERIC_KINDS else list(map(copy_of, array.tolist()))
