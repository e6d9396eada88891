"""Some samples, field by field, with what is known of each field."""

from __future__ import annotations

import numbers
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_readers.schema import Schema, Spec
from paddle_readers.transforms.color import Normalize

_NUMBERS_LISTED = 6


@dataclass(frozen=True)
class Exhibit:
    """Some values of one field."""

    name: str
    values: Sequence[Any]
    spec: Spec

    @property
    def role(self) -> str | None:
        return self.spec.role

    @property
    def normalizations(self) -> list[Normalize]:
        """The transforms to undo for a natural look."""
        return [transform for _, transform in self.spec.history.transforms if isinstance(transform, Normalize)]

    def text(self, position: int) -> str:
        """Return one value in words."""
        value = self.values[position]
        if isinstance(value, bytes):
            return repr(value[:100])
        if not isinstance(value, np.ndarray | np.generic | numbers.Number) or isinstance(value, str):
            return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
        array, classes = np.asarray(value), self.spec.classes or ()
        if array.size == 1 and array.dtype.kind in "iu" and 0 <= array.item() < len(classes):
            return str(classes[array.item()])
        if array.ndim > 1 and array.size > 1:
            return f"{array.dtype} {array.shape}"
        words = [f"{x:.6g}" if isinstance(x, float) else str(x) for x in array.flat[:_NUMBERS_LISTED].tolist()]
        return words[0] if array.size == 1 else f"[{', '.join(words + ['…'] * (array.size > len(words)))}]"


def exhibits_of(columns: Mapping[str, Any], schema: Schema) -> list[Exhibit]:
    """Return an exhibit of each column."""
    return [
        Exhibit(str(name), [np.asarray(v) if _is_array_like(v) else v for v in values], schema.specs.get(name, Spec()))
        for name, values in columns.items()
    ]


def shorten(text: str, length: int) -> str:
    """Return printable text of at most ``length`` characters; a path keeps its end."""
    if len(text) > length:
        is_path = ("/" in text or "\\" in text) and "." in text[-6:-1]
        text = f"…{text[1 - length :]}" if is_path else f"{text[: length - 1]}…"
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _is_array_like(value: Any) -> bool:
    """Tensors and Pillow's images, which a ``map`` may leave."""
    return not isinstance(value, str | bytes) and (hasattr(value, "__array__") or hasattr(value, "__array_interface__"))
