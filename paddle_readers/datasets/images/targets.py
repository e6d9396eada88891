"""Telling from a path alone which image dataset is there, for the command line."""

from __future__ import annotations

import re
from pathlib import Path

from paddle_readers.core.dataset import Dataset
from paddle_readers.datasets.images.folders import SPLITS, ImageFolder, holds_splits, unwrap
from paddle_readers.datasets.images.lists import ImageList, SegmentationList
from paddle_readers.datasets.images.tables import ImageTable
from paddle_readers.datasets.images.unlabelled import Images
from paddle_readers.datasets.weight import open_weight_folder
from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.archives import is_archive
from paddle_readers.formats.csv.schema import SUFFIXES
from paddle_readers.formats.id_tables import open_id_table
from paddle_readers.formats.ids import Search, is_image_name, possible_ids, spread
from paddle_readers.formats.lists import read_list, split_entry
from paddle_readers.formats.paths import plain_suffix
from paddle_readers.formats.roots import Folder, Root, local_file, locate, open_root
from paddle_readers.formats.text import TextFile, split_lines

_OTHER_ZIPS = (".npz", ".xlsx", ".docx", ".pptx", ".ods")


def open_image_target(path: StrPath) -> Dataset | None:
    """Return the dataset in a weight folder, a folder or archive of images, a list or a table of ids; else ``None``."""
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
        return Images(full)
    weights = open_weight_folder(home, full.name) if full.name.lower() == "train.csv" else None
    return _open_listing(full) if weights is None else weights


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
    return Images(root.path) if names else None


def _open_listing(path: Path) -> Dataset | None:
    with local_file(path) as (readable, _, home):
        try:
            start = next(TextFile(readable).blocks(1 << 14), None)
        except FormatError:  # It is not text.
            return None
    lines = [line for line in split_lines(start.text if start else "") if line.strip() and not line.startswith("#")]
    entries = [entry for entry in map(split_entry, lines) if entry and is_image_name(entry[0])]
    targets = [target for _, target in entries if not re.search("[,;\t]", target)]  # More columns make it a table.
    if targets and 2 * len(targets) >= len(lines):
        if is_image_name(targets[0]) or targets[0].endswith(".npy"):
            return SegmentationList(path)
        return ImageTable(path) if _is_table(path, lines, home) else ImageList(path)
    if _is_table(path, lines, home):
        with open_id_table(path) as table:
            return ImageTable(path) if table.label_columns() else Images(path)
    if not _names_pictures(path, lines, home):
        return None
    return ImageList(path) if all(read_list(path, None, None, "1.jpg", has_targets=False).targets) else Images(path)


def _is_table(path: Path, lines: list[str], home: Root) -> bool:
    return plain_suffix(path) in SUFFIXES and _names_pictures(path, lines, home)


def _names_pictures(path: Path, lines: list[str], home: Root) -> bool:
    """Tell whether most lines name a picture, each another: the 0 and 1 of any table may be pictures' names too."""
    search = Search.beside(path, home, None)
    sample = spread(lines)
    return 2 * search.count(possible_ids(sample)) >= len(sample) > 0
