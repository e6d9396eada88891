"""Decoders of one value a sample: class labels, numbers and text."""

from __future__ import annotations

import copy
import os
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import LIGHT
from paddle_readers.decoders.base import Decoder
from paddle_readers.decoders.casting import as_dtype, cast, describe, to_array
from paddle_readers.errors import DataError, warn
from paddle_readers.formats.columns import Column, Values
from paddle_readers.formats.csv.header import name_key
from paddle_readers.schema import Spec

_INT64 = np.dtype("int64")


@dataclass(frozen=True)
class Label(Decoder, cost=LIGHT):
    """A class number, int64 of shape ``(1,)``.

    Whole numbers are kept, however they are written. Names are numbered by their place in ``classes``, which a
    dataset fills with its sorted names; give it to the validation set so that both agree.

    >>> Label()("3"), Label(classes=["cat", "dog"])("dog")
    (array([3]), array([1]))
    """

    classes: Sequence[Any] | None = None
    count: int | None = field(default=None, init=False, repr=False, compare=False)
    """One more than the largest number in the column, where labels are numbers."""

    def __post_init__(self) -> None:
        if self.classes is None:
            return
        if isinstance(self.classes, str) or not np.iterable(self.classes):
            raise DataError(f"classes must be a list of names, not {self.classes!r}.")
        object.__setattr__(self, "classes", tuple(_plain(name) for name in self.classes))
        if len(self._numbers) < len(self.classes):
            raise DataError(f"classes names a class twice: {describe(self.classes)}.")

    def __call__(self, raw: Any) -> NDArray[np.int64]:
        value = _single(raw)
        if self.classes is not None:
            return np.array([self._number_of(value)], _INT64)
        try:
            return to_array(value, 1, _INT64)
        except DataError:
            raise DataError(
                f"the label {describe(value)} is not a whole number. Use Label(classes=[...]) for names, "
                "or Number() for a regression target."
            ) from None

    def decode_batch(self, raws: Values) -> Values:
        if self.classes is not None:
            return np.array([self._number_of(_single(raw)) for raw in raws], _INT64).reshape(-1, 1)
        if not isinstance(raws, np.ndarray):
            return to_array(raws, dtype=_INT64).reshape(len(raws), 1)
        return (raws if raws.dtype == _INT64 else cast(raws, _INT64)).reshape(len(raws), 1)

    def fitted(self, column: Column) -> Label:
        if self.classes is not None:
            return self
        lists = (values for values in column.pieces() if not isinstance(values, np.ndarray))
        texts = [_plain(v) for values in lists for v in values if isinstance(v, str) and v.strip()]
        if are_names(texts, _is_number):
            return replace(self, classes=sorted(set(texts)))
        counted = copy.copy(self)
        with suppress(ValueError, TypeError):  # A bad label is reported when it is loaded.
            highest = max(int(np.max(Label.decode_batch(self, values))) for values in column.pieces())
            object.__setattr__(counted, "count", highest + 1)
        return counted

    def output_spec(self) -> Spec:
        classes = None if self.classes is None else tuple(self.classes)
        return Spec(self.role, shape=(1,), dtype="int64", classes=classes)

    @cached_property
    def _numbers(self) -> dict[str, int]:
        return {_class_key(name): number for number, name in enumerate(self.classes or ())}

    def _number_of(self, value: Any) -> int:
        try:
            return self._numbers[_class_key(value)]
        except KeyError:
            raise DataError(
                f"{describe(value)} is not one of the classes {describe(self.classes)}. Mend it, or add it to classes=."
            ) from None


@dataclass(frozen=True)
class Number(Decoder, cost=LIGHT):
    """A regression target of shape ``(1,)``, which is how Paddle's losses want it.

    >>> Number()("72.5")
    array([72.5], dtype=float32)
    """

    dtype: Any = "float32"

    def __post_init__(self) -> None:
        object.__setattr__(self, "dtype", as_dtype(self.dtype).name)

    def __call__(self, raw: Any) -> NDArray[Any]:
        return self._convert(_single(raw)).reshape(1)

    def decode_batch(self, raws: Values) -> Values:
        return self._convert(raws).reshape(len(raws), 1)

    def output_spec(self) -> Spec:
        return Spec(self.role, shape=(1,), dtype=self.dtype)

    def _convert(self, raw: Any) -> NDArray[Any]:
        dtype = np.dtype(self.dtype)
        # By way of float64, since a large integer target may be rounded like any other measurement.
        return cast(to_array(raw, dtype="float64" if dtype.kind == "f" else dtype), dtype)


@dataclass(frozen=True)
class Text(Decoder, cost=LIGHT):
    """A ``str``; bytes are decoded strictly, and a batch is a list.

    >>> Text(encoding="gbk")(b"\\xc3\\xa8")
    '猫'
    """

    encoding: str = "utf-8"

    def __call__(self, raw: Any) -> str:
        value = os.fspath(raw) if isinstance(raw, os.PathLike) else _plain(raw)
        if isinstance(value, bytes):
            try:
                return value.decode(self.encoding)
            except UnicodeDecodeError as error:
                raise DataError(f"{describe(value)} is not {self.encoding}. Pass Text(encoding=...).") from error
        if not isinstance(value, str | int):
            raise DataError(f"expected text, found {describe(value)}. Fill the gap, or convert it with str().")
        return str(value)


def are_names(labels: Iterable[str], is_number: Callable[[str], object]) -> bool:
    """Tell whether a column's labels are names, to be numbered, or numbers, to be kept.

    A stray word among numbers is a bad sample, not a reason to renumber every class. Words are more than that if half
    of the rows have one, or if a tenth have and most of the different labels are words.

    >>> are_names(["cat", "dog", "7"], str.isdigit), are_names(["0", "1", "1", "n/a"], str.isdigit)
    (True, False)
    """
    counts = Counter(labels)
    words = [count for label, count in counts.items() if not is_number(label)]
    rows, share = sum(words), sum(words) / (counts.total() or 1)
    return share > 0.5 or (rows > 1 and (share == 0.5 or (share >= 0.1 and 2 * len(words) > len(counts))))


def warn_of_lookalikes(classes: Sequence[str]) -> None:
    """Warn of two classes that differ only in case, spaces, underscores or a full stop; letters alone may."""
    spellings: dict[str, str] = {}
    for name in classes:
        if len(name) > 1 and (other := spellings.setdefault(name_key(name).rstrip(".。"), name)) != name:
            warn(f"The labels {other!r} and {name!r} are two classes. Spell them alike, or pass classes= if so meant.")
            return


def _plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def _single(raw: Any) -> Any:
    if isinstance(raw, str | int | float):
        return raw
    values = np.asarray(raw)
    if values.size != 1:
        raise DataError(f"expected one value, found {describe(raw)}. Use Array() for several, or argmax if one-hot.")
    return values.item()


def _class_key(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _is_number(text: str) -> bool:
    try:
        float(text)
    except ValueError:
        return False
    return True
