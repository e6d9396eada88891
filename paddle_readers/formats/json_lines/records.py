"""Some records as text, and what each means by the rules of Python's parser."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.annotations.json_values import require_nesting
from paddle_readers.formats.marks import Mark
from paddle_readers.formats.storage import Location
from paddle_readers.formats.text.lines import UNDECODABLE
from paddle_readers.randomness import Indices

MAX_NESTING = 64

Record = dict[str, Any]


@dataclass(frozen=True)
class Records:
    """UTF-8 with a record, or nothing, on each line. Reading could begin at ``mark``, before them.

    The first has the number ``first``. That is its line, unless they are the entries of an array, which has ``lines``.
    """

    file: Location
    data: bytes
    first: int
    mark: Mark | None = None
    lines: Indices | None = None

    def parsed(self) -> Iterator[tuple[int, Record | FormatError]]:
        """Yield each record's number, and the record or what is wrong with it."""
        for number, text in enumerate(self.data.decode("utf-8", "surrogateescape").split("\n"), self.first):
            if text := text.strip(" \t").removeprefix("\ufeff"):  # Files that were joined keep their marks.
                try:
                    yield number, _record(text)
                except DataError as error:
                    yield number, self.error(number, str(error))

    def error(self, number: int, reason: str) -> FormatError:
        """Return the error for one record."""
        if self.lines is None:
            return FormatError(reason, self.file, number)
        return FormatError(f"record {number}: {reason}", self.file, int(self.lines[number - self.first]))

    def numbers_if_plain(self) -> Indices | None:
        """Return the records' numbers, if each line is empty or has braces at both ends.

        Then no value runs on into the next line, since inside one a comma would have to come between ``}`` and ``{``.
        """
        codes = np.frombuffer(self.data, np.uint8)
        ends = np.append(np.flatnonzero(codes == ord("\n")), len(codes))
        starts = np.append(0, ends[:-1] + 1)
        filled = np.flatnonzero(starts < ends)
        is_plain = (codes[starts[filled]] == ord("{")).all() and (codes[ends[filled] - 1] == ord("}")).all()
        return filled + self.first if is_plain else None


def _record(text: str) -> Record:
    if not text.isascii() and UNDECODABLE.search(text):
        shown = UNDECODABLE.sub("\ufffd", text[:60])
        raise DataError(f"{shown!r} is not in the file's encoding. Mend it, or pass encoding= (such as 'gbk').")
    if len(text) > MAX_NESTING:
        require_nesting(text, MAX_NESTING)
    try:
        value = _DECODER.decode(text)
    except json.JSONDecodeError as error:
        if error.pos >= len(text) or error.msg.startswith("Unterminated"):
            reason = f"the record is cut short after {text[-40:]!r}. Each must be whole, and on one line."
        else:
            near = text[max(error.pos - 20, 0) : error.pos + 20]
            reason = f"this is not valid JSON ({error.msg}) at character {error.pos + 1}, near {near!r}. Mend it."
        raise DataError(reason) from None
    except DataError:
        raise
    except ValueError:
        raise DataError("it has a number with thousands of digits. Write that as text.") from None
    if type(value) is not dict:
        raise DataError(f'{text[:60]!r} is not a record. Each must be an object, such as {{"text": "..."}}.')
    return value


def _object(pairs: list[tuple[str, Any]]) -> Record:
    if len(made := dict(pairs)) < len(pairs):
        [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
        raise DataError(f"the key {key!r:.60} comes twice in one object. Delete one of them.")
    return made


_DECODER = json.JSONDecoder(object_pairs_hook=_object, strict=False)
