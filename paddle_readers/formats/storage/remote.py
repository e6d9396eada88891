"""Requests about URLs, tried a few times. Their errors carry no credentials, and so no back end's own exception."""

from __future__ import annotations

import errno
import os
import re
import threading
import time
from collections import defaultdict, deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import TYPE_CHECKING, Any, TypeVar
from urllib.parse import unquote

from paddle_readers.errors import StorageError
from paddle_readers.formats.storage.locations import Stamp, Url, is_clutter
from paddle_readers.formats.storage.transfers import END, Entries, Transfer, changed

if TYPE_CHECKING:
    from paddle_readers.formats.storage.stores import Store

Item = TypeVar("Item")
Result = TypeVar("Result")

WAITS = (0.25, 1.0, 4.0)
"""The seconds before each further try."""

_THREADS = 16
_PROGRESS_BYTES = 64 << 10  # A try that brings this much does not count as a failure.
_MOST_DEPTH = 32
_MANY_IN_A_FOLDER, _MANY_IN_A_TREE = 16, 256  # From these counts on, a listing is quicker than asking for each file.
_ADDRESSES = ("endpoint", "endpoint_url", "region_name")  # The options that a message may show.
_PACKAGES = {"http": "aiohttp", "https": "aiohttp", "s3": "s3fs", "s3a": "s3fs", "gs": "gcsfs", "oss": "ossfs"}


class Denied(StorageError, PermissionError):
    """The server wants other credentials."""


@contextmanager
def passing_over(*kinds: type[Exception]) -> Iterator[None]:
    """Suppress the errors of a look for something optional, but not that of a server which fails."""
    try:
        yield
    except kinds as error:
        if isinstance(error, StorageError) and not isinstance(error, Denied):
            raise


def fetch(url: Url, start: int = 0, stop: int = END, stamp: Stamp | None = None) -> Transfer:
    """Return a range of a file, by default all of it. If ``stamp`` is given, the file must still have it."""
    transfer = Transfer(url, start, stop, stamp)

    def get(store: Store) -> None:
        store.get(transfer)
        if not transfer.is_done:
            raise ConnectionError("the answer was cut short")

    try:
        _tried(url, get, lambda: transfer.position)
    except FileNotFoundError:
        if transfer.stamp is None:
            raise
        raise changed(url) from None
    return transfer


def stamp_at(url: Url) -> Stamp | None:
    """Return a file's stamp, or ``None`` if there is no file."""
    try:
        return _tried(url, lambda store: store.stamp())
    except FileNotFoundError:
        return None


def stamps_at(urls: Sequence[Url]) -> list[Stamp | None]:
    """Return many stamps, from a listing where that tells them."""
    tops = defaultdict(list)
    known: dict[Url, Stamp | None] = {}
    for url in urls:
        if not url.is_web:
            tops[url / "/"].append(url)
    for top, group in tops.items():
        folders = {url.segments[:-1] for url in group}
        if len(group) >= (_MANY_IN_A_FOLDER if len(folders) == 1 else _MANY_IN_A_TREE):
            shared = os.path.commonprefix(list(folders))  # noqa: RUF071 (they are tuples of parts)
            if (entries := entries_at(top / "/".join(shared), deep=len(folders) > 1)) is not None:
                known |= {url: entries.files.get("/".join(url.segments[len(shared) :])) for url in group}
    others = [url for url in dict.fromkeys(urls) if url not in known]
    known |= zip(others, in_parallel(stamp_at, others), strict=True)
    return [known[url] for url in urls]


def entries_at(url: Url, deep: bool = False) -> Entries | None:
    """Return what is directly in a folder, or its files at any depth; ``None`` if it may not be listed."""
    try:
        entries = _tried(url, lambda store: store.entries(deep))
    except (FileNotFoundError, NotADirectoryError):
        return None if url.is_web else Entries()  # A web server may have the files, but no page that lists them.
    except Denied:
        return None
    if url.is_web and not (entries.files or entries.folders):
        return None
    return _with_pages_below(url, entries) if url.is_web and deep else entries


def files_at(url: Url) -> list[str]:
    """Return the files at any depth in a folder, which must allow that."""
    if (entries := entries_at(url, deep=True)) is None:
        _tried(url, lambda store: store.stamp())  # It raises if the folder is missing or forbidden.
        raise Denied(f"{url}: the server does not list this folder. Name the files, or pass a zip of them.")
    return list(entries.files)


