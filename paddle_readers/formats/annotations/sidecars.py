"""The file that annotates each picture: it has the picture's stem, and lies beside it or in a matching folder."""

from __future__ import annotations

import posixpath
import unicodedata
from collections.abc import Iterable, Iterator, Sequence

from paddle_readers.errors import warn
from paddle_readers.formats.annotations.layout import NOTES, PICTURES, split_of
from paddle_readers.formats.annotations.volume import Volume
from paddle_readers.formats.picture_lists.ids import is_image_name


class Sidecars:
    """The files with one suffix, by the pictures that they belong to."""

    def __init__(self, volume: Volume, suffix: str) -> None:
        self._volume, self._suffix = volume, suffix
        self._stems: dict[str, dict[str, str]] = {}
        self._matching: dict[str, list[str]] = {}
        self._spare: dict[str, list[str]] = {}
        self._nearest: dict[str, list[str]] = {}

    def inside(self, folder: str) -> dict[str, str]:
        """Return the name of each such file directly in a folder, by its stem."""
        if folder not in self._stems:
            files = (file for file in self._volume.files(folder) if file.lower().endswith(self._suffix))
            self._stems[folder] = {_stem(file): posixpath.join(folder, file) for file in files}
        return self._stems[folder]

    def folders_for(self, folder: str) -> list[str]:
        """Return where the files for a folder of pictures may be: ``labels/train`` for ``images/train``, or in it."""
        if folder not in self._matching:
            others = [other for other in self._counterparts(folder) if self.inside(other)]
            self._matching[folder] = [*others[:1], folder]
        return self._matching[folder]

    def of(self, picture: str) -> str | None:
        """Return a picture's file."""
        return self._among(self.folders_for(posixpath.dirname(picture)), picture)

    def near(self, picture: str) -> str | None:
        """Return a picture's file in a folder of any name beside its own, which has none by the usual names."""
        folder = posixpath.dirname(picture)
        if folder not in self._nearest:
            self._nearest[folder] = self._fullest(folder)
        return self._among(self._nearest[folder], picture)

    def _among(self, folders: Iterable[str], picture: str) -> str | None:
        file = posixpath.basename(picture)
        for stems in map(self.inside, folders):
            if found := stems.get(_stem(file)) or stems.get(file):  # Some tools write 1.jpg.xml.
                return found
        return None

    def _counterparts(self, folder: str) -> Iterator[str]:
        parts = folder.split("/")
        for place in reversed(range(1, len(parts))):
            parent, rest = "/".join(parts[:place]) or "/", PICTURES.sub("/", parts[place])
            if "/" in rest:
                names = [name for name in self._volume.folders(parent) if NOTES.sub("/", name).lower() == rest.lower()]
                # Where a dataset was converted, annotations/ keeps the original files.
                names.sort(key=lambda name: "label" not in name.lower())
                yield from (posixpath.join(parent, name, *parts[place + 1 :]) for name in names)
        yield from (posixpath.join(folder, name) for name in self._volume.folders(folder) if NOTES.fullmatch(name))

    def _fullest(self, folder: str) -> list[str]:
        stems = {_stem(file) for file in self._volume.files(folder) if is_image_name(file)}
        if any(not stems.isdisjoint(self.inside(other)) for other in self.folders_for(folder)):
            return []
        parent = posixpath.dirname(folder)
        parents = [parent, posixpath.dirname(parent)] if PICTURES.search(posixpath.basename(parent)) else [parent]
        others = [other for above in parents for other in self._unclaimed(above)]
        others = [other for other in others if split_of(posixpath.basename(other)) in (None, split_of(folder))]
        return sorted(others, key=lambda other: -len(stems & self.inside(other).keys()))[:1]

    def _unclaimed(self, parent: str) -> list[str]:
        if parent not in self._spare:
            folders = [parent]
            for name in self._volume.folders(parent):
                folders.append(child := posixpath.join(parent, name))
                if NOTES.fullmatch(name):  # As in annotations/xmls.
                    folders += (posixpath.join(child, inner) for inner in self._volume.folders(child))
            filled = [folder for folder in folders if any(map(is_image_name, self._volume.files(folder)))]
            taken = {other for folder in filled for other in self.folders_for(folder)}
            self._spare[parent] = [folder for folder in folders if self.inside(folder) and folder not in taken]
        return self._spare[parent]


def warn_of_files(volume: Volume, names: Sequence[str], what: str, advice: str) -> None:
    """Warn, if there are any, of some files of which ``what`` is true."""
    if names:
        warn(f"{what}: {volume.path(names[0])}{f' and {len(names) - 1:,} more' * (len(names) > 1)}. {advice}")


def _stem(file: str) -> str:
    return unicodedata.normalize("NFC", file.rpartition(".")[0])
