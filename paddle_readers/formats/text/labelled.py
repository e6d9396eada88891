"""Lines of a text and its label, with tabs between the columns."""

from __future__ import annotations

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Literal

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.csv.rows import QUOTED
from paddle_readers.formats.csv.titles import MOST_TITLES
from paddle_readers.formats.text.lines import UNDECODABLE, TextFile

Place = int | str
"""A column's number, from 0 or from -1 at the end, or its name in the header."""

LABEL_NAME = re.compile(r"labels?|class|category|target|sentiment|标签|標籤|类别|類別|分类|情感", re.IGNORECASE)
TEXT_NAME = re.compile(r"text(_a)?|sentence|review|content|comment|文本|内容|內容|句子|评论|評論", re.IGNORECASE)

_ID_NAME = re.compile(r"q?id|idx|index|编号|序号|", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?\d+\.?\d*")
_SAMPLE_LINES = 1000


@dataclass
class LabelledLines:
    """Each sample's line number, text and label, and by row what is wrong with those lines that give no sample."""

    lines: list[int] = field(default_factory=list)
    texts: list[str] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    faults: dict[int, str] = field(default_factory=dict)


@dataclass(frozen=True)
class TextColumns:
    """How many columns the lines have, and which hold what. Any further tabs belong to the text.

    ``start`` counts the lines above the first sample. ``is_quoted`` tells that a program put quotes round every word.
    """

    width: int
    text: int
    label: int | None
    header: list[str] | None
    start: int
    is_quoted: bool

    def split(self, line: str) -> tuple[str, str]:
        """Return a line's text and label."""
        cells = line.split("\t")
        while len(cells) > self.width and not cells[-1].strip():  # A spreadsheet fills short rows with tabs.
            cells.pop()
        if (surplus := len(cells) - self.width) < 0:
            raise DataError(f"expected {self.width} columns with tabs between them, found {line!r:.80}. Mend it.")
        cells[self.text : self.text + surplus + 1] = ["\t".join(cells[self.text : self.text + surplus + 1])]
        cells = list(map(_unquoted, cells)) if self.is_quoted else cells
        if self.label is not None and not cells[self.label].strip():
            raise DataError("the label is empty. Fill it in, or remove the line.")
        return cells[self.text], "" if self.label is None else cells[self.label].strip()


def read_labelled(
    file: TextFile, label: Place | None, text: Place | None, header: bool | Literal["auto"]
) -> tuple[TextColumns, LabelledLines]:
    """Read a whole list, without its titles, header and blank lines."""
    # Lists that were joined have byte order marks in the middle.
    lines = [(number, line.lstrip("\ufeff")) for number, line in enumerate(file.lines(), 1) if line.strip()]
    try:
        columns = columns_of([line for _, line in lines[:_SAMPLE_LINES]], label, text, header)
    except DataError as error:
        raise FormatError(str(error), file.path) from None
    entries = LabelledLines()
    for row, (number, line) in enumerate(lines[columns.start :]):
        try:
            if not line.isascii() and UNDECODABLE.search(line):
                raise DataError(file.undecodable(line, number).reason)
            cells = columns.split(line)
        except DataError as error:
            cells, entries.faults[row] = ("", ""), str(error)
        entries.lines.append(number)
        entries.texts.append(cells[0])
        entries.labels.append(cells[1])
    if columns.label is not None:
        _fault_lone_labels(entries)
    return columns, entries


def columns_of(lines: Sequence[str], label: Place | None, text: Place | None, header: bool | str) -> TextColumns:
    """Return the columns that a list's first lines show."""
    rows = [[cell.strip() for cell in line.rstrip().split("\t")] for line in lines]
    if is_quoted := _are_quoted(rows):
        rows = [list(map(_unquoted, row)) for row in rows]
    start = _first_sample(rows, {place.casefold() for place in (label, text) if isinstance(place, str)}, header)
    names, rows = rows[start - 1] if start else None, rows[start:]
    if not rows:
        raise DataError("it lists no texts.")
    least = 1 if label is None else 2
    widths = Counter(len(row) for row in rows if len(row) >= least)
    if not widths:
        raise DataError(
            f"its lines have no tab between a label and a text: {lines[-1]!r:.80}. "
            "For texts alone pass label=None, and for other delimiters use pr.CSVDataset."
        )
    usual = min(count for count, times in widths.items() if 3 * times >= max(widths.values()))
    width = max(len(names), least) if names else usual
    label_at = None if label is None else _index("label", label, names, width)
    text_at = _text_column(rows, names, width, label_at) if text is None else _index("text", text, names, width)
    if text_at == label_at:
        raise DataError(f"label= and text= are both column {text_at}. Pass another column for one of them.")
    return TextColumns(width, text_at, label_at, names, start, is_quoted)


def require_labels(columns: TextColumns, labels: Sequence[str], texts: Sequence[str], are_classes_given: bool) -> None:
    """Refuse a column of labels that plainly holds the texts or the ids, each of which would become a class."""
    assert columns.label is not None
    name = (columns.header or [])[columns.label : columns.label + 1]
    if not labels or (name and LABEL_NAME.fullmatch(name[0])):
        return
    kinds = len(set(labels))
    is_misnamed = bool(name and (_ID_NAME.fullmatch(name[0]) or TEXT_NAME.fullmatch(name[0])))
    is_swapped = kinds > len(set(texts)) + 1 or (_are_numbers(texts) and not _are_numbers(labels))
    if is_misnamed or (not are_classes_given and (is_swapped or kinds > max(0.9 * len(labels), 50))):
        named = next(filter(LABEL_NAME.fullmatch, columns.header or ()), None)
        other = named or (0 if columns.label else -1 if columns.width == 2 or columns.text == 1 else 1)
        advice = f"Pass the labels' column, such as label={other!r}, or label=None if there is none"
        if columns.header and all(_ID_NAME.fullmatch(name) or TEXT_NAME.fullmatch(name) for name in columns.header):
            advice = "The header names no labels, so pass label=None"
        raise DataError(
            f"column {columns.label} holds texts or ids, such as {labels[0][:40]!r}, rather than labels. {advice}, "
            "or classes= if they are labels."
        )


def _fault_lone_labels(entries: LabelledLines) -> None:
    """Keep a title or a note, which a spreadsheet ends with a tab, from becoming a class."""
    classes = {label for label, text in zip(entries.labels, entries.texts, strict=True) if text.strip()}
    for row, label in enumerate(entries.labels):
        if label and label not in classes and not _NUMBER.fullmatch(label):
            entries.faults[row] = (
                f"{label!r:.80} has no text, and is no other line's label. If it is a title, remove it."
            )
            entries.labels[row] = ""


def _are_quoted(rows: Sequence[list[str]]) -> bool:
    """Tell whether the first line has several cells in quotes, and most have no word without them, as R writes."""
    is_whole = (all(QUOTED.fullmatch(cell) or _NUMBER.fullmatch(cell) for cell in row) for row in rows)
    return bool(rows) and sum(cell.startswith('"') for cell in rows[0]) > 1 and sum(is_whole) > len(rows) / 2


def _unquoted(cell: str) -> str:
    return quoted[1].replace('""', '"') if (quoted := QUOTED.fullmatch(cell)) else cell


def _first_sample(rows: Sequence[list[str]], wanted: set[str], header: bool | str) -> int:
    """Count the rows up to the header's. Titles may stand above one that has the wanted names, or the usual ones."""
    if not header or not rows:
        return 0
    for place, row in enumerate(rows[: MOST_TITLES + 1]):
        has_usual_names = all(any(map(name.fullmatch, row)) for name in (LABEL_NAME, TEXT_NAME))
        has_names = wanted <= set(map(str.casefold, row)) if wanted else has_usual_names
        if place and has_names and not _may_be_samples(rows[:place], rows[place:]):
            return place + 1
    return int(bool(wanted) or header != "auto" or _is_header(rows))


def _may_be_samples(above: Sequence[list[str]], below: Sequence[list[str]]) -> bool:
    """Tell whether any of some rows has several cells, of which one is a value of that column further down."""
    values = {pair for row in below for pair in enumerate(row)}
    return any(len(row) > 1 and not values.isdisjoint(enumerate(row)) for row in above)


def _is_header(rows: Sequence[list[str]]) -> bool:
    """A header has a usual name that is no value below it, or it is single words of which one stands above numbers."""
    first, below = rows[0], [[row[at] for row in rows[1:] if at < len(row)] for at in range(len(rows[0]))]
    if any(name in cells for name, cells in zip(first, below, strict=True)) or any(map(_NUMBER.fullmatch, first)):
        return False
    if any(LABEL_NAME.fullmatch(name) or TEXT_NAME.fullmatch(name) for name in first):
        return all(len(name) <= 20 for name in first)
    are_words = all(re.fullmatch(r"[A-Za-z_]\w{0,19}|\w{0,4}", name) for name in first)
    return len(first) > 1 and are_words and any(map(_are_numbers, below))


def _are_numbers(cells: Sequence[str]) -> bool:
    sample = cells[:_SAMPLE_LINES]
    return sum(bool(_NUMBER.fullmatch(cell.strip())) for cell in sample) > 0.9 * len(sample)


def _index(argument: str, place: Place, names: list[str] | None, width: int) -> int:
    if isinstance(place, str) and place.casefold() in (folded := [name.casefold() for name in names or ()]):
        return folded.index(place.casefold())
    if not isinstance(place, str | bool) and place in range(-width, width):
        return int(place) % width
    found = f"its header is {names!r:.200}" if names else f"its lines have {width} columns, counted from 0"
    raise DataError(f"{argument}={place!r} is no column: {found}.")


def _text_column(rows: Sequence[list[str]], names: list[str] | None, width: int, label: int | None) -> int:
    others = [at for at in range(width) if at != label]
    if len(others) > 1:
        ids = [at for at, name in enumerate(names or ()) if _ID_NAME.fullmatch(name) or LABEL_NAME.fullmatch(name)]
        others = [at for at in others if at not in ids and not _are_numbers([row[at] for row in rows if row[at:]])]
    if len(others) > 1 and names and "text_b" not in names:  # Half of a pair of sentences is no sample.
        others = [at for at in others if TEXT_NAME.fullmatch(names[at])]
    if len(others) != 1:
        raise DataError(
            f"it has {width} columns, such as {names or rows[0]!r:.120}. Say which are meant with label= and text=."
        )
    return others[0]
