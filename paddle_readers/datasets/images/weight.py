"""Photos of people with their masks, joints and body weights."""

from __future__ import annotations

import math
import numbers
import os
import posixpath
import warnings
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.core.dataset import declared_rows
from paddle_readers.core.field import Field
from paddle_readers.core.rows.pairing import Pairing
from paddle_readers.core.rows.table import Table
from paddle_readers.core.rows.view import View
from paddle_readers.datasets.images.base import ImageDataset, explains_transform
from paddle_readers.decoders import Image, Joints, Label, Mask, Number, Text
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import DataError, FormatError, StrPath, warn
from paddle_readers.formats.csv.cells import CellTable, filled_rows, table_of
from paddle_readers.formats.csv.layout import Header, Options, sniff
from paddle_readers.formats.marks import Piece
from paddle_readers.formats.picture_lists.ids import is_image_name, portable
from paddle_readers.formats.storage import (
    FileColumn,
    Listing,
    Location,
    Member,
    MissingFile,
    Root,
    StorageOptions,
    Url,
    existing_file,
    namesake,
    open_root,
    with_options,
)
from paddle_readers.formats.text.lines import BLOCK_BYTES, Block, TextFile


class WeightDataset(ImageDataset):
    """The layout of the Reddit body-weight data (Altinigne, Thanou and Achanta, ICASSP 2020).

    The fields are ``name`` (the image's path), ``image``, ``mask`` (one-hot, background first), ``joints`` (a map of
    joint numbers) and ``weight``: kg / ``normalize``, or with ``classify`` one of 16 classes, 9 kg wide from 41 kg on.
    A folder left out leaves its field out; any of them may be a zip or a tar. A mask has its image's name, or its stem
    and ``mask_suffix``; joints have the stem and ``.npy``. Columns are given by number or by name.

    >>> import paddle_readers as pr
    >>> folder = pr.sample_data("weight")
    >>> people = WeightDataset(folder / "Train.csv", folder / "images", folder / "masks", folder / "joints")
    >>> [value.shape for value in people[0][1:]]
    [(3, 128, 128), (2, 128, 128), (128, 128), (1,)]
    """

    @explains_transform
    def __init__(
        self,
        csv: StrPath,
        image_dir: StrPath,
        mask_dir: StrPath | None = None,
        joint_dir: StrPath | None = None,
        *,
        size: Size | None = (128, 128),
        normalize: float = 100,
        classify: bool = False,
        name_column: int | str = 6,
        weight_column: int | str = 5,
        mask_threshold: float = 100,
        mask_suffix: str | None = None,
        encoding: str | None = None,
        storage_options: StorageOptions = None,
    ) -> None:
        if not isinstance(normalize, numbers.Real) or not 0 < float(normalize) < math.inf:
            raise DataError(f"normalize divides the weight, so it must be a number above 0, not {normalize!r}.")
        paths = csv, image_dir, mask_dir, joint_dir
        csv, image_dir, mask_dir, joint_dir = (with_options(path, storage_options) for path in paths)
        images, shown = open_root(image_dir), existing_file(csv)
        table = _read_people(shown, encoding, name_column, weight_column)
        names = _names(table, name_column)
        self._kg: NDArray[np.float64] = _weights(table, weight_column)
        self.encoding = table.encoding
        listing = Listing(shown.name, np.array(table.lines, np.int64))
        pictures = FileColumn(images, names, listing)
        fields = {
            "name": Field(_Paths(images, names, listing), Text()),
            "image": Field(pictures, Image(size)),
        }
        if mask_dir is not None:
            masks = _Masks(open_root(mask_dir), _renamed(names, mask_suffix), listing)
            fields["mask"] = Field(masks, Mask(size, mask_threshold, one_hot=2))
        if joint_dir is not None:
            joints = FileColumn(open_root(joint_dir), _renamed(names, ".npy"), listing)
            fields["joints"] = Field(joints, Joints(size))
        fields["weight"] = Field(_classes(self._kg), Label()) if classify else Field(self._kg / normalize, Number())
        # The data's own masks and joint maps were stretched to 128×128.
        super().__init__(View(Table(fields, pairing=Pairing(may_stretch=True))), pictures)

    @property
    def mean(self) -> float:
        """The mean weight in kg; that of a subset is its own."""
        return float(kg_of(self).mean()) if len(self) else math.nan

    @property
    def std(self) -> float:
        """The sample standard deviation (ddof 1) of the weights in kg."""
        return float(kg_of(self).std(ddof=1)) if len(self) > 1 else math.nan


