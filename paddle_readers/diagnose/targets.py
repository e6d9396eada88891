"""Finding the dataset that a command's TARGET stands for."""

from __future__ import annotations

import glob
import inspect
import os
import runpy
import sys
import traceback
from pathlib import Path
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.core.combining import as_dataset
from paddle_readers.core.dataset import Dataset, view_of
from paddle_readers.core.foreign import defines, is_reader, is_stream
from paddle_readers.datasets.csv import open_text_target
from paddle_readers.datasets.hdf5 import HDF5Dataset
from paddle_readers.datasets.images import ImageFolder, Images, open_image_target
from paddle_readers.datasets.mnist import MNIST
from paddle_readers.datasets.ntu import NTUDataset
from paddle_readers.diagnose.picture_files import PictureFiles
from paddle_readers.display.exhibits import printable
from paddle_readers.errors import DataError
from paddle_readers.formats.archives import is_archive
from paddle_readers.formats.paths import existing
from paddle_readers.reader.adapters import from_reader


def open_target(target: str) -> Any:
    """Return the dataset or reader for a data path, a glob or ``file.py:name``."""
    script, _, name = target.rpartition(":")
    if script.endswith(".py"):
        return _from_script(existing(script), name)
    if target.endswith(".py"):
        raise DataError(f"Name the dataset in the script, as in {target}:train_set.")
    if glob.has_magic(target) and not os.path.exists(target):
        return open_text_target(target)
    path = existing(target)
    names = [file.name.lower() for file in path.iterdir()] if path.is_dir() else [path.name.lower()]
    if any("ubyte" in name or ("mnist" in name and ".json" in name) for name in names) or _holds_json(path):
        return MNIST(path)
    if any(name in ("ntu_cs.h5", "ntu_cv.h5") for name in names):
        return NTUDataset(path, aug=False)
    if path.suffix.lower() in (".h5", ".hdf5"):
        return _from_hdf5(path)
    images = open_image_target(path)
    if isinstance(images, ImageFolder | Images):
        _say_which_part(images, Path(os.path.abspath(path)))
    return open_text_target(path) if images is None else images


def draw_target(target: str, n: int, per_class: int | None) -> Any:
    """Return the figure of a target's first ``n`` samples, or of ``per_class`` of each class."""
    source = open_target(target)
    source = source.dataset if isinstance(source, paddle.io.DataLoader) else source
    dataset: Any = from_reader(source) if is_reader(source) else as_dataset(source)
    if per_class is not None:
        if is_stream(dataset):
            raise DataError(f"{target} is a stream, which can be drawn only from its start. Leave --per-class out.")
        return dataset.show(per_class=per_class)
    figure = dataset.show(n)
    if isinstance(dataset, ImageFolder) and len(dataset) > n:
        print("These are the first pictures, in the order of their folders. --per-class 2 draws two of every class.")
    return figure


def _say_which_part(images: Dataset, target: Path) -> None:
    """A root with ``train`` and ``test`` stands for ``train``, so a report on it says nothing of ``test``."""
    if (target.is_dir() or is_archive(target)) and (files := PictureFiles.of(view_of(images), {})):
        # The names are sorted, so the first and the last bound them all.
        part = Path(os.path.commonpath([os.path.dirname(files.path(row) or target) for row in (0, len(images) - 1)]))
        if target in part.parents:
            print(f"Reading only the pictures in {printable(os.fspath(part))}.")


def _holds_json(path: Path) -> bool:
    return path.is_file() and path.name.lower().endswith((".json", ".json.gz"))


def _from_hdf5(path: Path) -> Any:
    import h5py

    with h5py.File(path, "r") as file:
        keys = [key for key, value in file.items() if getattr(value, "shape", ())]
    return NTUDataset(path, aug=False) if {"x", "y", "test_x"} <= set(keys) else HDF5Dataset(path, keys)


def _from_script(script: Path, name: str) -> Any:
    sys.path.insert(0, str(script.parent))
    try:
        names = runpy.run_path(str(script), run_name=script.stem)
        if name not in names:
            public = [key for key in names if not key.startswith("_") and not inspect.ismodule(names[key])]
            raise DataError(f"{script} defines no {name!r}. It has {public}.")
        return _made(names[name])
    except DataError:
        raise
    except (Exception, SystemExit) as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(script)]
        where = f"{script}, line {lines[-1]}" if lines else f"{script}:{name}"
        raise DataError(f"{where}: {type(error).__name__}: {error}") from error


def _made(found: Any) -> Any:
    """Call a class or a function that makes a dataset; a reader stays as it is."""
    if not is_reader(found):
        return found
    result = found()
    return found if defines(result, "__next__") and not inspect.isclass(found) else result
