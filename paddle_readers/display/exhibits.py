"""Some samples, field by field, with what is known of each field."""

from __future__ import annotations

import numbers
import os
import unicodedata
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from paddle_readers.errors import DataError, printable
from paddle_readers.formats.storage import IMAGE_SUFFIXES
from paddle_readers.schema import Schema, Spec
from paddle_readers.transforms.normalize import Normalize
from paddle_readers.transforms.pictures import layout_of

_NUMBERS_LISTED = 6


@dataclass(frozen=True)
class Exhibit:
    """Some values of one field.

    A field of pictures may know their ``files``. Its ``sizes`` have the height and width of those that were thinned.
    """

    name: str
    values: Sequence[Any]
    spec: Spec
    files: Sequence[str] = ()
    sizes: Mapping[int, tuple[int, ...]] = field(default_factory=dict)

    @property
    def role(self) -> str | None:
        return self.spec.role

    @property
    def normalizations(self) -> list[Normalize]:
        """The transforms to undo for a natural look."""
        return [transform for _, transform in self.spec.history.transforms if isinstance(transform, Normalize)]

    def class_name(self, number: int) -> str:
        """Return the name of the class that has this number, or else the number."""
        classes = self.spec.classes or ()
        return str(classes[number] if 0 <= number < len(classes) else number)

    def text(self, position: int) -> str:
        """Return one value in words."""
        value = self.values[position]
        if isinstance(value, bytes):
            return repr(value[:100])
        if not isinstance(value, np.ndarray | np.generic | numbers.Number) or isinstance(value, str):
            return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
        array = np.asarray(value)
        if array.ndim > 1 and array.size > 1:
            return f"{array.dtype} {array.shape}"
        words = [f"{x:.6g}" if isinstance(x, float) else str(x) for x in array.flat[:_NUMBERS_LISTED].tolist()]
        if array.dtype.kind in "iu" and (array.size == 1 or self.role == "labels"):
            words = list(map(self.class_name, array.flat[:_NUMBERS_LISTED].tolist()))
        return words[0] if array.size == 1 else f"[{', '.join(words + ['…'] * (array.size > len(words)))}]"


def exhibits_of(columns: Mapping[str, Any], schema: Schema) -> list[Exhibit]:
    """Return an exhibit of each column."""
    return [
        Exhibit(str(name), [np.asarray(v) if _is_array_like(v) else v for v in values], schema.specs.get(name, Spec()))
        for name, values in columns.items()
    ]


def gathered(pieces: Iterable[list[Exhibit]], count: int, files: Sequence[str]) -> list[Exhibit]:
    """Join the exhibits of ``count`` samples, thinning large pictures as they come: 16 from a phone would fill 2 GB."""
    joined: dict[str, tuple[Spec, list[Any], dict[int, tuple[int, ...]]]] = {}
    for piece in pieces:
        if joined and (names := {exhibit.name for exhibit in piece}) != joined.keys():
            raise DataError(
                f"Some samples have the fields {list(joined)}, and others {sorted(names)}. Make them alike."
            )
        for exhibit in piece:
            spec, values, sizes = joined.setdefault(exhibit.name, (exhibit.spec, [], {}))
            for value in exhibit.values:
                size = _size_of(value, spec)
                if (step := max(size, default=0) // (512 if count <= 16 else 256)) > 1:
                    sizes[len(values)], every = size, slice(None, None, step)
                    value = (value[every, every] if value.shape[:2] == size else value[:, every, every]).copy()
                values.append(value)
    return [
        Exhibit(name, values, spec, files if spec.role == "image" else (), sizes)
        for name, (spec, values, sizes) in joined.items()
    ]


def shorten(text: str, length: int) -> str:
    """Return printable text of at most ``length`` characters; a path keeps its end."""
    if len(text) > length:
        is_path = "." in text[-6:-1] and ("/" in text or "\\" in text or text.lower().endswith(IMAGE_SUFFIXES))
        text = f"…{text[1 - length :]}" if is_path else f"{text[: length - 1]}…"
    return printable(text)


def text_width(text: str) -> int:
    """Return the width of a text in letters, of which a Chinese one counts twice."""
    return sum(2 if unicodedata.east_asian_width(letter) in "WF" else 1 for letter in text)


def _size_of(value: Any, spec: Spec) -> tuple[int, ...]:
    """Return the height and width of an image, and nothing for any other value."""
    layout = layout_of(value.shape, spec) if spec.role == "image" and isinstance(value, np.ndarray) else None
    return () if layout is None else tuple(value.shape[1:] if layout == "CHW" else value.shape[:2])


def _is_array_like(value: Any) -> bool:
    """Tensors and Pillow's images, which a ``map`` may leave."""
    return not isinstance(value, str | bytes) and (hasattr(value, "__array__") or hasattr(value, "__array_interface__"))
