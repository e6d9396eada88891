"""What the streams over files have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import add
from typing import Any, ClassVar, Generic, TypeVar

import numpy as np

from paddle_readers.core.batch import Batch
from paddle_readers.core.feeds.base import Feed
from paddle_readers.core.feeds.parts import START, PartsFeed, Stretches
from paddle_readers.core.feeds.repeat import Repeated
from paddle_readers.cost import THREADED, Cost
from paddle_readers.errors import whole_number
from paddle_readers.formats.cache.entries import Arrays, CacheEntry, Recipe
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.formats.storage import Location, in_parallel, is_url, open_raw, stamps_of
from paddle_readers.formats.text.lines import TextFile
from paddle_readers.progress import progress_bar
from paddle_readers.schema import Schema

File = TypeVar("File", bound=Location | TextFile)

_MOST_PROBES, _PROBE_BYTES = 4, 1024  # How much is read to tell files from others. Saved states depend on these.
_STRETCHES, _LEAST_SPACING = 1 << 14, 32 << 10  # A lane reads up to two stretches more than it needs.


@dataclass(frozen=True, eq=False)
class FileFeed(PartsFeed, Generic[File]):
    """One pass over some files, each of which is a part."""

    files: Sequence[File]
    with_key: bool

    reading: ClassVar[Cost] = THREADED

    @property
    @abstractmethod
    def names(self) -> tuple[str, ...]:
        """The columns of every chunk."""

    @property
    def own_cost(self) -> Cost:
        return replace(self.reading, draws_keyed=self.shuffles)

    @property
    def declared(self) -> Schema:
        return Schema.blank(self.names)

    def parts(self) -> Sequence[File]:
        return self.files

    @property
    def locations(self) -> list[Location]:
        return [file.path if isinstance(file, TextFile) else file for file in self.files]

    def signature(self) -> list[Any]:
        return [stamp and stamp.size for stamp in stamps_of(self.locations)]  # Reading reports a file that is gone.

    @property
    @abstractmethod
    def counting(self) -> object:
        """The settings on which it depends how many good samples a file has. Its ``repr`` keys the cached counts."""

    @property
    def has_lanes(self) -> bool:
        return True

    def scan(self, file: File, spacing: int) -> Iterator[tuple[Mark, int]]:
        """Yield the mark before each stretch of a file, from ``START`` on, and its count of good samples."""
        mark, count = START, 0
        for chunk in self.read([Piece(file, spacing=spacing)], 0):
            if isinstance(chunk, Mark):
                yield mark, count
                mark, count = chunk, 0
            elif isinstance(chunk, Batch):
                count += len(chunk)
        yield mark, count

    def stretches(self) -> Stretches:
        recipe = Recipe("counts", self.locations, (type(self).__name__, self.counting), self._scanned)
        return CacheEntry(recipe).arrays["stretches"]

    def identity(self) -> list[Any]:
        sizes = self.signature()
        step = -(-len(sizes) // _MOST_PROBES)
        return [self.shuffles, *sizes, *_probes(self.locations[::step], sizes[::step])]

    def _scanned(self) -> Iterator[Arrays]:
        sizes = [size or 0 for size in self.signature()]
        spacing = max(sum(sizes) // _STRETCHES, _LEAST_SPACING)
        with progress_bar("Counting samples", sum(sizes), "B", unit_scale=True, leave=False) as progress:
            for number, (file, size) in enumerate(zip(self.files, sizes, strict=True)):
                stretches = [(number, count, *mark) for mark, count in self.scan(file, spacing)]
                yield {"stretches": np.array(stretches, np.int64)}
                progress.update(size)

    def for_epochs(self, num_epochs: int | None) -> Feed:
        """Return this many passes as one; ``None`` is endless."""
        count = None if num_epochs is None else whole_number("num_epochs", num_epochs, 1)
        return self if count == 1 else Repeated(self, count)


def _probes(locations: Sequence[Location], sizes: Sequence[int | None]) -> list[bytes]:
    """Return some bytes from the start and the middle of each file. Every epoch waits for them."""

    def read(number: int) -> bytes:
        place, is_middle = divmod(number, 2)
        if (size := sizes[place]) is None:
            return b""
        with open_raw(locations[place]) as file:
            file.seek(is_middle * (size // 2))
            return file.read(_PROBE_BYTES)

    numbers = range(2 * len(locations))
    found = in_parallel(read, numbers) if any(map(is_url, locations)) else list(map(read, numbers))
    return list(map(add, found[::2], found[1::2]))


def keys(path: Location, numbers: Iterable[int]) -> list[str]:
    """Return ``path:number`` for each line or record."""
    prefix = f"{path}:"
    return [f"{prefix}{number}" for number in numbers]


def encodings_of(files: Iterable[TextFile]) -> str:
    """Return the encoding of some files, or their several encodings separated by commas."""
    return ", ".join(dict.fromkeys(file.encoding for file in files))