def in_parallel(function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """Return a function's result for each item, waiting for several servers' answers at once."""
    if len(items) < 2:
        return list(map(function, items))
    results: list[Future[Result]] = [Future() for _ in items]
    waiting = iter(list(zip(results, items, strict=True)))

    def work() -> None:
        for result, item in waiting:
            _settle(result, partial(function, item))

    for _ in items[:_THREADS]:
        start_call(work)
    try:
        return [result.result() for result in results]
    finally:
        deque(waiting, maxlen=0)  # After an error, no more calls begin.


def start_call(call: Callable[[], Result]) -> Future[Result]:
    """Start a call on a daemon thread. A pool's thread would keep the program from ending while a server is silent."""
    result: Future[Result] = Future()
    threading.Thread(target=_settle, args=(result, call), name="paddle_readers-request", daemon=True).start()
    return result


def _settle(result: Future[Result], call: Callable[[], Result]) -> None:
    try:
        result.set_result(call())
    except BaseException as error:
        result.set_exception(error)


def _with_pages_below(url: Url, top: Entries) -> Entries:
    level, files = {"": top}, Entries().files
    for _ in range(_MOST_DEPTH):
        files |= {prefix + name: stamp for prefix, page in level.items() for name, stamp in page.files.items()}
        below = [f"{prefix}{name}/" for prefix, page in level.items() for name in page.folders if not is_clutter(name)]
        if not below:
            return Entries(files)
        level = dict(zip(below, in_parallel(_page, [url / prefix for prefix in below]), strict=True))
    raise StorageError(f"{url}: its folders are over {_MOST_DEPTH} deep. Does a link lead in a circle?")


def _page(url: Url) -> Entries:
    return _tried(url, lambda store: store.entries(False))


def _tried(url: Url, request: Callable[[Store], Result], progress: Callable[[], int] = int) -> Result:
    waits, reached = list(WAITS), progress()
    while True:
        try:
            return request(_store(url))
        except Exception as cause:  # Each back end has errors of its own.
            final, reason = _final_error(url, cause), _reason(url, cause)
        if final is not None:
            raise final
        if progress() >= reached + _PROGRESS_BYTES:
            waits, reached = list(WAITS), progress()
        elif waits:
            time.sleep(waits.pop(0))
        else:
            raise StorageError(f"{url} could not be read in {len(WAITS) + 1} tries ({reason}). Is its server working?")


def _store(url: Url) -> Store:
    """fsspec is imported only now, since most programs read no URL."""
    from paddle_readers.formats.storage import stores

    if url.is_web:
        from paddle_readers.formats.storage.web import WebStore

        return WebStore(url)
    return stores.S3Store(url) if url.scheme in ("s3", "s3a") else stores.Store(url)


def _final_error(url: Url, cause: Exception) -> Exception | None:
    """Return the error for a failure that another try would not mend."""
    kind_name = type(cause).__name__  # botocore need not be installed.
    for kind, code in ((FileNotFoundError, errno.ENOENT), (IsADirectoryError, errno.EISDIR)):
        if isinstance(cause, kind):
            return kind(code, os.strerror(code), str(url))
    if isinstance(cause, StorageError):
        return StorageError(str(cause))
    if isinstance(cause, OSError) and cause.errno == errno.ENOSPC:
        return StorageError(f"{url}: there is no room for a temporary copy of it. Set TMPDIR to a folder with room.")
    if isinstance(cause, ImportError):
        advice = f"Run: pip install {_PACKAGES[url.scheme]}" if url.scheme in _PACKAGES else str(cause)
        return StorageError(f"{url}: reading {url.scheme}:// needs another package. {advice}")
    if isinstance(cause, PermissionError) or kind_name == "NoCredentialsError":
        return Denied(f"{url}: access is denied ({_reason(url, cause)}). Pass valid credentials in storage_options=.")
    if isinstance(cause, TypeError | ValueError | NotImplementedError) or kind_name == "ParamValidationError":
        return StorageError(f"{url} cannot be read ({_reason(url, cause)}). Check the URL and storage_options=.")
    return None


def _reason(url: Url, cause: Exception) -> str:
    text = re.sub(r"(?<=://)[^/\s]*@|\?[^\s'\"]+", "", f"{type(cause).__name__}: {cause}".removesuffix(": "))
    written = [*re.split("[:@]", url.user), url.query, *_texts([url.options])]
    for secret in sorted({*written, *map(unquote, written)}, key=len, reverse=True):
        text = text.replace(secret, "***") if len(secret) > 3 else text
    return text


def _texts(values: Iterable[Any]) -> Iterator[str]:
    for value in values:
        if isinstance(value, str):
            yield from (value, *value.split())
        elif isinstance(value, Mapping):
            yield from _texts(item for name, item in value.items() if name not in _ADDRESSES)
        elif isinstance(value, list | tuple):
            yield from _texts(value)
