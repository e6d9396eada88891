"""The names of files: paths, and URLs that keep their credentials to themselves."""

from __future__ import annotations

import hashlib
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple
from urllib.parse import quote, unquote

from paddle_readers.errors import DataError, StrPath

StorageOptions = Mapping[str, Any] | None

_SCHEME = re.compile(r"((?:\w+::)*[A-Za-z][\w+-]+)://")
_USER = re.compile(r"[^/?#]*@|[^/:@\[]+:(?!\d+/)[^@]*@")  # A secret key may hold a slash.
_SIGNING = re.compile(
    r"x-(amz|goog|oss|bce)-|(\w*(signature|token|accesskeyid)|authorization|expires|s(ig|e|t))=", re.I
)
_SQUEEZED = re.compile(r"(https?|s3a?|gc?s|oss|bos|hf|abfss?|az|s?ftp|memory):[/\\](?![/\\])")
_CLUTTER = {
    *("__MACOSX", "__pycache__", "_SUCCESS", "@eaDir", "lost+found"),
    *("Thumbs.db", "desktop.ini", "$RECYCLE.BIN", "System Volume Information"),
}


class Stamp(NamedTuple):
    """A file's size, and something that changes when the file does."""

    size: int
    version: object


@dataclass(frozen=True, eq=False, repr=False)
class Url:
    """A file or folder at a URL, with those members of ``Path`` that touch no disk. ``str`` shows no credentials.

    >>> url = location_of("https://ann:secret@example.com/pets/train.txt?token=1")
    >>> str(url.parent / "cat/1.jpg"), url.suffix
    ('https://example.com/pets/cat/1.jpg', '.txt')
    """

    scheme: str
    host: str
    segments: tuple[str, ...]  # As they are written, which for HTTP is with escapes.
    user: str = ""
    query: str = ""
    options: Mapping[str, Any] = field(default_factory=dict)
    is_found: bool = False  # It was seen to exist, so no further request need ask.

    def __str__(self) -> str:
        return self.written()

    def __fspath__(self) -> str:
        return self.written()

    def __repr__(self) -> str:
        return f"Url({self.written()!r})"

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Url) and (self._key, self.options) == (other._key, other.options)

    def __hash__(self) -> int:
        return hash(self._key)

    def __truediv__(self, name: str) -> Url:
        segments = [] if name.startswith("/") else list(self.segments)
        for part in name.split("/"):
            if part == "..":
                del segments[-1:]
            elif part not in ("", "."):
                segments.append(re.sub(r"[%?#+]", lambda char: quote(char[0]), part) if self.is_web else part)
        return replace(self, segments=tuple(segments), is_found=False)

    def written(self, user: str = "") -> str:
        """Return the URL without its query, and with ``user`` before the host."""
        hosts = () if self.scheme == "memory" else (user + self.host,)
        return f"{self.scheme}://{'/'.join((*hosts, *self.segments))}"

    def is_relative_to(self, folder: StrPath) -> bool:
        return folder in (self, *self.parents)

    @property
    def is_web(self) -> bool:
        return self.scheme in ("http", "https")

    @cached_property
    def inner(self) -> PurePosixPath:
        """The path from the top of the host or bucket."""
        return PurePosixPath("/", *(map(unquote, self.segments) if self.is_web else self.segments))

    @property
    def name(self) -> str:
        return self.inner.name

    @property
    def stem(self) -> str:
        return self.inner.stem

    @property
    def suffix(self) -> str:
        return self.inner.suffix

    @property
    def parts(self) -> tuple[str, ...]:
        return str(self / "/"), *self.inner.parts[1:]

    @property
    def parent(self) -> Url:
        return self / ".."

    @property
    def parents(self) -> list[Url]:
        return [self.parent, *self.parent.parents] if self.segments else []

    def stamp(self, size: int, version: object) -> Stamp:
        """Return a stamp that also tells ``get?id=1`` from ``get?id=2``, but not one signature from the next."""
        version = version if size else None  # A server that refuses the range of an empty file tells no version.
        choice = "&".join(part for part in self.query.split("&") if not _SIGNING.match(part))
        return Stamp(size, (version, hashlib.sha256(choice.encode()).hexdigest()) if choice else version)

    @cached_property
    def _key(self) -> tuple[object, ...]:
        return self.scheme, self.host, self.inner, self.user, self.query


Location = Path | Url
"""An absolute path or a URL. Either may lead into an archive, as ``pets.zip/cat/1.jpg`` does."""


def is_url(value: object) -> bool:
    """Tell whether a value is a ``Url``, or the text of one."""
    return isinstance(value, Url) or (isinstance(value, str) and _SCHEME.match(value) is not None)


def location_of(path: StrPath, storage_options: StorageOptions = None) -> Location:
    """Return what a path or a URL names, whether or not it exists, so that a later ``chdir`` does no harm."""
    if not isinstance(storage_options, Mapping | None):
        raise DataError(f"storage_options must be a dict, not a {type(storage_options).__name__}.")
    if isinstance(path, Url):
        return path
    if not isinstance(path, str) or not (start := _SCHEME.match(path)):
        if (squeezed := _SQUEEZED.match(os.fsdecode(path))) and not os.path.exists(path):
            raise DataError(f"A URL starts with {squeezed[1]}://. Pass it as a str: Path drops one of the slashes.")
        return Path(os.path.abspath(os.path.expanduser(path)))
    if start[1].lower() == "file":
        rest = path[start.end() :]
        return location_of(rest[1:] if os.path.splitdrive(rest[1:])[0].endswith(":") else rest)  # file:///C:/data
    if "::" in start[1] or re.search(r"::\w+://", path):
        raise DataError("URLs that are chained with :: are not read. Name a member as in s3://bucket/a.zip/train.csv.")
    url = _parsed(path, storage_options)
    if not url.is_web and any(map(_SIGNING.match, re.split("[?&]", path)[1:])):
        raise DataError(f"A signed URL starts with https://. With {url.scheme}://, pass the key in storage_options=.")
    return url


def without_credentials(text: str) -> str:
    """Return any text as it is, unless it is a URL."""
    return str(_parsed(text)) if is_url(text) else text


def _parsed(text: str, storage_options: StorageOptions = None) -> Url:
    scheme, _, rest = text.partition("://")
    scheme, user, query = scheme.lower(), "", ""
    is_web = scheme in ("http", "https")
    if (found := _USER.match(rest)) and (is_web or ":" in found[0]):  # Azure's container@account is no secret.
        user, rest = found[0], rest[found.end() :]
    if is_web:
        rest, _, query = rest.partition("#")[0].partition("?")
    host, _, rest = ("", "", rest) if scheme == "memory" else rest.partition("/")
    return Url(scheme, host, tuple(filter(None, rest.split("/"))), user, query, dict(storage_options or {}))


def with_options(value: Any, storage_options: StorageOptions) -> Any:
    """Return an argument as it is, unless it is a URL, which from here on carries its options."""
    return location_of(value, storage_options) if is_url(value) else value


def name_below(folder: Location, location: Location) -> str:
    """Return the name by which a folder holds something, with ``/`` between its parts."""
    return "/".join(location.parts[len(folder.parts) :])


def plain_suffix(path: Location) -> str:
    """Return a file's suffix in lower case, looking past ``.gz``."""
    return PurePosixPath(path.name.lower().removesuffix(".gz")).suffix


def is_clutter(name: str) -> bool:
    """Tell whether a file or folder is of the kind that systems and notebooks scatter about."""
    return name.startswith((".", "~$")) or name in _CLUTTER
