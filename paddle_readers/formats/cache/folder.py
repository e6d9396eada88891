"""The entries in a cache folder: what they were made from, and removing them."""

from __future__ import annotations

import hashlib
import json
import os
import re
import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock, Timeout
from platformdirs import user_cache_path

from paddle_readers.formats.storage import is_url, stamps_of

MANIFEST = "manifest.json"

_SOURCES = "sources.json"
_SHARING_VIOLATION = 32  # What Windows answers when a file that is open is deleted.
_ENTRY = re.compile(r"(([a-z][a-z_-]*)-[0-9a-f]{24})-[0-9a-f]{24}(\.partial)?")
_OWN_FILE = re.compile(r"[0-9]+\.npy|(manifest|sources)\.json")

Versions = Mapping[str, str]
"""The digest of each source's stamp, by the source's name, which holds no credentials."""


def cache_root() -> Path:
    """Return ``PADDLE_READERS_CACHE``, else our part of the user's cache folder."""
    chosen = os.environ.get("PADDLE_READERS_CACHE")
    return Path(chosen).expanduser().absolute() if chosen else user_cache_path("paddle_readers", appauthor=False)


def digest(value: object) -> str:
    return hashlib.sha256(repr(value).encode("utf-8", "backslashreplace")).hexdigest()[:24]


def lock_of(root: Path, family: str) -> FileLock:
    """Return the lock that is held while an entry is built or removed. A family's entries differ only in age."""
    return FileLock(root / f"{family}.lock")


def shared_start(versions: Versions) -> str:
    """Return the text with which the names of all sources begin."""
    return os.path.commonprefix(list(versions))  # noqa: RUF071 (commonpath cannot take URLs)


def note_sources(folder: Path, versions: Versions) -> None:
    """Write a summary on the first line, so that a million names need not be read to list an entry."""
    summary = {"count": len(versions), "start": shared_start(versions)}
    (folder / _SOURCES).write_text(json.dumps(summary) + "\n" + json.dumps(versions), encoding="ascii")


@dataclass(frozen=True)
class StoredEntry:
    """An entry, or the build of one if it ``is_partial``; ``size`` is in bytes."""

    folder: Path
    family: str
    kind: str
    is_partial: bool
    size: int

    def summary(self) -> tuple[int, str] | None:
        """Return the number of sources and the start that their names share, if the entry says."""
        try:
            with open(self.folder / _SOURCES, "rb") as file:
                summary = json.loads(file.readline())
            return int(summary["count"]), str(summary["start"])
        except (OSError, ValueError, TypeError, KeyError):
            return None

    def is_outdated_by(self, versions: Versions, start: str) -> bool:
        """Tell whether it shares a file with these sources, whose names have this ``start``, and its own have changed.

        Files of other data are not looked at, since their disk may only be absent. No URL is asked.
        """
        if (summary := self.summary()) is None or not (start.startswith(summary[1]) or summary[1].startswith(start)):
            return False
        own = json.loads((self.folder / _SOURCES).read_bytes().partition(b"\n")[2])
        if versions.keys().isdisjoint(own):
            return False
        others = [name for name in own if name not in versions and not is_url(name)]
        now = {**versions, **dict(zip(others, map(digest, stamps_of(others)), strict=True))}
        return any(now.get(name, version) != version for name, version in own.items())

    def is_being_built(self) -> bool:
        if not self.is_partial:
            return False
        with self._claimed() as is_free:
            return not is_free

    def remove(self) -> bool:
        """Remove it, unless it is being built or, on Windows, in use. A process that has it open keeps its arrays."""
        with self._claimed() as is_free:
            if not is_free:
                return False
            try:
                shutil.rmtree(self.folder)
            except FileNotFoundError:  # Another process was faster.
                pass
            except PermissionError as error:
                if getattr(error, "winerror", None) == _SHARING_VIOLATION:
                    return False
                raise
            with suppress(OSError):
                self.folder.with_name(f"{self.family}.lock").unlink()
            return True

    @contextmanager
    def _claimed(self) -> Iterator[bool]:
        try:
            claim = lock_of(self.folder.parent, self.family).acquire(timeout=0)
        except Timeout:
            yield False
            return
        with claim:
            yield True


def stored_in(root: Path) -> Iterator[StoredEntry]:
    """Yield the folders that are named as ours are, and hold nothing but our files."""
    for folder in sorted(root.iterdir()) if root.exists() else ():
        if not (name := _ENTRY.fullmatch(folder.name)) or folder.is_symlink():
            continue
        try:
            sizes = {file.name: file.lstat().st_size for file in folder.iterdir()}
        except OSError:  # It is no folder, another user's, or gone.
            continue
        if all(map(_OWN_FILE.fullmatch, sizes)):
            yield StoredEntry(folder, name[1], name[2], bool(name[3]), sum(sizes.values()))
