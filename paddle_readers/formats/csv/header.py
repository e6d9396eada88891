"""Which row is a table's header, and what stands above it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Mapping, Sequence
from itertools import takewhile

import numpy as np

from paddle_readers.errors import StrPath, warn
from paddle_readers.formats.csv.delimiter import common_width
from paddle_readers.formats.csv.numbers import GAP_WORDS, INTEGER, LEADING_ZERO, POINT, is_number
from paddle_readers.formats.csv.rows import Row
from paddle_readers.formats.csv.titles import MOST_TITLES, count_titles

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
    rows = [_without_hash(row, width) if _is_comment(row) else row for row in rows[: MOST_TITLES + _TRIAL_ROWS]]
    titles = list(takewhile(lambda row: _may_be_title(row, width), rows[:MOST_TITLES]))
    if (count := count_titles(rows)) > len(titles) and _may_be_title(rows[count - 1], width):
        titles = list(rows[:count])  # One of them has as many cells as a row, by chance.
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
                warn(
                    f"{path}, line {row.line} is taken for a header, since {words[0]!r} is not a number. "
                    "Pass header=True or header=False to settle it."
                )
            return place, row
        if _heads_row_numbers(row, below, numbers):
            return place, row
    if wanted == "auto":
        if _may_be_column_numbers(rows[comments:]):
            warn(
                f"{path}, line {rows[comments].line} looks like the column numbers that pandas writes, but is read as "
                "data. Pass header=True or header=False to settle it."
            )
        if len(titles) > comments and titles[comments].extent == 1 and len(titles[comments].cells) >= width > 2:
            warn(
                f"{path}, line {titles[comments].line} looks like a title, but is read as data since no header "
                "follows it. Remove it, or pass header=True or header=False to settle it."
            )
        return comments, None
    place = len(titles) if len(titles) < len(rows) else 0
    return place, rows[place]


def name_key(name: str) -> str:
    """Return what is left of a column's name without letter case, spaces and underscores."""
    return re.sub(r"[\s_\0\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name)).casefold()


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


def _heads_row_numbers(row: Row, below: Sequence[Row], numbers: Sequence[str]) -> bool:
    """Tell the header that pandas and R write, with no name above the row numbers, from a row with a gap."""
    names, index = row.cells[1 : row.extent], [other.cells[0].strip() for other in below]
    if row.cells[0] or not names or not all(names) or not index or not all(map(INTEGER.fullmatch, index)):
        return False
    if len(set(index)) < len(index) and index[:2] != ["0", "1"]:  # Frames that were joined repeat their numbers.
        return False
    if numbers:
        return names == list(map(str, range(len(names)))) and (len(names) > 1 or index[0] == "0")
    return index[0] == "0" or not any(
        name == cell for o in below for name, cell in zip(names, o.cells[1:], strict=False)
    )


def _may_be_column_numbers(rows: Sequence[Row]) -> bool:
    """Tell a first row of 0, 1, 2 above rows that have no whole number."""
    if len(rows) < 2 or len(rows[0].cells) < 2 or rows[0].cells != list(map(str, range(len(rows[0].cells)))):
        return False
    return not any(INTEGER.fullmatch(cell) for row in rows[1:] for cell in row.cells)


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
