"""The decorators that use threads or processes. An error comes in its place, and nothing outlives a pass."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing
from functools import partial
from itertools import islice
from typing import Any

from paddle_readers.errors import DataError, whole_number
from paddle_readers.randomness import derive, fresh_seed
from paddle_readers.reader.protocol import Reader, read, require_readers
from paddle_readers.seeding import Snapshot, is_lent, lend_for_good, seed_globals
from paddle_readers.workers.pool import Pool, Puller
from paddle_readers.workers.prefetch import in_background, in_lists

_MOST_AHEAD = 1024  # Samples that one process of multiprocess_reader may be ahead.
_TRIALS = 16  # Samples by which a mapper is taken to draw no random numbers.


def buffered(reader: Reader, size: int) -> Reader:
    """Return a reader that reads up to ``size`` samples ahead on a thread; 0 is no limit.

    >>> list(buffered(lambda: range(3), 2)())
    [0, 1, 2]
    """
    require_readers(reader)
    return partial(in_background, partial(read, reader), max(int(size), 0))


def xmap_readers(
    mapper: Callable[[Any], Any], reader: Reader, process_num: int, buffer_size: int, order: bool = False
) -> Reader:
    """Return a reader of ``mapper(sample)``, computed by ``process_num`` threads, as in Paddle.

    Results keep the reader's order whatever ``order`` is.

    >>> list(xmap_readers(abs, lambda: [-1, -2], 2, 4)())
    [1, 2]
    """
    require_readers(reader)
    threads = whole_number("process_num", process_num, 1)
    depth = max(int(buffer_size), threads)

    def mapped() -> Iterator[Any]:
        pool = Pool([mapper] * threads)
        if is_lent():
            with pool:
                yield from _mapped_in_blocks(mapper, read(reader), pool, depth)
            return
        with closing(in_background(lambda: pool.submit_all(read(reader)), depth)) as tickets, pool:
            for ticket in tickets:
                yield pool.result(ticket)

    return mapped


def multiprocess_reader(readers: Sequence[Reader], use_pipe: bool = True, queue_size: int = 1000) -> Reader:
    """Return a reader that runs each reader in a process, and takes a sample from each in turn.

    Samples may be anything that can be pickled, whatever ``use_pipe`` is.

    >>> list(multiprocess_reader([lambda: "ab", lambda: "xyz"])())
    ['a', 'x', 'b', 'y', 'z']
    """
    if not isinstance(readers, list | tuple) or not readers:
        raise DataError(f"readers must be a list of one or more readers, not {readers!r:.60}.")
    require_readers(*readers)
    depth = min(max(int(queue_size) // len(readers), 1), _MOST_AHEAD)

    def interleaved() -> Iterator[Any]:
        jobs = [Puller(partial(_read_seeded, reader, number, is_lent())) for number, reader in enumerate(readers)]
        with Pool(jobs, processes=True) as pool:
            yield from pool.interleave(fresh_seed(), depth)

    return interleaved


def _mapped_in_blocks(mapper: Callable[[Any], Any], samples: Iterator[Any], pool: Pool, size: int) -> Iterator[Any]:
    """Map on lent generators, so that a pass repeats itself: no thread runs while the reader or its caller does."""
    is_random = False  # If so, threads would take the numbers in another order each time.
    for sample in islice(samples, _TRIALS):
        before = Snapshot()
        result = mapper(sample)
        is_random = is_random or not before.is_current()
        yield result
    blocks = in_lists(samples, size)
    while not is_random and (block := next(blocks, None)):
        before = Snapshot()
        for results in in_lists((pool.result(ticket) for ticket in list(pool.submit_all(block))), size):
            if is_random := not before.is_current():
                before.restore()
                seed_globals(fresh_seed())  # A state that does not depend on the threads, and repeats no number.
            yield from results
    for block in blocks:
        for sample in block:
            yield mapper(sample)


def _read_seeded(reader: Reader, number: int, must_repeat: bool, seed: int) -> Iterable[Any]:
    key = derive(seed, number)  # Or each forked child would draw the same numbers, on every pass.
    seed_globals(key)
    if must_repeat:
        lend_for_good()
    return read(reader)
