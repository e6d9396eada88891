"""Telling folders that are classes from folders that are parts of the data."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from paddle_readers.decoders.scalars import warn_of_lookalikes
from paddle_readers.errors import FormatError, warn
from paddle_readers.formats.annotations.folder_signs import signs_in
from paddle_readers.formats.picture_lists.ids import is_image_name
from paddle_readers.formats.storage import Root

_SPLITS = ("train(?:ing|val)?|训练集?", "val|valid|validation|eval|dev|验证集?", "test(?:ing)?|测试集?")
_PICTURES = re.compile(r"(?:jpeg)?(?:images?|imgs?)", re.IGNORECASE)
_NOTES = re.compile(r"annotations?|annos?|labels?|masks?|imagesets|segmentation\w*|meta|gt", re.IGNORECASE)


@dataclass(frozen=True)
class Tree:
    """A root, and the names of the images below it."""

    root: Root
    names: list[str]

    @classmethod
    def unwrapped(cls, root: Root, classes: Sequence[Any] = ()) -> Tree:
        """Return the tree at a root, or at the folder that alone fills it."""
        names = list(filter(is_image_name, root.files()))
        while names and all(name.count("/") > 1 for name in names):
            [wrapper, *others] = root.folders()
            if others or wrapper in map(str, classes):
                break
            root, names = root.child(wrapper), [name.partition("/")[2] for name in names]
        return cls(root, names)

    @cached_property
    def filled(self) -> list[str]:
        """The folders that hold images."""
        return list(dict.fromkeys(name.partition("/")[0] for name in self.names if "/" in name))

    def main_part(self) -> str | None:
        """Return the folder to train on, if the folders are splits, or pictures beside their annotations."""
        parts = [folder for folder in self.filled if not _NOTES.fullmatch(folder)]
        splits = [_split_of(folder) for folder in parts]
        # "steam train" and "freight train" are classes, but "seg_train" and "seg_test" are not.
        if parts and -1 not in splits and (len(set(splits)) > 1 or all(map(_is_plain_split, parts))):
            return parts[splits.index(min(splits))]
        return parts[0] if len(parts) == 1 and _PICTURES.fullmatch(parts[0]) else None

    def check_classes(self) -> None:
        """Refuse folders that are not classes, and warn of those that may be numbered otherwise than meant."""
        root, folders = self.root, self.root.folders()
        if part := self.main_part():
            advice = self.reader() or self._advice(part)
            reason = f"its folders {folders!r:.200} are parts of the data, not classes. {advice}"
            if len(folders) > 1:
                raise FormatError(reason, root.path)
            warn(f"{root.path}: {reason}")  # One folder for all is a known way to load pictures without labels.
        elif len({_split_of(folder) for folder in self.filled if _is_plain_split(folder)}) > 1:
            splits = list(filter(_is_plain_split, self.filled))
            warn(f"{root.path}: {splits} are taken for classes. Pass the folder that holds the classes, or classes=.")
        elif others := [name for name in folders if name not in self.filled and root.child(name).files()]:
            warn(
                f"{root.path}: the folders {others!r:.200} hold other files than images, but count as classes. "
                + (self.reader() or "Move them away, or pass the real ones as classes=.")
            )
        elif len(folders) == 1 and (reader := self.reader()):  # Zipping a folder wraps it in its name.
            warn(f"{root.path}: its only folder, {folders[0]!r}, is taken for a class. {reader}")
        _warn_of_numbers(root, folders)
        warn_of_lookalikes(folders)

    def reader(self) -> str | None:
        """Return a sentence that names the dataset for the annotations here, if there are any."""
        sign = next(signs_in(self.root), None)
        return None if sign is None else f"It holds annotations, which {sign} reads."

    def _advice(self, part: str) -> str:
        path, inner = self.root.path_of(part), Tree.unwrapped(self.root.child(part))
        if len(inner.filled) > 1 and inner.main_part() is None:
            return f"Pass {path}, or name the classes with classes=."
        return (
            f"pr.Images({path!r}) reads pictures alone. With a file that lists their labels use pr.ImageTable or "
            "pr.ImageList, and for masks pr.SegmentationList. If they are classes after all, name them in classes=."
        )


def _split_of(folder: str) -> int:
    """Return 0 for a name such as ``cat_12_train``, 1 for validation, 2 for a test set, and else -1."""
    words = re.findall(r"[a-z]+|[^\W\d_a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", folder).lower())
    patterns = (re.compile(f"(?:{split})(?:set|data|images)?") for split in _SPLITS)
    return next((number for number, pattern in enumerate(patterns) if any(map(pattern.fullmatch, words))), -1)


def _is_plain_split(folder: str) -> bool:
    return bool(re.fullmatch(rf"(?:{'|'.join(_SPLITS)})[-_ ]?(?:set|data|images|\d*)", folder.lower()))


def _warn_of_numbers(root: Root, folders: Sequence[str]) -> None:
    if not all(folder.isascii() and folder.isdigit() for folder in folders):
        return
    numbers = list(map(int, folders))
    in_order = sorted(numbers)
    if numbers == list(range(len(numbers))) or (numbers == in_order and numbers[0]):  # From 1 on, all shift alike.
        return
    place = next(place for place, number in enumerate(numbers) if number != place + in_order[0])
    if list(map(str, numbers)) == list(folders) and in_order[-1] < 2 * len(folders):
        classes = f"range({in_order[-1] + 1})"
    else:
        classes = "sorted(dataset.classes, key=int)"
    warn(
        f"{root.path}: folders are numbered in sorted order, as text, so folder {folders[place]} is class {place}. "
        f"Pass classes={classes} to go by their numbers."
    )
