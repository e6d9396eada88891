"""Pictures of text, with PaddleOCR's label files."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.field import Field
from paddle_readers.cost import LIGHT
from paddle_readers.datasets.annotated.base import AnnotatedDataset
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.datasets.images.base import ImageDataset, explains_transform
from paddle_readers.decoders import Decoder, Image, Text
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.annotations.ocr_lists import read_label_file
from paddle_readers.formats.annotations.ocr_regions import TextRegions
from paddle_readers.formats.annotations.ocr_texts import Dictionary, TextColumn
from paddle_readers.formats.storage import StorageOptions, with_options
from paddle_readers.schema import OBJECT_SPECS, Spec

_REGIONS_LINE = '1.jpg\t[{"transcription": "text", "points": [[x, y], ...]}]'


class OCRRecognition(ImageDataset):
    """The ``image`` and ``text`` of each ``path<TAB>text`` line of a PaddleOCR label file.

    A picture is scaled to the height of ``size`` and padded on the right, or squeezed if it is too wide. With
    ``charset``, a dictionary file or a list of characters, ``ids`` replaces ``text``. They count from 1 and are
    padded with 0, CTC's blank; ``.classes`` has the character of each. The other arguments are those of ``ImageList``.

    >>> import paddle_readers as pr, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     listed = pathlib.Path(folder, "train.txt")
    ...     _ = listed.write_text("000.jpg\\t0012")
    ...     image, ids = OCRRecognition(listed, pr.sample_data("shapes"), (32, 100), charset=list("012"))[0]
    >>> image.shape, ids.tolist()
    ((3, 32, 100), [1, 1, 2, 3])
    """

    @explains_transform
    def __init__(
        self,
        list_file: StrPath,
        root: StrPath | None = None,
        size: Size | None = None,
        *,
        charset: StrPath | Iterable[str] | None = None,
        encoding: str | None = None,
        decoder: Image | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        list_file, root = with_options(list_file, storage_options), with_options(root, storage_options)
        decoder = sized(decoder, Image, size)
        file = read_label_file(list_file, root, encoding, "1.jpg\ttext")
        if file.has_regions:
            raise FormatError("its lines list regions of text. Use pr.OCRDetection.", file.path)
        self.encoding = file.encoding
        fields = {"image": Field(file.pictures, replace(decoder, fit="left") if decoder.fit == "stretch" else decoder)}
        if charset is None:
            fields["text"] = Field(TextColumn(file), Text())
        else:
            dictionary = Dictionary(with_options(charset, storage_options))
            self.classes = list(dictionary.classes)
            fields["ids"] = Field(TextColumn(file), CharacterIds(dictionary))
        super().__init__(fields)


class OCRDetection(AnnotatedDataset):
    """The ``image``, ``polygons``, ``texts`` and ``ignored`` of each line of a PaddleOCR or PPOCRLabel file.

    Polygons repeat their last point to be as long as the file's longest. ``texts`` is a list of strings. ``ignored``
    is true for ``###``, ``*`` and ``difficult`` regions, and for a batch's padding. The arguments are ``ImageList``'s.

    >>> import paddle_readers as pr, pathlib, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     listed = pathlib.Path(folder, "Label.txt")
    ...     _ = listed.write_text('000.jpg\\t[{"transcription": "###", "points": [[1, 1], [9, 1], [9, 5], [1, 5]]}]')
    ...     image, polygons, texts, ignored = OCRDetection(listed, pr.sample_data("shapes"))[0]
    >>> polygons.shape, texts, ignored.tolist()
    ((1, 4, 2), ['###'], [True])
    """

    @explains_transform
    def __init__(
        self,
        list_file: StrPath,
        root: StrPath | None = None,
        size: Size | None = None,
        *,
        encoding: str | None = None,
        decoder: Image | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        list_file, root = with_options(list_file, storage_options), with_options(root, storage_options)
        decoder = sized(decoder, Image, size)
        file = read_label_file(list_file, root, encoding, _REGIONS_LINE)
        labels = [label.strip() for label in file.labels if label and label.strip()]
        if labels and not file.has_regions and not any(label.startswith("[") for label in labels):
            reason = f"expected lines like {_REGIONS_LINE!r}, found {labels[0]!r:.60}. Use pr.OCRRecognition for texts."
            raise FormatError(reason, file.path)
        self.encoding, regions = file.encoding, TextRegions(file)
        specs = {
            "polygons": replace(OBJECT_SPECS["polygons"], shape=(None, regions.corners, 2)),
            "texts": Spec("labels"),
            "ignored": Spec("labels", shape=(None,), dtype="bool", fill=True),
        }
        super().__init__(regions, decoder, specs)


@dataclass(frozen=True)
class CharacterIds(Decoder, cost=LIGHT):
    """The number of each character of a text."""

    dictionary: Dictionary = field(repr=False)

    def __call__(self, raw: Any) -> NDArray[np.int64]:
        return self.dictionary.encode(raw)

    def output_spec(self) -> Spec:
        return Spec(shape=(None,), dtype="int64", fill=0, classes=tuple(self.dictionary.classes))
