"""Images that are sorted into one folder for each class."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.field import Field
from paddle_readers.datasets.image_dataset import ImageDataset, explains_transform
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.decoders import Image, Label
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.formats.ids import is_image_name
from paddle_readers.formats.roots import FileColumn, Root, open_root

SPLITS = ("train", "training", "val", "valid", "validation", "eval", "dev", "test", "testing")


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
    ) -> None:
        decoder = sized(decoder, Image, size)
        given = Label(classes).classes
        top, names = unwrap(open_root(root, encoding), given or ())
        if given is None and holds_splits(top, names):
            raise FormatError(
                f"its folders {top.folders()} are parts of the data, not classes. Pass one of them, such as "
                f"{top.path_of(names[0].partition('/')[0])}, or name the classes with classes=.",
                top.path,
            )
        names = _in_folders(top, names)
        self.classes = list(top.folders() if given is None else given)
        labels = _folder_labels(top, names, Label(self.classes))
        super().__init__({"image": Field(FileColumn(top, names), decoder), "label": Field(labels, Label())})


def unwrap(root: Root, classes: Sequence[Any] = ()) -> tuple[Root, list[str]]:
    """Return the root, or the folder that alone fills it, and the names of the images below that."""
    names = list(filter(is_image_name, root.files()))
    while names and all(name.count("/") > 1 for name in names):
        [wrapper, *others] = root.folders()
        if others or wrapper in map(str, classes):
            break
        root, names = root.child(wrapper), [name.partition("/")[2] for name in names]
    return root, names


def holds_splits(root: Root, names: Sequence[str]) -> bool:
    """Tell whether a root's folders are ``train``, ``test`` and the like, with the classes a level further down."""
    return any(name.count("/") > 1 for name in names) and all(name.lower() in SPLITS for name in root.folders())


def _in_folders(root: Root, names: Sequence[str]) -> list[str]:
    inside, loose = [name for name in names if "/" in name], [name for name in names if "/" not in name]
    if not inside:
        found = "its images are not in folders" if loose else "it holds no images"
        raise FormatError(f"{found}. Expected one folder for each class, such as cat/1.jpg and dog/1.jpg.", root.path)
    if loose:
        message = f"{len(loose)} images in {root.path}, such as {loose[0]}, are in no class's folder and are left out."
        warnings.warn(message, stacklevel=3)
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
