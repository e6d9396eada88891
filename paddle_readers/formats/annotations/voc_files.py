"""Which pictures a VOC dataset has, and the XML file of each."""

from __future__ import annotations

import os
import posixpath
import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass

from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.formats.annotations.layout import (
    PICTURES,
    found_from,
    homes,
    list_of_classes,
    other_splits,
    read_pictures_list,
    unwrapped,
)
from paddle_readers.formats.annotations.sidecars import Sidecars, warn_of_files
from paddle_readers.formats.annotations.volume import Volume
from paddle_readers.formats.picture_lists.ids import is_image_name, portable
from paddle_readers.formats.storage import Listing, Location, passing_over

_FORM = "images/1.jpg annotations/1.xml"
_TARGET = re.compile(r"(.+?\.xml)(?:[\s,;].*)?", re.IGNORECASE)
_FLAG = re.compile(r"[-+]?\d+")
_MASKS = re.compile(r"/Segmentation(?:Class|Object)[^/]*/", re.IGNORECASE)


@dataclass(frozen=True)
class VocFiles:
    """Pictures and their XML files, by their names in a volume; a listed picture may have none.

    ``related`` are the XML files from which all splits of the dataset take their classes, if no file lists those.
    """

    volume: Volume
    pictures: list[str]
    notes: list[str | None]
    listing: Listing | None
    class_list: Location | None
    related: list[str]


def find_voc(path: StrPath, root: StrPath | None, encoding: str | None) -> VocFiles:
    """Return the files below a root, or those that a list names."""
    home, file = Volume.holding(path)
    if file is None and root is not None:
        raise DataError(f"root= is where listed paths start, but {os.fspath(path)} is not a list. Leave root= out.")
    if file is not None and (file.lower().endswith(".xml") or is_image_name(file)):
        raise FormatError("this is one sample. Pass the folder with the pictures and XML files, or a list.", path)
    if file is None:
        volume, listing, start = home, None, unwrapped(home, home.start)
        pictures, notes = _in_folder(volume, start)
    else:
        start = home.start
        volume, pictures, notes, listing = _in_list(home, file, root, encoding)
    folders = _folders(notes)
    places = [(home, folder) for folder in homes(start)]
    places += [(volume, folder) for inner in (*folders[:1], volume.start) for folder in homes(inner)]
    lists = (owner.location(name) for owner, folder in places if (name := list_of_classes(owner, folder)))
    if (class_list := next(lists, None)) is None:
        for other in () if file is None else other_splits(home, file):
            with passing_over(DataError, OSError), warnings.catch_warnings():  # Its own dataset tells its faults.
                warnings.simplefilter("ignore")
                folders += _folders(_in_list(home, other, root, encoding)[2])
        folders += [other for folder in folders for other in other_splits(volume, folder)]
    sidecars = Sidecars(volume, ".xml")
    related = [name for folder in dict.fromkeys(folders) for name in sidecars.inside(folder).values()]
    return VocFiles(volume, pictures, notes, listing, class_list, related)


def _in_folder(volume: Volume, folder: str) -> tuple[list[str], list[str | None]]:
    files, sidecars = volume.below(folder), Sidecars(volume, ".xml")
    pictures = [name for name in files if is_image_name(name) and not _MASKS.search(name, len(folder.rstrip("/")))]
    notes = {picture: note for picture in pictures if (note := sidecars.of(picture))}
    taken = set(notes.values())
    for picture in pictures:
        if picture not in notes and (note := sidecars.near(picture)) and note not in taken:
            notes[picture] = note
    if not notes:
        found = "no picture has an XML file of the same name" if pictures else "it holds no pictures"
        advice = f"Pass the folder that holds both JPEGImages/ and Annotations/, or a list of lines like {_FORM!r}."
        raise FormatError(f"{found}. {advice}", volume.path(folder))
    taken = set(notes.values())
    bare = [picture for picture in pictures if picture not in notes]
    stray = [name for name in files if name.lower().endswith(".xml") and name not in taken]
    warn_of_files(
        volume, bare, "Pictures without an XML file are left out", "For no objects, save an empty <annotation/>."
    )
    warn_of_files(volume, stray, "XML files without a picture are left out", "Give each its picture's name.")
    paired = [picture for picture in pictures if picture in notes]
    return paired, [notes[picture] for picture in paired]


def _in_list(
    home: Volume, file: str, root: StrPath | None, encoding: str | None
) -> tuple[Volume, list[str], list[str | None], Listing]:
    listed, volume, pictures = read_pictures_list(home.location(file), root or _devkit(home, file), encoding, _FORM)
    sidecars, written, rows, seen = Sidecars(volume, ".xml"), {}, [], set()
    for row, (picture, target) in enumerate(zip(pictures, listed.targets, strict=True)):
        if found := _TARGET.fullmatch(target):
            if found[1] != posixpath.basename(sidecars.of(picture) or ""):  # A bare name does not say its folder.
                written[row] = portable(found[1])
        elif target and not (_FLAG.fullmatch(target) or is_image_name(target)):
            raise listed.error(row, f"expected a line like {_FORM!r}, but {target!r:.80} is no XML file. Mend it.")
        if not (_FLAG.fullmatch(target) and picture in seen):  # ImageSets/Action has a line for each person.
            rows.append(row)
        seen.add(picture)
    named = dict(zip(written, found_from(volume, list(written.values())), strict=True))
    notes = [named.get(row) or sidecars.of(pictures[row]) or sidecars.near(pictures[row]) for row in rows]
    if not any(note and volume.has(note) for note in notes):
        wanted = volume.path(notes[0]) if notes[0] else f"one for {volume.path(pictures[0])}"
        reason = f"none of its XML files is found, such as {wanted}. Pass root=, or write lines like {_FORM!r}."
        raise FormatError(reason, listed.path)
    return volume, [pictures[row] for row in rows], notes, Listing(listed.listing.name, listed.listing.lines[rows])


def _devkit(volume: Volume, file: str) -> Location | None:
    """Return the folder of pictures for the ids of a list in ``ImageSets``, where masks have the same ids."""
    for folder in homes(posixpath.dirname(file)):
        top, name = posixpath.split(folder)
        if name.lower() == "imagesets":
            inner = sorted(filter(PICTURES.fullmatch, volume.folders(top)), key=lambda name: name != "JPEGImages")
            return volume.location(posixpath.join(top, *inner[:1]))
    return None


def _folders(notes: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(posixpath.dirname(note) for note in notes if note))
