"""The pictures that a list or a table names, by their paths or by ids that lack the suffix."""

from __future__ import annotations

import posixpath
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from pathlib import Path

from paddle_readers.errors import FormatError, StrPath, warn
from paddle_readers.formats.csv.numbers import is_number
from paddle_readers.formats.storage import (
    IMAGE_SUFFIXES,
    ArchiveFolder,
    Location,
    Root,
    folder_at,
    home_of,
    name_below,
    open_root,
    passing_over,
)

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


class PictureFinder:
    """The pictures below one root, by id. A folder is listed once, and only if an id in it lacks its suffix."""

    def __init__(self, root: Root) -> None:
        self.root = root
        self._folders: dict[str, dict[str, list[str]]] = {}

    def has(self, name: str) -> bool:
        """Tell whether a path or an id stands for a file."""
        return bool(self._matches(name) or self._matches(name.lstrip("/")))

    def names(self, ids: Sequence[str]) -> list[str]:
        """Return the file of each id; one that is missing gets the commonest suffix, to be reported when it is read."""
        found = {name: self._only(name) for name in ids if not self._is_whole(name)}
        suffixes = Counter(posixpath.splitext(name)[1] for name in found.values() if name)
        usual = max(suffixes, key=suffixes.__getitem__, default="")
        return [found.get(name) or (name if is_image_name(name) else name + usual) for name in ids]

    def _is_whole(self, name: str) -> bool:
        return is_image_name(name)

    def _only(self, name: str) -> str | None:
        found = self._matches(name) or self._matches(name.lstrip("/"))
        if len(found) > 1:
            reason = f"the id {name!r} may be {' or '.join(found[:3])}. List its whole path, or pass another root=."
            raise FormatError(reason, self.root.path)
        return found[0] if found else None

    def _matches(self, name: str) -> list[str]:
        if self.root.has(name):
            return [name]
        if is_image_name(name):
            return []
        folder, stem = posixpath.split(name)
        if folder not in self._folders:
            self._folders[folder] = _by_id(posixpath.join(folder, file) for file in self.root.files_in(folder))
        return self._folders[folder].get(unicodedata.normalize("NFC", stem), [])


class ScatteredPictures(PictureFinder):
    """Pictures that are named without their folders, as when they are also sorted into one for each class."""

    def _is_whole(self, name: str) -> bool:
        return False

    def _matches(self, name: str) -> list[str]:
        return self._everywhere.get(unicodedata.normalize("NFC", name), [])

    @cached_property
    def _everywhere(self) -> dict[str, list[str]]:
        return _by_id(self.root.files())


class Search:
    """Where the pictures of ``listing`` are: in the first root that has any, else in a folder or zip in the first."""

    def __init__(self, roots: Sequence[Root], listing: Location, is_given: bool) -> None:
        self._near = [
            PictureFinder(place) for root in roots for place in _unwrapped(root, isinstance(root, ArchiveFolder))
        ]
        self._listing, self._is_given = listing, is_given
        self._scattered = ScatteredPictures(roots[0])

    @classmethod
    def beside(cls, listing: Location, root: StrPath | None) -> Search:
        """Search the user's root; without one the file's own folder, the working one, and the one above its own."""
        if root is not None:
            return cls([open_root(root)], listing, True)
        return cls([home_of(listing), folder_at(Path.cwd()), folder_at(listing.parent.parent)], listing, False)

    def count(self, ids: Sequence[str]) -> int:
        """Return how many of a few ids are found."""
        return len(set().union(*self._found(ids).values()))

    def pictures(self, ids: Sequence[str]) -> PictureFinder:
        """Return the place of a few ids, or the first root if they are nowhere."""
        found = self._found([name for name in ids if not Path(name).is_absolute()] or ids)
        if not found or next(iter(found)) in (*self._near, self._scattered):
            return next(iter(found), self._near[0])
        total = len(set().union(*found.values()))
        places = [place for place in found if len(found[place]) >= 0.9 * total]
        # train/ and test/ often hold the same ids, and then only the names tell which is meant.
        wanted = _parts(self._listing.stem)
        places = [place for place in places if self._parts_of(place) & wanted] or places
        places = [place for place in places if not isinstance(place.root, ArchiveFolder)] or places  # Unpacked.
        if len(places) > 1:
            shown = " and ".join(str(place.root.path) for place in places[:3])
            raise FormatError(f"its pictures are in {shown} alike. Pass the one you mean as root=.", self._listing)
        if places and wanted and wanted ^ self._parts_of(places[0]) == {"train", "test"}:
            warn(f"The pictures of {self._listing} are taken from {places[0].root.path}. Pass root= to settle it.")
        return places[0] if places else self._scattered

    def widened(self, place: PictureFinder, ids: Sequence[str]) -> PictureFinder:
        """Return the place that a few ids led to, or the whole root if others are in the folders beside it."""
        if place in (*self._near, self._scattered):
            return place
        missing = spread([name for name in ids if not place.has(name)])
        return self._scattered if any(other.has(name) for other in self._below for name in missing) else place

    def _parts_of(self, place: PictureFinder) -> set[str]:
        return _parts(name_below(self._near[0].root.path, place.root.path))

    def _found(self, ids: Sequence[str]) -> dict[PictureFinder, set[str]]:
        def among(places: Iterable[PictureFinder]) -> Iterator[tuple[PictureFinder, set[str]]]:
            return ((place, found) for place in places if (found := set(filter(place.has, ids))))

        # Only a root that the user named is searched to any depth: the file's own folder may be a whole disk.
        deep = [self._scattered] if self._is_given else []
        return dict(islice(among(self._near), 1)) or dict(among(self._below)) or dict(among(deep))

    @cached_property
    def _below(self) -> list[PictureFinder]:
        top = self._near[0].root
        top = list(_unwrapped(top, isinstance(top, ArchiveFolder)))[-1]
        zips = [] if isinstance(top, ArchiveFolder) else [name for name in top.files_in("") if name.endswith(".zip")]
        names = [*top.folders(), *zips]
        places: list[Root] = []
        for name in names if len(names) <= _MOST_PLACES else ():
            with passing_over(OSError, FormatError):  # It may have nothing to do with the data.
                places += _unwrapped(open_root(top.path / name) if name in zips else top.child(name), True)
        return list(map(PictureFinder, places))


def possible_ids(lines: Sequence[str]) -> list[str]:
    """Return the different first cells of some lines whose delimiter is not known yet."""
    cells = (cell for line in lines for gap in _GAPS for cell in gap.split(line, 16)[:16])
    return [cell for cell in dict.fromkeys(map(portable, cells)) if cell]


def spread(values: Sequence[str]) -> list[str]:
    """Return up to 32 different values, from the start to the end."""
    return list(dict.fromkeys(values[:: len(values) // 32 + 1]))


def first_sample(entries: Sequence[tuple[str, str]], pictures: PictureFinder) -> int:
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


def _by_id(paths: Iterable[str]) -> dict[str, list[str]]:
    """Return the pictures that each file name stands for, with its suffix or without."""
    found: dict[str, list[str]] = {}
    for path in filter(is_image_name, paths):
        name = unicodedata.normalize("NFC", posixpath.basename(path))
        for key in (name, posixpath.splitext(name)[0]):
            found.setdefault(key, []).append(path)
    return found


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
