"""The encodings of a dataset's many small files."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from paddle_readers.errors import FormatError, StorageError
from paddle_readers.formats.encodings import detect_encoding, marked_encoding, sample_of
from paddle_readers.formats.storage import Root

_WIDE = re.compile("[^\0-\u07ff]")


def read_alike(
    root: Root,
    names: Iterable[str],
    read: Callable[[str], bytes],
    declared: Callable[[bytes], str | None],
) -> Iterator[tuple[str, bytes | OSError | FormatError, str]]:
    """Yield each file's name, its bytes or its error, and its encoding, in any order.

    One file has too few letters to show its encoding: 猫 in GBK is è in UTF-8. So those in doubt share one answer.
    """

    def content_of(name: str) -> tuple[str, bytes | OSError | FormatError]:
        try:
            return name, read(name)
        except StorageError:
            raise
        except (OSError, FormatError) as error:
            return name, error

    samples = {}
    for name, data in root.each(content_of, names):
        if not isinstance(data, bytes):
            yield name, data, "utf-8"
        elif encoding := marked_encoding(data) or ("utf-8" if _is_plainly_utf8(data) else declared(data)):
            yield name, data, encoding
        else:
            samples[name] = data[:1024] if b"\0" in data[:2] else sample_of([data])
    if samples:
        shared = detect_encoding(b"\n".join(dict.fromkeys(samples.values())), root.path_of(next(iter(samples))))
        yield from ((*again, shared) for again in root.each(content_of, samples))  # They may be too large to keep.


def _is_plainly_utf8(data: bytes) -> bool:
    """Other encodings can pass for UTF-8's characters of two bytes, but hardly for the longer ones."""
    try:
        return b"\0" not in data[:2] and (data.isascii() or bool(_WIDE.search(data.decode())))
    except UnicodeDecodeError:
        return False
