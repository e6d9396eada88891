"""What a reader is."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from typing import Any

from paddle_readers.decoders.casting import describe
from paddle_readers.errors import DataError

Reader = Callable[[], Iterable[Any]]


class NotAReader(DataError, TypeError):
    """Something else was given where a reader is due."""


def require_readers(*readers: Any) -> None:
    """Refuse what is not a reader now, rather than in the middle of training."""
    for reader in readers:
        if isinstance(reader, Iterator):
            raise NotAReader(
                "Expected a reader, got a generator object, which can be read only once. "
                "Pass the function itself: `reader`, not `reader()`."
            )
        if not callable(reader):
            raise NotAReader(
                f"Expected a reader, a function that returns samples; got {describe(reader)}. "
                "pr.to_reader makes a reader of a dataset or a list."
            )


def read(reader: Reader) -> Iterator[Any]:
    """Start a pass."""
    samples = reader()
    if callable(samples) and not isinstance(samples, Iterable):
        raise NotAReader(
            "The reader returned a function, so it makes readers. Pass its result: `train()`, not `train`."
        )
    if samples is None:
        raise NotAReader("The reader returned None. It must yield its samples, or return an iterable of them.")
    return iter(samples)
