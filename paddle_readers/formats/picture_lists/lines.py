"""List files: on each line, the path of an image and then a label or the path of a mask."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import numpy as np

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.picture_lists.ids import (
    PictureFinder,
    Search,
    first_sample,
    is_image_name,
    portable,
    spread,
)
from paddle_readers.formats.storage import IMAGE_SUFFIXES, Listing, Location, Root, existing_file
from paddle_readers.formats.text.lines import read_lines

# Tried in turn. A path may hold any separator, so its end is best told by its quotes or its suffix.
_GAP = r"[\s,;，|]"
_ENTRIES = (
    re.compile(rf'"([^"]+)"{_GAP}+(.+)'),
    re.compile(r"([^\t]+?) *\t\s*(.+)"),
    re.compile(rf"(.+(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))})){_GAP}+(.+)", re.IGNORECASE),
)
_PLAIN_ENTRIES = (re.compile(r"(.*\S)\s+(\S+)"), re.compile(r"(.+)[,;]([^,;]+)"))
_ID_ENDS = (re.compile("[,;，|]"), re.compile(r"\s+"))
_LONGEST_LINE = 8192


@dataclass(frozen=True)
class ListFile:
    """The two entries of each line, and the root in which the paths are found."""

    path: Location
    encoding: str
    root: Root
    images: list[str]
    targets: list[str]
    listing: Listing

    def error(self, row: int, reason: str) -> FormatError:
        """Return the error for the line of one sample."""
        return FormatError(reason, self.path, int(self.listing.lines[row]))


def split_entry(line: str) -> tuple[str, str] | None:
    """Return a line's path and what follows it.

    >>> split_entry("my cat.jpg 0"), split_entry("pear\\\\1.jpg,green pear")
    (('my cat.jpg', '0'), ('pear/1.jpg', 'green pear'))
    """
    text = _trimmed(line)
    if len(text) <= _LONGEST_LINE:
        for pattern in _ENTRIES if is_image_name(text) else _ENTRIES + _PLAIN_ENTRIES:
            if found := pattern.fullmatch(text):
                path, target = _unquoted(found[1]), _unquoted(found[2])
                return (portable(path), target) if path and target else None
    return None


def read_list(
    path: StrPath, root: StrPath | None, encoding: str | None, form: str, *, has_targets: bool = True
) -> ListFile:
    """Read a list of lines like ``form``; without ``root``, paths start at its folder or wherever else they exist.

    Unless it ``has_targets``, a line may also be a path alone, whose target is empty.
    """
    shown = existing_file(path)
    search = Search.beside(shown, root)
    text = read_lines(shown, encoding)
    lines = {number: trimmed for number, line in enumerate(text.lines, 1) if (trimmed := _trimmed(line))}
    pictures = search.pictures(_possible_paths(spread(list(lines.values()))))
    entries = {}
    for number, line in lines.items():
        entry = _entry(line, pictures, has_targets)
        if line != "sep=" and (not line.startswith("#") or pictures.has(entry[0])):  # Excel's hint, and comments.
            entries[number] = entry
    numbers = list(entries)[first_sample(list(entries.values()), pictures) :]
    if not numbers:
        raise FormatError(f"it lists no images. Expected lines like {form!r}.", shown)
    for number in numbers:
        if (has_targets and not entries[number][1]) or len(lines[number]) > _LONGEST_LINE:
            reason = f"expected a line like {form!r}, found {text.lines[number - 1][:80]!r}. Mend or remove it."
            raise FormatError(reason, shown, number)
    images, targets = ([entries[number][side] for number in numbers] for side in (0, 1))
    pictures = search.widened(pictures, images)
    listing = Listing(shown.name, np.array(numbers, np.int64))
    return ListFile(shown, text.encoding, pictures.root, pictures.names(images), targets, listing)


def _trimmed(line: str) -> str:
    return line.replace("\ufeff", "").strip().rstrip(",;\t ")  # Joined lists have marks in the middle.


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] == '"' and text.count('"') == 2 else text


def _entry(line: str, pictures: PictureFinder, has_targets: bool) -> tuple[str, str]:
    """Return a line's path and target. No suffix shows where an id ends, so there the files decide."""
    if not has_targets and pictures.has(whole := portable(_unquoted(line))):
        return whole, ""
    usual = split_entry(line) or (portable(_unquoted(line)), "")
    if is_image_name(usual[0]):
        return usual
    if pictures.has(usual[0]):
        return usual[0], usual[1].lstrip(",; ")
    others = _other_splits(line)
    return next(
        (entry for entry in others if pictures.has(entry[0])), others[0] if others and "," in usual[0] else usual
    )


def _other_splits(line: str) -> list[tuple[str, str]]:
    gaps = [gap for pattern in _ID_ENDS for gap in islice(pattern.finditer(line, 1), 4)]
    return [(portable(_unquoted(line[: gap.start()])), _unquoted(line[gap.end() :])) for gap in gaps]


def _possible_paths(lines: Sequence[str]) -> list[str]:
    paths = []
    for line in map(_trimmed, lines):
        usual = split_entry(line) or ("", "")
        entries = [usual] if is_image_name(usual[0]) else [usual, *_other_splits(line)]
        paths += [*(path for path, _ in entries if path), portable(_unquoted(line))]
    return paths
