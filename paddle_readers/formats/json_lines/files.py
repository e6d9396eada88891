"""The records of a file in either layout."""

from __future__ import annotations

import re
from collections.abc import Generator

from paddle_readers.formats.inflating import open_bytes
from paddle_readers.formats.json_lines.arrays import array_records
from paddle_readers.formats.json_lines.records import Records
from paddle_readers.formats.marks import Piece
from paddle_readers.formats.text.encodings import encoding_of
from paddle_readers.formats.text.lines import BLOCK_BYTES, TextFile

SUFFIXES = (".jsonl", ".ndjson", ".json")

# A line such as [1, 2] at the top of JSON Lines is only a bad record.
_ARRAY = re.compile(r"\ufeff?\s*\[[ \t]*[{\]\r\n]")
_START_BYTES, _SAMPLE_BYTES = 1 << 10, 32 << 10
_NOT_ASCII = bytes(range(128, 256))


def records_of(piece: Piece[TextFile], size: int = BLOCK_BYTES) -> Generator[Records, None, None]:
    """Yield the records in a piece of a file, about ``size`` bytes at a time."""
    file = piece.part
    if encoding := _encoding_of_array(file):
        yield from array_records(piece, encoding, size)
        return
    for block in file.blocks_of(piece, size):
        data = block.data.replace(b"\r\n", b"\n").replace(b"\r", b"\n") if b"\r" in block.data else block.data
        yield Records(file.path, data, block.line, block.mark)


def _encoding_of_array(file: TextFile) -> str | None:
    """Return ``None`` for JSON Lines. An array may be one endless line, so only its start shows its encoding."""
    with open_bytes(file.path) as content:
        start = content.read(_START_BYTES)
        if not _ARRAY.match(start.decode(file.given_encoding or encoding_of(start), "replace")):
            return None
        if file.given_encoding:
            return file.given_encoding
        sample = start + content.read(_SAMPLE_BYTES)
    return file.encoding_by(sample.rstrip(_NOT_ASCII))  # Half a character would look like damage.
