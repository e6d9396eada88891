"""Which encoding a text is in. chardet decides."""

from __future__ import annotations

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import chardet

from paddle_readers.errors import DataError, printable

_CERTAIN = ("utf-8", "utf-8-sig", "utf-16", "utf-32")  # The last three are told by a byte order mark.
_GUESSED = ("gb18030", "big5hkscs", "cp932", "cp949", "cp1251", "cp1252")
_UNMARKED = ("utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_CODECS = {None: "utf-8", "ascii": "utf-8", "big5hkscs": "cp950"}  # chardet has one name for every kind of Big5.

# A word with bytes beyond ASCII. A character's later bytes may look like @ to ~, or in GB18030 like digits.
_WORD = re.compile(rb"[A-Za-z]{0,20}[\x80-\xff](?:[\x80-\xff@-~ ]|[0-9][\x80-\xff][0-9])*")
_SAMPLE_BYTES, _MOST_WORDS, _STRIDE = 2048, 50_000, 1 << 13


def checked_encoding(encoding: str) -> str:
    """Return a user's encoding as it was given, if Python knows it."""
    try:
        "a".encode(encoding)
    except (LookupError, TypeError):
        raise DataError(f"encoding={encoding!r} is unknown. Use a name such as 'utf-8', 'gbk' or 'big5'.") from None
    return encoding


def encoding_of(data: bytes | bytearray) -> str:
    """Return the encoding of some text. Bytes that fit none count as UTF-8, so that decoding names the bad place.

    >>> encoding_of("姓名,年龄".encode()), encoding_of("姓名,年龄".encode("utf-16")), encoding_of("姓名".encode("gbk"))
    ('utf-8', 'utf-16', 'gb18030')
    """
    found = chardet.detect(
        _evidence(data),
        max_bytes=_SAMPLE_BYTES,
        include_encodings=("ascii", *_CERTAIN, *_GUESSED, *_UNMARKED),
        compat_names=False,
        no_match_encoding=None,
    )["encoding"]
    return _CODECS.get(found) or str(found)


def announced_encoding(data: bytes | bytearray, name: object) -> str:
    """Return ``encoding_of(data)``, with a warning about ``name`` if that is a guess."""
    encoding = encoding_of(data)
    if encoding not in _CERTAIN:
        text = " ".join(_evidence(data)[:200].decode(encoding, "ignore").split())[:40]
        warnings.warn(
            f"{printable(str(name))} is not UTF-8, and is read as {encoding}, which is a guess: {text!r}. "
            f"If that reads right, pass encoding={encoding!r} or save it as UTF-8. If not, pass the real encoding=, "
            "which is 'utf-8' for a damaged file of that kind.",
            stacklevel=1,  # Python shows a warning once for each place that gives it.
        )
    return encoding


def sample_of(texts: Iterable[bytes | bytearray]) -> bytes:
    """Return the first words that are not ASCII, each once. A table is mostly digits, which show no encoding."""
    words: dict[bytes, None] = {}
    size = 0
    for word in islice(chain.from_iterable(map(_words, texts)), _MOST_WORDS):
        size += 0 if word in words else len(word)
        words[word] = None
        if size >= _SAMPLE_BYTES:
            break
    return b"\n".join(words)


def _words(data: bytes | bytearray) -> Iterator[bytes]:
    end = 0
    for start in range(0, len(data), _STRIDE):
        while end < start + _STRIDE and not data[max(start, end) : start + _STRIDE].isascii():
            word = next(_WORD.finditer(data, max(start, end)))
            yield bytes(word[0]).rstrip()
            end = word.end()


def _evidence(data: bytes | bytearray) -> bytes:
    start = bytes(data[:_SAMPLE_BYTES])
    return start if b"\0" in start else sample_of([data])  # UTF-16 and UTF-32 are known by their zeros.
