"""Images that are listed in a text file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.field import Field
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.datasets.images.base import ImageDataset, explains_transform
from paddle_readers.datasets.images.labels import NUMBER, number_labels
from paddle_readers.decoders import Image, Label
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import DataError, FormatError, StrPath, warn
from paddle_readers.formats.annotations.signs import sign_of_file
from paddle_readers.formats.picture_lists.ids import is_image_name
from paddle_readers.formats.picture_lists.lines import ListFile, read_list
from paddle_readers.formats.storage import FileColumn, StorageOptions, is_plain_file, with_options

_SEVERAL_CELLS = re.compile(rf"\t|[,;|]\S|^{NUMBER},? | {NUMBER}$")


class ImageList(ImageDataset):
    """The ``image`` and ``label`` of each ``path label`` line of a text file.

    ``root`` is a folder, a zip or an uncompressed tar, by default the list's own folder. Labels that are numbers are
    kept; names are numbered by their place in ``classes``, by default in sorted order. ``decoder`` is an ``Image``
    with other settings. ``.encoding`` is the encoding that the list was read in.

    >>> import paddle_readers as pr, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     listed = pathlib.Path(folder, "train.txt")
    ...     _ = listed.write_text("p000.jpg 3")
    ...     image, label = ImageList(listed, pr.sample_data("weight") / "images", size=(32, 24))[0]
    >>> image.shape, label
    ((3, 32, 24), array([3]))
    """

    @explains_transform
    def __init__(
        self,
        list_file: StrPath,
        root: StrPath | None = None,
        size: Size | None = None,
        *,
        classes: Sequence[Any] | None = None,
        encoding: str | None = None,
        decoder: Image | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        list_file, root = with_options(list_file, storage_options), with_options(root, storage_options)
        decoder = sized(decoder, Image, size)
        try:
            listed = read_list(list_file, root, encoding, "cat/1.jpg 0")
            labels, self.classes = number_labels(listed.targets, classes, listed.error, _require_one_label)
        except FormatError as error:
            if (kind := _annotated_kind(list_file)) and f"pr.{kind}" not in error.reason:
                error.reason += f" The file looks like one for pr.{kind}."
            raise
        self.encoding = listed.encoding
        if classes is None:
            _warn_of_texts(listed, labels)
        images = FileColumn(listed.root, listed.images, listed.listing)
        super().__init__({"image": Field(images, decoder), "label": Field(labels, Label())})


def _annotated_kind(list_file: StrPath) -> str | None:
    sign = sign_of_file(list_file) if is_plain_file(list_file) else None
    return sign.kind if sign is not None and sign.is_annotated else None


def _warn_of_texts(listed: ListFile, labels: NDArray[np.int64]) -> None:
    """Class names come again and again. Class numbers may have leading zeros, but then each is spelled one way."""
    spellings: dict[int, str] = {}
    for row, (text, label) in enumerate(zip(listed.targets, labels.tolist(), strict=True)):
        if text.isdigit() and (other := spellings.setdefault(label, text)) != text:
            reason = (
                f"the labels {other!r:.40} and {text!r:.40} are both class {label}. If they are texts to be read, use "
                "pr.OCRRecognition. If they are one class, spell them alike, or pass classes=."
            )
            warn(str(listed.error(row, reason)))
            return
    if not all(map(str.isdigit, listed.targets)) and _annotated_kind(listed.path) == "OCRRecognition":
        warn(
            f"{listed.path}: the labels, such as {listed.targets[0]!r:.40}, look like texts to be read, but each is "
            "taken for a class. Use pr.OCRRecognition, or pass classes= if they are classes."
        )


def _require_one_label(text: str, is_guessed: bool) -> None:
    if is_image_name(text):
        raise DataError(f"expected a label, found the path {text!r:.80}. Use pr.SegmentationList for masks.")
    if is_guessed and _SEVERAL_CELLS.search(text):
        raise DataError(
            f"{text!r:.80} looks like several columns. Use pr.ImageTable to choose among them, "
            "or name it in classes= if it is one label."
        )
