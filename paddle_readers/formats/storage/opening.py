"""What is at a path: a file, or a root of files."""

from __future__ import annotations

import errno
import os
from contextlib import suppress
from dataclasses import replace

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.storage.archives import index_of, is_archive
from paddle_readers.formats.storage.contents import MissingFile, archive_at, container_of
from paddle_readers.formats.storage.locations import Location, StorageOptions, Url, location_of, name_below
from paddle_readers.formats.storage.members import Archive
from paddle_readers.formats.storage.plain import plain_stamp
from paddle_readers.formats.storage.remote import Denied, entries_at
from paddle_readers.formats.storage.roots import ArchiveFolder, Root, folder_at
from paddle_readers.formats.storage.transfers import Entries


def locate(path: StrPath) -> tuple[Location, Location | None]:
    """Return a path's location, and the file on disk or at a URL that it names or leads into."""
    full = location_of(path)
    return full, container_of(full)


def existing(path: StrPath, storage_options: StorageOptions = None) -> Location:
    """Return the location of a file or folder that exists."""
    found = location_of(path, storage_options)
    if found.is_found if isinstance(found, Url) else found.exists():
        return found
    if (container := container_of(found)) not in (None, found) and is_archive(container):
        home = open_root(found.parent)
        if found.name not in home.folders():
            home.file(found.name)  # It raises if there is none.
    elif container != found and not is_folder(found):
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(found))
    return replace(found, is_found=True) if isinstance(found, Url) else found


def is_folder(location: Location) -> bool:
    """Tell whether there is a folder, on disk, at a URL or in an archive."""
    if not isinstance(location, Url) and location.exists():
        return location.is_dir()
    if (archive := archive_at(location.parent)) is not None:
        return is_archive(archive.path) and location.name in open_root(location.parent).folders()
    entries = entries_at(location) if isinstance(location, Url) else None
    return entries is not None and bool(entries.files or entries.folders)


def is_plain_file(path: StrPath, encoding: str | None = None) -> bool:
    """Tell whether a path names a file, in an archive or not, that is not to be opened as a root."""
    full, container = locate(path)
    if container is None or container == full:
        return container is not None and not is_archive(full)
    return open_root(container, encoding).has(name_below(container, full))


def open_root(path: StrPath, encoding: str | None = None) -> Root:
    """Return the root at a path such as ``data``, ``data.zip`` or ``data.zip/train``.

    ``encoding`` is that of the names in an archive, where it does not state one.
    """
    full = location_of(path)
    archive = archive_at(full)
    if archive is None and isinstance(full, Url):
        return _remote_root(full, encoding)
    if archive is None:
        return folder_at(existing(full))
    root = ArchiveFolder(archive.path, index_of(archive, encoding))
    for folder in full.parts[len(archive.path.parts) :]:
        if folder not in (folders := root.folders()):
            root.index.refuse_nested(root.prefix + folder, archive.path)
            raise MissingFile.at(str(full), advice=f"The folders in {root.path} are {folders!r:.200}.")
        root = root.child(folder)
    return root


def _remote_root(url: Url, encoding: str | None) -> Root:
    root = folder_at(url)
    if root.folders() or root.files_in(""):
        return root
    with suppress(Denied):
        if (stamp := plain_stamp(url)) is not None:
            return ArchiveFolder(url, index_of(Archive(url, stamp), encoding))
    if entries_at(url) == Entries():  # Where nothing may be listed, the files may still be there.
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(url))
    return root


def existing_file(path: StrPath) -> Location:
    """Return the location of a list or another small text that a dataset needs."""
    full = existing(path)
    if container_of(full) != full and is_folder(full):
        raise FormatError("this is a folder. Pass the text file that lists the images.", full)
    return full


def home_of(file: Location) -> Root:
    """Return the folder that holds a file, which may be in an archive."""
    return folder_at(file.parent) if archive_at(file.parent) is None else open_root(file.parent)
