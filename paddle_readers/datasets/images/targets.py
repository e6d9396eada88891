"""Telling from a path alone which image dataset is there, for the command line."""

from __future__ import annotations

import re
from pathlib import Path

from paddle_readers.core.dataset import Dataset
from paddle_readers.core.field import Field
from paddle_readers.datasets.images.folders import SPLITS, ImageFolder, holds_splits, unwrap
from paddle_readers.datasets.images.lists import ImageList, SegmentationList
from paddle_readers.datasets.weight import open_weight_folder
from paddle_readers.decoders import Image
from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.archives import is_archive
from paddle_readers.formats.lists import is_image_name, split_entry
from paddle_readers.formats.roots import FileColumn, Folder, Root, local_file, locate, open_root
from paddle_readers.formats.text import TextFile, split_lines

_OTHER_ZIPS = (".npz", ".xlsx", ".docx", ".pptx", ".ods")


def open_image_target(path: StrPath) -> Dataset | None:
    """Return the dataset in a weight folder, a folder or archive of images, or a list file; else ``None``."""
    full, container = locate(path)
    if container is None:
        return _open_tree(Folder(full)) if full.is_dir() else None
    if container.suffix.lower() in _OTHER_ZIPS:
        return None
    if container == full and is_archive(full):
        return _open_tree(open_root(full))
    if container != full and not is_archive(container):
        return None
    home = open_root(full.parent)
    if not home.has(full.name):
        return _open_tree(open_root(full))
    if is_image_name(full.name):
        return _photos(home, [full.name])
    weights = open_weight_folder(home, full.name) if full.name.lower() == "train.csv" else None
    return _open_list(full) if weights is None else weights


def _open_tree(root: Root) -> Dataset | None:
    if (weights := open_weight_folder(root)) is not None:
        return weights
    top, names = unwrap(root)
    if top.path != root.path and (weights := open_weight_folder(top)) is not None:
        return weights
    if holds_splits(top, names):
        return _open_tree(top.child(min(top.folders(), key=lambda name: SPLITS.index(name.lower()))))
    if len(top.folders()) > 1 and 2 * sum("/" in name for name in names) > len(names):
        return ImageFolder(top.path)
    return _photos(top, names) if names else None


def _photos(root: Root, names: list[str]) -> Dataset:
    return Dataset({"image": Field(FileColumn(root, names), Image())})


def _open_list(path: Path) -> Dataset | None:
    with local_file(path) as (readable, _, _):
        try:
            start = next(TextFile(readable).blocks(1 << 14), None)
        except FormatError:  # It is not text.
            return None
    lines = [line for line in split_lines(start.text if start else "") if line.strip() and not line.startswith("#")]
    entries = [entry for entry in map(split_entry, lines) if entry and is_image_name(entry[0])]
    targets = [target for _, target in entries if not re.search("[,;\t]", target)]  # More columns make it a table.
    if not targets or 2 * len(targets) < len(lines):
        return None
    has_masks = is_image_name(targets[0]) or targets[0].endswith(".npy")
    return SegmentationList(path) if has_masks else ImageList(path)
