"""Finding the dataset that a command's TARGET stands for."""

from __future__ import annotations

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
from paddle_readers.datasets.images import ImageFolder, Images
from paddle_readers.datasets.recognition.paths import open_path
from paddle_readers.datasets.streams.json_lines import JSONLines
from paddle_readers.diagnose.picture_files import PictureFiles
from paddle_readers.errors import DataError, StrPath, printable
from paddle_readers.formats.storage import (
    Location,
    existing,
    is_plain_file,
    is_url,
    locate,
    location_of,
    name_below,
    with_options,
)
from paddle_readers.reader.adapters import from_reader


def open_target(target: StrPath, *, masks: bool = False) -> Any:
    """Return the dataset or reader for a data path, a glob or ``file.py:name``; ``masks`` prefers those to boxes."""
    target = with_options(target, None)
    script, _, name = os.fspath(target).rpartition(":")
    if script.endswith(".py") and not is_url(target):
        return _from_script(Path(existing(script)), name)
    if os.fspath(target).endswith(".py"):
        raise DataError(f"Name the dataset in the script, as in {target}:train_set.")
    found = open_path(target, masks=masks, say=lambda line: print(printable(line)))
    if isinstance(found, ImageFolder | Images):
        _say_which_part(found, locate(target)[0])
    return found


def draw_target(target: str, n: int, per_class: int | None) -> Any:
    """Return the figure of a target's first ``n`` samples, or of ``per_class`` of each class."""
    source = open_target(target)
    source = source.dataset if isinstance(source, paddle.io.DataLoader) else source
    dataset: Any = from_reader(source) if is_reader(source) else as_dataset(source)
    if per_class is not None:
        dataset = dataset.materialize() if isinstance(dataset, JSONLines) else dataset
        if is_stream(dataset):
            shown = with_options(target, None)
            raise DataError(f"{shown} is a stream, which can be drawn only from its start. Leave --per-class out.")
        return dataset.show(per_class=per_class)
    figure = dataset.show(n)
    if isinstance(dataset, ImageFolder) and len(dataset) > n:
        print("These are the first pictures, in the order of their folders. --per-class 2 draws two of every class.")
    return figure


def _say_which_part(images: Dataset, target: Location) -> None:
    """A root with ``train`` and ``test`` stands for ``train``, so a report on it says nothing of ``test``."""
    if not is_plain_file(target) and (files := PictureFiles.of(view_of(images), {})):
        # The names are sorted, so the first and the last bound them all.
        first, last = (location_of(files.path(row) or target / "-").parent for row in (0, len(images) - 1))
        part = next(folder for folder in (first, *first.parents) if last.is_relative_to(folder))
        if name_below(target, part):
            print(f"Reading only the pictures in {printable(str(part))}.")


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
