"""Taking any number of samples at a time from chunks of any size."""

from __future__ import annotations

from collections import deque
from collections.abc import Iterable, Iterator

from paddle_readers.core.batch import Batch


class Cursor:
    """A reading position in an iterator of chunks. It reads a chunk only when it needs one."""

    def __init__(self, chunks: Iterable[Batch]) -> None:
        self._chunks = iter(chunks)
        self._chunk, self._start, self._end = Batch({}), 0, 0

    def pieces(self, count: int) -> Iterator[Batch]:
        """Yield the next ``count`` samples, or as many as are left, in the pieces that the chunks give."""
        while count:
            if self._start == self._end:
                if (chunk := next(self._chunks, None)) is None:
                    return
                self._chunk, self._start, self._end = chunk, 0, len(chunk)
                continue
            start, self._start = self._start, min(self._start + count, self._end)
            count -= self._start - start
            yield self._chunk if self._start - start == self._end else self._chunk[start : self._start]

    def pass_over(self, count: int) -> None:
        deque(self.pieces(count), maxlen=0)

    def batches(self, size: int) -> Iterator[Batch]:
        """Yield the rest in batches of ``size``; the last may be short. An error drops the unfinished batch."""
        while pieces := list(self.pieces(size)):
            yield Batch.join(pieces)

    def rest(self) -> Iterator[Batch]:
        """Yield the rest in the chunks that it comes in."""
        yield from self.pieces(self._end - self._start)
        yield from self._chunks
