"""The protocol of everything that is read in order."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from dataclasses import dataclass, fields, replace
from itertools import islice
from typing import Any, ClassVar, NoReturn

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.lanes import Lane
from paddle_readers.core.node import MOST_TRIALS, Node
from paddle_readers.errors import DataError
from paddle_readers.randomness import derive

STEADY_SIZE = 64
"""The chunk size that a feed asks for when users' code on both sides of it may draw from the global generators.

It is fixed, so that they take turns in the same way whatever the batch size and the number of ranks.
"""


def _raise(error: DataError) -> NoReturn:
    raise error


@dataclass(frozen=True)
class Pass:
    """One pass over a stream.

    ``key`` fixes its random order. ``chunk_size`` is how many samples the consumer needs at a time, which a feed
    with a cost for each sample should not exceed. A feed gives a bad row's error to ``on_error``, after the rows
    before it, and goes on if that returns.
    """

    key: int
    chunk_size: int
    on_error: Callable[[DataError], None] = _raise

    def fork(self, *labels: int | str) -> Pass:
        """Return the same pass with an independent key."""
        return replace(self, key=derive(self.key, *labels))

    def sized(self, chunk_size: int) -> Pass:
        return replace(self, chunk_size=chunk_size)


class Feed(Node, ABC):
    """Anything that is read in order. It yields chunks of samples, of any size, and must be picklable.

    It never touches a chunk's arrays again, so the consumer may overwrite them.
    """

    @abstractmethod
    def chunks(self, run: Pass) -> Iterator[Batch]: ...

    @property
    def parents(self) -> tuple[Feed, ...]:
        return ()

    @property
    def length(self) -> int | None:
        """The number of samples, if that is known without reading them."""
        return None

    @property
    def is_endless(self) -> bool:
        return any(parent.is_endless for parent in self.parents)

    @property
    def is_empty(self) -> bool:
        return next(self.first_samples(), None) is None

    @property
    def stops_early(self) -> bool:
        """Whether it leaves the rest of some parent unread."""
        return any(parent.stops_early for parent in self.parents)

    @property
    def batch_size(self) -> int | None:
        """The batch size, if each of its items is a whole batch already, as after ``batch``."""
        return next((size for parent in self.parents if (size := parent.batch_size)), None)

    @property
    def is_legacy(self) -> bool:
        """Whether it reads a legacy reader, which draws from the program's own generators unless given a seed."""
        return any(parent.is_legacy for parent in self.parents)

    @property
    def users_objects(self) -> tuple[Any, ...]:
        """The streams, sources and readers of the user's that the samples come from."""
        return tuple(found for parent in self.parents for found in parent.users_objects)

    def signature(self) -> list[Any]:
        """Return what tells this data from other data without reading it, such as the sizes of its files."""
        return [entry for parent in self.parents for entry in parent.signature()]

    @property
    def has_lanes(self) -> bool:
        """Whether its samples can be counted beforehand, so that reading can begin anywhere."""
        return False

    def counted(self) -> Feed:
        """Count the samples of a feed that ``has_lanes``, and return it with a ``length``. This may read every file."""
        return self.with_parents(lambda parent: parent.counted())

    def lane_chunks(self, run: Pass, lane: Lane, start: int) -> Iterator[Batch]:
        """Yield a lane of a counted feed from its ``start``-th sample on. ``WHOLE`` is in the order of ``chunks``."""
        raise NotImplementedError

    def identity(self) -> list[Any]:
        """Return values that change when the data or its order does, for a feed that ``has_lanes``. It reads little."""
        raise NotImplementedError

    def with_parents(self, change: Callable[[Feed], Feed]) -> Feed:
        """Return the same feed with each parent changed."""
        return self

    def unshuffled(self) -> Feed:
        """Return the feed with its samples in their own order."""
        return self.with_parents(lambda parent: parent.unshuffled())

    def once(self) -> Feed:
        """Return the feed with any endless ``repeat`` reduced to one pass."""
        return self.with_parents(lambda parent: parent.once()) if self.is_endless else self

    def repeatable(self, run: Pass) -> Pass:
        """Return the pass to use when other feeds are read after this one.

        A feed that stops early has read ahead by up to a chunk. If that takes numbers from the global generators, the
        chunk size is fixed, so that later feeds get the same numbers at any batch size.
        """
        return run.sized(STEADY_SIZE) if self.stops_early and self.cost.draws_globally else run

    def first_samples(self) -> Iterator[Batch]:
        """Yield a few samples that show what the fields are."""
        return islice(self.single_samples(), MOST_TRIALS)

    def single_samples(self) -> Iterator[Batch]:
        """Yield the samples one at a time, passing over a few bad ones unless there are no others."""
        errors: list[DataError] = []

        def on_error(error: DataError) -> None:
            errors.append(error)
            if len(errors) == MOST_TRIALS:
                raise errors[0]

        for chunk in self.chunks(Pass(0, 1, on_error)):
            for start in range(len(chunk)):
                yield chunk[start : start + 1]
        if errors:
            raise errors[0]


@dataclass(frozen=True, eq=False)
class Stage(Feed):
    """A feed that changes which samples of another come, or their order."""

    feed: Feed

    @property
    def parents(self) -> tuple[Feed, ...]:
        return (self.feed,)

    def with_parents(self, change: Callable[[Feed], Feed]) -> Feed:
        return replace(self, feed=change(self.feed))


class Reordering(Stage):
    """A stage that goes by position alone, such as ``shuffle`` or ``skip``, so that it has lanes if its feed has.

    Its fields other than ``feed`` must be numbers, since they become part of ``identity``.
    """

    verb: ClassVar[str]  # Saved states depend on it.

    @property
    def has_lanes(self) -> bool:
        return self.feed.has_lanes

    def identity(self) -> list[Any]:
        return [*self.feed.identity(), self.verb, *(getattr(self, field.name) for field in fields(self)[1:])]
