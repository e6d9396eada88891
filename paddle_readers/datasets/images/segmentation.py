"""Images with a mask each."""

from __future__ import annotations

import re
from dataclasses import replace

from paddle_readers.core.field import Field
from paddle_readers.datasets.image_dataset import ImageDataset, explains_transform
from paddle_readers.datasets.images.arguments import sized
from paddle_readers.datasets.images.labels import NUMBERS
from paddle_readers.decoders import Image, Mask
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import StrPath
from paddle_readers.formats.contents import IMAGE_SUFFIXES
from paddle_readers.formats.ids import portable
from paddle_readers.formats.lists import read_list
from paddle_readers.formats.roots import FileColumn

_THIRD_ENTRY = re.compile(rf"(?:{'|'.join(map(re.escape, IMAGE_SUFFIXES))})\"?[\s,;]+\S", re.IGNORECASE)


class SegmentationList(ImageDataset):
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

    @explains_transform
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
            if NUMBERS.fullmatch(target) or _THIRD_ENTRY.search(target):
                advice = "Use pr.ImageList for labels." if NUMBERS.fullmatch(target) else "List two paths a line."
                raise listed.error(row, f"expected the path of a mask after the image, found {target!r:.80}. {advice}")
        images = FileColumn(listed.root, listed.images, listed.listing)
        masks = FileColumn(listed.root, list(map(portable, listed.targets)), listed.listing)
        super().__init__({"image": Field(images, image), "mask": Field(masks, mask)})
