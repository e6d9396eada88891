"""Sources: where a stream's raw samples come from, and in what order."""

from __future__ import annotations

import itertools
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace
from typing import Any, NoReturn

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.errors import DataError, blame
from paddle_readers.randomness import Draws, derive
from paddle_readers.workers.status import tracked


def _raise(error: DataError) -> NoReturn:
    raise error


@dataclass(frozen=True)
class Pass:
    """One pass over a stream.

    ``key`` fixes its random order. ``chunk_size`` is how many samples the consumer needs at a time, which a source
    with a cost for each sample should not exceed. A source gives a bad row's error to ``on_error``, after the rows
    before it, and goes on if that returns.
    """

    key: int
    chunk_size: int
    on_error: Callable[[DataError], None] = _raise

    def fork(self, *labels: int | str) -> Pass:
        """Return the same pass with an independent key."""
        return replace(self, key=derive(self.key, *labels))


class Source(ABC):
    """Yields chunks of any size, each of arrays that it never touches again. It must be picklable."""

    @abstractmethod
    def chunks(self, run: Pass) -> Iterator[Batch]: ...

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """The columns of every chunk."""

    @property
    def users_code(self) -> bool:
        """Whether a user's code makes the samples, so that two readings with one key may differ."""
        return False

    @property
    def threaded(self) -> bool:
        """Whether reading ahead on a thread pays."""
        return False

    @property
    def endless(self) -> bool:
        """Whether the source is known never to end."""
        return False

    @property
    def is_random(self) -> bool:
        """Whether the order depends on the key; if not, none is drawn from the user's ``np.random``."""
        return False

    @property
    def is_batched(self) -> bool:
        """Whether each sample is a whole batch already."""
        return False

    @property
    def length(self) -> int | None:
        """The number of samples, if that is known without reading them."""
        return None

    def unshuffled(self) -> Source:
        """Return the source with its samples in their own order."""
        return self


@dataclass(frozen=True)
class ReaderSource(Source):
    """The samples of a reader, whole, in one column."""

    reader: Callable[[], Iterable[Any]]

    names = ("sample",)
    users_code = True

    def chunks(self, run: Pass) -> Iterator[Batch]:
        return (Batch({"sample": samples}, "bare") for samples in read_in_lists(self.reader, run.chunk_size))


def read_in_lists(reader: Callable[[], Iterable[Any]], size: int) -> Iterator[list[Any]]:
    """Yield a reader's samples in lists. An exception ends a generator, so it is raised and never skipped."""
    samples: list[Any] = []
    count = 0
    try:
        for sample in tracked(reader()):
            samples.append(sample)
            if len(samples) == size:
                count += size
                full, samples = samples, []
                yield full
    except Exception as error:
        if samples:
            yield samples
        if isinstance(error, DataError):
            raise
        raise blame(error, count + len(samples))  # noqa: B904 (blame sets the cause)
    if samples:
        yield samples


@dataclass(frozen=True)
class Wrapper(Source):
    """A source that is like the one it holds, except where it says otherwise."""

    source: Source

    @property
    def names(self) -> tuple[str, ...]:
        return self.source.names

    @property
    def users_code(self) -> bool:
        return self.source.users_code

    @property
    def threaded(self) -> bool:
        return self.source.threaded

    @property
    def endless(self) -> bool:
        return self.source.endless

    @property
    def is_random(self) -> bool:
        return self.source.is_random

    @property
    def is_batched(self) -> bool:
        return self.source.is_batched

    @property
    def length(self) -> int | None:
        return self.source.length

    def unshuffled(self) -> Source:
        return replace(self, source=self.source.unshuffled())


@dataclass(frozen=True)
class Taken(Wrapper):
    """The first ``count`` samples."""

    count: int

    endless = False

    @property
    def length(self) -> int | None:
        return None if self.source.length is None else min(self.source.length, self.count)

    def chunks(self, run: Pass) -> Iterator[Batch]:
        if not (wanted := self.count):
            return
        for chunk in self.source.chunks(replace(run, chunk_size=min(run.chunk_size, wanted))):
            yield chunk[:wanted]
            if (wanted := wanted - len(chunk)) <= 0:
                return


@dataclass(frozen=True)
class Repeated(Wrapper):
    """Several passes as one; endless if ``count`` is ``None``."""

    count: int | None

    @property
    def endless(self) -> bool:
        return self.count is None or self.source.endless

    @property
    def length(self) -> int | None:
        return None if self.source.length is None or self.count is None else self.source.length * self.count

    def chunks(self, run: Pass) -> Iterator[Batch]:
        for number in itertools.count() if self.count is None else range(self.count):
            is_empty = True
            for chunk in self.source.chunks(run.fork("repeat", number)):
                is_empty = is_empty and not len(chunk)
                yield chunk
            if is_empty and number:
                raise DataError(f"Pass {number + 1} of a repeated stream is empty. Its source must start afresh.")
            if is_empty:
                return


@dataclass(frozen=True)
class Shuffled(Wrapper):
    """Each sample delayed by a random number of places below ``window``.

    A sample leaves at ``max(position, window - 1) + uniform(0, window)``. So the order does not depend on how the
    source cuts its chunks, and a stream no longer than the window is shuffled uniformly.
    """

    window: int

    is_random = True

    def unshuffled(self) -> Source:
        return self.source.unshuffled()

    def chunks(self, run: Pass) -> Iterator[Batch]:
        key = derive(run.key, "shuffle")
        held: list[Batch] = []
        times = np.empty(0)
        timed = read = 0
        for chunk in itertools.chain(self.source.chunks(run.fork("shuffled")), [None]):
            if chunk is not None:
                held.append(chunk)
                read += len(chunk)
                if read - timed < self.window:
                    continue
            if not held:
                return
            positions = np.arange(timed, read)
            delays = Draws(key, positions).uniform(1, 0, self.window)[:, 0]
            times = np.concatenate([times, np.maximum(positions, self.window - 1) + delays])
            # Nothing that is yet to be read can leave before `read`.
            is_due = times < (np.inf if chunk is None else read)
            due, later = np.flatnonzero(is_due), np.flatnonzero(~is_due)
            pool = Batch.join(held)
            yield pool.take(due[np.argsort(times[due])])
            held, times, timed = [pool.take(later)], times[later], read


def rechunk(chunks: Iterable[Batch], size: int, skip: int = 0) -> Iterator[Batch]:
    """Drop ``skip`` samples, and cut the rest into batches of ``size``; the last may be short."""
    parts: list[Batch] = []
    missing = size
    for chunk in chunks:
        length = len(chunk)
        start, skip = min(skip, length), max(skip - length, 0)
        while length - start >= missing:
            yield Batch.join([*parts, chunk[start : start + missing]])
            start, parts, missing = start + missing, [], size
        if start < length:
            parts.append(chunk[start:])
            missing -= length - start
    if parts:
        yield Batch.join(parts)
