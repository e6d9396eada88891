"""Which field holds a dataset's classes, and some samples of each class."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from paddle_readers.errors import DataError, warn
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Indices
from paddle_readers.schema import Spec


def class_field(specs: Mapping[str, Spec]) -> str | None:
    """Return the first field that has class names, or else the one called ``label``, or the second of a plain pair.

    The names of a mask or of points are not those of labels.
    """
    named = [name for name, spec in specs.items() if spec.classes and spec.role not in ("mask", "points")]
    of_objects = [name for name, spec in specs.items() if spec.role == "labels" and name not in ("texts", "ignored")]
    pair = ["field_1"] * (list(specs) == ["field_0", "field_1"])
    return next((name for name in (*named, "label", "labels", *of_objects, *pair) if name in specs), None)


def first_of_each_class(labels: Values, name: str, spec: Spec, per_class: int, most: int) -> Indices:
    """Return the first rows of each class, class after class. A sample that has several labels is of each class."""
    classes, owners = _flat(labels, name)
    if spec.role == "labels" and classes.dtype.kind in "if":  # Padding is negative.
        classes, owners = classes[classes >= 0], owners[classes >= 0]
    order = np.argsort(classes, kind="stable")
    starts = np.unique(classes[order], return_index=True)[1]
    groups = [np.unique(rows)[:per_class] for rows in np.split(owners[order], starts[1:])]
    fitting = int(np.searchsorted(np.cumsum(list(map(len, groups))), most, side="right"))
    if fitting < len(groups):
        warn(
            f"A figure holds {most} samples, so it shows {fitting} of the {len(groups)} classes. Ask for fewer of "
            "each class, or use filter to see the others."
        )
    rows: Indices = np.concatenate(groups[:fitting])
    return rows


def _flat(labels: Values, name: str) -> tuple[Any, Indices]:
    """Return every label, and the row that it is in."""
    if isinstance(labels, np.ndarray):
        classes, counts = labels.ravel(), np.full(len(labels), labels[:1].size)
    else:
        rows = [np.ravel(row) for row in labels]
        classes, counts = (
            np.concatenate([row for row in rows if row.size] or [np.zeros(0)]),
            np.array(list(map(len, rows))),
        )
    if classes.dtype.kind not in "iubUS" and (classes.dtype.kind != "f" or (classes % 1).any()):
        raise DataError(f"per_class needs classes, but field {name!r} holds {classes.dtype} values. Leave it out.")
    return classes, np.repeat(np.arange(len(labels), dtype=np.int64), counts)
