"""Lists of pictures and their classes, for PaddleClas."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from paddle_readers.errors import DataError
from paddle_readers.exporting.originals import Originals
from paddle_readers.exporting.pictures import ExportedPicture
from paddle_readers.exporting.suite import Suite, Written, quoted, write_lines

Line = tuple[str, list[int]]
"""A line of a list, and the classes that it has."""


class ClassLists(Suite[Line]):
    """``path number`` lines, or for several columns of 0 and 1, ``path<TAB>0,1,1`` lines."""

    fields = ("label",)

    def __init__(self, originals: Originals) -> None:
        self._labels = labels = np.asarray(originals.dataset["label"]).reshape(len(originals), -1)
        self._has_several = labels.shape[1] > 1
        if not (np.isin(labels, (0, 1)).all() if self._has_several else labels.dtype.kind in "iu"):
            raise DataError(
                "PaddleClas needs a class for each picture, or several columns of 0 and 1, but the labels are like "
                f"{labels[0].tolist()!r:.60}. Name a column of classes as label= of pr.ImageTable."
            )
        count = labels.shape[1] if self._has_several else int(labels.max()) + 1
        named = originals.specs["label"].classes or getattr(originals.dataset, "classes", None)
        self._classes: Sequence[Any] = named or range(count)
        self.strata = None if self._has_several else labels

    def entry(self, row: int, picture: ExportedPicture, folder: Path) -> Line:
        values = self._labels[row].astype(np.int64)
        if self._has_several:
            return f"images/{picture.name}\t{','.join(map(str, values))}", np.flatnonzero(values).tolist()
        if not 0 <= values[0] < len(self._classes):
            raise DataError(f"its label is {values[0]}, which is no class. Label the picture, or leave it out.")
        return f"images/{picture.name} {values[0]}", values.tolist()

    def finish(self, parts: Mapping[str, Sequence[Line]], folder: Path) -> Written:
        written, found = Written(), {}
        for part, lines in parts.items():
            write_lines(folder / f"{part}.txt", (line for line, _ in lines))
            found[part] = {number for _, numbers in lines for number in numbers}
            written.files[f"{part}.txt"] = f"{len(lines):,} pictures of {len(found[part]):,} classes"
        write_lines(folder / "label_list.txt", (f"{number} {name}" for number, name in enumerate(self._classes)))
        written.files["label_list.txt"] = f"{len(self._classes):,} classes"
        written.note_untrained(self._classes, found["train"], set().union(*found.values()))
        return written

    def config(self, folder: Path, evaluated: str) -> list[str]:
        lines = ["# For PaddleClas", "Arch:", f"  class_num: {len(self._classes)}", "DataLoader:"]
        for key, part in (("Train", "train"), ("Eval", evaluated)):
            lines += [
                f"  {key}:",
                "    dataset:",
                f"      name: {'MultiLabelDataset' if self._has_several else 'ImageNetDataset'}",
                f"      image_root: {quoted(folder)}",
                f"      cls_label_path: {quoted(folder / f'{part}.txt')}",
            ]
        return [*lines, "Infer:", "  PostProcess:", f"    class_id_map_file: {quoted(folder / 'label_list.txt')}"]
