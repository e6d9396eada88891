"""The pictures that a list or a table names, by their paths or by ids that lack the suffix."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.contents import IMAGE_SUFFIXES
from paddle_readers.formats.csv.numbers import is_number
from paddle_readers.formats.roots import ArchiveFolder, Folder, Root, open_root

_MOST_TITLES = 30
_MOST_PLACES = 64  # More folders than this are classes, not parts of the data.
_GAPS = (re.compile(r'[,;\t|"]'), re.compile(r"\s+"))
_LIKE_AN_ID = re.compile(r"[./]|\d.*\d|^\d$")


def is_image_name(name: str) -> bool:
    """Tell whether a file is named like an image."""
    return name.lower().endswith(IMAGE_SUFFIXES)


def portable(path: str) -> str:
    """Return a listed path, which may have been written on Windows, with forward slashes."""
    return path.strip().replace("\\", "/")


class Pictures:
    """The pictures below one root, by id. A folder is listed once, and only if an id in it lacks its suffix."""

    def __init__(self, root: Root) -> None:
        self.root = root
        self._folders: dict[str, dict[str, list[str]]] = {}

    def has(self, name: str) -> bool:
        """Tell whether a path or an id stands for a file."""
        return any(self.root.has(form) or self._completions(form) for form in {name, name.lstrip("/")})

    def names(self, ids: Sequence[str]) -> list[str]:
        """Return each id with its file's suffix, or with the commonest suffix if the file is missing."""
        found = {name: self._only(name) for name in ids if not is_image_name(name)}
        suffixes = Counter(name[len(stem) :] for stem, name in found.items() if name)
        usual = max(suffixes, key=suffixes.__getitem__, default="")
        return [found[name] or name + usual if name in found else name for name in ids]

    def _only(self, name: str) -> str | None:
        if self.root.has(name):
            return name
        found = self._completions(name) or self._completions(name.lstrip("/"))
        if len(found) > 1:
            reason = (
                f"the id {name!r} may be {' or '.join(name + suffix for suffix in found)}. List it with its suffix."
            )
            raise FormatError(reason, self.root.path)
        return name + found[0] if found else None

    def _completions(self, name: str) -> list[str]:
        if is_image_name(name):
            return []
        folder, stem = posixpath.split(unicodedata.normalize("NFC", name))
        return self._stems(folder).get(stem, [])

    def _stems(self, folder: str) -> dict[str, list[str]]:
        if folder not in self._folders:
            stems = self._folders.setdefault(folder, {})
            for name in filter(is_image_name, self.root.files_in(folder)):
                stem, suffix = posixpath.splitext(unicodedata.normalize("NFC", name))
                stems.setdefault(stem, []).append(suffix)
        return self._folders[folder]


class Search:
    """Where the pictures of ``listing`` are: in the first root that has any, else in a folder or zip in the first."""

    def __init__(self, roots: Sequence[Root], listing: Path) -> None:
        self._near = [Pictures(place) for root in roots for place in _unwrapped(root, isinstance(root, ArchiveFolder))]
        self._listing = listing

    @classmethod
    def beside(cls, listing: Path, home: Root, root: StrPath | None) -> Search:
        """Search the user's root; without one the file's own folder, the working one, and the one above its own."""
        usual = [home, Folder(Path.cwd()), Folder(listing.parent.parent)]
        return cls(usual if root is None else [open_root(root)], listing)

    def count(self, ids: Sequence[str]) -> int:
        """Return how many of a few ids are found in the best place."""
        return max(self._counts(ids).values(), default=0)

    def pictures(self, ids: Sequence[str]) -> Pictures:
        """Return the place of a few ids, or the first root if they are nowhere."""
        counts = self._counts([name for name in ids if not Path(name).is_absolute()] or ids)
        if len(counts) < 2:
            return next(iter(counts), self._near[0])
        places = [place for place, count in counts.items() if 2 * count > max(counts.values())]
        # train/ and test/ often hold the same ids, and then only the names tell which is meant.
        named = [place for place in places if _parts(self._name_of(place)) & _parts(self._listing.stem)]
        places = named or [place for place in places if counts[place] >= 0.9 * max(counts.values())]
        places = [place for place in places if isinstance(place.root, Folder)] or places  # A zip was unpacked.
        if len(places) > 1:
            shown = " and ".join(str(place.root.path) for place in places[:3])
            raise FormatError(f"its pictures are in {shown} alike. Pass the one you mean as root=.", self._listing)
        return places[0]

    def _name_of(self, place: Pictures) -> str:
        return place.root.path.relative_to(self._near[0].root.path).as_posix()

    def _counts(self, ids: Sequence[str]) -> dict[Pictures, int]:
        for place in self._near:
            if count := sum(map(place.has, ids)):
                return {place: count}
        return {place: count for place in self._below if (count := sum(map(place.has, ids)))}

    @cached_property
    def _below(self) -> list[Pictures]:
        top = self._near[0].root
        top = list(_unwrapped(top, isinstance(top, ArchiveFolder)))[-1]
        zips = [name for name in top.files_in("") if name.endswith(".zip")] if isinstance(top, Folder) else []
        places: list[Root] = []
        for name in [*top.folders(), *zips][:_MOST_PLACES]:
            with suppress(OSError, FormatError):  # It may have nothing to do with the data.
                places += _unwrapped(open_root(top.path / name) if name in zips else top.child(name), True)
        return list(map(Pictures, places))


def possible_ids(lines: Sequence[str]) -> list[str]:
    """Return the different first cells of some lines whose delimiter is not known yet."""
    cells = (cell for line in lines for gap in _GAPS for cell in gap.split(line, 16)[:16])
    return [cell for cell in dict.fromkeys(map(portable, cells)) if cell]


def spread(values: Sequence[str]) -> list[str]:
    """Return up to 32 different values, from the start to the end."""
    return list(dict.fromkeys(values[:: len(values) // 32 + 1]))


def first_sample(entries: Sequence[tuple[str, str]], pictures: Pictures) -> int:
    """Count the titles and the header above some ids and their labels, but no line that may be a sample gone wrong."""
    labels = Counter(label for _, label in entries if label)
    head = entries[:_MOST_TITLES]

    def may_be_sample(name: str, label: str) -> bool:
        is_one_word = len(name.split()) == 1
        return labels[label] > 1 or (is_one_word and (is_number(label) or bool(_LIKE_AN_ID.search(name))))

    certain = (place for place, (name, _) in enumerate(head) if is_image_name(name) or pictures.has(name))
    likely = (place for place, entry in enumerate(head) if may_be_sample(*entry))
    first = next(certain, next(likely, min(len(head), 1)))
    while first and may_be_sample(*head[first - 1]):
        first -= 1
    return first


def _unwrapped(root: Root, enters: bool) -> Iterator[Root]:
    """Yield a root, and then each folder that alone fills the last: zipping a folder wraps it in its name."""
    yield root
    for _ in range(8 * enters):  # Links may lead in a circle.
        if len(folders := root.folders()) != 1:
            return
        root = root.child(folders[0])
        yield root


def _parts(name: str) -> set[str]:
    return set(re.findall("train|val|test", name.lower()))
