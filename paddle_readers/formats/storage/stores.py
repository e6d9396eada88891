"""Single requests to fsspec's file systems. ``remote.py`` repeats those that fail."""

from __future__ import annotations

import os
from collections.abc import Mapping
from datetime import datetime
from typing import Any

import fsspec
import fsspec.asyn
import fsspec.utils

from paddle_readers.errors import StorageError
from paddle_readers.formats.storage.locations import Stamp, Url
from paddle_readers.formats.storage.transfers import Entries, Transfer

TIMEOUT = 15.0
"""The seconds for which a server may be silent."""

_VERSIONS = ("ETag", "etag", "generation", "blob_id", "sha", "mtime", "modify", "last_modified", "created")

# A forked process must keep what it inherits: closing a copy of a connection takes it out of the parent's event loop.
_kept: dict[object, Any] = {}
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=fsspec.asyn.reset_lock)


class Store:
    """The file system of a URL. It is made anew for each request, from fsspec's instance for this process."""

    def __init__(self, url: Url) -> None:
        self.url = url
        options = self.with_defaults({**fsspec.config.conf.get(url.scheme, {}), **url.options})
        fs, top = fsspec.core.url_to_fs((url / "/").written("" if url.is_web else url.user), **options)
        self.path = "/".join((top.rstrip("/"), *url.segments))
        # Threads can share an asynchronous one. An older fsspec would give each its own, with a client of 13 MB for S3.
        settings = fsspec.utils.tokenize(type(fs), fs.storage_args, fs.storage_options)
        self.fs = _kept.setdefault((os.getpid(), settings) if fs.async_impl else id(fs), fs)

    def with_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        return options

    def stamp(self) -> Stamp | None:
        """Return a file's stamp, or ``None`` for a folder."""
        self.fs.invalidate_cache()
        return self._stamp_in(self.fs.info(self.path))

    def entries(self, deep: bool) -> Entries:
        """Return what is directly in a folder, or the files at any depth."""
        self.fs.invalidate_cache()
        infos = self.fs.find(self.path, detail=True).values() if deep else self.fs.ls(self.path, detail=True)
        entries, length = Entries(), len(self.path.strip("/"))
        for info in infos:
            if name := info["name"].strip("/")[length:].lstrip("/"):
                if (stamp := self._stamp_in(info)) is None or info["name"].endswith("/"):
                    entries.folders.add(name)
                else:
                    entries.files[name] = stamp
        return entries

    def get(self, transfer: Transfer) -> None:
        """Add the bytes that a transfer lacks."""
        if transfer.stamp is None:
            transfer.begin(self._file_stamp(), transfer.position)
        data = b"" if transfer.is_done else self.fs.cat_file(self.path, start=transfer.position, end=transfer.end)
        transfer.begin(self._file_stamp(), transfer.position)
        transfer.add(data)

    def _file_stamp(self) -> Stamp:
        if (stamp := self.stamp()) is None:
            raise IsADirectoryError
        return stamp

    def _stamp_in(self, info: Mapping[str, Any]) -> Stamp | None:
        if info["type"] == "directory":
            return None
        if info["size"] is None:
            raise StorageError(f"{self.url}: its file system does not tell its size. Download it first.")
        version = next((info[key] for key in _VERSIONS if info.get(key)), None)
        return Stamp(info["size"], version.timestamp() if isinstance(version, datetime) else version)


class S3Store(Store):
    """S3 tells a file's size and version with every piece of it, which saves a request each time."""

    def __init__(self, url: Url) -> None:
        super().__init__(url)
        self.fs.retries = 1

    def with_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        config: dict[str, Any] = {"connect_timeout": TIMEOUT, "read_timeout": TIMEOUT, "max_pool_connections": 64}
        config |= {"retries": {"total_max_attempts": 1}, **(options.get("config_kwargs") or {})}
        return {**options, "use_listings_cache": False, "config_kwargs": config}

    def get(self, transfer: Transfer) -> None:
        bucket, key, version = self.fs.split_path(self.path)
        asked = {"Bucket": bucket, "Key": key, "Range": transfer.range, "VersionId": version}
        try:
            answer = self.fs.call_s3("get_object", **{k: v for k, v in asked.items() if v}, **self.fs.req_kw)
        except OSError as error:
            if "InvalidRange" not in str(error.__cause__):
                raise
            transfer.begin(self._file_stamp(), transfer.position)  # It starts at or past the end.
        else:
            fsspec.asyn.sync(self.fs.loop, _receive, answer, transfer)


async def _receive(answer: Mapping[str, Any], transfer: Transfer) -> None:
    try:
        start, size = parse_range(answer.get("ContentRange")) or (0, answer["ContentLength"])
        transfer.begin(Stamp(size, answer.get("ETag")), start)
        while data := await answer["Body"].read(1 << 22):
            transfer.add(data)
    finally:
        answer["Body"].close()


def parse_range(content_range: str | None) -> tuple[int, int] | None:
    """Return the first byte and the file's size in a header such as ``bytes 0-9/100``."""
    if not content_range:
        return None
    return int(content_range.split()[-1].partition("-")[0]), int(content_range.rpartition("/")[2])
