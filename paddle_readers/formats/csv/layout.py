"""Where a file's table starts, and how it is written."""

from __future__ import annotations

import numbers
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.formats.csv.delimiter import common_width, refuse_wrong_delimiter, sniff_dialect, usual_length
from paddle_readers.formats.csv.header import find_header, name_key
from paddle_readers.formats.csv.numbers import NumberStyle, is_ambiguous, is_number, sniff_style
from paddle_readers.formats.csv.rows import QUOTING_ADVICE, Dialect, Row
from paddle_readers.formats.text.lines import UNDECODABLE, Block, TextFile, count_line_ends

MAX_COLUMNS = 100_000
SAMPLE_ROWS = 1000
Header = bool | Literal["auto"]

_SAMPLE_BYTES = 1 << 20
_HEAD_BLOCK_BYTES = 32 << 10
_MADE_UP_NAME = re.compile(r"field_([0-9]{1,6})")
_EXCEL_HINT = re.compile(rb'"?sep=(.)"?[,;\t ]*(?:[\r\n]|\Z)', re.I)


@dataclass(frozen=True)
class Options:
    """What the user said about a file; the rest is found out.

    ``width`` is the number of columns, ``is_numeric`` tells for some of them whether they hold numbers, and a row
    that has all of ``names`` is the header.
    """

    header: Header = "auto"
    field_delim: str | None = None
    use_quote_delim: bool = True
    na_value: str = ""
    decimal: str | None = None
    width: int | None = None
    is_numeric: Mapping[int, bool] = field(default_factory=dict)
    names: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        if self.header != "auto" and not isinstance(self.header, bool):
            raise DataError(f'header must be True, False or "auto", not {self.header!r}.')
        if self.field_delim is not None:
            check_delimiter(self.field_delim)
        if self.decimal not in (None, ".", ","):
            raise DataError(f"decimal must be '.' or ',', not {self.decimal!r}.")
        if not isinstance(self.na_value, str):
            raise DataError(f"na_value must be one text, such as 'NA', not {self.na_value!r}.")


@dataclass(frozen=True)
class Layout:
    """How to read one file: its rows start at ``first_line``, below any ``header``, and have ``width`` columns.

    ``length`` also counts the empty cells that most rows end with. ``lines_per_row`` is a guess from the first rows,
    and ``is_hasty`` tells that those were fewer than usual, to save reading.
    """

    file: TextFile
    dialect: Dialect
    style: NumberStyle
    header: tuple[str, ...] | None
    width: int
    length: int
    first_line: int
    lines_per_row: int = 1
    is_hasty: bool = False

    def index(self, column: int | str) -> int:
        """Return the position of a column that is given by number or by name."""
        return find_column(column, self.header, self.width, self.file.path)

    def name(self, column: int) -> str:
        """Return the name of a column, which is made up if the file has none."""
        return "".join((self.header or ())[column : column + 1]) or f"field_{column}"

    def error(self, line: int, column: int, reason: str, may_be_header: bool = True) -> FormatError:
        """Return the error for one cell."""
        if may_be_header and line == self.first_line and self.header is None:
            reason += " If this line is a header, pass header=True."
        name = f" ({self.header[column]!r})" if self.header and column < len(self.header) else ""
        return FormatError(f"column {column}{name}: {reason}", self.file.path, line)

    def fault(self, row: Row) -> FormatError | None:
        """Return the error for a row that is not one of this table, whatever the types of its cells."""
        text = self.dialect.joined(row.cells)
        if not text.isascii() and UNDECODABLE.search(text):
            return self.file.undecodable(text, row.line)
        if row.fault:
            return FormatError(row.fault, self.file.path, row.line)
        if len(row.cells) == self.width or row.extent <= self.width < len(row.cells):
            return None
        is_short = len(row.cells) < self.width
        advice = "Mend the row" if is_short else "Put quotes round a cell that contains the delimiter"
        if row.last_line > row.line:
            advice = f"Quotes join lines {row.line} to {row.last_line} into this row. {QUOTING_ADVICE[:-1]}"
        elif row.line == self.first_line and self.header is None:
            advice += "; or, if the whole file is misread, check header=, field_delim= and record_defaults="
        reason = (
            f"expected {self.width} column{'s' * (self.width != 1)}, found {len(row.cells)}: {text[:60]!r}. {advice}."
        )
        return FormatError(reason, self.file.path, row.line)


def check_delimiter(delimiter: str) -> None:
    """Refuse what cannot separate cells."""
    if not isinstance(delimiter, str) or not delimiter or set(delimiter) & set('"\r\n'):
        raise DataError(f"field_delim must be text without quotes or line ends, such as ','; got {delimiter!r}.")


