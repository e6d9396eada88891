"""Where a dataset's files are: a folder, an archive, or a folder in an archive."""

from __future__ import annotations

import os
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.archives import Member, StoredFile, is_archive, normalise, read_index
from paddle_readers.formats.columns import Column, Values, object_array
from paddle_readers.formats.contents import MissingFile, container_of, namesake, read_contents
from paddle_readers.formats.paths import existing, is_clutter
from paddle_readers.randomness import Indices


class Root(ABC):
    """Files by their names below ``path``, with ``/`` between the parts.

    Listings are sorted, and leave out what systems and notebooks scatter about, such as ``.ipynb_checkpoints``.
    """

    path: Path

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
    def file(self, name: str) -> str | Member:
        """Return the raw value by which a decoder reads a file."""

    def path_of(self, name: str) -> str:
        """Return a file's full path, as it would be if an archive were a folder."""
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
class ArchiveFolder(Root):
    path: Path
    index: dict[str, Member | None]
    prefix: str = ""

    def folders(self) -> list[str]:
        return sorted({name.partition("/")[0] for name, member in self._visible() if member is None or "/" in name})

    def files(self) -> list[str]:
        return sorted(name for name, member in self._visible() if member is not None)

    def files_in(self, folder: str) -> list[str]:
        return self._by_folder.get(normalise(folder or "."), [])

    def child(self, folder: str) -> ArchiveFolder:
        return ArchiveFolder(self.path / folder, self.index, f"{self.prefix}{folder}/")

    def has(self, name: str) -> bool:
        return self.index.get(self._key(name)) is not None

    def file(self, name: str) -> Member:
        if (member := self.index.get(self._key(name))) is None:
            raise MissingFile.at(self.path_of(name), namesake(name, self.has))
        return member

    @cached_property
    def _by_folder(self) -> dict[str, list[str]]:
        folders: dict[str, list[str]] = {}
        for path in self.files():
            folder, _, name = path.rpartition("/")
            folders.setdefault(folder or ".", []).append(name)
        return folders

    def _key(self, name: str) -> str:
        return normalise(self.prefix + name)

    def _visible(self) -> Iterator[tuple[str, Member | None]]:
        for key, member in self.index.items():
            if key.startswith(self.prefix) and not any(map(is_clutter, (name := key[len(self.prefix) :]).split("/"))):
                yield name, member


def locate(path: StrPath) -> tuple[Path, Path | None]:
    """Return a path's absolute form, and the file on disk that it names or leads into."""
    full = Path(os.path.abspath(os.path.expanduser(path)))
    container = container_of(os.fspath(full))
    return full, None if container is None else Path(container)


def open_root(path: StrPath, encoding: str | None = None) -> Root:
    """Return the root at a path such as ``data``, ``data.zip`` or ``data.zip/train``.

    ``encoding`` is that of the names in an archive, where it does not state one.
    """
    full, archive = locate(path)
    if archive is None:
        return Folder(existing(full))
    root = ArchiveFolder(archive, read_index(archive, encoding))
    for folder in full.relative_to(archive).parts:
        if folder not in (folders := root.folders()):
            raise MissingFile.at(os.fspath(full), advice=f"The folders in {root.path} are {folders!r:.200}.")
        root = root.child(folder)
    return root


def is_plain_file(path: StrPath) -> bool:
    """Tell whether a path names a file, on disk or in an archive, that is not to be opened as a root."""
    full, container = locate(path)
    if container is None or container == full:
        return container is not None and not is_archive(full)
    return open_root(container).has(full.relative_to(container).as_posix())


class LocalFile(NamedTuple):
    """A path at which a file can be read even if it is in an archive, its own path, and its folder."""

    readable: Path
    path: Path
    home: Root


@contextmanager
def local_file(path: StrPath) -> Iterator[LocalFile]:
    """Make a file readable for a while; an error that names a copy out of an archive is given the file's own path."""
    full, container = locate(path)
    if container is None and full.is_dir():
        raise FormatError("this is a folder. Pass the text file that lists the images.", full)
    if container in (None, full):
        yield LocalFile(existing(full), full, Folder(full.parent))
        return
    home = open_root(full.parent)
    with tempfile.TemporaryDirectory() as scratch:
        copy = Path(scratch, full.name)
        copy.write_bytes(read_contents(home.file(full.name))[0])
        try:
            yield LocalFile(copy, full, home)
        except FormatError as error:
            if error.path == os.fspath(copy):
                error.path = os.fspath(full)
            raise


def find_root(candidates: Sequence[Root], names: Sequence[str]) -> Root:
    """Return the first of some roots, or of the folders that alone fill them, to hold any of a sample of names."""
    sample = _sample([name for name in names if not os.path.isabs(name)] or names)
    for root in candidates:
        while not any(map(root.has, sample)):
            if not isinstance(root, ArchiveFolder) or len(folders := root.folders()) != 1:
                break
            root = root.child(folders[0])  # Zipping a folder wraps its contents in its name.
        else:
            return root
    return candidates[0]


@dataclass(frozen=True, eq=False)
class Listing:
    """The text file that lists a dataset's samples, and the line of each."""

    name: str
    lines: NDArray[np.int64]

    def origin(self, row: int) -> str:
        return f"{self.name} line {self.lines[row]}"


class FileColumn(Column):
    """Files below a root."""

    def __init__(self, root: Root, names: Sequence[str], listing: Listing | None = None) -> None:
        self.root, self._listing = find_root([root], names), listing
        if not any(map(self.root.has, sample := _sample(names))) and any(root.has(f"./{name}") for name in sample):
            names = [name.lstrip("/") for name in names]  # They were written to be appended to the root.
        self._names = object_array(names)

    def __len__(self) -> int:
        return len(self._names)

    def take(self, rows: Indices) -> Values:
        return [self._value(name) for name in self._names[rows]]

    def origin(self, row: int) -> str | None:
        return None if self._listing is None else self._listing.origin(row)

    @cached_property
    def paths(self) -> NDArray[np.object_]:
        """The full path of each file."""
        return object_array(map(self.root.path_of, self._names))

    def _value(self, name: str) -> str | StoredFile:
        return self.root.file(name)


def _sample(names: Sequence[str]) -> Sequence[str]:
    return names[:: len(names) // 16 + 1]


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
