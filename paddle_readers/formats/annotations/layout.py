"""What the names of a dataset's folders and lists say: pictures or annotations, and for training or validation."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Iterator, Sequence

from paddle_readers.errors import StrPath
from paddle_readers.formats.annotations.volume import Volume, resolved_name
from paddle_readers.formats.picture_lists.ids import portable, spread
from paddle_readers.formats.picture_lists.lines import ListFile, read_list
from paddle_readers.formats.storage import existing_file
from paddle_readers.formats.text.lines import read_lines


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(f"(?<![a-z])(?:{pattern})(?![a-z])", re.IGNORECASE)


PICTURES = _words("(?:jpe?g|png)?(?:images?|imgs?)|pictures?|pics?|photos?|jpe?gs?|图片|图像")
NOTES = _words("labels?|annotations?|annots?|annos?|anns?|xmls?|txts?|标注|标签")
SPLITS = _words("train(?:ing|val)?|val(?:id|idation)?|eval|test(?:ing)?|训练集?|验证集?|测试集?")

_INNER = re.compile(r"vocdevkit|voc\d{4}|imagesets|obj(?:_\w+_data)?", re.IGNORECASE)
_USUAL_SPLITS = {"training": "train", "valid": "val", "validation": "val", "eval": "val", "testing": "test"} | {
    word + ending: split
    for word, split in (("训练", "train"), ("验证", "val"), ("测试", "test"))
    for ending in ("", "集")
}
_LISTS_OF_CLASSES = ("label_list.txt", "classes.txt", "labels.txt")


def split_of(name: str) -> str | None:
    """Return the last split that a path names.

    >>> split_of("valid/images"), split_of("images/train2017"), split_of("interval")
    ('val', 'train', None)
    """
    found = [word.lower() for word in SPLITS.findall(name)]
    return _USUAL_SPLITS.get(found[-1], found[-1]) if found else None


def other_splits(volume: Volume, name: str) -> list[str]:
    """Return the names that differ from a file's or folder's in their split, such as ``val/xml`` for ``train/xml``."""
    parts = name.split("/")
    for place in reversed(range(max(1, len(parts) - 3), len(parts))):
        if SPLITS.search(part := parts[place]):
            parent, rest = "/".join(parts[:place]) or "/", SPLITS.sub("/", part)
            beside = (*volume.folders(parent), *volume.files(parent))
            others = [other for other in beside if other != part and SPLITS.sub("/", other) == rest]
            return [resolved_name(parent, other, *parts[place + 1 :]) for other in others]
    return []


def homes(folder: str) -> Iterator[str]:
    """Yield a folder, and the one above for as long as its name shows it to be a part of a dataset."""
    yield folder
    while (split := posixpath.split(folder))[1]:
        folder, name = split
        is_part = (
            not SPLITS.sub("", NOTES.sub("", PICTURES.sub("", name))).strip("-_ 0123456789") and not name.isdigit()
        )
        if not (is_part or _INNER.fullmatch(name) or posixpath.basename(folder).lower() == "imagesets"):
            return
        yield folder


def unwrapped(volume: Volume, folder: str) -> str:
    """Return a folder, or the one that alone fills it: zipping a folder wraps it in its name."""
    for _ in range(8):  # Links may lead in a circle.
        if volume.files(folder) or len(inner := volume.folders(folder)) != 1:
            break
        folder = posixpath.join(folder, inner[0])
    return folder


def list_of_classes(volume: Volume, folder: str) -> str | None:
    """Return the file in a folder that has one class on each line."""
    files = {file.lower(): file for file in volume.files(folder)}
    names = [*_LISTS_OF_CLASSES[:-1], *(file for file in files if file.endswith(".names")), _LISTS_OF_CLASSES[-1]]
    return next((posixpath.join(folder, files[name]) for name in names if name in files), None)


def read_classes(path: StrPath, encoding: str | None) -> list[str]:
    """Return the lines of a file that are not blank."""
    return [name for line in read_lines(existing_file(path), encoding).lines if (name := line.strip())]


def tails(written: str) -> Iterator[str]:
    """Yield a path that may be another machine's, and then its ever shorter ends, as long as they keep its split.

    >>> list(tails("/content/valid/images"))
    ['/content/valid/images', 'content/valid/images', 'valid/images']
    """
    parts = portable(written).rstrip("/").split("/")
    split = split_of("/".join(parts[-3:]))
    for start in range(min(len(parts), 32)):
        if (tail := "/".join(parts[start:])) and split in (None, split_of(tail)):
            yield tail


def read_pictures_list(
    path: StrPath, root: StrPath | None, encoding: str | None, form: str
) -> tuple[ListFile, Volume, list[str]]:
    """Return a list, the volume that holds its pictures, and their names there."""
    listed = read_list(path, root, encoding, form, has_targets=False)
    volume = Volume(listed.root)
    return listed, volume, found_from(volume, listed.images)


def found_from(volume: Volume, written: Sequence[str]) -> list[str]:
    """Return the names of listed files, without the leading folders that they had only on another machine."""
    sample = spread(written)
    if not any(volume.has(resolved_name(volume.start, name)) for name in sample):
        for home, lead in _leads(sample, list(homes(volume.start))):
            if any(name.startswith(lead) and volume.has(resolved_name(home, name[len(lead) :])) for name in sample):
                return [resolved_name(home, name.removeprefix(lead)) for name in written]
    return [resolved_name(volume.start, name) for name in written]


def _leads(names: Iterable[str], folders: Sequence[str]) -> list[tuple[str, str]]:
    leads = {name.removesuffix(tail) for name in names for tail in tails(name)}
    return [(folder, lead) for lead in sorted(leads, key=lambda lead: (len(lead), lead)) for folder in folders]