def find_column(column: int | str, header: Sequence[str] | None, width: int, path: StrPath | None) -> int:
    """Return the position of a column, given by number or by its name in any letter case and spacing.

    A column that has no name is found by the one that is made up for it, such as ``field_0``.
    """
    if isinstance(column, numbers.Integral) and not isinstance(column, bool):
        if not -width <= column < width:
            raise FormatError(f"there is no column {column}: the table has {width}, numbered from 0.", path)
        return int(column) % width
    if not isinstance(column, str):
        raise DataError(f"A column is given by its name or its number, not by {column!r:.60}.")
    if (made_up := _MADE_UP_NAME.fullmatch(column)) and column not in (header or ()):
        place = int(made_up[1])
        name = "".join((header or ())[place : place + 1])
        if place < width and name in ("", str(place)):  # pandas names columns by their numbers.
            return place
    if header is None:
        raise FormatError(f"there is no header to find {column!r} in. Give its number, or pass header=True.", path)
    found = [place for place, name in enumerate(header) if name == column]
    found = found or [place for place, name in enumerate(header) if name_key(name) == name_key(column)]
    if len(found) > 1:
        raise FormatError(f"columns {found} are all named {column!r}. Give the number of the one you mean.", path)
    if not found:
        raise FormatError(f"there is no column {column!r}. The columns are {list(header)!r:.400}.", path)
    return found[0]


def sniff(file: TextFile, options: Options, most_bytes: int = _SAMPLE_BYTES) -> tuple[Layout, list[Row]]:
    """Return a file's layout, and its first rows of data that fit it, of which about ``most_bytes`` are read."""
    head, is_cut = _head(file, most_bytes)
    delimiter = options.field_delim
    if hint := _EXCEL_HINT.match(head.data):
        head, delimiter = head.from_line(2), delimiter or hint[1].decode("latin-1")
    quoted = options.use_quote_delim
    dialect = Dialect(delimiter, quoted) if delimiter else sniff_dialect(head, quoted, options.width)
    rows = dialect.sample(head)
    if usual_length(rows) > MAX_COLUMNS:
        reason = f"the table has more than the limit of {MAX_COLUMNS:,} columns. Save it as .npy or HDF5 instead."
        raise FormatError(reason, file.path, rows[0].line)
    if options.field_delim and options.width != 1:
        refuse_wrong_delimiter(file, head, dialect, rows)
    titles, header = find_header(rows, options.header, options.names, options.is_numeric, options.na_value, file.path)
    rows = rows[titles + (header is not None) :]
    width = _width(header, rows, options.width)
    layout = Layout(
        file,
        dialect,
        _style(file, rows, dialect, options),
        header=None if header is None else tuple(cell.strip() for cell in header.cells[: header.extent]),
        width=width,
        length=max(width, usual_length(rows)),
        first_line=header.last_line + 1 if header else rows[0].line if titles and rows else head.line,
        lines_per_row=round((rows[-1].last_line + 1 - rows[0].line) / len(rows)) if rows else 1,
        is_hasty=is_cut and most_bytes < _SAMPLE_BYTES,
    )
    if header and (header.fault or UNDECODABLE.search("".join(header.cells))) and (error := layout.fault(header)):
        raise error
    return layout, [row for row in rows[:SAMPLE_ROWS] if not layout.fault(row)]


def _head(file: TextFile, most_bytes: int) -> tuple[Block, bool]:
    """Return the first lines, and whether they are fewer than ``SAMPLE_ROWS`` because they are long."""
    head = Block(b"", 1)
    for block in file.blocks(_HEAD_BLOCK_BYTES):
        head += block
        if (lines := block.line + count_line_ends(block.data)) > SAMPLE_ROWS + 1:
            break
        if lines > 21 and len(head.data) > most_bytes - _HEAD_BLOCK_BYTES // 2:
            return head, True
    return head, False


def _width(header: Row | None, rows: Sequence[Row], expected: int | None) -> int:
    """Count the columns, less those at the end that have neither a name nor a value."""
    if header is None:
        return expected or common_width(rows)
    return max(header.extent, min(max(common_width(rows), expected or 0), len(header.cells)))


def _style(file: TextFile, rows: Sequence[Row], dialect: Dialect, options: Options) -> NumberStyle:
    if options.decimal:
        return NumberStyle(options.decimal, is_certain=True)
    style = sniff_style({cell for row in rows for cell in row.cells}, dialect.delimiter)
    if style.is_certain:
        return style
    for column, cells in enumerate(zip(*(row.cells for row in rows), strict=False)):
        doubtful = next((place for place, cell in enumerate(cells) if is_ambiguous(cell)), None)
        if doubtful is not None and options.is_numeric.get(column, all(map(is_number, filter(None, cells)))):
            reason = (
                f"column {column}: the comma in {cells[doubtful]!r} may be a decimal mark or a thousands separator. "
                "Pass decimal=',' or decimal='.'."
            )
            raise FormatError(reason, file.path, rows[doubtful].line)
    return style
