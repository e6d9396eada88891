"""Images that are listed in a text file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.field import Field
from paddle_readers.datasets.image_dataset import ImageDataset, explains_transform
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.datasets.images.labels import NUMBER, number_labels
from paddle_readers.decoders import Image, Label
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import DataError, StrPath, warn
from paddle_readers.formats.annotations.signs import are_regions
from paddle_readers.formats.ids import is_image_name
from paddle_readers.formats.lists import ListFile, read_list
from paddle_readers.formats.roots import FileColumn

_SIDECARS = {
    ".xml": "Use pr.VOC for such a list.",
    ".json": "Use pr.LabelMe with the folder of those files.",
    ".txt": "Use pr.YOLO if it holds boxes.",
    ".npy": "Use pr.SegmentationList for masks.",
}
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
    ) -> None:
        decoder = sized(decoder, Image, size)
        listed = read_list(list_file, root, encoding, "cat/1.jpg 0")
        self.encoding = listed.encoding
        _refuse_annotations(listed)
        labels, self.classes = number_labels(listed.targets, classes, listed.error, _require_one_label)
        if classes is None:
            _warn_of_texts(listed, labels)
        images = FileColumn(listed.root, listed.images, listed.listing)
        super().__init__({"image": Field(images, decoder), "label": Field(labels, Label())})


def _refuse_annotations(listed: ListFile) -> None:
    for row, target in enumerate(listed.targets):
        if target.startswith(("[", '"[')) and are_regions(target):
            raise listed.error(row, "expected a label, found PaddleOCR's regions of text. Use pr.OCRDetection.")
        if advice := _SIDECARS.get(target[target.rfind(".") :].lower()):
            raise listed.error(row, f"expected a label, found the path {target!r:.80}. {advice}")


def _warn_of_texts(listed: ListFile, labels: NDArray[np.int64]) -> None:
    """Class numbers may have leading zeros, but then each is spelled one way."""
    spellings: dict[int, str] = {}
    for row, (text, label) in enumerate(zip(listed.targets, labels.tolist(), strict=True)):
        if text.isdigit() and (other := spellings.setdefault(label, text)) != text:
            reason = (
                f"the labels {other!r:.40} and {text!r:.40} are both class {label}. If they are texts to be read, use "
                "pr.OCRRecognition. If they are one class, spell them alike, or pass classes=."
            )
            warn(str(listed.error(row, reason)))
            return


def _require_one_label(text: str, is_guessed: bool) -> None:
    if is_image_name(text):
        raise DataError(f"expected a label, found the path {text!r:.80}. Use pr.SegmentationList for masks.")
    if is_guessed and _SEVERAL_CELLS.search(text):
        raise DataError(
            f"{text!r:.80} looks like several columns. Use pr.ImageTable to choose among them, "
            "or name it in classes= if it is one label."
        )
