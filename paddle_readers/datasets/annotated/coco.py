"""Pictures whose objects are listed in one COCO file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from paddle_readers.datasets.annotated.base import AnnotatedDataset, boxes_and_labels
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.datasets.images.base import explains_transform
from paddle_readers.decoders import Image, Label
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import StrPath
from paddle_readers.formats.annotations.coco import CocoAnnotations
from paddle_readers.formats.storage import StorageOptions, with_options
from paddle_readers.schema import OBJECT_SPECS


class COCO(AnnotatedDataset):
    """The ``image``, ``boxes`` and ``labels`` of each picture in a COCO file, and with ``keypoints`` its ``points``.

    ``root`` is the pictures' folder or zip, by default found near the file. Labels are places in ``classes``, by
    default the names of the file's categories in their order. Crowds are left out, and pictures with no object stay.
    The file is parsed once, and later read from the cache.

    >>> import paddle_readers as pr, json, pathlib, tempfile
    >>> file = pathlib.Path(tempfile.mkdtemp(), "train.json")
    >>> _ = file.write_text(json.dumps({
    ...     "images": [{"id": 1, "file_name": "p000.jpg"}],
    ...     "annotations": [{"id": 1, "image_id": 1, "category_id": 7, "bbox": [10, 20, 30, 40]}],
    ...     "categories": [{"id": 3, "name": "cat"}, {"id": 7, "name": "person"}],
    ... }))
    >>> people = COCO(file, pr.sample_data("weight") / "images")
    >>> image, boxes, labels = people[0]
    >>> boxes.tolist(), people.classes[labels[0]]
    ([[10.0, 20.0, 40.0, 60.0]], 'person')
    """

    @explains_transform
    def __init__(
        self,
        annotations: StrPath,
        root: StrPath | None = None,
        size: Size | None = None,
        *,
        keypoints: bool = False,
        classes: Sequence[Any] | None = None,
        encoding: str | None = None,
        decoder: Image | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        annotations, root = with_options(annotations, storage_options), with_options(root, storage_options)
        decoder = sized(decoder, Image, size)
        listed = CocoAnnotations(annotations, root, Label(classes).classes, keypoints, encoding)
        fields = boxes_and_labels(listed.classes)
        if (names := listed.point_names) is not None:
            fields["points"] = replace(OBJECT_SPECS["points"], shape=(None, len(names), 3), classes=tuple(names))
        super().__init__(listed, decoder, fields)
