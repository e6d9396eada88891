"""Which delimiter a table uses."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from itertools import takewhile

from paddle_readers.errors import FormatError
from paddle_readers.formats.csv.numbers import is_number
from paddle_readers.formats.csv.rows import WHITESPACE, Dialect, Row
from paddle_readers.formats.csv.titles import MOST_TITLES, count_titles
from paddle_readers.formats.text.lines import Block, TextFile

# Among equals the first wins: a tab is rarely part of a cell, and a comma often is.
_NAMES = {"\t": "tabs", ";": "semicolons", ",": "commas", "|": "bars", WHITESPACE: "spaces"}
_FEW_TITLES = 5
_TRIAL_ROWS = 100
_TRIAL_COLUMNS = 100


def sniff_dialect(head: Block, quoted: bool, width: int | None = None) -> Dialect:
    """Find the delimiter that gives rows of one length, and then the most numbers; a comma if none does.

    >>> sniff_dialect(Block(b"1,5; 2,5\\n3,5; 4,0\\n", line=1), quoted=True)
    Dialect(delimiter=';', quoted=True, spaced=True)
    """
    trial = head.cut(len(head.data) - len(head.from_line(head.line + _TRIAL_ROWS).data))[0]
    trial = trial if trial.data.strip() else head
    merits = {delimiter: _merit(trial, Dialect(delimiter, quoted), width) for delimiter in _NAMES}
    if any(merits[name] and merits[name][1] == 1 for name in ",;|"):
        del merits[WHITESPACE]  # A cell may be a list of numbers, as pixels or word ids often are.
    if any(merits[name] and _are_tabs_padding(trial.text, name) for name in ",;"):
        merits.pop(WHITESPACE, None)
        del merits["\t"]
    best = max((name for name in merits if merits[name]), key=merits.__getitem__, default="\t" if width == 1 else ",")
    outside_quotes = "".join(trial.text.split('"')[::2]) if quoted else trial.text
    followers = re.findall(f"{re.escape(best)}(.?)", outside_quotes.replace("\r", "\n"))
    return Dialect(
        best, quoted, spaced=best in ",;|" and followers.count(" ") > max(1, 0.75 * sum(map(bool, followers)))
    )


def common_width(rows: Sequence[Row]) -> int:
    """Return how many columns the rows of the commonest length fill."""
    usual = usual_length(rows)
    return max((row.extent for row in rows if len(row.cells) == usual), default=0)


def refuse_wrong_delimiter(file: TextFile, head: Block, dialect: Dialect, rows: Sequence[Row]) -> None:
    """Raise if the user's delimiter leaves one column where another gives a table."""
    if not rows or usual_length(rows) > 1:
        return
    found = sniff_dialect(head, dialect.quoted)
    split = found.sample(head)
    is_named_column = all(len(row.cells) == 1 for row in split[:1]) and all(is_number(row.cells[0]) for row in rows[1:])
    if usual_length(split) > 1 and not is_named_column:
        reason = (
            f"field_delim={dialect.delimiter!r} does not split {rows[0].cells[0][:60]!r}; the file seems to use "
            f"{_NAMES[found.delimiter]}. Pass field_delim={found.delimiter!r}, or leave it out. "
            "If it has one column, say so with record_defaults."
        )
        raise FormatError(reason, file.path, rows[0].line)


def usual_length(rows: Sequence[Row]) -> int:
    """Return the commonest number of cells; among equals the first, unless that is a single cell, as a title is."""
    lengths = [len(row.cells) for row in rows]
    counts = Counter(lengths[_titles_among(rows) :])
    return max(counts, key=lambda length: (counts[length], length > 1), default=0)


def _titles_among(rows: Sequence[Row]) -> int:
    """Count the rows above a header, or else those of one cell, of which many need a very regular table below."""
    if titles := count_titles(rows):
        return titles
    count = len(list(takewhile(lambda row: len(row.cells) == 1, rows)))
    below = [len(row.cells) for row in rows[count:]]
    if count <= _FEW_TITLES:
        return count if len(below) > 1 else 0
    is_table = count <= MOST_TITLES and len(below) > 2 and len(set(below)) == 1
    return count if is_table and not any(is_number(row.cells[0]) for row in rows[:count]) else 0


def _are_tabs_padding(text: str, delimiter: str) -> bool:
    """Tell whether a text has tabs, and each is at the edge of a cell, as in the exports of banks."""
    edge = f"[^{delimiter}\r\n]"
    return bool(re.search(f"\t{delimiter}|{delimiter}\t", text)) and not re.search(f"{edge}\t{edge}", text)


def _merit(trial: Block, dialect: Dialect, width: int | None) -> tuple[float, ...]:
    """Return how well a delimiter fits, to be compared in order; nothing if it gives no table."""
    signs = " \t" if dialect.delimiter == WHITESPACE else dialect.delimiter
    if not any(sign in trial.data for sign in signs.encode()):
        return ()
    every_row = dialect.sample(trial)
    titles = _titles_among(every_row)
    rows = every_row[titles:]
    length = usual_length(rows)
    fitting = [row for row in rows if len(row.cells) == length and not row.fault]
    if length < 2 or not fitting or (width == 1 and common_width(rows) > 1 and dialect.delimiter != ","):
        return ()
    cells = [cell for row in fitting[-10:] for cell in row.cells[-_TRIAL_COLUMNS:] if cell.strip()]
    numeric = sum(map(is_number, cells)) / max(len(cells), 1)
    has_no_tabs = not any("\t" in cell.strip() for cell in cells)
    # Spaces also separate words, so they delimit only where there is a column of numbers.
    columns = zip(*(row.cells[-_TRIAL_COLUMNS:] for row in fitting[len(fitting) // 2 :]), strict=True)
    if dialect.delimiter == WHITESPACE and not any(all(map(is_number, column)) for column in columns):
        return ()
    is_split = sum(len(row.cells) > 1 for row in rows) / len(rows)
    regular = len(fitting) / len(rows) if dialect.delimiter == WHITESPACE else (len(fitting) / len(rows) + is_split) / 2
    if titles and not (dialect.delimiter == "\t" and count_titles(every_row)):
        regular *= 0.99  # Better one that makes rows of all lines.
    return width is not None and common_width(rows) <= width <= length, regular, has_no_tabs, numeric
