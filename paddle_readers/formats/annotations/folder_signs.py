"""Telling the format of the annotations in a folder from the names of its files and the start of a few."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from paddle_readers.formats.annotations.layout import NOTES, PICTURES, SPLITS, split_of
from paddle_readers.formats.annotations.signs import Sign, has_yolo_rows, kind_of_file, start_of
from paddle_readers.formats.picture_lists.ids import is_image_name, spread
from paddle_readers.formats.storage import Root

_MASKS = re.compile(
    r"segmentationclass(?:png|aug)?|(?:\w+[-_])?(?:masks?|labels?|annotations?|gt)(?:[-_]\w+)?|gtfine|ann_dir|掩[码膜]|标签",
    re.IGNORECASE,
)
_PICTURES = re.compile(rf"(?:\w+[-_])?(?:{PICTURES.pattern})(?:[-_]\w+)?|leftimg8bit", re.IGNORECASE)
_LIST = re.compile(r"(?:.*(?:train|label|rec_gt).*)\.txt", re.IGNORECASE)
_DEEPEST = 3
_MOST_TRIED = 32


def signs_in(root: Root, files: Sequence[str] | None = None) -> Iterator[Sign]:
    """Yield each way in which the annotations below a root can be read, the likeliest first."""
    contents = _Contents(root, root.files() if files is None else files)
    yield from contents.yolo_configs()
    for kind, suffix in (("VOC", ".xml"), ("LabelMe", ".json")):
        if any(kind_of_file(root, name) == kind for name in contents.sidecars(suffix)):
            yield Sign(kind, (root.path,))
    yield from contents.whole_files()
    if any(has_yolo_rows(start_of(root, name)) for name in contents.sidecars(".txt")):
        yield Sign("YOLO", (root.path,))
    yield from contents.masks()


def sign_without_pictures(root: Root) -> Sign | None:
    """Return the sign of a folder that is mostly annotation files and has no pictures, such as ``Annotations``."""
    files = root.files()
    if any(map(is_image_name, files)):
        return None
    xmls, texts = ([name for name in files if name.lower().endswith(suffix)] for suffix in (".xml", ".txt"))
    if 2 * len(xmls) > len(files) and any(kind_of_file(root, name) == "VOC" for name in spread(xmls)):
        return Sign("VOC", (root.path,))
    # Other tables of numbers look like YOLO's rows too, so the folder's name must agree.
    is_named = NOTES.search(root.path.parent.name if split_of(root.path.name) else root.path.name)
    if is_named and 2 * len(texts) > len(files) and any(has_yolo_rows(start_of(root, name)) for name in spread(texts)):
        return Sign("YOLO", (root.path,))
    return None


class _Contents:
    def __init__(self, root: Root, files: Sequence[str]) -> None:
        self._root = root
        self._pictures = list(filter(is_image_name, files))
        self._others = [name for name in files if not is_image_name(name)]

    def yolo_configs(self) -> Iterator[Sign]:
        names = self._near([name for name in self._others if name.lower().endswith((".yaml", ".yml"))])
        if self._pictures and not self._has_classes:
            for name in (name for name in names if kind_of_file(self._root, name) == "YOLO"):
                yield Sign("YOLO", ((self._root.path / name).parent,))

    def sidecars(self, suffix: str) -> list[str]:
        """Return some of the files that are named like pictures, unless they are a few strays among class folders."""
        names = [name for name in self._others if name.lower().endswith(suffix)]
        paired = [name for name in names if _stem(name) in self._stems]
        if self._has_classes and 2 * len(paired) < len(self._pictures):
            return []
        return spread(paired or names * (suffix == ".json"))  # LabelMe's may hold their pictures.

    def whole_files(self) -> Iterator[Sign]:
        """Yield the files that annotate many pictures."""
        names = [name for name in self._others if name.lower().endswith(".json") or _LIST.fullmatch(_base(name))]
        names = [name for name in names if _stem(name) not in self._stems and "caption" not in _base(name).lower()]
        for name in self._near(names):
            kind = kind_of_file(self._root, name)
            is_stray = kind == "COCO" and self._has_classes and not NOTES.search(name)
            if kind in ("COCO", "OCRDetection", "OCRRecognition") and not is_stray:
                yield Sign(kind, (self._root.path / name,))

    def masks(self) -> Iterator[Sign]:
        """Yield each folder of pictures with a folder of masks beside it."""
        filled = {posixpath.dirname(name) for name in self._pictures}
        filled |= {posixpath.dirname(name) for name in self._others if name.endswith((".npy", ".npz"))}
        folders = {"/".join(name.split("/")[:depth]) for name in filled for depth in range(1, _DEEPEST + 1)}
        masks = [name for name in folders if _MASKS.fullmatch(_base(name))]
        pictures = self._near([name for name in folders if _PICTURES.fullmatch(_base(name)) and name not in masks])
        for first in pictures:
            for second in self._near(masks):
                if posixpath.dirname(first) == posixpath.dirname(second) and split_of(first) == split_of(second):
                    yield Sign("SegmentationList", (self._root.path / first, self._root.path / second))

    @cached_property
    def _stems(self) -> set[str]:
        return {stem for name in self._pictures for stem in (_stem(name), _base(name))}

    @cached_property
    def _has_classes(self) -> bool:
        """Whether the pictures are in several folders whose names may be those of classes."""
        folders = {_base(folder) for folder in set(map(posixpath.dirname, self._pictures))} - {""}
        return sum(not any(words.search(name) for words in (PICTURES, SPLITS, _MASKS)) for name in folders) > 1

    @staticmethod
    def _near(names: Sequence[str]) -> list[str]:
        """Return a few names that are not deep down: those for training first, and COCO's objects before the rest."""

        def rank(name: str) -> tuple[int, bool, int, str]:
            part = {"train": 0, "trainval": 1, None: 1, "val": 2}.get(split_of(name), 3)
            return part, "instances" not in name, name.count("/"), name

        return sorted((name for name in names if name.count("/") <= _DEEPEST), key=rank)[:_MOST_TRIED]


def _base(name: str) -> str:
    return name.rpartition("/")[2]


def _stem(name: str) -> str:
    return _base(name).rpartition(".")[0]
