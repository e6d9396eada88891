"""Telling from a path alone which image dataset is there, for the command line."""

from __future__ import annotations

import re
from itertools import islice

from paddle_readers.core.dataset import Dataset
from paddle_readers.datasets.images.folders import ImageFolder
from paddle_readers.datasets.images.layouts import Tree
from paddle_readers.datasets.images.lists import ImageList
from paddle_readers.datasets.images.segmentation import SegmentationList
from paddle_readers.datasets.images.tables import ImageTable
from paddle_readers.datasets.images.unlabelled import Images
from paddle_readers.datasets.images.weight import open_weight_folder
from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.csv.schema import SUFFIXES
from paddle_readers.formats.picture_lists.ids import Search, is_image_name, possible_ids, spread
from paddle_readers.formats.picture_lists.lines import read_list, split_entry
from paddle_readers.formats.picture_lists.tables import read_id_table
from paddle_readers.formats.storage import (
    Location,
    Root,
    home_of,
    is_archive,
    is_folder,
    locate,
    open_root,
    plain_suffix,
)
from paddle_readers.formats.text.lines import TextFile, split_lines

_OTHER_ZIPS = (".npz", ".xlsx", ".docx", ".pptx", ".ods")
_LABELS_FILE = re.compile(r"(train_?(labels?|list)?|labels?)\.(csv|tsv)|train(_list)?\.txt", re.IGNORECASE)


def open_image_target(path: StrPath) -> Dataset | None:
    """Return the dataset in a weight folder, a folder or archive of images, a list or a table of ids; else ``None``."""
    full, container = locate(path)
    if container is None:
        return _open_tree(open_root(full)) if is_folder(full) else None
    if container.suffix.lower() in _OTHER_ZIPS:
        return None
    if container == full and is_archive(full):
        return _open_tree(open_root(full))
    if container != full and not is_archive(container):
        return None
    home = home_of(full)
    if not home.has(full.name):
        return _open_tree(open_root(full))
    if is_image_name(full.name):
        return Images(full)
    weights = _open_weights(home, full.name) if full.name.lower() == "train.csv" else None
    return _open_listing(full) if weights is None else weights


def _open_tree(root: Root) -> Dataset | None:
    if (weights := _open_weights(root)) is not None:
        return weights
    tree = Tree.unwrapped(root)
    top, names = tree.root, tree.names
    if top.path != root.path and (weights := _open_weights(top)) is not None:
        return weights
    part = tree.main_part()
    if part is None and len(top.folders()) > 1 and 2 * sum("/" in name for name in names) > len(names):
        return ImageFolder(top.path)
    found = _open_tree(top.child(part)) if part else Images(root.path) if names else None
    listings = list(filter(_LABELS_FILE.fullmatch, top.files_in("")))
    if isinstance(found, Images) and len(listings) == 1 and (listed := _open_listing(top.path / listings[0])):
        return listed
    return found


def _open_weights(root: Root, csv: str | None = None) -> Dataset | None:
    """Return the weight data, but not any competition that also has a ``train.csv`` and an ``images`` folder."""
    if {"masks", "joints"} & set(map(str.lower, root.folders())):
        return open_weight_folder(root, csv)
    try:
        people = open_weight_folder(root, csv)
    except FormatError:
        return None
    return people if people is not None and is_image_name(people.paths[0]) else None


def _open_listing(path: Location) -> Dataset | None:
    try:
        start = "".join(block.text for block in islice(TextFile(path).blocks(1 << 13), 2))
    except FormatError:  # It is not text.
        return None
    lines = [line for line in split_lines(start) if line.strip() and not line.startswith("#")]
    entries = [entry for entry in map(split_entry, lines) if entry and is_image_name(entry[0])]
    targets = [target for _, target in entries if not re.search("[,;\t]", target)]  # More make it a table.
    is_list = 2 * len(targets) >= len(lines) > 0
    if is_list and (is_image_name(targets[0]) or targets[0].endswith(".npy")):
        return SegmentationList(path)
    if not _names_pictures(path, spread(lines)):
        return ImageList(path) if is_list else None
    if plain_suffix(path) in SUFFIXES:
        table = read_id_table(path)
        try:
            has_labels = bool(table.label_columns())
        except FormatError:  # A command cannot name the label, so it stays a table like any other.
            return None
        return ImageTable(path) if has_labels else Images(path)
    return ImageList(path) if any(read_list(path, None, None, "1.jpg", has_targets=False).targets) else Images(path)


def _names_pictures(path: Location, lines: list[str]) -> bool:
    """Tell whether most lines name a picture, each another: the 0 and 1 of any table may be pictures' names too."""
    return 2 * Search.beside(path, None).count(possible_ids(lines)) >= len(lines) > 0
