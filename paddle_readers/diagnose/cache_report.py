"""``paddle-readers cache``."""

from __future__ import annotations

import re
from pathlib import Path

from tqdm import tqdm

from paddle_readers.diagnose.report import counted
from paddle_readers.errors import printable
from paddle_readers.formats.cache.folder import StoredEntry, stored_in


def list_entries(root: Path) -> str:
    """Return a line for each entry, the largest first, and one for all."""
    entries = sorted(stored_in(root), key=lambda entry: -entry.size)
    lines = [f"{_size(entry.size):>8}  {entry.kind:<14}  {_sources(entry)}" for entry in entries]
    return "\n".join(map(printable, [*lines, f"{root} holds {_total(entries)}."]))


def clear_entries(root: Path) -> str:
    """Remove the entries that are not being built or, on Windows, in use, and say so."""
    removed: list[StoredEntry] = []
    left: list[StoredEntry] = []
    for entry in list(stored_in(root)):
        (removed if entry.remove() else left).append(entry)
    sentences = [printable(f"Removed {_total(removed)} from {root}.")]
    if builds := sum(entry.is_partial for entry in left):
        sentences.append(f"Left {counted(builds, 'running build')}.")
    if in_use := [entry for entry in left if not entry.is_partial]:
        sentences.append(f"Left {_total(in_use)} that a running program has open.")
    return " ".join(sentences)


def _total(entries: list[StoredEntry]) -> str:
    size = _size(sum(entry.size for entry in entries))
    return f"{len(entries):,} {'entry' if len(entries) == 1 else 'entries'} ({size})" if entries else "no entries"


def _size(size: int) -> str:
    return f"{size}B" if size < 1000 else str(tqdm.format_sizeof(size, "B"))


def _sources(entry: StoredEntry) -> str:
    state = " (being built)" if entry.is_being_built() else " (unfinished)" * entry.is_partial
    if (summary := entry.summary()) is None:
        return f"unknown sources{state}"
    count, start = summary
    if count <= 1:
        return (start or "values in memory") + state
    folder = re.sub(r"[^/\\]*\Z", "", start)
    return f"{count:,} files in {folder or 'several places'}{state}"
