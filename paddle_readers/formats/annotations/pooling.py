"""The encodings of a dataset's many small files."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable, Iterator

from paddle_readers.errors import FormatError, StorageError
from paddle_readers.formats.storage import Root
from paddle_readers.formats.text.encodings import announced_encoding, encoding_of, sample_of

_LONG_CHARACTER = re.compile(rb"[\xe0-\xf4]")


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
        elif encoding := _shown(data) or declared(data):
            yield name, data, encoding
        else:
            samples[name] = sample_of([data])
    if samples:
        shared = announced_encoding(b"\n".join(dict.fromkeys(samples.values())), root.path_of(next(iter(samples))))
        yield from ((*again, shared) for again in root.each(content_of, samples))  # They may be too large to keep.


def _shown(data: bytes) -> str | None:
    """Return the kind of Unicode that a file is in. GBK can pass for UTF-8, but hardly for its longer characters."""
    found = encoding_of(data)
    is_in_doubt = found == "utf-8" and not data.isascii() and not _LONG_CHARACTER.search(data)
    return found if found.startswith("utf") and not is_in_doubt else None
