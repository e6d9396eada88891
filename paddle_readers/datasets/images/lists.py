"""Images that are listed in a text file."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.dataset import Dataset
from paddle_readers.core.field import Field
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.decoders import Image, Label, Mask
from paddle_readers.decoders.pixels import Size
from paddle_readers.decoders.scalars import are_names
from paddle_readers.errors import DataError, StrPath
from paddle_readers.formats.contents import IMAGE_SUFFIXES
from paddle_readers.formats.lists import ListFile, is_image_name, portable, read_list
from paddle_readers.formats.roots import FileColumn

_NUMBER = r"[-+]?(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?"
_NUMBERS = re.compile(rf"{_NUMBER}(?:[\s,;]+{_NUMBER})*")
_SEVERAL_CELLS = re.compile(rf"\t|[,;|]\S|^{_NUMBER},? | {_NUMBER}$")
_MOST_CLASSES = 1_000_000
_THIRD_ENTRY = re.compile(rf"(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))})\"?[\s,;]+\S", re.IGNORECASE)


class ImageList(Dataset):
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
        labels, self.classes = _labels(listed, classes)
        images = FileColumn(listed.root, listed.images, listed.listing)
        super().__init__({"image": Field(images, decoder), "label": Field(labels, Label())})


class SegmentationList(Dataset):
    """The ``image`` and ``mask`` of each line of a text file that lists two paths a line.

    The arguments are those of ``ImageList``. The mask is int64 ``(H, W)``, sized like the image, unless
    ``mask_decoder`` is a ``Mask`` with other settings.

    >>> import paddle_readers as pr, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     listed = pathlib.Path(folder, "train.txt")
    ...     _ = listed.write_text("images/p000.jpg joints/p000.npy")
    ...     image, mask = SegmentationList(listed, pr.sample_data("weight"), size=(32, 24))[0]
    >>> image.shape, mask.shape
    ((3, 32, 24), (32, 24))
    """

    def __init__(
        self,
        list_file: StrPath,
        root: StrPath | None = None,
        size: Size | None = None,
        *,
        encoding: str | None = None,
        decoder: Image | None = None,
        mask_decoder: Mask | None = None,
    ) -> None:
        image = sized(decoder, Image, size)
        mask = sized(mask_decoder, Mask, size)
        if mask.size is None or size is not None:
            mask = replace(mask, size=image.size, fit=image.fit)
        listed = read_list(list_file, root, encoding, "images/1.jpg masks/1.png")
        self.encoding = listed.encoding
        for row, target in enumerate(listed.targets):
            if _NUMBERS.fullmatch(target) or _THIRD_ENTRY.search(target):
                advice = "Use pr.ImageList for labels." if _NUMBERS.fullmatch(target) else "List two paths a line."
                raise listed.error(row, f"expected the path of a mask after the image, found {target!r:.80}. {advice}")
        images = FileColumn(listed.root, listed.images, listed.listing)
        masks = FileColumn(listed.root, list(map(portable, listed.targets)), listed.listing)
        super().__init__({"image": Field(images, image), "mask": Field(masks, mask)})


def _labels(listed: ListFile, classes: Sequence[Any] | None) -> tuple[NDArray[np.int64], list[Any]]:
    """Return the number of each line's label, and the classes that the numbers stand for."""
    given = Label(classes).classes
    first_rows = {text: row for row, text in reversed(list(enumerate(listed.targets)))}
    texts = sorted(first_rows, key=first_rows.__getitem__)
    are_numbers = not are_names(listed.targets, _NUMBERS.fullmatch)
    if given is not None and any(_NUMBERS.fullmatch(str(name)) for name in given) and given != tuple(range(len(given))):
        are_numbers = False  # Such as classes=[1, 2, 3], to number them from 0.
    label = Label() if are_numbers else Label(sorted(texts) if given is None else given)
    numbers = {}
    for text in texts:
        try:
            numbers[text] = _class_number(text, given) if are_numbers else _name_number(text, label, given is None)
        except DataError as error:
            raise listed.error(first_rows[text], str(error)) from None
    names = given or label.classes or range(max(numbers.values()) + 1)
    return np.array([numbers[text] for text in listed.targets], np.int64), list(names)


def _class_number(text: str, classes: Sequence[Any] | None) -> int:
    if not re.fullmatch(_NUMBER, text) or not float(text).is_integer():
        raise DataError(
            f"the label {text!r:.60} is not one whole number. Mend it, or pass classes= if labels are names."
        )
    number, count = int(float(text)), _MOST_CLASSES if classes is None else len(classes)
    if not -1 <= number < count:  # -1 is the usual mark of a sample with no label.
        raise DataError(f"the label {text} is not between 0 and {count - 1}. Mend it, or list the labels in classes=.")
    return number


def _name_number(text: str, label: Label, is_guessed: bool) -> int:
    if is_image_name(text):
        raise DataError(f"expected a label, found the path {text!r:.80}. Use pr.SegmentationList for masks.")
    if is_guessed and _SEVERAL_CELLS.search(text):
        raise DataError(f"{text!r:.80} looks like several columns. Keep one label a line, or name it in classes=.")
    return int(label(text)[0])
