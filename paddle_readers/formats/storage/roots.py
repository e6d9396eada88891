"""Where a dataset's files are: a folder on disk or at a URL, an archive, or a folder in an archive."""

from __future__ import annotations

import os
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

from paddle_readers.errors import StrPath
from paddle_readers.formats.storage.archives import Index, normalise
from paddle_readers.formats.storage.contents import MissingFile, namesake
from paddle_readers.formats.storage.locations import Location, Url, is_clutter
from paddle_readers.formats.storage.members import Member
from paddle_readers.formats.storage.remote import Denied, entries_at, files_at, in_parallel, stamp_at
from paddle_readers.formats.storage.transfers import Entries

Item = TypeVar("Item")
Result = TypeVar("Result")

_AT_ONCE = 64


class Root(ABC):
    """Files by their names below ``path``, with ``/`` between the parts.

    Listings are sorted, and leave out what systems and notebooks scatter about, such as ``.ipynb_checkpoints``.
    """

    path: Location

    @abstractmethod
    def folders(self) -> list[str]:
        """Return the folders directly in this one."""

    @abstractmethod
    def files(self) -> list[str]:
        """Return the files at any depth."""

    @abstractmethod
    def files_in(self, folder: str) -> list[str]:
        """Return the files directly in a folder below this one, or none if there is no such folder."""

    @abstractmethod
    def child(self, folder: str) -> Root: ...

    @abstractmethod
    def has(self, name: str) -> bool: ...

    @abstractmethod
    def file(self, name: str) -> str | Url | Member:
        """Return the raw value by which a decoder reads a file."""

    def each(self, read: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
        """Map a function that reads files here. At a URL, several calls run at once."""
        if not isinstance(self.path, Url):
            return map(read, items)
        waiting = iter(items)
        groups = iter(lambda: list(islice(waiting, _AT_ONCE)), [])
        return chain.from_iterable(in_parallel(read, group) for group in groups)

    def path_of(self, name: str) -> str:
        """Return a file's full path, as it would be if an archive were a folder."""
        if isinstance(self.path, Url):
            return str(self.path / name)
        return os.path.normpath(os.path.join(self.path, name))


@dataclass(frozen=True)
class Folder(Root):
    path: Path

    def folders(self) -> list[str]:
        return [entry.name for entry in _entries(self.path) if entry.is_dir()]

    def files(self) -> list[str]:
        return sorted(_walk(os.fspath(self.path), "", ()))

    def files_in(self, folder: str) -> list[str]:
        try:
            return [entry.name for entry in _entries(self.path_of(folder)) if not entry.is_dir()]
        except (OSError, ValueError):  # The folder's name comes from a line that may be any text.
            return []

    def child(self, folder: str) -> Root:
        return Folder(self.path / folder)

    def has(self, name: str) -> bool:
        return os.path.isfile(self.path_of(name))

    def file(self, name: str) -> str:
        return self.path_of(name)


@dataclass(frozen=True, eq=False)
class RemoteFolder(Root):
    """Each folder is listed once. Where that is not allowed, each file is asked for."""

    path: Url
    listings: dict[Url, Entries | None] = field(default_factory=dict, repr=False)

    def folders(self) -> list[str]:
        return _tidy((self._entries(self.path) or Entries()).folders)

    def files(self) -> list[str]:
        return list(self._files)

    def files_in(self, folder: str) -> list[str]:
        return _tidy((self._entries(self.path / folder) or Entries()).files)

    def child(self, folder: str) -> Root:
        return RemoteFolder(self.path / folder, self.listings)

    def has(self, name: str) -> bool:
        file = self.path / name
        if (entries := self._entries(file.parent)) is not None:
            return file.name in entries.files
        try:
            return stamp_at(file) is not None
        except Denied:  # Such a server answers so for a missing file too.
            return False

    def file(self, name: str) -> Url:
        return self.path / name

    @cached_property
    def _files(self) -> list[str]:
        return _tidy(files_at(self.path))

    def _entries(self, folder: Url) -> Entries | None:
        if folder not in self.listings:
            self.listings[folder] = entries_at(folder)
        return self.listings[folder]


@dataclass(frozen=True, eq=False)
class ArchiveFolder(Root):
    path: Location
    index: Index
    prefix: str = ""

    def folders(self) -> list[str]:
        return _tidy(self._entries(self.prefix).folders)

    def files(self) -> list[str]:
        found, waiting = [], [""]
        while waiting:
            entries = self._entries(self.prefix + (folder := waiting.pop()))
            found += [folder + name for name in entries.files if not is_clutter(name)]
            waiting += [f"{folder}{name}/" for name in entries.folders if not is_clutter(name)]
        return sorted(found)

    def files_in(self, folder: str) -> list[str]:
        return _tidy(self._entries(f"{self._key(folder)}/".removeprefix("./")).files)

    def child(self, folder: str) -> ArchiveFolder:
        return ArchiveFolder(self.path / folder, self.index, f"{self.prefix}{folder}/")

    def has(self, name: str) -> bool:
        return self.index.get(self._key(name)) is not None

    def file(self, name: str) -> Member:
        if (member := self.index.get(self._key(name))) is None:
            raise MissingFile.at(self.path_of(name), namesake(name, self.has))
        return member

    def _key(self, name: str) -> str:
        return normalise(self.prefix + name)

    def _entries(self, prefix: str) -> Entries:
        return self.index.listings.get(prefix) or Entries()


def folder_at(path: Location) -> Root:
    """Return a folder that need not exist, and is in no archive."""
    return RemoteFolder(path) if isinstance(path, Url) else Folder(path)


def _tidy(names: Iterable[str]) -> list[str]:
    return sorted(name for name in names if not any(map(is_clutter, name.split("/"))))


def _entries(folder: StrPath) -> list[os.DirEntry[str]]:
    with os.scandir(folder) as entries:
        return sorted((entry for entry in entries if not is_clutter(entry.name)), key=lambda entry: entry.name)


def _walk(folder: str, prefix: str, ancestors: tuple[str, ...]) -> Iterator[str]:
    if (real := os.path.realpath(folder)) in ancestors:  # A link has led in a circle.
        return
    for entry in _entries(folder):
        if entry.is_dir():
            yield from _walk(entry.path, f"{prefix}{entry.name}/", (*ancestors, real))
        else:
            yield prefix + entry.name
