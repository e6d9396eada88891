"""A file at a URL as one that can seek, with the bytes that will be needed next already on their way."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, wait
from contextlib import contextmanager
from functools import partial
from itertools import islice
from typing import TypeVar

from paddle_readers.errors import StorageError
from paddle_readers.formats.storage.locations import Location, Stamp, Url
from paddle_readers.formats.storage.remote import fetch, start_call
from paddle_readers.formats.storage.transfers import END, Transfer, changed
from paddle_readers.formats.storage.windows import Seekable

Result = TypeVar("Result")
Span = tuple[int, int]
"""The start and the stop of some bytes that will be read in order."""

WHOLE: Sequence[Span] = ((0, END),)
LEAST_BYTES = 8 << 10

_REQUEST_BYTES, _AHEAD_BYTES, _KEPT_BYTES = 4 << 20, 16 << 20, 24 << 20
_MOST_AHEAD, _MOST_KEPT, _FILES_AHEAD = 16, 64, 8


class Download:
    """The pieces of one version of a file that were asked for lately. ``spans`` are fetched before they are read."""

    def __init__(self, url: Url, spans: Sequence[Span] = (), stamp: Stamp | None = None) -> None:
        self.url, self.spans, self._stamp = url, sorted(spans), stamp
        self._pieces: dict[Span, Future[Transfer]] = {}  # The one that was used last comes last.
        self._lock = threading.RLock()

    @property
    def stamp(self) -> Stamp:
        while self._stamp is None:
            self.at(self.spans[0][0] if self.spans else 0, 1)
        return self._stamp

    def start(self) -> list[Future[Transfer]]:
        """Ask for the first piece, unless that was done, and return what has been asked for now."""
        with self._lock:
            if not self.spans or self._pieces:
                return []
            self._ask(*self.spans[0], 1)
            return list(self._pieces.values())

    def at(self, position: int, count: int, further: int = 0) -> memoryview:
        """Return some bytes from a position on, of which ``count`` are wanted now and ``further`` may be next."""
        with self._lock:
            if position >= self._end:
                return memoryview(b"")
            if self._holding(position) is None:
                planned = next((stop for start, stop in self.spans if start <= position < stop), None)
                self._ask(position, planned or position + max(count + further, LEAST_BYTES), 1)
            span = self._holding(position) or (0, 0)
            piece = self._pieces[span] = self._pieces.pop(span)
            transfer = piece.result()
            if self._stamp not in (None, transfer.stamp):
                raise changed(self.url)
            self._stamp = transfer.stamp
            self._read_ahead(position, count + further)
            return memoryview(transfer.data())[position - transfer.start :]

    @property
    def _end(self) -> int:
        return END if self._stamp is None else self._stamp.size

    def _holding(self, position: int) -> Span | None:
        return next((span for span in reversed(self._pieces) if span[0] <= position < span[1]), None)

    def _read_ahead(self, position: int, count: int) -> None:
        following = [(max(start, position), stop) for start, stop in self.spans if stop > position]
        is_planned = bool(following) and following[0][0] == position
        budget = _AHEAD_BYTES
        for start, stop in following[:_MOST_AHEAD] if is_planned else [(position, position + count)]:
            self._ask(start, stop, budget)
            budget -= stop - start

    def _ask(self, start: int, stop: int, budget: int) -> None:
        """Ask for those missing pieces of a span that begin within ``budget`` bytes."""
        stop, limit = min(stop, self._end), start + budget
        while start < min(stop, limit):
            if (span := self._holding(start)) is None:
                later = [other for other, _ in self._pieces if other > start]
                span = start, min(stop, start + _REQUEST_BYTES, *later)
                self._pieces[span] = start_call(partial(fetch, self.url, *span, self._stamp))
                while len(self._pieces) > _MOST_KEPT or sum(b - a for a, b in self._pieces) > _KEPT_BYTES:
                    del self._pieces[next(iter(self._pieces))]
            start = span[1]


class RemoteFile(Seekable):
    """Without spans, it reads as far ahead as it has been read without a jump, so a probe stays small."""

    def __init__(self, download: Download) -> None:
        self._download, self._run = download, 0
        self._rest, self._rest_start = memoryview(b""), 0
        self._failure: StorageError | None = None

    @property
    def size(self) -> int:
        return self.stamp.size

    @property
    def stamp(self) -> Stamp:
        with self._noting_failure():
            return self._download.stamp

    def read_at(self, position: int, count: int) -> memoryview:
        self._run = self._run if position == self._rest_start else 0
        if position != self._rest_start or not self._rest:
            with self._noting_failure():
                self._rest = self._download.at(position, count, 0 if self._download.spans else self._run)
        data, self._rest = self._rest[:count], self._rest[count:]
        self._rest_start, self._run = position + len(data), self._run + len(data)
        return data

    def close(self) -> None:
        """Raise a server's failure once more, since h5py and zipfile turn it into complaints about the file."""
        super().close()
        failure, self._failure = self._failure, None
        if failure is not None:
            raise failure

    @contextmanager
    def _noting_failure(self) -> Iterator[None]:
        try:
            yield
        except StorageError as failure:
            self._failure = failure
            raise


class _Plan:
    """Files in the order in which they will be read. Opening one starts the next few, and lets earlier ones go."""

    def __init__(self, files: Iterable[tuple[Url, Sequence[Span]]]) -> None:
        self._files = list(files)
        self._places = {url: place for place, (url, _) in reversed(list(enumerate(self._files)))}
        self._downloads: dict[int, Download] = {}

    def open(self, url: Url) -> Download | None:
        if (place := self._places.get(url)) is None:
            return None
        places = range(place, min(place + _FILES_AHEAD + 1, len(self._files)))
        self._downloads = downloads = {at: self._downloads.get(at) or Download(*self._files[at]) for at in places}
        wait(downloads[place].start())  # The bytes that are needed first have the network to themselves.
        for download in downloads.values():
            download.start()
        return downloads[place]


_here = threading.local()
if hasattr(os, "register_at_fork"):  # The threads that fetch are not copied.
    os.register_at_fork(after_in_child=lambda: vars(_here).clear())


def download_of(url: Url, spans: Sequence[Span], stamp: Stamp | None) -> Download:
    """Return the download that was begun for a file, or a new one."""
    plan = getattr(_here, "plan", None)
    return (plan.open(url) if plan and stamp is None else None) or Download(url, spans, stamp)


@contextmanager
def _following(plan: _Plan) -> Iterator[None]:
    earlier, _here.plan = getattr(_here, "plan", None), plan
    try:
        yield
    finally:
        _here.plan = earlier


def reading_ahead(results: Iterable[Result], files: Iterable[tuple[Location, Sequence[Span]]]) -> Iterator[Result]:
    """Yield the results of a generator that reads these spans of these files, in this order."""
    plan, iterator = _Plan((file, spans) for file, spans in files if isinstance(file, Url)), iter(results)
    while True:
        with _following(plan):
            step = list(islice(iterator, 1))
        if not step:
            return
        yield step.pop()
