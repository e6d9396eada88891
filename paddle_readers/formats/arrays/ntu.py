"""The HDF5 files of skeleton clips that SGN's scripts write."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.arrays.clips import ClipColumn, as_bodies, present_rows
from paddle_readers.formats.arrays.hdf5 import find_array, open_hdf5, read_in_pieces
from paddle_readers.formats.cache.entries import Arrays, CacheEntry, Recipe
from paddle_readers.formats.storage import Location, is_folder, open_raw, open_root
from paddle_readers.progress import progress_bar
from paddle_readers.randomness import Indices

PREFIXES = {"train": "", "valid": "valid_", "test": "test_"}

_TRANSPOSED = (150, 300)  # NTU's clip with its axes swapped, which would pass for 50 joints.
_RAW_START = re.compile(rb"[0-9]+\r?\n[0-9]\r?\n[0-9]")  # The count of frames, and of the first one's bodies.


@dataclass(frozen=True)
class LabelledClips:
    """Some splits of a file, one after the other; ``num_classes`` is the whole file's."""

    clips: ClipColumn
    labels: Indices
    num_classes: int


def read_ntu(path: Location, splits: Sequence[str]) -> LabelledClips:
    """Return the clips of some splits, from the cache once the file has been read."""
    prefixes = [PREFIXES[split] for split in splits]
    with open_hdf5(path) as file:
        pairs = [(_numbers(file, f"{prefix}x"), _numbers(file, f"{prefix}y")) for prefix in prefixes]
        _check_shapes(pairs)
        labels = np.concatenate([_read_labels(labels) for _, labels in pairs])
        num_classes = max(_count_classes(file[f"{prefix}y"]) for prefix in PREFIXES.values() if f"{prefix}y" in file)
    keys = tuple(f"{prefix}x" for prefix in prefixes)
    entry = CacheEntry(Recipe("ntu", [path], keys, partial(_pack, path, keys)))
    return LabelledClips(ClipColumn(entry), labels, num_classes)


def refuse_raw_texts(path: Location) -> None:
    """Say what to do with one of NTU's own ``.skeleton`` files, or with a folder of nothing else."""
    if is_folder(path):
        is_raw = {name.rpartition(".")[2] for name in open_root(path).files_in("")} == {"skeleton"}
    else:
        with open_raw(path) as file:
            is_raw = bool(_RAW_START.match(file.read(32)))
    if is_raw:
        raise FormatError(
            "this is NTU's raw .skeleton text. NTUDataset reads the HDF5 file that SGN's scripts make of all such "
            "texts. Run those in data/ntu of github.com/microsoft/SGN, and pass their NTU_CS.h5.",
            path,
        )


def _fault(array: h5py.Dataset, reason: str, row: int | None = None) -> FormatError:
    return FormatError(f"{_name(array)}{'' if row is None else f'[{row}]'} {reason}", array.file.filename)


def _name(array: h5py.Dataset) -> str:
    return str(array.name).lstrip("/")


def _numbers(file: h5py.File, key: str) -> h5py.Dataset:
    array = find_array(file, key)
    if array.dtype.kind not in "biuf":
        raise _fault(array, f"holds {array.dtype}. Save it as an array of numbers.")
    return array


def _check_shapes(pairs: Sequence[tuple[h5py.Dataset, h5py.Dataset]]) -> None:
    first = pairs[0][0]
    for clips, labels in pairs:
        if _row_width(clips) != _row_width(first):
            raise _fault(
                clips, f"has shape {clips.shape}, and {_name(first)} {first.shape}. They need the same joints."
            )
        if labels.ndim > 2 or 0 in labels.shape[1:]:
            raise _fault(labels, f"has shape {labels.shape}. Expected one class number or one-hot row for each clip.")
        if len(clips) != len(labels):
            raise _fault(clips, f"has {len(clips)} clips, but {_name(labels)} has {len(labels)} labels. Give each one.")


def _row_width(clips: h5py.Dataset) -> int:
    if clips.shape[1:] == _TRANSPOSED:
        raise _fault(
            clips,
            f"has shape {clips.shape}, with its frames last. Swap the last two axes; "
            "or, if a body does have 50 joints, save it as (clips, frames, bodies, joints, 3).",
        )
    try:
        return 3 * int(as_bodies(np.empty((0, *clips.shape[1:]))).shape[3])
    except DataError as error:
        raise _fault(clips, f"has shape {clips.shape}, so {error}") from None


def _is_one_hot(labels: h5py.Dataset) -> bool:
    return bool(labels.ndim == 2 and labels.shape[1] > 1)


def _read_labels(array: h5py.Dataset) -> Indices:
    labels = np.empty(len(array), np.int64)
    for start, piece in read_in_pieces(array):
        if _is_one_hot(array):
            numbers, is_good = piece.argmax(axis=1), ((piece != 0).sum(axis=1) == 1) & (piece.max(axis=1) == 1)
        else:
            numbers = piece.reshape(-1)
            is_good = _is_class_number(numbers)
        if not is_good.all():
            row = int(is_good.argmin())
            found = "is not one-hot" if _is_one_hot(array) else f"is {numbers[row]}"
            raise _fault(array, f"{found}. Expected a class number from 0 on, or one 1 among zeros.", start + row)
        labels[start : start + len(piece)] = numbers
    return labels


def _is_class_number(numbers: NDArray[Any]) -> NDArray[np.bool_]:
    wide = numbers.astype(np.float64)
    is_good: NDArray[np.bool_] = (wide >= 0) & (wide < 2**31) & (wide == np.floor(wide))
    return is_good


def _count_classes(labels: Any) -> int:
    """A fault in these labels is passed over: it is for the dataset that reads their split to report."""
    if not (isinstance(labels, h5py.Dataset) and labels.shape and labels.dtype.kind in "biuf"):
        return 0
    if _is_one_hot(labels):
        return int(labels.shape[1])
    return max((int(p[_is_class_number(p)].max(initial=0)) + 1 for _, p in read_in_pieces(labels)), default=0)


def _pack(path: Location, keys: Sequence[str]) -> Iterator[Arrays]:
    with open_hdf5(path) as file:
        arrays = [file[key] for key in keys]
        none = np.empty(0, np.int64)
        yield {"rows": np.zeros((1, _row_width(arrays[0])), np.float32), "starts": none, "lengths": none}
        packed = 1
        with progress_bar(f"Indexing {path.name}", sum(map(len, arrays)), "clip", delay=2, leave=False) as bar:
            for array in arrays:
                for start, piece in read_in_pieces(array):
                    rows, lengths = _checked_rows(piece, array, start)
                    yield {"rows": rows, "starts": packed + np.cumsum(lengths) - lengths, "lengths": lengths}
                    packed += len(rows)
                    bar.update(len(piece))


def _checked_rows(piece: NDArray[Any], array: h5py.Dataset, start: int) -> tuple[NDArray[np.float32], Indices]:
    rows, lengths = present_rows(as_bodies(piece))
    if not lengths.all():
        raise _fault(
            array, "is all zeros: a clip with no body. Remove it and its label.", start + int(lengths.argmin())
        )
    with np.errstate(over="ignore"):
        rows = rows.astype(np.float32, copy=False)
    if not np.isfinite(rows).all():
        clip = int(np.searchsorted(np.cumsum(lengths), np.isfinite(rows).all(axis=1).argmin(), side="right"))
        raise _fault(array, "holds NaN or infinity. Write zeros for a missing body, or remove the clip.", start + clip)
    return rows, lengths
