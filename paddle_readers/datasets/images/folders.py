"""Images that are sorted into one folder for each class."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.field import Field
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.datasets.images.base import ImageDataset, explains_transform
from paddle_readers.datasets.images.layouts import Tree
from paddle_readers.decoders import Image, Label
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import DataError, FormatError, StrPath, warn
from paddle_readers.formats.storage import FileColumn, Root, StorageOptions, open_root, with_options


class ImageFolder(ImageDataset):
    """The ``image`` and ``label`` of each picture below ``root``, which has one folder for each class.

    ``root`` is a folder, a zip, an uncompressed tar, or a folder in one, such as ``pets.zip/train``. Classes are
    numbered by their place in ``classes``, by default in sorted order; hidden folders and files are left out.
    ``decoder`` is an ``Image`` with other settings, and ``encoding`` that of the names in an archive.

    >>> import paddle_readers as pr, shutil, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     for name in ("dog", "cat"):
    ...         _ = shutil.copytree(pr.sample_data("weight") / "images", f"{folder}/{name}")
    ...     ImageFolder(folder, size=(32, 24)).classes
    ['cat', 'dog']
    """

    @explains_transform
    def __init__(
        self,
        root: StrPath,
        size: Size | None = None,
        *,
        classes: Sequence[Any] | None = None,
        encoding: str | None = None,
        decoder: Image | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        root = with_options(root, storage_options)
        decoder = sized(decoder, Image, size)
        given = Label(classes).classes
        tree = Tree.unwrapped(open_root(root, encoding), given or ())
        top, names = tree.root, _in_folders(tree)
        if given is None:
            tree.check_classes()
        self.classes = list(top.folders() if given is None else given)
        labels = _folder_labels(top, names, Label(self.classes))
        super().__init__({"image": Field(FileColumn(top, names), decoder), "label": Field(labels, Label())})


def _in_folders(tree: Tree) -> list[str]:
    root, names = tree.root, tree.names
    inside, loose = [name for name in names if "/" in name], [name for name in names if "/" not in name]
    if not inside:
        found = "its images are not in folders" if loose else "it holds no images"
        others = " Use pr.ImageTable or pr.ImageList if a file has the labels, and pr.Images without labels."
        advice = f" {reader}" if (reader := tree.reader()) else others * bool(loose)
        reason = f"{found}. Expected one folder for each class, such as cat/1.jpg and dog/1.jpg.{advice}"
        raise FormatError(reason, root.path)
    if loose:
        warn(f"{len(loose)} images in {root.path}, such as {loose[0]}, are in no class's folder and are left out.")
    return inside


def _folder_labels(root: Root, names: Sequence[str], label: Label) -> NDArray[np.int64]:
    folders = [name.partition("/")[0] for name in names]
    numbers = {}
    for folder in dict.fromkeys(folders):
        try:
            numbers[folder] = label(folder)[0]
        except DataError as error:
            raise FormatError(str(error), root.path_of(folder)) from None
    return np.array([numbers[folder] for folder in folders], np.int64)
