"""The decorators that run in the caller's thread."""

from __future__ import annotations

import itertools
import math
import numbers
import os
import random
from collections.abc import Callable, Iterator
from typing import Any

from paddle_readers.errors import DataError, whole_number
from paddle_readers.reader.protocol import Reader, read, require_readers


class ComposeNotAligned(DataError):
    """The readers given to ``compose`` have different lengths."""


def batch(reader: Reader, batch_size: int, drop_last: bool = False) -> Reader:
    """Return a reader of lists of ``batch_size`` samples.

    >>> list(batch(lambda: range(5), 2)())
    [[0, 1], [2, 3], [4]]
    """
    require_readers(reader)
    size = whole_number("batch_size", int(batch_size), 1)  # Old code relies on int(), as in `64 / 3`.

    def batches() -> Iterator[list[Any]]:
        samples = read(reader)
        while len(group := list(itertools.islice(samples, size))) == size:
            yield group
        if group and not drop_last:
            yield group

    return batches


def shuffle(reader: Reader, buf_size: float) -> Reader:
    """Return a reader that shuffles each block of ``buf_size`` samples with the global ``random``.

    >>> random.seed(0)
    >>> list(shuffle(lambda: range(10), buf_size=5e4)())
    [7, 8, 1, 5, 3, 4, 2, 0, 9, 6]
    """
    require_readers(reader)
    if not isinstance(buf_size, numbers.Real) or math.isnan(buf_size):
        raise DataError(f"buf_size must be a number, not {buf_size!r}.")
    size = None if buf_size > 2**62 else max(math.ceil(buf_size), 1)

    def blocks() -> Iterator[list[Any]]:
        samples = read(reader)
        while block := list(itertools.islice(samples, size)):
            random.shuffle(block)
            yield block

    return lambda: itertools.chain.from_iterable(blocks())


def cache(reader: Reader) -> Reader:
    """Read everything now, and return a reader of what was read.

    >>> once = iter([1, 2])
    >>> kept = cache(lambda: once)
    >>> list(kept()), list(kept())
    ([1, 2], [1, 2])
    """
    require_readers(reader)
    samples = tuple(read(reader))
    return samples.__iter__


def chain(*readers: Reader) -> Reader:
    """Return a reader of each reader's samples, one reader after another.

    >>> list(chain(lambda: "ab", lambda: "c")())
    ['a', 'b', 'c']
    """
    require_readers(*readers)

    def chained() -> Iterator[Any]:
        for samples in [read(reader) for reader in readers]:
            yield from samples

    return chained


def compose(*readers: Reader, check_alignment: bool = True) -> Reader:
    """Return a reader that joins the readers' samples side by side into flat tuples.

    >>> list(compose(lambda: [(1, 2)], lambda: [3])())
    [(1, 2, 3)]
    """
    require_readers(*readers)

    def composed() -> Iterator[tuple[Any, ...]]:
        ended = object()
        for count, parts in enumerate(itertools.zip_longest(*map(read, readers), fillvalue=ended)):
            if short := [number for number, part in enumerate(parts) if part is ended]:
                if not check_alignment:
                    return
                raise ComposeNotAligned(
                    f"The readers are not aligned: reader {short[0]} ended after {count} samples while another went "
                    "on. Pass check_alignment=False to stop at the shortest."
                )
            yield tuple(value for part in parts for value in (part if isinstance(part, tuple) else (part,)))

    return composed


def firstn(reader: Reader, n: int) -> Reader:
    """Return a reader of the first ``n`` samples.

    >>> list(firstn(lambda: range(9), 2)())
    [0, 1]
    """
    require_readers(reader)
    count = whole_number("n", n, 0)

    def first() -> Iterator[Any]:
        yield from itertools.islice(read(reader), count)

    return first


def map_readers(func: Callable[..., Any], *readers: Reader) -> Reader:
    """Return a reader of ``func`` applied to one sample of each reader.

    >>> list(map_readers(max, lambda: [1, 5], lambda: [3, 2])())
    [3, 5]
    """
    require_readers(*readers)

    def mapped() -> Iterator[Any]:
        # Not the built-in map, which would take a StopIteration in `func` for the end of the data.
        for samples in zip(*map(read, readers), strict=False):
            yield func(*samples)

    return mapped


def distributed_batch_reader(batch_reader: Reader) -> Reader:
    """Return a reader of this trainer's batches: they are dealt in turn, and an incomplete last round is dropped.

    Rank and size are ``PADDLE_TRAINER_ID`` and ``PADDLE_TRAINERS_NUM``, as Paddle's launcher sets them.

    >>> list(distributed_batch_reader(lambda: [[1], [2]])())
    [[1], [2]]
    """
    require_readers(batch_reader)
    rank, trainers = int(os.environ.get("PADDLE_TRAINER_ID", 0)), int(os.environ.get("PADDLE_TRAINERS_NUM", 1))
    if not 0 <= rank < trainers:
        raise DataError(f"PADDLE_TRAINER_ID is {rank}, but must be below PADDLE_TRAINERS_NUM, which is {trainers}.")
    return map_readers(lambda round_: round_[rank], batch(batch_reader, trainers, drop_last=True))
