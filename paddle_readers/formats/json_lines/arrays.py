"""A JSON array of any size, cut into its entries without parsing them."""

from __future__ import annotations

import codecs
import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from paddle_readers.errors import FormatError
from paddle_readers.formats.inflating import is_packed, open_bytes
from paddle_readers.formats.json_lines.records import Records
from paddle_readers.formats.marks import Mark, Piece
from paddle_readers.formats.text.lines import BLOCK_BYTES, MAX_LINE_BYTES, TextFile, count_line_ends
from paddle_readers.randomness import Indices

_SIGNS = bytes(code in b'"[]{},\n' for code in range(256))
_STEPS = np.array([(code in b"[{") - (code in b"]}") for code in range(256)], np.int8)
_OPENING = re.compile(rb"(?:\xef\xbb\xbf)?\s*\[")
_LINE = 1 << 32  # A mark has one number, which holds both the line's and the record's.
_DEEPEST = 10_000  # A record that is merely past the limit of nesting is a bad one, which can be skipped.


class _Entries(NamedTuple):
    """Where the commas or the bracket after some entries are, and how many line ends come before each entry."""

    ends: Indices
    lines: Indices
    is_closed: bool
    fault: str | None


def array_records(piece: Piece[TextFile], encoding: str, size: int) -> Iterator[Records]:
    """Yield the entries in a piece of a file that starts with ``[``, about ``size`` bytes at a time."""
    path, start = piece.part.path, piece.start or Mark(0, _LINE + 1)
    offset, (line, number) = start.offset, divmod(start.number, _LINE)
    _, stop = span = piece.span
    is_stored = codecs.lookup(encoding).name in ("utf-8", "utf-8-sig", "ascii")
    text, is_open, is_closed, mark = b"", piece.start is not None, False, None
    with open_bytes(path, [span] if size >= BLOCK_BYTES else []) as file:
        size = min(size, piece.spacing or size)
        has_marks = bool(piece.spacing) and is_stored and not is_packed(file)
        if offset:
            file.seek(offset)
        decode = codecs.getincrementaldecoder(encoding)("paddle_readers.mark").decode
        # A long record is read in doubling steps, since all of it is searched again after each.
        while more := file.read(min(max(size, len(text)), stop - file.tell())):
            text += more if is_stored else decode(more).encode("utf-8", "surrogateescape")
            if not is_open and (opening := _OPENING.match(text)):
                is_open, offset, line, text = (
                    True,
                    opening.end(),
                    1 + count_line_ends(opening[0]),
                    text[opening.end() :],
                )
            if is_open and not is_closed:
                ends, lines, is_closed, fault = _entries(text)
                if len(ends):
                    whole, text = text[: ends[-1] + 1], text[ends[-1] + 1 :]
                    yield Records(path, _on_lines(whole, ends), number, mark, lines[:-1] + line)
                    offset, number = offset + len(whole), number + len(ends)
                    lines, line = lines - count_line_ends(whole), line + count_line_ends(whole)
                    mark = Mark(offset, line * _LINE + number) if has_marks else None
                if fault:
                    raise FormatError(f"record {number}: {fault}", path, line + int(lines[-1]))
            if is_closed:
                if rest := text.strip(b" \t\r\n\x1a"):
                    reason = f"{rest[:40]!r} follows the end of the array. Write one array, or one object on each line."
                    raise FormatError(reason, path, line + count_line_ends(text[: text.index(rest[:1])]))
                line, text = line + count_line_ends(text), b""
    if not is_closed and (text or not piece.stop):
        line += count_line_ends(text[: len(text) - len(text.lstrip())])
        reason = f"record {number}: the array is cut short here, or a bracket is not closed. Copy or mend the file."
        raise FormatError(reason, path, line)


def _entries(text: bytes) -> _Entries:
    """Find the whole entries in some text that starts with one. ``lines`` has one more, for what follows them."""
    plain = text.replace(b"\\\\", b"..").replace(b'\\"', b"..") if b"\\" in text else text
    plain = plain.replace(b"\r\n", b" \n").replace(b"\r", b"\n") if b"\r" in plain else plain
    places = np.flatnonzero(np.frombuffer(plain.translate(_SIGNS), bool))
    signs = np.frombuffer(plain, np.uint8)[places]
    is_feed, is_quoted = signs == ord("\n"), np.logical_xor.accumulate(signs == ord('"'))
    levels = np.cumsum(_STEPS[signs] * ~is_quoted, dtype=np.int32)
    is_end = (signs == ord(",")) & (levels == 0) & ~is_quoted
    is_closed, fault = False, None
    if len(stops := np.flatnonzero((levels < 0) | (levels > _DEEPEST) | (is_feed & is_quoted))):
        stop = stops[0]
        is_end[stop:] = False
        is_end[stop] = is_closed = bool(signs[stop] == ord("]"))
        faults = {ord("\n"): "a quote is not closed on its line", ord("}"): "a brace closes that was not opened"}
        fault = None if is_closed else faults.get(signs[stop], "its nesting is far past the limit") + ". Mend it."
    ends = np.flatnonzero(is_end)
    sizes = np.diff(places[ends], prepend=-1, append=[] if len(stops) else len(text))
    if len(too_long := np.flatnonzero(sizes > MAX_LINE_BYTES)):
        ends, is_closed = ends[: too_long[0]], False
        fault = f"it is longer than the limit of {MAX_LINE_BYTES >> 20} MiB. Is a bracket not closed?"
    others = np.append(np.flatnonzero(~is_feed), len(signs))
    firsts = np.searchsorted(others, np.append(0, ends + 1))
    return _Entries(places[ends], others[firsts] - firsts, is_closed, fault)


def _on_lines(text: bytes, ends: Indices) -> bytes:
    flat = bytearray(text.replace(b"\n", b" ").replace(b"\r", b" "))
    np.frombuffer(flat, np.uint8)[ends] = ord("\n")
    return b"\n".join([entry.strip(b" \t") for entry in bytes(flat).split(b"\n")])
