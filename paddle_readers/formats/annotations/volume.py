"""The storage that holds a dataset, whose annotations may lie above or beside the folder that was named."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Sequence
from pathlib import Path

from paddle_readers.errors import FormatError, StorageError, StrPath
from paddle_readers.formats.picture_lists.ids import portable
from paddle_readers.formats.storage import (
    ArchiveFolder,
    FileColumn,
    Listing,
    Location,
    Root,
    Url,
    folder_at,
    is_plain_file,
    locate,
    open_root,
    passing_over,
    read_small,
)

MAX_FILE_BYTES = 16 << 20


def resolved_name(folder: str, *names: str) -> str:
    """Return the name in a volume to which some written paths lead from a folder."""
    for name in map(portable, names):
        folder = name if _has_drive(name) else posixpath.join(folder, name)
    return posixpath.normpath(folder)


def _has_drive(name: str) -> bool:
    """Tell whether this is Windows, and a name starts as ``D:/data`` or ``//server/share`` does."""
    return bool(os.path.splitdrive(name)[0])


def _from_top(name: str) -> str:
    return name if _has_drive(name) else name.lstrip("/")


class Volume:
    """Files by their whole names, such as ``/data/1.jpg``; in an archive, ``/`` is its top.

    ``start`` is the name of the root that it was made from. Each folder is listed once.
    """

    def __init__(self, root: Root) -> None:
        self._files: dict[str, list[str]] = {}
        self._folders: dict[str, list[str]] = {}
        self._archive = None
        if isinstance(root, ArchiveFolder):
            self._archive = ArchiveFolder(locate(root.path)[1] or root.path, root.index)
            self.start = resolved_name("/", root.prefix)
            self._index(self._archive.files())
            self.top: Root = self._archive
        elif isinstance(root.path, Url):
            self.start, self.top = root.path.inner.as_posix(), root.child("/")
        else:
            self.start, self.top = root.path.as_posix(), folder_at(Path(root.path.anchor))

    @classmethod
    def holding(cls, path: StrPath) -> tuple[Volume, str | None]:
        """Return the volume that starts at a root or at a file's folder, and the file's name if it is one."""
        full = locate(path)[0]
        if not is_plain_file(full):
            return cls(open_root(full)), None
        volume = cls(open_root(full.parent))
        return volume, posixpath.join(volume.start, full.name)

    @property
    def is_archive(self) -> bool:
        return self._archive is not None

    def path(self, name: str) -> str:
        """Return the path by which the user knows a file or folder."""
        return self.top.path_of(_from_top(name))

    def location(self, name: str) -> Location:
        """Return that by which a file can be opened."""
        return self.top.path / _from_top(name)

    def has(self, name: str) -> bool:
        return self.top.has(name)

    def files(self, folder: str) -> list[str]:
        """Return the last part of the name of each file directly in a folder; none if there is no such folder."""
        if folder not in self._files and not self.is_archive:
            self._files[folder] = self.top.files_in(folder)
        return self._files.get(folder, [])

    def folders(self, folder: str) -> list[str]:
        """Return the same for its folders."""
        if folder not in self._folders and not self.is_archive:
            found: list[str] = []
            with passing_over(OSError, ValueError):  # The name may come from any text.
                found = self._root(folder).folders()
            self._folders[folder] = found
        return self._folders.get(folder, [])

    def below(self, folder: str) -> list[str]:
        """Return the whole name of each file at any depth in a folder."""
        return [posixpath.join(folder, name) for name in self._root(folder).files()]

    def column(self, names: Sequence[str], listing: Listing | None = None) -> FileColumn:
        """Return some files as a column, whose root is the folder that they share."""
        shared = posixpath.dirname(posixpath.commonprefix([min(names), max(names)]))
        return FileColumn(self._root(shared), [name[len(shared) :].lstrip("/") for name in names], listing)

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> bytes:
        """Return a small file's bytes, or raise a ``FormatError``."""
        try:
            if (data := read_small(self.top.file(name), limit)) is not None:
                return data
            reason = f"it is larger than the limit of {limit >> 10:,} KiB for such a file. Is it the right one?"
        except (FormatError, StorageError):
            raise
        except (FileNotFoundError, ValueError):  # No file's name has a NUL.
            reason = "it does not exist. Restore it, or mend its name."
        except OSError as error:
            reason = f"it cannot be read: {error.strerror}."
        raise FormatError(reason, self.path(name))

    def _root(self, folder: str) -> Root:
        if self._archive is None:
            return self.top.child(folder)
        return self._archive.child(folder.strip("/")) if folder.strip("/") else self._archive

    def _index(self, names: Sequence[str]) -> None:
        for name in names:
            folder, file = posixpath.split(f"/{name}")
            self._files.setdefault(folder, []).append(file)
        children: dict[str, set[str]] = {}
        for folder in self._files:
            while folder != "/":
                folder, child = posixpath.split(folder)
                children.setdefault(folder, set()).add(child)
        self._folders = {folder: sorted(found) for folder, found in children.items()}
