"""Which pictures a YOLO dataset has, and which file names its classes."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.formats.annotations.layout import homes, read_pictures_list, split_of, tails, unwrapped
from paddle_readers.formats.annotations.sidecars import Sidecars, warn_of_files
from paddle_readers.formats.annotations.volume import Volume, resolved_name
from paddle_readers.formats.annotations.yolo_yaml import SUFFIXES, Config, configs_in, read_config
from paddle_readers.formats.picture_lists.ids import is_image_name, portable
from paddle_readers.formats.storage import Listing, Location, is_url, open_root

_FORM = "images/1.jpg"


@dataclass(frozen=True)
class YoloFiles:
    """Pictures by their names in a volume, and the ``data.yaml`` that led to them."""

    volume: Volume
    pictures: list[str]
    listing: Listing | None = None
    config: Config | None = None


def find_yolo(
    home: Volume, file: str | None, split: str | None, root: StrPath | None, encoding: str | None
) -> YoloFiles:
    """Return one split of what a YAML file or a list names, or of the folder at which a volume starts."""
    folder = unwrapped(home, home.start)
    if file is not None and not file.lower().endswith(SUFFIXES):
        if is_image_name(file) or file.lower().endswith((".data", ".names", ".cfg")):
            raise FormatError("expected a data.yaml, a folder or a list of pictures. Pass its folder.", home.path(file))
        if split is not None:
            raise DataError(f"{home.path(file)} is a list of pictures, and has no splits. Leave split= out.")
        return _in_list(home.location(file), root, encoding)
    names = [file] if file is not None else configs_in(home, folder)
    if len(names) > 1:
        shown = " and ".join(map(posixpath.basename, names[:3]))
        raise FormatError(f"it holds {shown}. Pass the one that you mean.", home.path(folder))
    config = read_config(home, names[0], encoding) if names else None
    if config is not None and config.splits:
        return _in_config(home, config, split, root, encoding)
    if root is not None:
        raise DataError(f"root= is where listed paths start, but {home.path(file or folder)} lists none. Leave it out.")
    if file is not None and config is not None and config.classes is None:
        raise FormatError("it has neither 'train' nor 'names'. Is it a dataset's data.yaml?", home.path(file))
    files = _in_folder(home, folder, split, encoding)
    return YoloFiles(files.volume, files.pictures, files.listing, config)


def _in_config(
    home: Volume, config: Config, split: str | None, root: StrPath | None, encoding: str | None
) -> YoloFiles:
    path = home.path(config.name)
    key = _chosen(config.splits, split, path) or next(iter(config.splits))
    volume = home if root is None else Volume(open_root(root))
    bases = list(_bases(home, config)) if root is None else [volume.start, unwrapped(volume, volume.start)]
    parts: dict[str, YoloFiles] = {}
    for written in dict.fromkeys(config.splits[key]):
        places = (resolved_name(base, tail) for tail in tails(written) for base in bases)
        place = next((name for name in places if volume.has(name) or volume.files(name) or volume.folders(name)), None)
        if place is None or place in parts:
            advice = "Mend it, pass root=, or pass the folder of pictures itself."
            raise FormatError(f"its {key!r} is {written!r:.200}, which is missing or empty. {advice}", path)
        if volume.has(place) and not is_image_name(place):
            parts[place] = _in_list(volume.location(place), root, encoding)
        else:
            parts[place] = YoloFiles(volume, [place] if volume.has(place) else _pictures(volume, place))
    first, pictures = next(iter(parts.values())), [picture for part in parts.values() for picture in part.pictures]
    return YoloFiles(first.volume, pictures, first.listing if len(parts) == 1 else None, config)


def _bases(volume: Volume, config: Config) -> Iterator[str]:
    """Yield where a file's paths may start. Ultralytics looks in the working folder, and in ``datasets``."""
    own = posixpath.dirname(config.name)
    working = [] if volume.is_archive or is_url(volume.top.path) else [Path.cwd().as_posix()]
    if config.path is not None:
        path = portable(os.path.expanduser(config.path))
        for folder in (own, posixpath.dirname(own), *working):
            yield from (resolved_name(folder, path), resolved_name(folder, "datasets", path))
        yield from (resolved_name(own, tail) for tail in tails(path))
    yield from homes(own)
    if config.path is None and posixpath.basename(own) == "data":  # As in a checkout of YOLOv5.
        yield posixpath.dirname(own)


def _in_folder(volume: Volume, folder: str, split: str | None, encoding: str | None) -> YoloFiles:
    pictures, path = _pictures(volume, folder), volume.path(folder)
    by_split: dict[str | None, list[str]] = {}
    for picture in pictures:
        by_split.setdefault(split_of(posixpath.dirname(picture)[len(folder) :]), []).append(picture)
    sidecars = Sidecars(volume, ".txt")
    others = list(filter(sidecars.of, by_split.pop(None, [])))
    # Alone beside other labelled folders, train/ may be a class.
    if by_split and (not others or sum(any(map(sidecars.of, names)) for names in by_split.values()) > 1):
        if (key := _chosen(filter(None, by_split), split, path)) is None:
            return YoloFiles(volume, pictures)
        warn_of_files(volume, others, "Labelled pictures in no split are left out", "Pass their folder to read them.")
        return YoloFiles(volume, by_split[key])
    # Darknet keeps all pictures in one folder, and lists each split.
    stems = {file[:-4]: file for file in volume.files(folder) if file.endswith(".txt")}
    lists = {stem: file for stem, file in stems.items() if stem in ("train", "val", "valid", "test")}
    if (key := _chosen(lists, split, path)) is None:
        return YoloFiles(volume, pictures)
    return _in_list(volume.location(posixpath.join(folder, lists[key])), None, encoding)


def _in_list(path: Location, root: StrPath | None, encoding: str | None) -> YoloFiles:
    listed, volume, pictures = read_pictures_list(path, root, encoding, _FORM)
    for row, target in enumerate(listed.targets):
        if target and not target.lower().endswith(".txt"):
            reason = f"expected only a picture's path, but {target!r:.80} follows. Keep objects in one file a picture."
            raise listed.error(row, reason)
    if not any(map(volume.has, pictures)):
        advice = "Pass root=, or pass the folder of pictures itself."
        raise FormatError(f"none of its pictures is found, such as {volume.path(pictures[0])}. {advice}", path)
    return YoloFiles(volume, pictures, listed.listing)


def _pictures(volume: Volume, folder: str) -> list[str]:
    if not (pictures := list(filter(is_image_name, volume.below(folder)))):
        advice = "Pass a data.yaml, or the folder that holds both images/ and labels/."
        raise FormatError(f"it holds no pictures. {advice}", volume.path(folder))
    return pictures


def _chosen(splits: Iterable[str], split: str | None, path: str) -> str | None:
    """Return the split that was asked for in any spelling; by default that for training, if there is one."""
    names, wanted = list(splits), "train" if split is None else str(split)
    found = [name for name in names if name == wanted] or [n for n in names if split_of(n) == (split_of(wanted) or "")]
    if not found and split is not None:
        others = f"Its splits are {names}." if names else "It has none; leave split= out."
        raise FormatError(f"it has no split {split!r:.60}. {others}", path)
    return found[0] if found else None