def kg_of(people: WeightDataset) -> NDArray[np.float64]:
    """Return the weight of each sample in kg, also of a subset, and whatever its ``weight`` field holds."""
    return people._kg[declared_rows(people)]


def open_weight_folder(root: Root, csv: str | None = None, **options: Any) -> WeightDataset | None:
    """Return the dataset in a root with ``Train.csv``, ``images`` and perhaps ``masks`` and ``joints``."""
    folders = {name.lower(): name for name in root.folders()}
    csv = csv or next(filter(root.has, ("Train.csv", "train.csv")), None)
    if csv is None or "images" not in folders:
        return None
    if "masks" in folders and "mask_suffix" not in options:
        ours, theirs = (_suffixes(root.child(folders[name])) for name in ("masks", "images"))
        options["mask_suffix"] = ours.pop() if len(ours) == 1 and ours != theirs else None
    masks, joints = (root.path / folders[name] if name in folders else None for name in ("masks", "joints"))
    return WeightDataset(root.path / csv, root.path / folders["images"], masks, joints, **options)


class _Paths(FileColumn):
    def _value(self, name: str) -> str:
        return self.root.path_of(name)


class _Masks(FileColumn):
    def _value(self, name: str) -> str | Url | Member:
        if not self.root.has(name) and (other := namesake(name, self.root.has)):
            advice = f'There is a {other}: pass mask_suffix="{posixpath.splitext(other)[1]}".'
            raise MissingFile.at(self.root.path_of(name), advice=advice)
        return self.root.file(name)


class _ScrapedText(TextFile):
    """The titles of posts mix encodings. A name or a weight with a byte that does not fit is reported in its turn."""

    def blocks_of(self, piece: Piece[TextFile], size: int = BLOCK_BYTES, first_line: int = 1) -> Iterator[Block]:
        for block in super().blocks_of(piece, size, first_line):
            yield replace(block, data=block.data.decode("utf-8", "replace").encode())


def _suffixes(root: Root) -> set[str]:
    return {posixpath.splitext(name)[1] for name in root.files() if is_image_name(name)}


def _read_people(path: Location, encoding: str | None, name: int | str, weight: int | str) -> CellTable:
    named = {column for column in (name, weight) if isinstance(column, str)}
    file = _ScrapedText(path, encoding)

    def read(header: Header) -> CellTable:
        with warnings.catch_warnings():
            warnings.filterwarnings("ignore", "(?!.* is not UTF-8)")  # A doubt about the header is settled below.
            layout, _ = sniff(file, Options(header))
        return table_of(layout, filled_rows(layout, layout.first_line))

    table = read("auto")
    if named:
        return table if table.header else read(True)
    if len(table) and table.rows[0] == list(map(str, range(len(table.rows[0])))):  # pandas' default header.
        return read(True)
    # A first row with a word for its weight looks like a header, but it names an image.
    return read(False) if table.header is not None and any(map(is_image_name, table.header)) else table


def _names(table: CellTable, column: int | str) -> list[str]:
    if not len(table):
        raise FormatError("it has no rows. Expected one for each photo.", table.layout.file.path)
    names = list(map(portable, table.texts(column)))
    if "" in names:
        raise table.error(names.index(""), column, "the cell is empty, but needs an image's name. Mend the row.")
    return names


def _weights(table: CellTable, column: int | str) -> NDArray[np.float64]:
    kg = table.numbers(column)
    names = [name.strip().lower() for name in table.header or ()]
    if "weight" in names and not isinstance(column, str) and "weight" not in "".join(names[column:][:1]):
        warn(
            f"Column {column} of {table.layout.file.path.name} is taken for the weight, though another has that name. "
            'Pass weight_column="weight" for that one.'
        )
    if kg.min() < 0:
        row = int(np.argmax(kg < 0))
        raise table.error(row, column, f"a weight cannot be {kg[row]:g} kg. Mend or remove the row.")
    return kg


def _classes(kg: NDArray[np.float64]) -> NDArray[np.int64]:
    classes: NDArray[np.float64] = np.clip((np.rint(kg) - 41) // 9 + 1, 0, 15)
    return classes.astype(np.int64)


def _renamed(names: Sequence[str], suffix: str | None) -> list[str]:
    """The names of the images' companions; a full path would lead back to the image itself."""
    names = [posixpath.basename(name) if PureWindowsPath(name).root or "../" in name else name for name in names]
    if suffix is None:
        return names
    return [os.path.splitext(name)[0] + (suffix if "." in suffix else f".{suffix}") for name in names]
