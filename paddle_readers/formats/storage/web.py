"""Single requests to an HTTP server, on fsspec's session.

fsspec's own methods take a whole file for the range that was asked, and a failing server for a missing file.
"""

from __future__ import annotations

import html
import re
from collections.abc import AsyncIterable, AsyncIterator
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import quote, unquote, urljoin, urlsplit

import aiohttp
import yarl
from fsspec.asyn import sync

from paddle_readers.errors import StorageError
from paddle_readers.formats.storage import stores
from paddle_readers.formats.storage.copies import kept_copy, lock_for, new_copy
from paddle_readers.formats.storage.locations import Stamp
from paddle_readers.formats.storage.transfers import Entries, Transfer

_MOST_PAGE_BYTES = 256 << 20
_LINK = re.compile(r"""<a\s[^>]*?href=(?:"([^"]*)"|'([^']*)')""", re.IGNORECASE)
_AS_WRITTEN = "%/?:@!$&'()*+,;=[]"


class WebStore(stores.Store):
    """A folder is a page of links, as nginx, Apache and ``python -m http.server`` make them."""

    def with_defaults(self, options: dict[str, Any]) -> dict[str, Any]:
        timeout = aiohttp.ClientTimeout(sock_connect=stores.TIMEOUT, sock_read=stores.TIMEOUT)
        client = {"timeout": timeout, **(options.get("client_kwargs") or {}), "auto_decompress": False}
        return {**options, "client_kwargs": client}

    def stamp(self) -> Stamp | None:
        transfer = Transfer(self.url, 0, 1)  # A URL that is signed for GET refuses HEAD.
        try:
            sync(self.fs.loop, self._get, transfer, False)
        except IsADirectoryError:
            return None
        return transfer.stamp

    def entries(self, deep: bool) -> Entries:
        base, page = sync(self.fs.loop, self._page)
        entries, folder = Entries(), urlsplit(base)
        for link in _LINK.findall(page):
            target = urlsplit(urljoin(base, html.unescape("".join(link))))
            parent, _, name = unquote(target.path).removesuffix("/").rpartition("/")
            if name and (target.netloc, parent) == (folder.netloc, unquote(folder.path).removesuffix("/")):
                if target.path.endswith("/"):
                    entries.folders.add(name)
                else:
                    entries.files[name] = None
        return entries

    def get(self, transfer: Transfer) -> None:
        sync(self.fs.loop, self._get, transfer, True)

    async def _page(self) -> tuple[str, str]:
        async with self._answer("/", None) as answer:
            if answer.content_type != "text/html":
                raise FileNotFoundError
            page = bytearray()
            async for data in self._body(answer):
                page += data
                if len(page) > _MOST_PAGE_BYTES:
                    raise self._refusal(f"lists this folder on a page of over {_MOST_PAGE_BYTES >> 20} MiB")
            return str(answer.url), page.decode(errors="replace")

    async def _get(self, transfer: Transfer, wants_bytes: bool) -> None:
        if copy := kept_copy(self.url, transfer.stamp):
            copy.complete(transfer)
            return
        async with self._answer("", transfer.range) as answer:
            version = answer.headers.get("ETag") or answer.headers.get("Last-Modified")
            extent = answer.headers.get("Content-Range", "")
            if answer.status == 416:  # It starts at or past the end.
                size = int(extent.rpartition("/")[2] or 0)
                stamp = transfer.stamp if transfer.stamp and transfer.stamp.size == size else None
                transfer.begin(stamp or self.url.stamp(size, None), transfer.position)
            elif answer.status == 206 and (found := stores.parse_range(None if "*" in extent else extent)):
                transfer.begin(self.url.stamp(found[1], version), found[0])
                await _receive(answer.content.iter_any(), transfer)
            elif answer.status == 206:
                raise self._refusal("does not tell the file's size")
            elif answer.content_length is not None and not transfer.start:
                transfer.begin(self.url.stamp(answer.content_length, version), 0)
                if wants_bytes:
                    await _receive(answer.content.iter_any(), transfer)
            elif transfer.range is None:
                data = b"".join([piece async for piece in self._body(answer)])
                transfer.begin(self.url.stamp(len(data), version), 0)
                transfer.add(data)
            else:
                await self._get_from_copy(answer, version, transfer)

    async def _get_from_copy(self, answer: aiohttp.ClientResponse, version: str | None, transfer: Transfer) -> None:
        """The server sends the whole file, though only a part was asked for, or without telling its size first."""
        stamp = transfer.stamp
        if answer.content_length is not None and version:
            transfer.begin(stamp := self.url.stamp(answer.content_length, version), transfer.position)
        async with lock_for(self.url):
            copy = kept_copy(self.url, stamp) or await new_copy(self.url, version, self._body(answer))
        copy.complete(transfer)

    def _body(self, answer: aiohttp.ClientResponse) -> AsyncIterable[bytes]:
        if answer.content_length is None and "chunked" not in answer.headers.get("Transfer-Encoding", ""):
            raise self._refusal("tells no length, so a dropped connection would pass for the end")
        return answer.content.iter_any()

    @asynccontextmanager
    async def _answer(self, ending: str, wanted: str | None) -> AsyncIterator[aiohttp.ClientResponse]:
        url = self.url
        target = quote(
            f"/{'/'.join(url.segments)}".rstrip("/") + ending + f"?{url.query}" * bool(url.query), _AS_WRITTEN
        )
        user = quote(url.user, "%:@")  # A password may be written with / or #.
        address = yarl.URL(f"{url.scheme}://{user}{url.host}").join(yarl.URL(target, encoded=True))
        headers = {**self.fs.kwargs.get("headers", {}), "Accept-Encoding": "identity"}
        options = {**self.fs.kwargs, "headers": headers | ({"Range": wanted} if wanted else {})}
        async with (await self.fs.set_session()).get(address, **options) as answer:
            is_page = answer.content_type == "text/html" or answer.status in (403, 404)
            if is_page and not ending and answer.url.path.endswith("/"):
                raise IsADirectoryError
            if answer.status in (404, 410):
                raise FileNotFoundError
            if answer.status not in (200, 206, 416):
                is_passing = answer.status in (408, 429) or answer.status >= 500
                kind = ConnectionError if is_passing else PermissionError if answer.status in (401, 403) else ValueError
                raise kind(f"HTTP status {answer.status}")
            yield answer

    def _refusal(self, fault: str) -> StorageError:
        return StorageError(f"{self.url}: the server {fault}. Download the file first, or use another server.")


async def _receive(pieces: AsyncIterable[bytes], transfer: Transfer) -> None:
    """Hang up on a server that sends more than was asked for."""
    async for data in pieces:
        wanted = transfer.end - transfer.position
        transfer.add(data[:wanted])
        if len(data) > wanted:
            return
