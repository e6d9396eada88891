"""Images with a mask each."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from paddle_readers.core.field import Field
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.datasets.images.base import ImageDataset, explains_transform
from paddle_readers.datasets.images.labels import NUMBERS
from paddle_readers.decoders import Image, Mask
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.formats.annotations.layout import read_classes
from paddle_readers.formats.picture_lists.ids import portable
from paddle_readers.formats.picture_lists.lines import ListFile, read_list
from paddle_readers.formats.picture_lists.pairs import match_by_stem
from paddle_readers.formats.storage import (
    IMAGE_SUFFIXES,
    FileColumn,
    Location,
    StorageOptions,
    is_folder,
    is_plain_file,
    locate,
    open_root,
    passing_over,
    with_options,
)

_THIRD_ENTRY = re.compile(rf"(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))})\"?[\s,;]+\S", re.IGNORECASE)
_NAME_FILES = ("labels.txt", "class_names.txt")  # PaddleSeg's and LabelMe's.


class SegmentationList(ImageDataset):
    """The ``image`` and ``mask`` of each line of a text file that lists two paths a line, or of two folders.

    With a list, ``root`` is as for ``ImageList``. ``SegmentationList(images_folder, masks_folder)`` matches files by
    their stems, apart from words such as ``_mask`` or from ``mask_suffix``, and warns of those that it leaves out.

    The mask is int64 ``(H, W)``, sized like the image, unless ``mask_decoder`` is a ``Mask`` with other settings.
    ``classes``, ``ignore_index`` and ``colors`` are those of ``Mask``, and ``classes`` may be a file with a name on
    each line. Without any, ``.classes`` are those of a ``labels.txt`` beside the list or the masks, or ``None``.

    >>> import paddle_readers as pr
    >>> folder = pr.sample_data("weight")
    >>> people = SegmentationList(
    ...     folder / "images", folder / "masks", 128, classes=["background", "person"], mask_decoder=Mask(threshold=127)
    ... )
    >>> [value.shape for value in people[0]], people.classes
    ([(3, 128, 128), (128, 128)], ['background', 'person'])
    """

    @explains_transform
    def __init__(
        self,
        list_file: StrPath,
        root: StrPath | None = None,
        size: Size | None = None,
        *,
        classes: Sequence[Any] | StrPath | None = None,
        ignore_index: int | None = None,
        colors: Any = None,
        mask_suffix: str | None = None,
        encoding: str | None = None,
        decoder: Image | None = None,
        mask_decoder: Mask | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        list_file, root = with_options(list_file, storage_options), with_options(root, storage_options)
        image = sized(decoder, Image, size)
        mask = sized(mask_decoder, Mask, size)
        if mask.size is None or size is not None:
            mask = replace(mask, size=image.size, fit=image.fit)
        classes, colors = with_options(classes, storage_options), with_options(colors, storage_options)
        names = _read_names(classes) if isinstance(classes, str | os.PathLike) else classes
        given = {"classes": names, "ignore_index": ignore_index, "colors": colors}
        mask = _with_settings(mask, {name: value for name, value in given.items() if value is not None})
        if _is_list(list_file):
            if mask_suffix is not None:
                raise DataError(f"mask_suffix= is for two folders, but {list_file} is a list. Leave it out.")
            listed = _read_pairs(list_file, root, encoding)
            self.encoding: str | None = listed.encoding
            images = FileColumn(listed.root, listed.images, listed.listing)
            masks = FileColumn(listed.root, list(map(portable, listed.targets)), listed.listing)
            beside = listed.path
        else:
            self.encoding = encoding
            images, masks = _in_folders(list_file, root, mask_suffix, encoding)
            beside = masks.root.path
        fields = {"image": Field(images, image), "mask": Field(masks, mask)}
        spec = fields["mask"].spec
        if mask.classes is None and mask.colors is None and mask.threshold is None:
            # Not given to the decoder, which would hold the masks to a file that the user has not named.
            spec = fields["mask"].spec = replace(spec, classes=_names_beside(beside))
        self.classes = None if spec.classes is None else list(spec.classes)
        super().__init__(fields)


def _with_settings(mask: Mask, settings: dict[str, Any]) -> Mask:
    for name in settings:
        own = getattr(mask, name)
        if own is not None and own != getattr(replace(mask, **settings), name):
            raise DataError(f"{name}= differs from that of mask_decoder. Give it in one place.")
    return replace(mask, **settings) if settings else mask


def _is_list(path: StrPath) -> bool:
    full = locate(path)[0]
    return is_plain_file(full) or (full.suffix.lower() in (".txt", ".csv", ".list") and not is_folder(full))


def _read_pairs(list_file: StrPath, root: StrPath | None, encoding: str | None) -> ListFile:
    listed = read_list(list_file, root, encoding, "images/1.jpg masks/1.png")
    for row, target in enumerate(listed.targets):
        if NUMBERS.fullmatch(target) or _THIRD_ENTRY.search(target):
            advice = "Use pr.ImageList for labels." if NUMBERS.fullmatch(target) else "List two paths a line."
            raise listed.error(row, f"expected the path of a mask after the image, found {target!r:.80}. {advice}")
    return listed


def _in_folders(
    images: StrPath, masks: StrPath | None, suffix: str | None, encoding: str | None
) -> tuple[FileColumn, FileColumn]:
    pictures = open_root(images, encoding)
    if not isinstance(masks, str | os.PathLike):
        reason = "this is a folder. Pass the folder of masks after it, or the text file that lists images and masks."
        raise FormatError(reason, pictures.path)
    maps = open_root(masks, encoding)
    picture_names, mask_names = match_by_stem(pictures, maps, suffix)
    return FileColumn(pictures, picture_names), FileColumn(maps, mask_names)


def _read_names(path: StrPath) -> tuple[str, ...]:
    names = [name for name in read_classes(path, None) if name != "__ignore__"]
    if not names or len(set(names)) < len(names) or any(suffix in names[0].lower() for suffix in IMAGE_SUFFIXES):
        raise FormatError(f"expected another class's name on each line, found {names!r:.80}. Mend it.", path)
    return tuple(names)


def _names_beside(path: Location) -> tuple[str, ...] | None:
    for name in _NAME_FILES:
        with passing_over(OSError, DataError):  # It is missing, or it is something else of that name.
            return _read_names(path.parent / name)
    return None
