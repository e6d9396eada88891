"""Paddle's reader decorators, with their arguments and order of output, without their hangs and leaks.

A reader is a callable with no arguments that returns a fresh iterable of samples.
"""

from paddle_readers.reader.decorators import (
    ComposeNotAligned,
    batch,
    cache,
    chain,
    compose,
    distributed_batch_reader,
    firstn,
    map_readers,
    shuffle,
)
from paddle_readers.reader.parallel import buffered, multiprocess_reader, xmap_readers

__all__ = [
    "ComposeNotAligned",
    "batch",
    "buffered",
    "cache",
    "chain",
    "compose",
    "distributed_batch_reader",
    "firstn",
    "map_readers",
    "multiprocess_reader",
    "shuffle",
    "xmap_readers",
]
