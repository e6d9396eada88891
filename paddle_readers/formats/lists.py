"""List files: on each line, the path of an image and then a label or the path of a mask."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.contents import IMAGE_SUFFIXES
from paddle_readers.formats.roots import Folder, Listing, Root, find_root, local_file, open_root
from paddle_readers.formats.text import read_lines

# Tried in turn. A path may hold any separator, so its end is best told by its quotes or its suffix.
_GAP = r"[\s,;，|]"
_ENTRIES = (
    re.compile(rf'"([^"]+)"{_GAP}+(.+)'),
    re.compile(r"([^\t]+?) *\t\s*(.+)"),
    re.compile(rf"(.+(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))})){_GAP}+(.+)", re.IGNORECASE),
)
_PLAIN_ENTRIES = (re.compile(r"(.*\S)\s+(\S+)"), re.compile(r"(.+)[,;]([^,;]+)"))
_LONGEST_LINE = 8192


@dataclass(frozen=True)
class ListFile:
    """The two entries of each line, and the root in which the paths are found."""

    path: Path
    encoding: str
    root: Root
    images: list[str]
    targets: list[str]
    listing: Listing

    def error(self, row: int, reason: str) -> FormatError:
        """Return the error for the line of one sample."""
        return FormatError(reason, self.path, int(self.listing.lines[row]))


def is_image_name(name: str) -> bool:
    """Tell whether a file is named like an image."""
    return name.lower().endswith(IMAGE_SUFFIXES)


def portable(path: str) -> str:
    """Return a listed path, which may have been written on Windows, with forward slashes."""
    return path.strip().replace("\\", "/")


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


def read_list(path: StrPath, root: StrPath | None, encoding: str | None, form: str) -> ListFile:
    """Read a list of lines like ``form``; without ``root``, paths start at its folder or wherever else they exist."""
    with local_file(path) as (readable, shown, home):
        roots = [open_root(root)] if root is not None else [home, Folder(Path.cwd()), Folder(shown.parent.parent)]
        text = read_lines(readable, encoding, lambda lines: _count_found(lines, roots))
    numbered = [(number, line) for number, line in enumerate(text.lines, 1) if _is_entry(line, roots)]
    entries = [split_entry(line) for _, line in numbered]
    first = _first_sample(entries, roots)
    images, targets = [], []
    for (number, line), entry in zip(numbered[first:], entries[first:], strict=True):
        if entry is None:
            raise FormatError(f"expected a line like {form!r}, found {line[:80]!r}. Mend or remove it.", shown, number)
        images.append(entry[0])
        targets.append(entry[1])
    if not images:
        raise FormatError(f"it lists no images. Expected lines like {form!r}.", shown)
    listing = Listing(shown.name, np.array([number for number, _ in numbered[first:]], np.int64))
    return ListFile(shown, text.encoding, find_root(roots, images), images, targets, listing)


def _trimmed(line: str) -> str:
    return line.replace("\ufeff", "").strip().rstrip(",;\t ")  # Joined lists have marks in the middle.


def _unquoted(text: str) -> str:
    text = text.strip()
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] == '"' and text.count('"') == 2 else text


def _exists(entry: tuple[str, str] | None, roots: Sequence[Root]) -> bool:
    return entry is not None and find_root(roots, [entry[0]]).has(entry[0])


def _count_found(lines: Sequence[str], roots: Sequence[Root]) -> int:
    return sum(_exists(split_entry(line), roots) for line in lines[:8])


def _is_entry(line: str, roots: Sequence[Root]) -> bool:
    text = _trimmed(line)
    is_blank = text in ("", "sep=")  # The latter is Excel's hint, less its delimiter.
    return not is_blank and (not text.startswith("#") or _exists(split_entry(text), roots))


def _first_sample(entries: Sequence[tuple[str, str] | None], roots: Sequence[Root]) -> int:
    """Pass over a header such as ``image,label``, but not over a line that could be a sample gone wrong."""
    for place, entry in enumerate(entries[:2]):
        if entry is None or entry[1].isdigit() or re.search(r"[./]", entry[0]) or _exists(entry, roots):
            return place
    return 0
