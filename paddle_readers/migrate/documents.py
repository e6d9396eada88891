"""Scripts and notebooks: from bytes to cells, and back to the same bytes but for the edits."""

import codecs
import json
import re
import tokenize
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from paddle_readers.errors import FormatError
from paddle_readers.formats.text.encodings import encoding_of
from paddle_readers.migrate.cell import Cell

_JSON = json.JSONDecoder(strict=False)
_JSON_FILLER = re.compile(r"[\s,:]*")
_WIDE_MARKS = {codecs.BOM_UTF16_LE: "utf-16-le", codecs.BOM_UTF16_BE: "utf-16-be"}


@dataclass
class Document:
    """A file's text and the code cells in it."""

    text: str
    encoding: str
    encoding_is_valid: bool
    """Whether Python, or Jupyter, reads the file in that encoding."""
    cells: dict[tuple[int, int], Cell]
    """Each cell, under the span of `text` that holds it."""

    def render(self) -> bytes:
        """Give the file with its cells as they are now."""
        pieces, position = [], 0
        for (start, end), cell in self.cells.items():
            if cell.text != cell.original:
                is_script = cell.number is None
                pieces += [self.text[position:start], cell.text if is_script else self._dump(cell, start, end)]
                position = end
        return ("".join(pieces) + self.text[position:]).encode(self.encoding)

    def _dump(self, cell: Cell, start: int, end: int) -> str:
        """Write a cell's source as JSON in the layout of the old one, spelling each unchanged line as it was."""
        old = self.text[start:end]
        if old.startswith('"'):
            return self._quote(cell.text, old)
        spans = [span for _, span in _members(old, 0)]
        spelling = {_JSON.decode(old[a:b]): old[a:b] for a, b in spans}
        opening, closing = old[: spans[0][0]], old[spans[-1][1] :]
        separator = old[spans[0][1] : spans[1][0]] if len(spans) > 1 else "," + opening[1:]
        lines = [spelling.get(line) or self._quote(line, old) for line in cell.lines]
        return opening + separator.join(lines) + closing

    @staticmethod
    def _quote(text: str, like: str) -> str:
        return json.dumps(text, ensure_ascii=like.isascii())


def read_script(data: bytes) -> Document:
    """Read a Python file, as one cell."""
    try:
        declared, _ = tokenize.detect_encoding(iter(data.splitlines(keepends=True)).__next__)
    except SyntaxError:
        declared = "utf-8"
    text, start, encoding = _decode(data, declared.removesuffix("-sig"))
    return Document(text, encoding, encoding == declared.removesuffix("-sig"), {(start, len(text)): Cell(text[start:])})


def read_notebook(data: bytes) -> Document:
    """Read a Python notebook of format 3 or 4; one in another language has no cells."""
    text, start, encoding = _decode(data, "utf-8")
    try:
        notebook = _JSON.decode(text[start:])
        language = notebook.get("metadata", {}).get("kernelspec", {}).get("language") or "python"
        cells = dict(_code_cells(text, text.index("{"))) if "python" in language.lower() else {}
    except json.JSONDecodeError as error:
        raise FormatError(
            f"it is not valid JSON ({error.msg}); save it again from Jupyter", line=error.lineno
        ) from None
    except (AttributeError, KeyError, TypeError, RecursionError):
        raise FormatError("it is JSON, but not laid out as a notebook; save it again from Jupyter") from None
    return Document(text, encoding, encoding == "utf-8", cells)


def _decode(data: bytes, expected: str) -> tuple[str, int, str]:
    """Give the text, where it starts after a byte order mark, and an encoding that gives the same bytes back."""
    encoding = _WIDE_MARKS.get(data[:2], expected)
    if not _round_trips(data, encoding):
        encoding = encoding_of(data)  # The report names this guess.
    if not _round_trips(data, encoding):
        encoding = "latin-1"  # It keeps any byte as it is.
    text = data.decode(encoding)
    return text, int(text.startswith("\ufeff")), encoding


def _round_trips(data: bytes, encoding: str) -> bool:
    try:
        return data.decode(encoding).encode(encoding) == data
    except (UnicodeError, LookupError):
        return False


def _code_cells(text: str, root: int) -> Iterator[tuple[tuple[int, int], Cell]]:
    top = dict(_members(text, root))
    sheets = (
        [dict(_members(text, s)) for _, (s, _) in _members(text, top["worksheets"][0])]
        if "worksheets" in top
        else [top]
    )
    starts = [start for sheet in sheets for _, (start, _) in _members(text, sheet["cells"][0])]
    for number, start in enumerate(starts, 1):
        fields = dict(_members(text, start))
        span = fields.get("source") or fields.get("input")
        if span and _JSON.raw_decode(text, fields["cell_type"][0])[0] == "code":
            yield span, Cell("".join(_JSON.raw_decode(text, span[0])[0] or ""), number)


def _members(text: str, start: int) -> Iterator[tuple[Any, tuple[int, int]]]:
    """Give the key (`None` in an array) and the span of each value in the valid JSON container at `start`."""
    if text[start] not in "{[":
        raise TypeError("not a container")
    key, position = None, _skip_filler(text, start + 1)
    while text[position] not in "]}":
        if text[start] == "{":
            key, position = _JSON.raw_decode(text, position)
            position = _skip_filler(text, position)
        _, end = _JSON.raw_decode(text, position)
        yield key, (position, end)
        position = _skip_filler(text, end)


def _skip_filler(text: str, position: int) -> int:
    filler = _JSON_FILLER.match(text, position)
    return filler.end() if filler else position
