"""A piece of source that parses on its own, and edits to it that leave every other character alone."""

import ast
from bisect import bisect_right
from collections.abc import Iterable
from itertools import accumulate
from typing import Any, NamedTuple

from paddle_readers.migrate.parsing import lines_with_ends, parse_cell, parse_script


class Edit(NamedTuple):
    """Put `text` in place of the characters from `start` up to `end`."""

    start: int
    end: int
    text: str


class Cell:
    """A notebook's cell, numbered from 1, or a whole script, which has no number.

    One that does not parse has an empty `tree` and says why in `error`.
    """

    def __init__(self, text: str, number: int | None = None) -> None:
        self.original = text
        self.number = number
        self._history: list[list[tuple[int, int, Edit]]] = []  # Each edit, after the span of its new text.
        self._load(text)
        self._original_starts = self._starts

    def _load(self, text: str) -> None:
        self.text = text
        self.lines = lines_with_ends(text)
        self._starts = [0, *accumulate(map(len, self.lines))]
        self.error: SyntaxError | None = None
        try:
            self.tree, self.magic_lines = (parse_script(text), []) if self.number is None else parse_cell(text)
        except SyntaxError as error:
            self.tree, self.magic_lines, self.error = ast.Module([], []), [], error

    def apply(self, edits: Iterable[Edit]) -> None:
        """Make edits, those at one position in the order given; raise `SyntaxError` if they spoil the code."""
        ordered = sorted(edits, key=lambda edit: (edit.start, edit.end))
        pieces, placed, position, end = [], [], 0, 0
        for edit in ordered:
            if edit.start < position:
                raise SyntaxError("two rewrites overlap")
            pieces += [self.text[position : edit.start], edit.text]
            start = end + edit.start - position
            position, end = edit.end, start + len(edit.text)
            placed.append((start, end, edit))
        self._history.append(placed)
        self._load("".join(pieces) + self.text[position:])
        if self.error:
            raise self.error

    def span(self, node: Any) -> tuple[int, int]:
        """Give the offsets in `text` at which a node starts and ends."""
        return self._offset(node.lineno, node.col_offset), self._offset(node.end_lineno, node.end_col_offset)

    def line_start(self, line: int) -> int:
        """Give the offset of a line; that of the line after the last is the end of the text."""
        return self._starts[line - 1]

    def line_end(self, line: int) -> str:
        """Give the line end in use at a line, even if that is the last and has none."""
        nearest = self.lines[max(line - 2, 0) : line]
        return next((end for text in reversed(nearest) if (end := text[len(text.rstrip("\r\n")) :])), "\n")

    def indentation(self, statement: ast.stmt) -> str | None:
        """Give the blanks before a statement, or `None` if it does not begin its logical line."""
        line = statement.lineno
        before = self.text[self.line_start(line) : self.span(statement)[0]]
        previous = self.lines[line - 2].strip() if line > 1 else ""
        continued = previous.endswith("\\") and not previous.startswith("#")
        return None if before.strip() or continued else before

    def is_alone(self, statement: ast.stmt) -> bool:
        """Tell whether a statement shares its lines with comments at most."""
        after = self.text[self.span(statement)[1] : self.line_start(last_line(statement) + 1)].strip()
        return self.indentation(statement) is not None and (not after or after.startswith("#"))

    def original_line(self, line: int) -> int:
        """Give the number that a line had before any edit."""
        offset = self.line_start(line)
        for edits in reversed(self._history):
            offset = _offset_before(edits, offset)
        return bisect_right(self._original_starts, offset)

    def _offset(self, line: int, column: int) -> int:
        """Convert from the parser's columns, which count the bytes of UTF-8."""
        return self.line_start(line) + len(
            self.lines[line - 1].encode(errors="replace")[:column].decode(errors="ignore")
        )


def _offset_before(placed: list[tuple[int, int, Edit]], offset: int) -> int:
    """Give where a character was before some edits; new text counts as the start of what it replaced."""
    count = bisect_right(placed, offset, key=lambda entry: entry[0])
    if not count:
        return offset
    _, end, edit = placed[count - 1]
    return edit.start if offset < end else edit.end + offset - end


def first_line(statement: ast.stmt) -> int:
    """Give the line on which a statement starts, with its decorators."""
    return min(node.lineno for node in [statement, *getattr(statement, "decorator_list", [])])


def last_line(statement: ast.stmt) -> int:
    """Give the line on which a statement ends."""
    return statement.end_lineno or statement.lineno
