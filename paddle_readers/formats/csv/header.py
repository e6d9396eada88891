"""Which row is a table's header, and what stands above it."""

from __future__ import annotations

import re
import unicodedata
import warnings
from collections.abc import Mapping, Sequence
from itertools import takewhile

import numpy as np

from paddle_readers.errors import StrPath
from paddle_readers.formats.csv.delimiter import common_width
from paddle_readers.formats.csv.numbers import GAP_WORDS, INTEGER, LEADING_ZERO, POINT, is_number
from paddle_readers.formats.csv.rows import Row

_MOST_TITLES = 30
_TRIAL_ROWS = 100


def find_header(
    rows: Sequence[Row],
    wanted: bool | str,
    names: Sequence[str],
    is_numeric: Mapping[int, bool],
    na_value: str,
    path: StrPath,
) -> tuple[int, Row | None]:
    """Return how many rows stand above the table, and its header if it has one.

    Without a header, only comments are passed over: any other odd row at the top may be damaged data.
    """
    width = common_width([row for row in rows if not _is_comment(row)] or rows)
    rows = [_without_hash(row, width) if _is_comment(row) else row for row in rows[: _MOST_TITLES + _TRIAL_ROWS]]
    titles = list(takewhile(lambda row: _may_be_title(row, width), rows[:_MOST_TITLES]))
    comments = len(list(takewhile(lambda row: _is_comment(row) and row.extent != width, titles)))
    if not wanted or not rows:
        return comments, None
    keys = set(map(name_key, names))
    for place, row in enumerate(rows[: len(titles) + 2] if keys else ()):
        if keys <= set(map(name_key, row.cells)) and (place <= len(titles) or _are_words(rows[place - 1])):
            return place, row
    for place in range(min(len(titles), len(rows) - 1), -1, -1):
        row, below = rows[place], rows[place + 1 : place + 1 + _TRIAL_ROWS]
        if len(row.cells) == 1 < width or place < comments or row.fault:
            continue
        words, numbers = _in_numeric_columns(row, below, is_numeric, na_value)
        if words and (len(words) >= len(numbers) or _are_numbered_names(numbers)):
            if numbers and wanted == "auto" and not _are_numbered_names(numbers):
                warnings.warn(
                    f"{path}, line {row.line} is taken for a header, since {words[0]!r} is not a number. "
                    "Pass header=True or header=False to settle it.",
                    stacklevel=2,
                )
            return place, row
    if wanted == "auto":
        if len(titles) > comments and titles[comments].extent == 1 and len(titles[comments].cells) >= width > 2:
            warnings.warn(
                f"{path}, line {titles[comments].line} looks like a title, but is read as data since no header "
                "follows it. Remove it, or pass header=True or header=False to settle it.",
                stacklevel=2,
            )
        return comments, None
    place = len(titles) if len(titles) < len(rows) else 0
    return place, rows[place]


def name_key(name: str) -> str:
    """Return what is left of a column's name without letter case, spaces and underscores."""
    return re.sub(r"[\s_\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name)).casefold()


def _is_comment(row: Row) -> bool:
    return row.cells[0].startswith("#")


def _without_hash(row: Row, width: int) -> Row:
    """Take off the ``# `` that ``np.savetxt`` puts before a header."""
    cells = (
        row.cells[1:]
        if row.cells[0] == "#" and row.extent > width
        else [row.cells[0].removeprefix("# "), *row.cells[1:]]
    )
    return row._replace(cells=cells) if len(cells) == width > 1 else row


def _are_words(row: Row) -> bool:
    return not any(map(is_number, row.cells))


def _may_be_title(row: Row, width: int) -> bool:
    filled = sum(bool(cell.strip()) for cell in row.cells)
    is_sparse = row.extent < width and 2 * filled <= width
    return is_sparse or len(row.cells) < width or row.extent > width


def _in_numeric_columns(
    row: Row, below: Sequence[Row], is_numeric: Mapping[int, bool], na_value: str
) -> tuple[list[str], list[str]]:
    """Return the words and the numbers that a row has above columns of numbers."""
    words: list[str] = []
    numbers: list[str] = []
    for column, cell in enumerate(row.cells):
        if _is_gap(cell, na_value):
            continue
        values = {other.cells[column] for other in below if column < len(other.cells)}
        if is_numeric[column] if column in is_numeric else _are_numbers(values, na_value):
            (numbers if is_number(cell) else words).append(cell)
    return words, numbers


def _is_gap(cell: str, na_value: str) -> bool:
    return cell.strip() in ("", na_value) or cell.strip().lower() in GAP_WORDS


def _are_numbers(cells: set[str], na_value: str) -> bool:
    """Tell a column of numbers, even with a few bad cells."""
    filled = [cell for cell in cells if not _is_gap(cell, na_value)]
    if any(LEADING_ZERO.fullmatch(cell.strip()) for cell in filled):
        return False
    return 3 * sum(map(is_number, filled)) >= 2 * len(filled) > 0


def _are_numbered_names(cells: Sequence[str]) -> bool:
    """Tell names such as years, or the 0, 1, 2 of pandas, from values."""
    if not all(INTEGER.fullmatch(POINT.plain(cell) or "") for cell in cells):
        return False
    values = np.array([float(POINT.plain(cell) or 0) for cell in cells])
    steps = set(np.diff(values).tolist())
    is_even = steps == {1} or (len(values) > 2 and len(steps) == 1 and steps != {0})
    return is_even or bool(((values >= 1900) & (values <= 2100)).all())
