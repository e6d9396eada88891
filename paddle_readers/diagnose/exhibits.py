"""The first samples of a dataset, field by field, with what is known of each field."""

from __future__ import annotations

import numbers
import os
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from paddle_readers._paddle import paddle
from paddle_readers.convert.arrays import split_fields
from paddle_readers.core.field import AsIs
from paddle_readers.core.steps import Augment, Decode, named_batch
from paddle_readers.decoders.base import Decoder
from paddle_readers.decoders.scalars import Label
from paddle_readers.transforms.color import Normalize

_NUMBERS_LISTED = 6


@dataclass(frozen=True)
class Exhibit:
    """Some values of one field; ``normalizations`` are the transforms to undo for a natural look."""

    name: str
    values: Sequence[Any]
    decoder: Decoder | None
    role: str | None
    classes: Sequence[Any]
    normalizations: Sequence[Normalize]

    def text(self, position: int) -> str:
        """Return one value in words."""
        value = self.values[position]
        if isinstance(value, bytes):
            return repr(value[:100])
        if not isinstance(value, np.ndarray | np.generic | numbers.Number) or isinstance(value, str):
            return os.fspath(value) if isinstance(value, os.PathLike) else str(value)
        array = np.asarray(value)
        if array.size == 1 and array.dtype.kind in "iu" and 0 <= array.item() < len(self.classes):
            return str(self.classes[array.item()])
        if array.ndim > 1 and array.size > 1:
            return f"{array.dtype} {array.shape}"
        words = [f"{x:.6g}" if isinstance(x, float) else str(x) for x in array.flat[:_NUMBERS_LISTED].tolist()]
        return words[0] if array.size == 1 else f"[{', '.join(words + ['…'] * (array.size > len(words)))}]"


def exhibits_of(dataset: Any, count: int) -> list[Exhibit]:
    """Return the fields of the first ``count`` samples; none if there is no sample."""
    if isinstance(dataset, paddle.io.IterableDataset):
        samples = list(islice(dataset, count) if dataset._is_overridden else dataset.take(count))
        known = {step.field: (step.decoder, step.decoder.role) for step in dataset._steps if isinstance(step, Decode)}
    else:
        samples = [dataset[index] for index in range(min(count, len(dataset)))]
        known = {name: (field.decoder, field.role) for name, field in dataset._fields.items()}
    if not samples:
        return []
    batch = named_batch(*split_fields(samples, range(len(samples))), dataset.field_names)
    return [_exhibit(dataset, name, values, *known.get(name, (None, None))) for name, values in batch.columns.items()]


def shorten(text: str, length: int) -> str:
    """Return printable text of at most ``length`` characters; a path keeps its end."""
    if len(text) > length:
        is_path = ("/" in text or "\\" in text) and "." in text[-6:-1]
        text = f"…{text[1 - length :]}" if is_path else f"{text[: length - 1]}…"
    return "".join(letter if letter.isprintable() else ascii(letter)[1:-1] for letter in text)


def _exhibit(dataset: Any, name: str, values: Any, decoder: Decoder | None, role: str | None) -> Exhibit:
    classes = (decoder.classes or getattr(dataset, "classes", None)) if isinstance(decoder, Label) else None
    normalizations = [
        step.transform
        for step in dataset._steps
        if isinstance(step, Augment) and isinstance(step.transform, Normalize) and name in step.fields
    ]
    plain = [np.asarray(value) if _is_array_like(value) else value for value in values]
    decoder = None if isinstance(decoder, AsIs) else decoder
    return Exhibit(str(name), plain, decoder, role, classes or (), normalizations)


def _is_array_like(value: Any) -> bool:
    """Tensors and Pillow's images, which a ``map`` may leave."""
    return not isinstance(value, str | bytes) and (hasattr(value, "__array__") or hasattr(value, "__array_interface__"))
