"""Lines to rows of cells. This is the definition; ``arrow`` is a faster way to the same result."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from paddle_readers.formats.text.lines import MAX_LINE_BYTES, Block, count_line_ends, split_lines

WHITESPACE = r"\s+"
"""The delimiter of tables whose columns are lined up with any number of spaces and tabs."""

_LINE = re.compile(r"([^\r\n]*)(?:\r\n?|\n|\Z)")
QUOTED = re.compile(r'"([^"]*(?:""[^"]*)*)"(?!")')
QUOTING_ADVICE = "Mend the quotes, or pass use_quote_delim=False if they are ordinary characters."


class Row(NamedTuple):
    """The cells of one record and the line on which it starts; ``fault`` says why it could not be split."""

    line: int
    cells: list[str]
    fault: str | None = None

    @property
    def extent(self) -> int:
        """The number of cells up to the last that is not blank."""
        count = len(self.cells)
        while count and not self.cells[count - 1].strip(" \t"):
            count -= 1
        return count

    @property
    def last_line(self) -> int:
        """The line on which the record ends."""
        return self.line + len(re.findall(r"\r\n?|\n", " ".join(self.cells)))


class _BadQuotes(Exception):
    def __init__(self, fault: str, is_open: bool) -> None:
        self.fault, self.is_open = fault, is_open


@dataclass(frozen=True)
class Dialect:
    """How cells are separated, whether double quotes protect them, and whether a space follows each delimiter.

    >>> Dialect(";").split(Block(b'a;"b;c"\\n\\n1;2', line=1), is_last=True)[0]
    [Row(line=1, cells=['a', 'b;c'], fault=None), Row(line=3, cells=['1', '2'], fault=None)]
    """

    delimiter: str
    quoted: bool = True
    spaced: bool = False

    def rows(self, blocks: Iterable[Block]) -> Iterator[Row]:
        """Yield the rows of a whole file."""
        rest = Block(b"", 1)
        for block in blocks:
            rows, rest = self.split(rest + block, is_last=False)
            yield from rows
        yield from self.split(rest, is_last=True)[0]

    def sample(self, head: Block) -> list[Row]:
        """Return the rows that are not blank among a file's first lines, which may end within a row."""
        rows, rest = self.split(head, is_last=False)
        if 2 * len(rest.data) > len(head.data):  # More likely a stray quote than so long a cell.
            rows += self.split(rest, is_last=True)[0]
        return [row for row in rows if row.extent]

    def split(self, block: Block, is_last: bool, first_only: bool = False) -> tuple[list[Row], Block]:
        """Return the rows of a block, less empty lines, and the start of a row that goes on in the next block.

        With ``first_only``, the lines below a first row with quotes are left unread.
        """
        text = block.text
        if not (self.quoted and '"' in text):
            numbered = enumerate(split_lines(text), block.line)
            return [Row(number, self._cells(line)) for number, line in numbered if line.strip(" ")], Block(b"", 0)
        rows: list[Row] = []
        position, number = 0, block.line
        while position < len(text) and not (first_only and rows) and (line := _LINE.match(text, position)):
            end = line.end()
            if '"' in line[1]:
                try:
                    cells, end = self._quoted_cells(text, position)
                    rows.append(Row(number, cells))
                except _BadQuotes as error:
                    if error.is_open and not is_last and len(text) - position <= MAX_LINE_BYTES:
                        break
                    # Only this line is given up, so that a stray quote does not swallow the rows below it.
                    rows.append(Row(number, self._cells(line[1]), f"{error.fault}: {line[1][:60]!r}. {QUOTING_ADVICE}"))
            elif line[1].strip(" "):
                rows.append(Row(number, self._cells(line[1])))
            number += 1 if end == line.end() else count_line_ends(text[position:end].encode("ascii", "replace"))
            position = end
        return rows, Block(text[position:].encode("utf-8", "surrogateescape"), number)

    def joined(self, cells: Iterable[str]) -> str:
        """Return cells much as they were typed, for an error message."""
        return (" " if self.delimiter == WHITESPACE else self.delimiter).join(cells)

    def _cells(self, line: str) -> list[str]:
        if self.delimiter == WHITESPACE:
            return re.split("[ \t]+", line.strip(" \t"))
        return (line.replace(f"{self.delimiter} ", self.delimiter) if self.spaced else line).split(self.delimiter)

    def _quoted_cells(self, text: str, position: int) -> tuple[list[str], int]:
        """Return the cells of the row that starts at ``position``, and where the next row starts."""
        opening, closing, plain = self._patterns
        cells: list[str] = []
        while True:
            if start := opening.match(text, position):
                if not (cell := QUOTED.match(text, start.end())):
                    raise _BadQuotes(f"the quote that opens column {len(cells)} is never closed", is_open=True)
                if not (end := closing.match(text, cell.end())):
                    raise _BadQuotes(f"the quotes in column {len(cells)} do not enclose the whole cell", is_open=False)
                cells.append(cell[1].replace('""', '"'))
            elif end := plain.match(text, position):
                cells.append(end["cell"])
            if end is None or end["delimiter"] is None:
                return cells, len(text) if end is None else end.end()
            position = end.end()

    @cached_property
    def _patterns(self) -> tuple[re.Pattern[str], ...]:
        """What may come before a quoted cell, what ends one, and a whole cell without quotes."""
        # Banks add a tab to a cell, so that a spreadsheet leaves its digits alone.
        blanks = " \t".replace(self.delimiter, "") if len(self.delimiter) == 1 else " "
        delimiter, padding, indent = re.escape(self.delimiter), "" if self.delimiter == " " else f"[{blanks}]*", ""
        if self.delimiter == WHITESPACE:
            delimiter, padding, indent = r"[ \t]+", r"[ \t]*", r"[ \t]*"
        end = rf"(?:{indent}(?:\r\n?|\n|\Z)|(?P<delimiter>{delimiter}{' ?' * self.spaced}))"
        patterns = f'{padding}(?=")', f"{padding and padding + '?'}{end}", rf"{indent}(?P<cell>[^\r\n]*?){end}"
        return tuple(map(re.compile, patterns))
