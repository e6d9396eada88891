"""File objects over bytes that can be had by their position."""

from __future__ import annotations

import io
from abc import abstractmethod
from typing import Any, BinaryIO


class Seekable(io.RawIOBase):
    """A file in which seeking costs nothing until the next read."""

    _position = 0

    @property
    @abstractmethod
    def size(self) -> int: ...

    @abstractmethod
    def read_at(self, position: int, count: int) -> bytes | memoryview:
        """Return up to ``count`` bytes; none only at the end."""

    def readable(self) -> bool:
        return True

    def seekable(self) -> bool:
        return True

    def seek(self, offset: int, whence: int = io.SEEK_SET) -> int:
        position = offset + (self.size if whence == io.SEEK_END else self._position if whence == io.SEEK_CUR else 0)
        if position < 0:
            raise OSError("cannot seek before the start of a file")
        self._position = position
        return position

    def readinto(self, buffer: Any) -> int:
        target = memoryview(buffer).cast("B")
        data = self.read_at(self._position, len(target))
        target[: len(data)] = data
        self._position += len(data)
        return len(data)

    def readall(self) -> bytes:
        pieces = []
        while piece := self.read_at(self._position, 1 << 30):
            pieces.append(piece)
            self._position += len(piece)
        return b"".join(pieces)


class Window(Seekable):
    """Some consecutive bytes of another file."""

    def __init__(self, file: BinaryIO, start: int, size: int) -> None:
        self._file, self._start, self._size = file, start, size

    @property
    def size(self) -> int:
        return self._size

    @property
    def file(self) -> BinaryIO:
        return self._file

    def read_at(self, position: int, count: int) -> bytes:
        self._file.seek(self._start + position)
        return self._file.read(max(min(count, self._size - position), 0))
