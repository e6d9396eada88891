"""Temporary copies of files whose server can only send them whole, so that each part does not cost the whole again."""

from __future__ import annotations

import asyncio
import mmap
import os
import tempfile
from collections.abc import AsyncIterable
from typing import NamedTuple
from weakref import WeakValueDictionary

from paddle_readers.formats.storage.locations import Stamp, Url
from paddle_readers.formats.storage.transfers import Transfer

_LEAST_KEPT, _MOST_KEPT, _KEPT_BYTES = 4, 64, 1 << 30  # A dataset may read from a few large archives in turn.


class Copy(NamedTuple):
    """One version of a file. It is on disk under no name, so it goes when it is dropped or the process ends."""

    stamp: Stamp
    content: mmap.mmap | bytes

    def complete(self, transfer: Transfer) -> None:
        transfer.begin(self.stamp, transfer.position)
        transfer.add(self.content[transfer.position : transfer.end])


# Only fsspec's event loop touches these. A forked process has another loop, and so needs other locks.
_copies: dict[Url, Copy] = {}
_locks: WeakValueDictionary[tuple[int, Url], asyncio.Lock] = WeakValueDictionary()


def lock_for(url: Url) -> asyncio.Lock:
    """Return the lock that is held while a file is copied."""
    return _locks.setdefault((os.getpid(), url), asyncio.Lock())


def kept_copy(url: Url, stamp: Stamp | None) -> Copy | None:
    """Return the copy of this version of a file, if there is one."""
    if url not in _copies or _copies[url].stamp != stamp:
        return None
    _copies[url] = _copies.pop(url)
    return _copies[url]


async def new_copy(url: Url, version: str | None, pieces: AsyncIterable[bytes]) -> Copy:
    """Store a file, and drop the copies that were used longest ago."""
    _copies.pop(url, None)
    with tempfile.TemporaryFile(prefix="paddle-readers-") as file:
        async for piece in pieces:
            file.write(piece)
        file.flush()
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) if file.tell() else b""
    _copies[url] = Copy(url.stamp(len(content), version), content)
    while len(_copies) > _MOST_KEPT or (len(_copies) > _LEAST_KEPT and _total_bytes() > _KEPT_BYTES):
        del _copies[next(iter(_copies))]
    return _copies[url]


def _total_bytes() -> int:
    return sum(copy.stamp.size for copy in _copies.values())
