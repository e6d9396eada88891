"""Pictures with Pascal VOC's XML files."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from paddle_readers.datasets.annotated.base import AnnotatedDataset, boxes_and_labels
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.datasets.images.base import explains_transform
from paddle_readers.decoders import Image, Label
from paddle_readers.decoders.pixels import Size
from paddle_readers.decoders.scalars import warn_of_lookalikes
from paddle_readers.errors import StrPath
from paddle_readers.formats.annotations.voc import VocAnnotations
from paddle_readers.formats.storage import StorageOptions, with_options


class VOC(AnnotatedDataset):
    """The ``image``, ``boxes`` and ``labels`` of pictures that each have a Pascal VOC XML file of the same stem.

    ``root_or_list`` is a folder or a zip, a list of ids in ``ImageSets``, or PaddleDetection's list of ``image xml``
    lines, whose paths start at ``root`` or at its own folder. Corners are taken as written. The classes are
    ``classes``, else the lines of ``label_list.txt``, else the sorted names in the XML files of all splits.
    ``keep_difficult=False`` leaves out the objects that are marked ``difficult``.

    >>> import paddle_readers as pr, pathlib, shutil, tempfile
    >>> box = "<bndbox><xmin>2</xmin><ymin>4</ymin><xmax>20</xmax><ymax>30.5</ymax></bndbox>"
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = shutil.copy(pr.sample_data("weight") / "images/p000.jpg", folder)
    ...     xml = f"<annotation><object><name>person</name>{box}</object></annotation>"
    ...     _ = pathlib.Path(folder, "p000.xml").write_text(xml)
    ...     dataset = VOC(folder)
    ...     image, boxes, labels = dataset[0]
    >>> dataset.classes, boxes.tolist(), labels.tolist()
    (['person'], [[2.0, 4.0, 20.0, 30.5]], [0])
    """

    @explains_transform
    def __init__(
        self,
        root_or_list: StrPath,
        size: Size | None = None,
        *,
        classes: Sequence[Any] | None = None,
        keep_difficult: bool = True,
        root: StrPath | None = None,
        encoding: str | None = None,
        decoder: Image | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        root_or_list, root = with_options(root_or_list, storage_options), with_options(root, storage_options)
        decoder = sized(decoder, Image, size)
        annotations = VocAnnotations(root_or_list, root, Label(classes).classes, keep_difficult, encoding)
        if annotations.are_classes_found:
            warn_of_lookalikes(annotations.classes)
        super().__init__(annotations, decoder, boxes_and_labels(annotations.classes))
