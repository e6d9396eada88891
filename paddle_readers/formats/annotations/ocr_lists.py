"""PaddleOCR's label files: on each line, the path of a picture, a tab, and what the picture shows."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.annotations.json_values import parse_json
from paddle_readers.formats.picture_lists.ids import (
    PictureFinder,
    Search,
    first_sample,
    is_image_name,
    portable,
    spread,
)
from paddle_readers.formats.storage import (
    IMAGE_SUFFIXES,
    FileColumn,
    Listing,
    Location,
    Root,
    existing_file,
    find_root,
    home_of,
    open_root,
)
from paddle_readers.formats.text.lines import read_lines

_LONGEST_PATH = 4096
_SUFFIX_AND_SPACE = re.compile(rf"(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))}) ", re.IGNORECASE)
_REGIONS = re.compile(r"""\s*"?\[\s*\{.*["']points["']""")


@dataclass(frozen=True)
class LabelFile:
    """The picture of each sample, and the rest of its line exactly as it is; ``None`` if nothing follows the path."""

    path: Location
    encoding: str
    pictures: FileColumn
    labels: list[str | None]
    listing: Listing

    def error(self, row: int, reason: str) -> FormatError:
        """Return the error for the line of one sample."""
        return FormatError(reason, self.path, int(self.listing.lines[row]))

    @property
    def has_regions(self) -> bool:
        """Whether it is a file for detection."""
        return any(are_regions(label) for label in self.labels if label)


def are_regions(label: str) -> bool:
    """Tell whether what follows a path is meant as a list of regions."""
    return _REGIONS.match(label) is not None


def read_label_file(path: StrPath, root: StrPath | None, encoding: str | None, form: str) -> LabelFile:
    """Read lines like ``form``. A line that starts with a JSON list of paths gives a sample for each."""
    shown = existing_file(path)
    search = Search.beside(shown, root)
    text = read_lines(shown, encoding)
    entries = list(_entries(text.lines))
    if all(label is None for _, _, label in entries):
        found = f"it starts with {text.lines[entries[0][0] - 1]!r:.80}" if entries else "it is empty"
        raise FormatError(f"expected lines like {form!r}, with a tab after the path, but {found}.", shown)
    pictures = search.pictures(spread([name for _, name, _ in entries]))
    titles = first_sample([(name, label or "") for _, name, label in entries[:64]], pictures)
    if not (entries := entries[titles:]):
        raise FormatError(f"it lists no pictures. Expected lines like {form!r}.", shown)
    numbers, names, labels = map(list, zip(*entries, strict=True))
    pictures = search.widened(pictures, names)
    if not any(map(pictures.has, spread(names))):
        pictures, names = _without_folder(home_of(shown) if root is None else open_root(root), names) or (
            pictures,
            names,
        )
    listing = Listing(shown.name, np.array(numbers, np.int64))
    return LabelFile(shown, text.encoding, FileColumn(pictures.root, pictures.names(names), listing), labels, listing)


def _entries(lines: Sequence[str]) -> Iterator[tuple[int, str, str | None]]:
    """Yield the line number, the path and the label of each sample."""
    for number, line in enumerate(lines, 1):
        if (line := line.lstrip("\ufeff")).strip():  # Joined files have marks in the middle.
            paths, gap, label = line.partition("\t")
            if not gap and (end := _SUFFIX_AND_SPACE.search(line)):
                paths, gap, label = line[: end.end()], " ", line[end.end() :]
            for name in _paths(paths):
                yield number, portable(name[:_LONGEST_PATH]), label if gap else None


def _paths(cell: str) -> list[str]:
    if cell.startswith("[") and not is_image_name(cell.rstrip()):
        with suppress(ValueError):  # The cell is then reported as a picture that does not exist.
            if (names := parse_json(cell)) and all(isinstance(name, str) for name in names):
                return list(names)
    return [cell]


def _without_folder(root: Root, names: Sequence[str]) -> tuple[PictureFinder, list[str]] | None:
    """PPOCRLabel starts each path with the name that the pictures' folder had, and saves its file in that folder."""
    if not all(name.count("/") == 1 for name in spread(names) if is_image_name(name)):
        return None
    bare = [name.rpartition("/")[2] for name in names]
    pictures = PictureFinder(find_root([root], bare))
    return (pictures, bare) if any(map(pictures.has, spread(bare))) else None
