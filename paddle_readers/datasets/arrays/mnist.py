"""MNIST, and the datasets that share its files' layout."""

from __future__ import annotations

import errno
from collections.abc import Iterator
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.dataset import Dataset
from paddle_readers.core.field import Field
from paddle_readers.cost import LIGHT
from paddle_readers.decoders import Decoder, Label, Spec
from paddle_readers.errors import DataError, FormatError, StrPath
from paddle_readers.formats.arrays.idx import read_idx
from paddle_readers.formats.arrays.mnist_json import SIDE, read_mnist_json
from paddle_readers.formats.cache.entries import Arrays, CachedColumn, CacheEntry, Recipe
from paddle_readers.formats.columns import Values
from paddle_readers.formats.storage import Location, StorageOptions, existing, is_folder, open_root

_MODES = {"train": "train", "valid": "valid", "val": "valid", "test": "test", "eval": "test"}
_ONE_256TH = np.array(1 / 256, np.float32)
_IDX_PREFIXES = {"train": ("train",), "test": ("t10k", "test")}


class MNIST(Dataset):
    """Digits from the course's ``mnist.json.gz`` or from a folder of IDX files, parsed once and then cached.

    ``mode`` is ``train``, ``valid`` (``val``) or ``test`` (``eval``). A sample is float32 ``(1, 28, 28)`` in [0, 1]
    and int64 ``(1,)``; with ``flat``, it is the fluid-era ``(784,)`` and an int.

    >>> import paddle_readers as pr
    >>> image, label = pr.MNIST(pr.sample_data("mnist"), mode="test")[0]
    >>> image.shape, label
    ((1, 28, 28), array([7]))
    """

    def __init__(
        self, path: StrPath, mode: str = "train", flat: bool = False, *, storage_options: StorageOptions = None
    ) -> None:
        if not isinstance(mode, str) or mode not in _MODES:
            raise DataError(f"mode is {mode!r}, but must be 'train', 'valid' (or 'val') or 'test' (or 'eval').")
        split = _MODES[mode]
        entry = CacheEntry(_recipe(existing(path, storage_options), split))
        divisor = float(entry.arrays["divisor"][0])
        images, labels = (CachedColumn(entry, f"{split} {part}") for part in ("images", "labels"))
        super().__init__(
            {
                "image": Field(images, FlatPixels(divisor) if flat else Pixels(divisor)),
                "label": Field(labels, PlainInt() if flat else Label()),
            }
        )


@dataclass(frozen=True)
class FlatPixels(Decoder, cost=LIGHT):
    """Stored pixels over ``divisor``, as float32. Gathering bytes and dividing is faster than gathering floats."""

    divisor: float

    batch_shape: ClassVar[tuple[int, ...]] = (-1, SIDE * SIDE)

    def __call__(self, raw: Any) -> Any:
        return self.decode_batch(raw[None])[0]

    def decode_batch(self, raws: Values) -> NDArray[np.float32]:
        pixels = np.asarray(raws, np.float32)
        if self.divisor == 256:
            pixels *= _ONE_256TH  # As exact as dividing, and faster.
        else:
            pixels /= self.divisor
        return pixels.reshape(self.batch_shape)


class Pixels(FlatPixels, cost=LIGHT):
    """The same as an image of one channel."""

    role = "image"
    batch_shape = (-1, 1, SIDE, SIDE)

    def output_spec(self) -> Spec:
        return Spec(self.role, layout="CHW", shape=self.batch_shape[1:], dtype="float32")


@dataclass(frozen=True)
class PlainInt(Decoder, cost=LIGHT):
    """A label as Python's own int, which is what fluid-era readers gave."""

    def __call__(self, raw: Any) -> int:
        return int(raw)

    def decode_batch(self, raws: Values) -> Values:
        return list(np.asarray(raws).tolist())


def _recipe(path: Location, split: str) -> Recipe:
    if is_folder(path):
        files = [path / name for name in open_root(path).files_in("")]
        course_files = [file for file in files if file.name.endswith((".json", ".json.gz"))]
        if len(course_files) != 1 or any("ubyte" in file.name for file in files):
            return _idx_recipe(path, files, split)
        [path] = course_files
    elif "ubyte" in path.name:
        raise DataError(f"{path} is one of four IDX files. Pass their folder: MNIST({str(path.parent)!r}).")
    return Recipe("mnist", [path], "json", partial(read_mnist_json, path))


def _idx_recipe(folder: Location, files: list[Location], split: str) -> Recipe:
    if split == "valid":
        raise DataError(
            f"The IDX files in {folder} have no 'valid' part. "
            "Take one from the training set: train, valid = MNIST(path).split([0.9, 0.1])."
        )
    found = []
    for part, axes in (("images", 3), ("labels", 1)):
        endings = tuple(f"{prefix}-{part}-idx{axes}-ubyte" for prefix in _IDX_PREFIXES[split])
        matches = [file for file in files if file.name.removesuffix(".gz").replace(".", "-").endswith(endings)]
        if not matches:
            raise FileNotFoundError(errno.ENOENT, "No such IDX file, gzipped or not", str(folder / endings[0]))
        if len({file.name.removesuffix(".gz").replace(".", "-") for file in matches}) > 1:
            raise DataError(f"{folder} holds both {matches[0].name} and {matches[-1].name}. Keep one set to a folder.")
        found.append(matches[0])
    return Recipe("mnist", found, split, partial(_read_idx_pair, found[0], found[1], split))


def _read_idx_pair(images_path: Location, labels_path: Location, split: str) -> Iterator[Arrays]:
    images, labels = read_idx(images_path, axes=3), read_idx(labels_path, axes=1)
    if images.shape[1:] != (SIDE, SIDE):
        raise FormatError(f"its images have shape {images.shape[1:]}, but MNIST's have ({SIDE}, {SIDE}).", images_path)
    if len(images) != len(labels):
        raise FormatError(
            f"it has {len(images)} images but {labels_path.name} has {len(labels)} labels. Download both again.",
            images_path,
        )
    yield {"divisor": np.array([255]), f"{split} images": images, f"{split} labels": labels.astype(np.int64)}
