"""WebDataset's rules: neighbours in a tar file whose names agree up to the first dot are one sample."""

from __future__ import annotations

import os
import re
from collections import Counter
from collections.abc import Collection, Generator, Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import lru_cache
from itertools import islice
from typing import Any

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.inflating import is_packed, open_bytes
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.formats.shards.tar import read_members
from paddle_readers.formats.storage import Files, Location, Span, StorageOptions, Url, find_files, is_clutter

MOST_SHARDS = 1_000_000

_BRACES = re.compile(r"\{(?:([0-9]{1,18})\.\.([0-9]{1,18})|([^{}]*,[^{}]*))\}")
_METADATA = re.compile(r"__[^/]*__($|/)")
_FIRST_SAMPLES, _FIRST_MEMBERS, _FIRST_BYTES = 16, 1000, 64 << 10

Part = tuple[str, str, str, bytes | None]
"""A member's key, its suffix in lower case, its whole name, and its bytes; ``None`` for a link or a sparse file."""


def find_shards(
    files: Files, storage_options: StorageOptions = None, suffixes: Collection[str] = (".tar", ".tgz")
) -> tuple[Location, ...]:
    """Return the files that paths, folders, globs and patterns such as ``train-{000..127}.tar`` stand for."""
    entries = list(files) if isinstance(files, Iterable) and not isinstance(files, str | bytes) else [files]
    names = list(islice((name for entry in entries for name in _expanded(entry)), MOST_SHARDS + 1))
    if len(names) > MOST_SHARDS:
        raise DataError(f"That names more than the limit of {MOST_SHARDS:,} shards. Check the numbers in the braces.")
    return find_files(names, suffixes, storage_options)


def read_parts(piece: Piece[Location], spans: Sequence[Span] = ()) -> Generator[Part | Mark, None, None]:
    """Yield the members that belong to samples, and the marks that the piece asks for. ``spans`` are fetched ahead."""
    start, stop = piece.start or Mark(0, 1), piece.stop and piece.stop.offset
    marked, number, last_key = start.offset, start.number, None
    with open_bytes(piece.part, spans) as file:
        spacing = None if is_packed(file) else piece.spacing
        if start.offset:
            file.seek(start.offset)
        for offset, name, content in read_members(file, piece.part, start.offset, stop):
            folder, _, base = name.rpartition("/")
            stem, dot, suffix = base.partition(".")
            if not dot or is_clutter(base) or (folder and _is_set_aside(folder)) or _METADATA.match(name):
                continue
            if (key := name[: len(name) - len(base) + len(stem)]) != last_key:
                if spacing and last_key is not None and offset - marked >= spacing:
                    yield Mark(marked := offset, number)
                last_key, number = key, number + 1
            yield key, suffix.lower(), name, content


def first_samples(shards: Sequence[Location]) -> list[dict[str, int]]:
    """Return the size of each member, by suffix, for a few samples at the start."""
    for shard in shards:
        samples: list[dict[str, int]] = []
        try:
            with closing(read_parts(Piece(shard))) as parts:
                _gather((part for part in islice(parts, _FIRST_MEMBERS) if not isinstance(part, Mark)), samples)
        except FormatError:
            del samples[-1:]
            if not samples:  # Otherwise reading reports it, after the samples before it.
                raise
        if samples:
            return samples
    reason = "there is no sample. A shard holds files such as 0001.jpg and 0001.cls, whose names have a suffix."
    raise FormatError(reason, str(shards[0]))


def usual_suffixes(samples: Sequence[dict[str, int]]) -> list[str]:
    """Return the suffixes that at least half of some samples have, or failing that all of theirs."""
    counts = Counter(suffix for sample in samples for suffix in sample)
    return sorted([suffix for suffix, count in counts.items() if 2 * count >= len(samples)] or counts)


def _gather(parts: Iterable[Part], samples: list[dict[str, int]]) -> None:
    """Stop early at large samples, once two in a row agree: every rank reads these."""
    last_key, total = None, 0
    for key, suffix, _, content in parts:
        if key != last_key:
            agree = len(samples) > 1 and samples[-1].keys() == samples[-2].keys()
            if len(samples) == _FIRST_SAMPLES or (agree and total > _FIRST_BYTES):
                return
            samples.append({})
            last_key = key
        samples[-1][suffix] = len(content or b"")
        total += samples[-1][suffix]


@lru_cache(maxsize=64)
def _is_set_aside(folder: str) -> bool:
    return any(is_clutter(part) for part in folder.split("/") if part not in (".", ".."))


def _expanded(entry: Any) -> Iterator[Any]:
    if isinstance(entry, Url) and entry.segments:  # Its text lacks its credentials.
        yield from (replace(entry, segments=tuple(path.split("/"))) for path in _expanded("/".join(entry.segments)))
        return
    pattern = os.fspath(entry) if isinstance(entry, os.PathLike) else entry
    if not isinstance(pattern, str) or not (braces := _BRACES.search(pattern)):
        yield entry
        return
    first, last, listed = braces.groups()
    for choice in listed.split(",") if listed else _numbers(first, last):
        yield from _expanded(pattern[: braces.start()] + choice + pattern[braces.end() :])


def _numbers(first: str, last: str) -> Iterator[str]:
    """Count as a shell does: a leading zero at either end pads all numbers to one width."""
    width = max(len(first), len(last)) if any(end[0] == "0" and end != "0" for end in (first, last)) else 0
    step = 1 if int(first) <= int(last) else -1
    return (str(number).zfill(width) for number in range(int(first), int(last) + step, step))
