"""The files that a path, a folder, a glob or a list of those stands for."""

from __future__ import annotations

import errno
import glob
import os
import re
from collections.abc import Collection, Iterable
from dataclasses import replace
from pathlib import Path, PurePosixPath

from paddle_readers.errors import DataError, StrPath
from paddle_readers.formats.storage.contents import archive_at, stamps_of
from paddle_readers.formats.storage.locations import (
    Location,
    StorageOptions,
    Url,
    is_clutter,
    is_url,
    location_of,
    plain_suffix,
    with_options,
)
from paddle_readers.formats.storage.opening import existing, is_folder, open_root

Files = StrPath | Iterable[StrPath]


def find_files(
    files: Files, suffixes: Collection[str] = (), storage_options: StorageOptions = None
) -> tuple[Location, ...]:
    """Return the files that a path, a URL, a folder, a glob or a list of those stands for.

    A folder gives the files below it in sorted order: those with one of ``suffixes``, if it has any.
    """
    given = list(files) if isinstance(files, Iterable) and not isinstance(files, str | bytes) else [files]
    entries = [with_options(entry, storage_options) for entry in given]
    if not entries or not all(isinstance(entry, str | os.PathLike) for entry in entries):
        shown = entries if len(entries) != 1 else entries[0]
        raise DataError(f"Expected a path, a folder, a glob or a list of one or more of them; got {shown!r:.60}.")
    urls = [entry for entry in entries if is_url(entry) and not is_glob(entry)]
    plain = {url for url, stamp in zip(urls, stamps_of(urls), strict=True) if stamp is not None}
    found = (file for entry in entries for file in ([entry] if entry in plain else _expand(entry, suffixes)))
    return tuple(replace(file, is_found=True) if isinstance(file, Url) else file for file in found)


def is_glob(path: StrPath) -> bool:
    """Tell whether a path is a pattern, and not the name of something that has such characters in it."""
    location = location_of(path)
    if not glob.has_magic(str(location.inner) if isinstance(location, Url) else os.fspath(path)):
        return False
    if isinstance(location, Url) and "*" in str(location.inner):
        return True
    try:
        existing(location)
    except FileNotFoundError:
        return True
    return False


def _expand(entry: StrPath, suffixes: Collection[str]) -> list[Location]:
    matches = _matches(entry) if is_glob(entry) else {(location := existing(entry)): is_folder(location)}
    found = [match for match, is_a_folder in matches.items() if not is_a_folder]
    found = found or [file for folder in matches for file in _below(folder, suffixes)]
    if not found:
        raise FileNotFoundError(errno.ENOENT, "No files were found", str(location_of(entry)))
    return list(dict.fromkeys(found))


def _matches(entry: StrPath) -> dict[Location, bool]:
    """Return what a glob matches, and whether each is a folder."""
    location = location_of(entry)
    if isinstance(location, Url) or archive_at(location) is not None:
        return _listed_matches(location)
    pattern = os.path.expanduser(entry)
    named, globbed = Path(pattern).parts, map(Path, sorted(glob.glob(pattern, recursive=True)))
    matches = [match for match in globbed if not any(is_clutter(part) and part not in named for part in match.parts)]
    return {existing(match): match.is_dir() for match in matches}


def _listed_matches(pattern: Location) -> dict[Location, bool]:
    from fsspec.utils import glob_translate

    top = next(parent for parent in pattern.parents if not glob.has_magic("/".join(parent.parts[1:])))
    root, parts = open_root(top), pattern.parts[len(top.parts) :]
    if len(parts) == 1 and parts != ("**",):
        files, folders = root.files_in(""), set(root.folders())
    else:
        files = root.files()
        folders = {str(folder) for name in files for folder in PurePosixPath(name).parents[:-1]}
    fits = re.compile(glob_translate("/".join(parts))).match
    return {top / name: name in folders for name in sorted({*files, *folders}) if fits(name)}


def _below(folder: Location, suffixes: Collection[str]) -> list[Location]:
    files = [folder / name for name in sorted(open_root(folder).files(), key=lambda name: name.split("/"))]
    return [file for file in files if plain_suffix(file) in suffixes] or files
