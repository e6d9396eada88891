"""A reader, or a user's own stream, as a feed."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

from paddle_readers.core.batch import Batch, copy_of
from paddle_readers.core.feeds.base import Feed, Pass
from paddle_readers.core.portable import Portable
from paddle_readers.cost import USERS_CODE, Cost
from paddle_readers.errors import DataError, blame
from paddle_readers.schema import Schema
from paddle_readers.workers.prefetch import in_lists
from paddle_readers.workers.status import tracked


@dataclass(frozen=True, eq=False)
class IterableFeed(Feed):
    """The whole samples of anything that can be iterated again and again.

    With ``copies``, each is copied before the next is asked for, since a generator may fill one array anew each time.
    """

    iterable: Iterable[Any]
    copies: bool = True

    @property
    def own_cost(self) -> Cost:
        return USERS_CODE

    @property
    def declared(self) -> Schema:
        return Schema.blank(["sample"], "whole")

    @property
    def users_objects(self) -> tuple[Any, ...]:
        return (self.iterable,)

    def chunks(self, run: Pass) -> Iterator[Batch]:
        return map(Batch.whole, read_in_lists(self._samples, run.chunk_size))

    def _samples(self) -> Iterable[Any]:
        return map(copy_of, self.iterable) if self.copies else self.iterable


class ReaderFeed(IterableFeed):
    """The same for a legacy reader, which is given as a ``Rereading``."""

    is_legacy = True


@dataclass(frozen=True)
class Rereading(Portable):
    """A reader as an iterable."""

    read: Callable[[], Iterator[Any]]

    def __iter__(self) -> Iterator[Any]:
        return self.read()


def read_in_lists(reader: Callable[[], Iterable[Any]], size: int) -> Iterator[list[Any]]:
    """Yield a reader's samples in lists. An exception ends a generator, so it is raised and never skipped."""
    count = 0
    try:
        for samples in in_lists(tracked(reader()), size):
            count += len(samples)
            yield samples
    except DataError:
        raise
    except Exception as error:
        raise blame(error, count)  # noqa: B904 (blame sets the cause)
