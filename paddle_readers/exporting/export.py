"""``export``: one dataset, written for PaddleDetection, PaddleClas or PaddleSeg."""

from __future__ import annotations

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from paddle_readers.core.splitting import split_rows
from paddle_readers.diagnose.targets import open_target
from paddle_readers.errors import DataError, StrPath, printable, require_choice, whole_number
from paddle_readers.exporting.classification import ClassLists
from paddle_readers.exporting.destination import checked_destination, staging
from paddle_readers.exporting.detection import CocoFiles
from paddle_readers.exporting.originals import Originals
from paddle_readers.exporting.samples import write_samples
from paddle_readers.exporting.segmentation import MaskLists
from paddle_readers.exporting.suite import Suite
from paddle_readers.formats.storage import StorageOptions, is_url, with_options
from paddle_readers.randomness import Indices

_PARTS = ("train", "val", "test")


def export(
    source: Any,
    to: str,
    out: StrPath,
    split: Sequence[float] | None = None,
    seed: int = 0,
    *,
    storage_options: StorageOptions = None,
) -> Path:
    """Write a dataset for one of Paddle's suites, print the config that reads it, and return the folder.

    ``source`` is a path, a URL, or a dataset of picture files, such as a subset or a ``concat``. Pictures keep their
    own size, whatever ``size=`` says, and a dataset with a ``map`` or a transform is refused. ``to`` is ``"coco"`` for
    PaddleDetection, or ``"list"`` for PaddleClas and PaddleSeg. ``split`` has the shares of train, val and perhaps
    test. ``out`` must be new or empty, and stays so if a sample is bad.

    >>> import paddle_readers as pr, tempfile
    >>> shapes = pr.LabelMe(pr.sample_data("shapes")).subset(range(10))
    >>> with tempfile.TemporaryDirectory() as folder:
    ...     _ = export(shapes, to="coco", out=folder, split=[0.8, 0.2])  # doctest: +ELLIPSIS
    Wrote 10 pictures to ...
      annotations/train.json: 8 pictures, ...
    """
    require_choice("to", to, ("coco", "list"))
    seed, source = whole_number("seed", seed, 0), with_options(source, storage_options)
    is_named = isinstance(source, str | os.PathLike)
    if is_url(out):
        raise DataError("export writes to a folder on disk, not to a URL. Upload that folder afterwards.")
    folder = checked_destination(out, [Path(source).expanduser()] if is_named and not is_url(source) else [])
    originals = Originals.of(open_target(source, masks=to == "list") if is_named else source)
    checked_destination(out, originals.folders())
    suite = _suite(originals, to)
    parts = _parts(suite, len(originals), split, seed)
    with staging(folder) as stage:
        entries, notes = write_samples(originals, suite, stage)
        written = suite.finish({part: [entries[row] for row in rows.tolist()] for part, rows in parts.items()}, stage)
    lines = [
        f"Wrote {len(originals):,} pictures to {folder}",
        *(f"  {name}: {contents}" for name, contents in written.files.items()),
        *(f"Note: {note}" for note in (*originals.notes(suite.fields), *notes, *written.notes)),
        *([] if "val" in parts else ["Note: There is no split, so the config evaluates on the training pictures."]),
        "",
        *suite.config(folder, "val" if "val" in parts else "train"),
    ]
    print("\n".join(map(printable, lines)))
    return folder


def _suite(originals: Originals, to: str) -> Suite[Any]:
    has_objects, has_labels = originals.has_role("boxes") and originals.has_role("labels"), "label" in originals.specs
    if to == "coco" and has_objects:
        return CocoFiles(originals)
    if to == "list" and has_labels:
        return ClassLists(originals)
    if to == "list" and (has_objects or originals.has_role("mask")):
        return MaskLists(originals)
    if has_labels or originals.has_role("mask"):
        advice = 'Export it to "list".'
    elif originals.specs.keys() & {"text", "ids", "texts"}:
        advice = "PaddleOCR reads its own label files as they are."
    else:
        advice = "Pass pictures together with their annotations."
    needed = "boxes and their labels" if to == "coco" else "a label, a mask or outlines"
    raise DataError(f'"{to}" needs {needed} for each picture, but the fields are {tuple(originals.specs)}. {advice}')


def _parts(suite: Suite[Any], length: int, split: Any, seed: int) -> dict[str, Indices]:
    try:
        shares = [1.0] if split is None else [float(share) for share in split]
    except (TypeError, ValueError):
        shares = []
    if not 0 < len(shares) <= len(_PARTS):
        raise DataError(f"split has the shares of train, val and perhaps test, such as 0.8 and 0.2; got {split!r:.60}.")
    parts = dict(zip(_PARTS, split_rows(length, shares, seed, suite.strata, shuffle=True), strict=False))
    for part, rows in parts.items():
        if not len(rows):
            raise DataError(f"The split {shares} of {length} picture(s) leaves none for {part}. Change the shares.")
    return parts
