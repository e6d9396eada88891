"""What the streams over files have in common."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Generic, TypeVar

from paddle_readers.core.batch import Batch
from paddle_readers.core.sources import Pass, Repeated, Source
from paddle_readers.errors import FormatError, whole_number
from paddle_readers.formats.text import TextFile
from paddle_readers.randomness import derive, epoch_order

File = TypeVar("File", Path, TextFile)


@dataclass(frozen=True)
class FileSource(Source, Generic[File]):
    """One pass over some files, one after another."""

    files: Sequence[File]
    shuffle_files: bool
    with_key: bool

    threaded = True

    @abstractmethod
    def read(self, files: Sequence[File], run: Pass) -> Iterator[Batch | FormatError]:
        """Yield the samples of some files, with a bad one's error in its place."""

    @property
    def is_random(self) -> bool:
        return self.shuffle_files

    def chunks(self, run: Pass) -> Iterator[Batch]:
        files = self.files
        if self.shuffle_files:
            files = [files[place] for place in epoch_order(len(files), derive(run.key, "files")).tolist()]
        for chunk in self.read(files, run):
            if isinstance(chunk, FormatError):
                run.on_error(chunk)
            else:
                yield chunk

    def for_epochs(self, num_epochs: int | None) -> Source:
        """Return this many passes as one; ``None`` is endless."""
        count = None if num_epochs is None else whole_number("num_epochs", num_epochs, 1)
        return self if count == 1 else Repeated(self, count)


def keys(path: Path, numbers: Iterable[int]) -> list[str]:
    """Return ``path:number`` for each line or record."""
    prefix = f"{path}:"
    return [f"{prefix}{number}" for number in numbers]


def encoding_of(files: Iterable[TextFile]) -> str:
    """Return the encoding of some files, or their several encodings separated by commas."""
    return ", ".join(dict.fromkeys(file.encoding for file in files))
