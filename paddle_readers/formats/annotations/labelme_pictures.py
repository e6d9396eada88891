"""Which picture each LabelMe file is about. Its ``imagePath`` is out of date once files are moved or renamed."""

from __future__ import annotations

import posixpath
from collections.abc import Mapping, Sequence

from paddle_readers.formats.annotations.labelme_files import Drawing, EmbeddedPicture
from paddle_readers.formats.picture_lists.ids import is_image_name
from paddle_readers.formats.storage import FileColumn, Root, StoredFile, Url


class LabelMePictures(FileColumn):
    """Files below a root, in which a JSON file that is in ``embedded`` stands for the picture in it."""

    def __init__(self, root: Root, names: Sequence[str], embedded: Mapping[str, str]) -> None:
        super().__init__(root, names)
        self._encodings = embedded

    def _value(self, name: str) -> str | Url | StoredFile:
        file = self.root.file(name)
        return EmbeddedPicture(file, self._encodings[name]) if name in self._encodings else file


def match_pictures(root: Root, drawings: Mapping[str, Drawing], pictures: Sequence[str]) -> dict[str, list[str]]:
    """Return the pictures that fit each file best: one, none, or several that fit alike."""
    by_stem: dict[str, list[str]] = {}
    for picture in pictures:
        by_stem.setdefault(_stem(picture), []).append(picture)
    found = {name: _near(root, name, drawing, by_stem.get(_stem(name), [])) for name, drawing in drawings.items()}
    taken = {picture for matches in found.values() for picture in matches}
    for name, drawing in drawings.items():
        if not found[name]:
            stems = dict.fromkeys([_stem(name), _stem(drawing.image_path)])
            free = ([picture for picture in by_stem.get(stem, []) if picture not in taken] for stem in stems)
            found[name] = next(filter(None, (_elsewhere(name, drawing, others) for others in free)), [])
    return found


def expected_picture(name: str, drawing: Drawing) -> str:
    """Return the name beside a file by which its picture is reported missing."""
    return posixpath.splitext(name)[0] + (_suffix(drawing) or ".jpg")


def _near(root: Root, name: str, drawing: Drawing, namesakes: Sequence[str]) -> list[str]:
    """Look beside a file and where it points. Its own name goes before the one that it records."""
    folder = posixpath.dirname(name)
    beside = [picture for picture in namesakes if posixpath.dirname(picture) == folder]
    if not (suffix := _suffix(drawing)):
        return beside
    pointed = posixpath.normpath(posixpath.join(folder, drawing.image_path))
    renamed = [posixpath.join(place, _stem(name) + suffix) for place in (folder, posixpath.dirname(pointed))]
    recorded = [pointed, posixpath.join(folder, posixpath.basename(pointed))]
    return list(filter(root.has, renamed))[:1] or beside or list(filter(root.has, recorded))[:1]


def _elsewhere(name: str, drawing: Drawing, namesakes: Sequence[str]) -> list[str]:
    """Choose among pictures in other folders, so that ``labels/val/1.json`` gets ``images/val/1.jpg``."""
    suffix = _suffix(drawing).lower()  # A namesake of another type may well be a mask.
    folders = {*name.split("/")[:-1], *drawing.image_path.split("/")[:-1]}
    shared = {path: len(folders & {*path.split("/")}) for path in namesakes if path.lower().endswith(suffix)}
    return [path for path, count in shared.items() if count == max(shared.values())]


def _stem(path: str) -> str:
    return posixpath.splitext(posixpath.basename(path))[0]


def _suffix(drawing: Drawing) -> str:
    return posixpath.splitext(drawing.image_path)[1] if is_image_name(drawing.image_path) else ""
