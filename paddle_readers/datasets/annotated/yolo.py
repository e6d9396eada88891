"""Pictures with YOLO's text files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle_readers.datasets.annotated.base import AnnotatedDataset, boxes_and_labels
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.datasets.images.base import explains_transform
from paddle_readers.decoders import Image, Label
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import StrPath
from paddle_readers.formats.annotations.yolo import YoloAnnotations
from paddle_readers.formats.storage import StorageOptions, with_options


class YOLO(AnnotatedDataset):
    """The ``image``, ``boxes`` and ``labels`` of pictures whose objects are rows of YOLO's text files.

    ``root_or_yaml`` is a ``data.yaml``, a folder or a zip, or a list of pictures; written paths start at ``root``, if
    it is given. ``split`` is by default ``"train"``, where there are splits. A picture without a label file has no
    objects, and a polygon gives the box around it. ``classes`` names the class numbers in place of ``data.yaml`` or
    ``classes.txt``; if it has their names in another order, objects are numbered by it.

    >>> import paddle_readers as pr, pathlib, shutil, tempfile
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = shutil.copy(pr.sample_data("weight") / "images/p000.jpg", folder)
    ...     _ = pathlib.Path(folder, "p000.txt").write_text("1 0.5 0.5 0.5 0.25")
    ...     image, boxes, labels = YOLO(folder, size=(32, 24), classes=["cat", "person"])[0]
    >>> boxes.tolist(), labels.tolist()
    ([[6.0, 12.0, 18.0, 20.0]], [1])
    """

    @explains_transform
    def __init__(
        self,
        root_or_yaml: StrPath,
        size: Size | None = None,
        *,
        split: str | None = None,
        classes: Sequence[Any] | None = None,
        root: StrPath | None = None,
        encoding: str | None = None,
        decoder: Image | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        root_or_yaml, root = with_options(root_or_yaml, storage_options), with_options(root, storage_options)
        decoder = sized(decoder, Image, size)
        annotations = YoloAnnotations(root_or_yaml, split, root, Label(classes).classes, encoding)
        super().__init__(annotations, decoder, boxes_and_labels(annotations.classes))
