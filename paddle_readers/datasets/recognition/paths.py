"""Which dataset a path stands for. Every command that takes any kind of data asks here."""

from __future__ import annotations

import os
import re
from collections.abc import Callable
from typing import Any, cast

from paddle_readers.core.dataset import Dataset, view_of
from paddle_readers.datasets.annotated.coco import COCO
from paddle_readers.datasets.annotated.labelme import LabelMe
from paddle_readers.datasets.annotated.ocr import OCRDetection, OCRRecognition
from paddle_readers.datasets.annotated.rows import Annotated
from paddle_readers.datasets.annotated.voc import VOC
from paddle_readers.datasets.annotated.yolo import YOLO
from paddle_readers.datasets.arrays.hdf5 import HDF5Dataset
from paddle_readers.datasets.arrays.mnist import MNIST
from paddle_readers.datasets.arrays.ntu import NTUDataset
from paddle_readers.datasets.images import ImageFolder, ImageTable, SegmentationList, open_image_target
from paddle_readers.datasets.recognition.records import open_record_target
from paddle_readers.datasets.streams.csv import open_text_target
from paddle_readers.datasets.streams.json_lines import JSONLines
from paddle_readers.datasets.tables.text_list import open_text_list
from paddle_readers.errors import FormatError, StrPath
from paddle_readers.formats.annotations.folder_signs import sign_without_pictures, signs_in
from paddle_readers.formats.annotations.signs import Sign, sign_of_file
from paddle_readers.formats.arrays.hdf5 import open_hdf5
from paddle_readers.formats.storage import (
    Location,
    existing,
    is_archive,
    is_folder,
    is_glob,
    is_plain_file,
    locate,
    open_root,
    plain_suffix,
)

_STREAMED_ONLY = re.compile(r"\{.+\}|\.(tgz|tar\.gz)$")  # Neither can be opened as an archive.
_WEIGHT_TABLES = ("Train.csv", "train.csv")
_PLAIN: dict[str, Callable[..., Dataset]] = {
    kind.__name__: kind for kind in (VOC, YOLO, OCRDetection, OCRRecognition, SegmentationList)
}


def recognise(path: StrPath, *, masks: bool = False) -> Sign | None:
    """Return the sign of annotations or of other JSON. With ``masks``, those go before boxes where there are both."""
    full, container = locate(path)
    if container is None and not is_folder(full):
        return None
    if container is not None and (container == full or is_archive(container)) and is_plain_file(full):
        return sign_of_file(full)
    if container is not None and not is_archive(container):
        return None
    for sign in sorted(signs_in(open_root(full)), key=_lacks_masks) if masks else signs_in(open_root(full)):
        # The body-weight data has both folders too, but its table says more.
        if sign.kind != "SegmentationList" or not any(map(open_root(sign.paths[0].parent).has, _WEIGHT_TABLES)):
            return sign
    return sign_without_pictures(open_root(full))


def open_path(path: StrPath, *, masks: bool = False, say: Callable[[str], None] = print) -> Any:
    """Return the dataset in a file, a folder, an archive or a glob, and ``say`` how annotations are read."""
    is_pattern = is_glob(path)
    if (is_pattern or _STREAMED_ONLY.search(os.fspath(path))) and (records := open_record_target(path)) is not None:
        return records
    if is_pattern:
        return open_text_target(path)
    full, container = locate(path)
    if container is None or not is_archive(container):
        existing(full)
    sign = recognise(full, masks=masks)
    if sign is not None and sign.is_annotated:
        try:
            return _open_annotated(sign, masks, say)
        except FormatError:
            # Masks that are named unlike their pictures may be paired with them by a list.
            if sign.kind != "SegmentationList" or not isinstance(listed := open_image_target(full), SegmentationList):
                raise
            say("The names in those folders do not match, so the list beside them is read instead.")
            return listed
    if sign is not None and sign.kind == "records":
        return JSONLines(full)
    names = [name.lower() for name in (open_root(full).files_in("") if is_folder(full) else [full.name])]
    is_named_mnist = any("ubyte" in name or ("mnist" in name and ".json" in name) for name in names)
    if is_named_mnist or (sign is not None and sign.kind == "arrays"):
        return MNIST(existing(full))
    if plain_suffix(full) == ".json" and is_plain_file(full):
        raise FormatError(
            'it starts neither as COCO, with "images" and "annotations", nor as LabelMe, with "shapes", nor as a list '
            "of records. If it is whole and holds other data, make a dataset in a script and pass file.py:name.",
            full,
        )
    if any(name in ("ntu_cs.h5", "ntu_cv.h5") for name in names):
        return NTUDataset(full, aug=False)
    if full.suffix.lower() in (".h5", ".hdf5"):
        return _open_hdf5(existing(full))
    return _open_by_suffixes(full, say)


def _open_by_suffixes(full: Location, say: Callable[[str], None]) -> Any:
    if (records := open_record_target(full)) is not None:
        if is_folder(full):
            say(f"Reading only the files that pr.{type(records).__name__} takes.")
        elif is_archive(full) and "cls" not in records.field_names:
            # Class folders with a note beside each picture look like a shard, which would have no labels.
            return found if isinstance(found := open_image_target(full), ImageFolder) else records
        return records
    if (images := open_image_target(full)) is not None:
        if isinstance(images, ImageTable):  # Numbers in any table may happen to be the names of pictures nearby.
            say("Reading it as pr.ImageTable, since one of its columns names pictures.")
        return images
    is_list = is_plain_file(full) and plain_suffix(full) != ".csv"
    return (open_text_list(full) if is_list else None) or open_text_target(full)


def _lacks_masks(sign: Sign) -> bool:
    return sign.kind not in ("LabelMe", "SegmentationList")


def _open_annotated(sign: Sign, masks: bool, say: Callable[[str], None]) -> Dataset:
    path = sign.paths[0]
    if path.suffix.lower() == ".xml" and is_plain_file(path):
        return VOC(path)  # It says what to pass instead.
    if sign.kind == "LabelMe" and is_plain_file(path):
        return _open_one_drawing(path, masks)
    say(f"Reading it as {sign}{', which takes only train if there are splits' * (sign.kind == 'YOLO')}.")
    if sign.kind == "COCO":
        return _open_coco(path)
    return LabelMe(path, mask=masks) if sign.kind == "LabelMe" else _PLAIN[sign.kind](*sign.paths)


def _open_one_drawing(path: Location, masks: bool) -> Dataset:
    """Return one sample of a folder, so that it has the classes and the picture that it has there."""
    dataset = LabelMe(path.parent, mask=masks)
    annotations = cast(Annotated, view_of(dataset).base).annotations

    def file_of(row: int) -> str | None:
        try:
            return annotations.objects(row).path
        except FormatError as error:
            return error.path

    if not (rows := [row for row in range(len(dataset)) if file_of(row) == os.fspath(path)]):
        raise FormatError("it is not valid JSON, and has no picture. Mend it, or label the picture again.", path)
    return dataset.subset(rows)


def _open_coco(path: Location) -> Dataset:
    try:
        return COCO(path, keypoints=True)
    except FormatError:
        return COCO(path)


def _open_hdf5(path: Location) -> Any:
    with open_hdf5(path) as file:
        keys = [key for key, value in file.items() if getattr(value, "shape", ())]
    return NTUDataset(path, aug=False) if {"x", "y", "test_x"} <= set(keys) else HDF5Dataset(path, keys)
