"""Tables in which one column names pictures."""

from __future__ import annotations

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.csv.cells import CellTable, filled_rows, table_of
from paddle_readers.formats.csv.header import name_key
from paddle_readers.formats.csv.layout import Layout, Options, sniff
from paddle_readers.formats.csv.rows import Row
from paddle_readers.formats.picture_lists.ids import (
    PictureFinder,
    Search,
    first_sample,
    is_image_name,
    portable,
    spread,
)
from paddle_readers.formats.storage import Listing, Root, existing_file
from paddle_readers.formats.text.lines import TextFile

_ROW_NUMBERS = ("", "unnamed:0")  # What pandas calls its index.
_LABEL_NAME = re.compile(r"(label|class|target|category)(s|es|id|name)?|标签|標籤|类别|類別")
_UNIT = re.compile(r"-+|[(\[（].*[)\]）]")  # A row of these stands below the header.
_NO_ROWS = "it has no rows. Expected one for each picture."
_TRIAL_COLUMNS = 32


@dataclass(frozen=True)
class IdTable:
    """A table, the column of its pictures, and their names below ``root``."""

    table: CellTable
    column: int
    root: Root
    images: list[str]
    listing: Listing

    def label_columns(self) -> list[int]:
        """Return the only other column, the only one named like a label, or all others if they hold shares."""
        table, layout = self.table, self.table.layout
        others = [column for column in _named_columns(layout) if column != self.column]
        others = [column for column in others if any(map(str.strip, table.texts(column)))]
        named = [column for column in others if _LABEL_NAME.fullmatch(name_key(layout.name(column)))]
        if len(others) < 2 or len(named) == 1:
            return named or others
        if all(map(self._holds_shares, others)):
            return others
        choices = [layout.name(column) if layout.header else column for column in others]
        reason = f"any of the columns {choices!r:.300} may be the label. Pass one, or a list of several, as label=."
        raise FormatError(reason, layout.file.path)

    def _holds_shares(self, column: int) -> bool:
        """Tell a column of numbers from 0 to 1, even with a few bad cells, which are reported when it is read."""
        numbers = [float(self.table.layout.style.plain(cell) or "nan") for cell in self.table.texts(column)]
        finite = list(filter(math.isfinite, numbers))
        return 2 * len(finite) > len(numbers) and 0 <= min(finite) <= max(finite) <= 1


def read_id_table(
    path: StrPath,
    root: StrPath | None = None,
    image: int | str | None = None,
    encoding: str | None = None,
    options: Options | None = None,
) -> IdTable:
    """Read a table whose pictures are named in the column ``image``, or else in the one that names files."""
    options = options or Options()
    shown = existing_file(path)
    search = Search.beside(shown, root)
    file = TextFile(shown, encoding)
    # Words above words may be a header or a sample. Which it is shows once the pictures are found.
    layout, _ = sniff(file, replace(options, header=options.header is not False))
    is_settled = options.header != "auto" or bool(options.names)
    rows = filled_rows(layout, layout.first_line if is_settled else 1)
    if not rows:
        raise FormatError(_NO_ROWS, file.path)
    column = _image_column(layout, rows, search) if image is None else layout.index(image)
    pictures = search.pictures(spread(_cells(rows, column)))
    if not is_settled:
        layout, rows = _below_header(layout, rows, column, pictures)
    table = table_of(layout, rows)
    ids = list(map(portable, table.texts(column)))
    if not ids:
        raise FormatError(_NO_ROWS, file.path)
    if "" in ids:
        raise table.error(ids.index(""), column, "the cell is empty, but needs a picture's name. Mend the row.")
    pictures = search.widened(pictures, ids)
    if not any(map(pictures.has, spread(ids))):
        raise table.error(0, column, _not_found(ids[0], pictures.root))
    listing = Listing(shown.name, np.array(table.lines, np.int64))
    return IdTable(table, column, pictures.root, pictures.names(ids), listing)


def _cells(rows: Sequence[Row], column: int) -> list[str]:
    return [portable("".join(row.cells[column : column + 1])) for row in rows]


def _named_columns(layout: Layout) -> list[int]:
    has_index = layout.width > 2 and layout.header and name_key(layout.header[0]) in _ROW_NUMBERS
    return list(range(1 if has_index else 0, layout.width))


def _image_column(layout: Layout, rows: Sequence[Row], search: Search) -> int:
    rows = rows[:: len(rows) // 32 + 1]
    samples = {column: spread(_cells(rows, column)) for column in _named_columns(layout)[:_TRIAL_COLUMNS]}
    samples = {column: ids for column, ids in samples.items() if any(map(is_image_name, ids))} or samples
    counts = {column: search.count(ids) for column, ids in samples.items()}
    best = [column for column, count in counts.items() if count == max(counts.values())]
    if len(best) > 1 and counts[best[0]] > 8:  # Among a few rows, class numbers may pass for ids by chance.
        names = [layout.name(column) if layout.header else column for column in best]
        raise FormatError(f"the columns {names} all name pictures. Pass the one you mean as image=.", layout.file.path)
    return best[0] if best else 0


def _below_header(layout: Layout, rows: list[Row], column: int, pictures: PictureFinder) -> tuple[Layout, list[Row]]:
    others = ["\t".join(row.cells[:column] + row.cells[column + 1 : row.extent]).strip() for row in rows]
    entries = list(zip(ids := _cells(rows, column), others, strict=True))
    first = first_sample(entries, pictures)
    if rows[first:] and _is_numbered(rows[first]) and (ids.count(ids[first]) > 1 or not pictures.has(ids[first])):
        first += 1
    above = [tuple(map(str.strip, row.cells[: row.extent])) for row in rows[:first] if row.extent >= layout.width]
    header = next((names for names in reversed(above) if not any(map(_UNIT.fullmatch, names))), next(iter(above), None))
    return replace(layout, header=header, first_line=rows[first].line if rows[first:] else 1), rows[first:]


def _is_numbered(row: Row) -> bool:
    """Tell the header that pandas gives to columns without names."""
    return row.cells == list(map(str, range(len(row.cells))))


def _not_found(name: str, root: Root) -> str:
    example = next(filter(is_image_name, root.files_in("")), None)
    holds = f", whose pictures have names like {example!r}" if example else ""
    return (
        f"there is no picture {name!r:.80} in {root.path}{holds}. "
        "Pass the folder of the pictures as root=, and the column that names them as image=."
    )
