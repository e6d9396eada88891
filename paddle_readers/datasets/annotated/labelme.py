"""Pictures that were labelled in LabelMe."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.field import Field
from paddle_readers.datasets.annotated.base import AnnotatedDataset, boxes_and_labels
from paddle_readers.datasets.annotated.marked import Marked, require_sound
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.datasets.images.base import explains_transform
from paddle_readers.decoders import Image, Label, Mask
from paddle_readers.decoders.pixels import Size
from paddle_readers.decoders.scalars import warn_of_lookalikes
from paddle_readers.errors import DataError, StrPath, warn
from paddle_readers.formats.annotations.labelme import LabelMeAnnotations
from paddle_readers.formats.annotations.masks import draw_mask
from paddle_readers.formats.columns import Column, Values
from paddle_readers.formats.pictures.frames import read_frame
from paddle_readers.formats.storage import StorageOptions, with_options
from paddle_readers.formats.text.encodings import checked_encoding
from paddle_readers.randomness import Indices

_IGNORED = 255  # As in labelme's own masks, and as PaddleSeg expects.


class LabelMe(AnnotatedDataset):
    """The ``image``, ``boxes`` and ``labels`` of each LabelMe file below ``root``, a folder or a zip.

    Classes are numbered by their place in ``classes``, by default as in ``labels.txt``, else in sorted order.
    With ``mask``, the fields are ``image`` and an int64 ``mask`` drawn from the shapes. Class 0 is then
    ``"_background_"``, and shapes labelled ``__ignore__`` are drawn as 255. That is also the padding, unless there are
    more than 255 classes, so give the loss ``ignore_index=255``.

    >>> import paddle_readers as pr
    >>> shapes = LabelMe(pr.sample_data("shapes"), size=64)
    >>> image, boxes, labels = shapes[0]
    >>> shapes.classes, image.shape, boxes.shape == (len(labels), 4)
    (['circle', 'rectangle', 'triangle'], (3, 64, 64), True)
    >>> LabelMe(pr.sample_data("shapes"), mask=True).classes
    ['_background_', 'circle', 'rectangle', 'triangle']
    """

    @explains_transform
    def __init__(
        self,
        root: StrPath,
        size: Size | None = None,
        *,
        mask: bool = False,
        classes: Sequence[Any] | None = None,
        encoding: str | None = None,
        decoder: Image | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        root = with_options(root, storage_options)
        decoder = sized(decoder, Image, size)
        encoding = encoding and checked_encoding(encoding)
        annotations = LabelMeAnnotations(root, Label(classes).classes, encoding, for_masks=bool(mask))
        if classes is None:
            warn_of_lookalikes(annotations.classes)
        fields = {"mask": _mask_field(annotations, decoder)} if mask else boxes_and_labels(annotations.classes)
        super().__init__(annotations, decoder, fields)


class DrawnMasks(Column):
    """The mask of each picture, upright and at the picture's own size."""

    def __init__(self, annotations: LabelMeAnnotations) -> None:
        self._annotations, self._has_warned = annotations, False

    def __len__(self) -> int:
        return len(self._annotations.pictures)

    def take(self, rows: Indices) -> Values:
        return list(self._annotations.pictures.root.each(self._mask, rows.tolist()))

    def _mask(self, row: int) -> NDArray[Any]:
        objects, outlines = self._annotations.read(row)
        require_sound(objects)
        picture = Marked(objects, read_frame(self._annotations.pictures.take(np.array([row]))[0]))
        if picture.size_mismatch is not None and not self._has_warned:
            self._has_warned = True
            warn(f"{picture.size_mismatch} pr.check(dataset) lists all such pictures.")
        values = np.where(objects.left_out, _IGNORED, objects.labels)  # type: ignore[arg-type]
        return draw_mask(outlines, values.tolist(), picture.frame.size, picture.placing)


def _mask_field(annotations: LabelMeAnnotations, image: Image) -> Field:
    ignore_index = _IGNORED if len(annotations.classes) <= _IGNORED else None
    if annotations.has_ignored and ignore_index is None:
        raise DataError(f"__ignore__ is drawn as {_IGNORED}, which is a class here. Give those shapes another label.")
    decoder = Mask(image.size, fit=image.fit, classes=annotations.classes, ignore_index=ignore_index)
    return Field(DrawnMasks(annotations), decoder)
