"""What the streams over files have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from paddle_readers.core.feeds.base import Feed
from paddle_readers.core.feeds.repeat import Repeated
from paddle_readers.core.feeds.source import PartsFeed
from paddle_readers.cost import THREADED, Cost
from paddle_readers.errors import whole_number
from paddle_readers.formats.text import TextFile
from paddle_readers.schema import Schema

File = TypeVar("File", Path, TextFile)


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

    def signature(self) -> list[Any]:
        return [_size_of(file.path if isinstance(file, TextFile) else file) for file in self.files]

    def for_epochs(self, num_epochs: int | None) -> Feed:
        """Return this many passes as one; ``None`` is endless."""
        count = None if num_epochs is None else whole_number("num_epochs", num_epochs, 1)
        return self if count == 1 else Repeated(self, count)


def _size_of(path: Path) -> int | None:
    try:
        return path.stat().st_size
    except OSError:  # Reading the file reports it, in its place.
        return None


def keys(path: Path, numbers: Iterable[int]) -> list[str]:
    """Return ``path:number`` for each line or record."""
    prefix = f"{path}:"
    return [f"{prefix}{number}" for number in numbers]


def encoding_of(files: Iterable[TextFile]) -> str:
    """Return the encoding of some files, or their several encodings separated by commas."""
    return ", ".join(dict.fromkeys(file.encoding for file in files))
