"""What requests bring: a range of a file's bytes, or a folder's entries."""

from __future__ import annotations

from dataclasses import dataclass, field

from paddle_readers.errors import FormatError, StorageError
from paddle_readers.formats.storage.locations import Location, Stamp, Url

END = 1 << 62
"""A position past the end of any file."""


@dataclass
class Entries:
    """Files, with their stamps if the listing tells them, and folders."""

    files: dict[str, Stamp | None] = field(default_factory=dict)
    folders: set[str] = field(default_factory=set)


class Transfer:
    """The bytes from ``start`` to ``stop`` of one version of a file. It may take several requests to get them."""

    def __init__(self, url: Url, start: int = 0, stop: int = END, stamp: Stamp | None = None) -> None:
        self.url, self.stamp = url, stamp
        self.start, self.position, self.stop = start, start, stop
        self._pieces: list[bytes] = []

    @property
    def end(self) -> int:
        return self.stop if self.stamp is None else min(self.stop, self.stamp.size)

    @property
    def is_done(self) -> bool:
        return self.stamp is not None and self.position >= self.end

    @property
    def range(self) -> str | None:
        """The header that asks for what is still missing, unless that is the whole file."""
        if self.stop == END:
            return f"bytes={self.position}-" if self.position else None
        return f"bytes={self.position}-{self.stop - 1}"

    def begin(self, stamp: Stamp, position: int) -> None:
        """Note the version that an answer is of, and where its bytes start. A further try may start anew."""
        if self.stamp not in (None, stamp):
            raise changed(self.url)
        if position != self.position:
            if position != self.start:
                raise StorageError(f"{self.url}: the server sent other bytes than were asked for. Download it first.")
            self.position, self._pieces = position, []
        self.stamp = stamp

    def add(self, data: bytes) -> None:
        self._pieces.append(data)
        self.position += len(data)

    def data(self) -> bytes:
        """Return what has come, which begins at ``start``."""
        self._pieces = [b"".join(self._pieces)]
        return self._pieces[0]


def changed(file: Location) -> StorageError | FormatError:
    """Return the error for a file that is no longer the one that reading began with."""
    if isinstance(file, Url):
        return StorageError(f"{file} was changed while it was in use. Make the dataset again once it is written.")
    return FormatError("it was changed after the dataset was made. Make the dataset again.", file)
