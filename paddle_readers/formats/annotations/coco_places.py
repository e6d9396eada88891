"""Where the pictures of a COCO file are, in the layouts of COCO itself and of the tools that export it."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from paddle_readers.errors import FormatError, StrPath, warn
from paddle_readers.formats.picture_lists.ids import Search, spread
from paddle_readers.formats.storage import ArchiveFolder, FileColumn, Location, Root, folder_at, open_root, passing_over

_HOLDERS = ("images", "jpegimages", "imgs", "img", "data")
_NOTES_FOLDER = re.compile("anno|label|json|标注", re.IGNORECASE)
_TAILS = (3, 2, 1)


def find_pictures(path: Location, container: Location, root: StrPath | None, names: Sequence[str]) -> FileColumn:
    """Return the pictures by their names; failing that, by their names' ends, as if they had been moved here."""
    searches = list(_searches(path, container, root))
    for listed in _spellings(names):
        sample = spread(listed)
        for search in searches:
            if search.count(sample):
                place = search.widened(search.pictures(sample), sample)
                return FileColumn(place.root, place.names(listed))
    where, home = ("near it", path.parent) if root is None else (f"in {root}", root)
    warn(f"{path}: its pictures, such as {names[0]!r:.100}, are not found {where}. Pass their folder or zip as root=.")
    return FileColumn(open_root(home), names)


def _spellings(names: Sequence[str]) -> Iterator[Sequence[str]]:
    yield names
    for length in _TAILS:
        tails = ["/".join(name.split("/")[-length:]) for name in names]
        if tails != names and len(set(tails)) == len(set(names)):  # Or two pictures would become one.
            yield tails


def _searches(path: Location, container: Location, root: StrPath | None) -> Iterator[Search]:
    """Yield the places to look, in order. Splits may hold the same names, so a folder that the path names leads."""
    bases = [open_root(root)] if root is not None else _around(path, container)
    words = [*_words(path.stem), path.parent.name.lower()]
    for base in bases:
        holders = _folders_named(base, _HOLDERS)
        named = [child for folder in (base, *holders) for child in _folders_named(folder, words)]
        # Any folder beside the file's own may be another dataset, unless that one only holds annotations.
        is_own = base is bases[0] or (base.path == path.parent.parent and _NOTES_FOLDER.search(path.parent.name))
        if is_own:
            yield Search([base, *named, *holders], path, root is not None)
        else:
            yield Search([*named, *holders, base] if named or holders else [bases[0], base], path, False)
        yield from (Search([holder], path, False) for holder in holders)
    if root is None:
        yield Search([bases[0], folder_at(Path.cwd())], path, False)


def _around(path: Location, container: Location) -> list[Root]:
    """Return the file's folder, the one above, and those around its archive."""
    folders = [path.parent, path.parent.parent]
    if container != path:
        folders.append(container.parent)
    return [open_root(folder) for folder in dict.fromkeys(folders)]


def _words(stem: str) -> list[str]:
    """Return the runs of words in a name, longest first: ``image_info_test-dev2017`` also gives ``test2017``."""
    stem = stem.lower().replace("test-dev", "test")
    words = [word.span() for word in re.finditer(r"[^\W_]+", stem)]
    runs = (stem[start:stop] for start, _ in words for _, stop in words if stop > start)
    return sorted(runs, key=len, reverse=True)


def _folders_named(base: Root, names: Sequence[str]) -> list[Root]:
    """Return the folders that have these names in any case, or else the zips."""
    children = []
    with passing_over(OSError, FormatError):  # It may have nothing to do with the data.
        folders = {folder.lower(): folder for folder in base.folders()}
        for name in names:
            if name in folders:
                children.append(base.child(folders[name]))
            elif not isinstance(base, ArchiveFolder) and base.has(f"{name}.zip"):
                children.append(open_root(base.path / f"{name}.zip"))
    return children
