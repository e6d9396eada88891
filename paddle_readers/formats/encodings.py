"""Which encoding a text is in."""

from __future__ import annotations

import codecs
import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import chain, islice

import chardet

from paddle_readers.errors import DataError

ENCODINGS = (
    *("ascii", "utf-8", "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be"),
    *("gb18030", "big5hkscs", "cp932", "cp949", "cp1251", "cp1252"),
)

_CODECS = {None: "utf-8", "ascii": "utf-8", "big5hkscs": "cp950"}  # chardet has one name for every kind of Big5.
_MARKS = (  # UTF-32 first: its little-endian mark starts with that of UTF-16.
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8-sig"),
)
# Words with bytes beyond ASCII. A character's later bytes may look like @ to ~, or in GB18030 like digits.
_PHRASE = re.compile(rb"[\x80-\xff](?:[\x80-\xff@-~ ]|[0-9][\x80-\xff][0-9])*")
_LEAD_IN = re.compile(rb"[A-Za-z]*\Z")
_SAMPLE_BYTES = 2048
_MOST_PHRASES = 50_000
_STRIDE = 1 << 16


def checked_encoding(encoding: str) -> str:
    """Return a user's encoding as it was given, if Python knows it."""
    try:
        "a".encode(encoding)
    except (LookupError, TypeError):
        raise DataError(f"encoding={encoding!r} is unknown. Use a name such as 'utf-8', 'gbk' or 'big5'.") from None
    return encoding


def marked_encoding(start: bytes | bytearray) -> str | None:
    """Return the encoding that a byte order mark shows."""
    return next((encoding for mark, encoding in _MARKS if start.startswith(mark)), None)


def detect_encoding(data: bytes | bytearray, name: object) -> str:
    """Return the encoding of some text, with a warning about ``name`` unless it is UTF-8 or has a byte order mark.

    Bytes that fit no encoding count as UTF-8, so that whoever decodes them names the bad place.

    >>> detect_encoding("姓名,年龄".encode(), "a.csv"), detect_encoding("姓名,年龄".encode("utf-16"), "a.csv")
    ('utf-8', 'utf-16')
    """
    if marked := marked_encoding(data):
        return marked
    sample = data[:_SAMPLE_BYTES] if b"\0" in data[:_SAMPLE_BYTES] else sample_of([data])  # UTF-16 needs its zeros.
    found = chardet.detect(
        sample, max_bytes=_SAMPLE_BYTES, include_encodings=ENCODINGS, compat_names=False, no_match_encoding="utf-8"
    )["encoding"]
    encoding = _CODECS.get(found) or str(found)
    if encoding != "utf-8":
        text = " ".join(sample[:200].decode(encoding, "ignore").split())[:40]
        warnings.warn(
            f"{name} is not UTF-8, and is read as {encoding}, which is a guess: {text!r}. "
            f"If that reads right, pass encoding={encoding!r} or save it as UTF-8. If not, pass the real encoding=.",
            stacklevel=1,  # Python shows a warning once for each place that gives it.
        )
    return encoding


def sample_of(texts: Iterable[bytes | bytearray]) -> bytes:
    """Return the first phrases that are not ASCII, each once, and take no more of the texts than that needs."""
    phrases: dict[bytes, None] = {}
    size = 0
    for phrase in islice(chain.from_iterable(map(_phrases, texts)), _MOST_PHRASES):
        size += 0 if phrase in phrases else len(phrase)
        phrases[phrase] = None
        if size >= _SAMPLE_BYTES:
            break
    # One damaged byte would make chardet rule UTF-8 out. Left out here, it becomes an error in its own line.
    sound = [phrase for phrase in phrases if phrase.decode("utf-8", "ignore").encode() == phrase]
    return b"\n".join(sound if len(sound) >= 2 * (len(phrases) - len(sound)) else phrases)


def _phrases(data: bytes | bytearray) -> Iterator[bytes]:
    position = 0
    while stretch := data[position : position + _STRIDE]:
        if stretch.isascii() or (phrase := _PHRASE.search(data, position)) is None:
            position += _STRIDE
            continue
        lead_in = _LEAD_IN.search(data, max(position, phrase.start() - 20), phrase.start())
        yield bytes(data[(lead_in or phrase).start() : phrase.end()]).rstrip()
        position = phrase.end()
