"""The paths that users give, and the files that they stand for."""

from __future__ import annotations

import errno
import glob
import os
from collections.abc import Collection, Iterable
from pathlib import Path

from paddle_readers.errors import DataError, StrPath

Files = StrPath | Iterable[StrPath]

_CLUTTER = {
    *("__MACOSX", "__pycache__", "_SUCCESS", "@eaDir", "lost+found"),
    *("Thumbs.db", "desktop.ini", "$RECYCLE.BIN", "System Volume Information"),
}


def existing(path: StrPath) -> Path:
    """Return the absolute form of a path that exists, so that a later ``chdir`` does no harm."""
    found = Path(os.path.abspath(os.path.expanduser(path)))
    if not found.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(found))
    return found


def find_files(files: Files, suffixes: Collection[str] = ()) -> tuple[Path, ...]:
    """Return the files that a path, a folder, a glob or a list of those stands for.

    A folder gives the files below it in sorted order: those with one of ``suffixes``, if it has any.
    """
    entries = list(files) if isinstance(files, Iterable) and not isinstance(files, str | bytes) else [files]
    if not entries or not all(isinstance(entry, str | os.PathLike) for entry in entries):
        raise DataError(f"Expected a path, a folder, a glob or a list of one or more of them; got {files!r:.60}.")
    return tuple(path for entry in entries for path in _expand(entry, suffixes))


def plain_suffix(path: Path) -> str:
    """Return a file's suffix in lower case, looking past ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def is_clutter(name: str) -> bool:
    """Tell whether a file or folder is of the kind that systems and notebooks scatter about."""
    return name.startswith((".", "~$")) or name in _CLUTTER


def _expand(entry: StrPath, suffixes: Collection[str]) -> list[Path]:
    pattern = os.path.expanduser(entry)
    if os.path.exists(pattern) or not any(char in pattern for char in "*?["):
        matches = [existing(pattern)]
    else:
        named = Path(pattern).parts
        globbed = map(Path, sorted(glob.glob(pattern, recursive=True)))
        matches = [existing(m) for m in globbed if not any(is_clutter(part) and part not in named for part in m.parts)]
        matches = [match for match in matches if not match.is_dir()] or matches
    found = [path for match in matches for path in (_below(match, suffixes) if match.is_dir() else [match])]
    if not found:
        raise FileNotFoundError(errno.ENOENT, "No files were found", os.path.abspath(pattern))
    return list(dict.fromkeys(found))


def _below(folder: Path, suffixes: Collection[str]) -> list[Path]:
    paths = []
    for parent, folders, names in os.walk(folder, followlinks=True):
        folders[:] = [name for name in folders if not is_clutter(name)]
        paths += [Path(parent, name) for name in names if not is_clutter(name)]
    return sorted([path for path in paths if plain_suffix(path) in suffixes] or paths, key=lambda path: path.parts)
