"""Titles and notes above a table, which may outnumber its rows."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import groupby

from paddle_readers.formats.csv.numbers import is_number
from paddle_readers.formats.csv.rows import Row

MOST_TITLES = 30
_TRIAL_ROWS = 100
_TRIAL_COLUMNS = 100


def count_titles(rows: Sequence[Row]) -> int:
    """Count the rows above a header that has words above numbers; 0 if there is none, or if they may be data."""
    if len({len(row.cells) for row in rows[: MOST_TITLES + 1]}) < 2:
        return 0
    for place, row in enumerate(rows[: min(MOST_TITLES + 1, len(rows) - 1)]):
        below = rows[place + 1 : place + 1 + _TRIAL_ROWS]
        fitting = sum(len(other.cells) == len(row.cells) for other in below)
        if 3 * fitting > 2 * len(below) and (numeric := _numbers_below_words(row, below[0])):
            like_data = (o for o in rows[:place] if len(o.cells) == len(row.cells) and numeric <= _numbers_in(o))
            return 0 if any(like_data) or _hold_a_table(rows[:place]) else place
    return 0


def _numbers_in(row: Row) -> set[int]:
    return {place for place, cell in enumerate(row.cells[-_TRIAL_COLUMNS:]) if is_number(cell)}


def _numbers_below_words(row: Row, below: Row) -> set[int]:
    is_words = len(row.cells) == len(below.cells) > 1 and not row.fault and not _numbers_in(row)
    return _numbers_in(below) if is_words else set()


def _hold_a_table(rows: Sequence[Row]) -> bool:
    """Tell whether some rows are another table, and not notes, which begin with a word and have few numbers."""
    for _, group in groupby(rows, lambda row: len(row.cells)):
        run = [row for row in group if is_number(row.cells[0]) or 2 * len(_numbers_in(row)) > row.extent]
        if len(run) > 1:
            return True
    return False
