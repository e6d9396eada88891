"""A field: a column of raw values and its decoder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from paddle_readers.convert.stacking import for_each, sample_id
from paddle_readers.core.portable import Portable
from paddle_readers.decoders.array import Array
from paddle_readers.decoders.base import Decoder
from paddle_readers.decoders.casting import describe, is_text, paddle_safe, to_array
from paddle_readers.errors import DataError, blame, require_choice
from paddle_readers.formats.columns import Column, Values, as_column
from paddle_readers.randomness import Indices

ROLES = ("image", "mask", "joints", "skeleton")


class Field:
    """One value for each sample, and the decoder (or any function) that makes an array of it.

    ``role`` overrides the decoder's, by which transforms find the field.

    >>> from paddle_readers.decoders import Label
    >>> Field(["dog", "cat"], Label()).decoder
    Label(classes=('cat', 'dog'))
    """

    def __init__(self, values: Any, decoder: Callable[[Any], Any] | None = None, role: str | None = None) -> None:
        if role is not None:
            require_choice("role", role, ROLES)
        self.column: Column = as_column(values)
        self.decoder = as_decoder(decoder).fitted(self.column)
        self.role = role or self.decoder.role

    def __len__(self) -> int:
        return len(self.column)

    def __repr__(self) -> str:
        return f"Field({len(self)} values, {self.decoder!r})"

    def _load(self, rows: Indices, ids: Indices, name: str) -> Values:
        try:
            return self.decoder.decode_batch(self.column.take(rows))
        except Exception:
            pass  # One at a time, below, to find the sample at fault.
        values = []
        for position, row in enumerate(rows.tolist()):
            try:
                values.append(self.decoder(self.column.take(rows[position : position + 1])[0]))
            except Exception as cause:
                error = blame(cause, sample_id(ids, position), name)
                error.origin = self.column.origin(row) or error.origin
                raise error  # noqa: B904 (blame sets the cause)
        return values


def decode(decoder: Decoder, raws: Values, ids: Indices, name: str) -> Values:
    """Decode a stream's raw values, and blame the right sample for a failure."""
    try:
        return decoder.decode_batch(raws)
    except Exception:
        pass
    return for_each(decoder, raws, ids, name)


def as_decoder(decoder: Callable[[Any], Any] | None) -> Decoder:
    """Return the decoder that ``None`` or a function stands for."""
    if isinstance(decoder, type) and issubclass(decoder, Decoder):
        raise DataError(f"Pass a decoder, not its class: {decoder.__name__}() instead of {decoder.__name__}.")
    if decoder is not None and not callable(decoder):
        raise DataError(f"A decoder is one of pr.decoders or a function, not {describe(decoder)}.")
    return AsIs() if decoder is None else decoder if isinstance(decoder, Decoder) else Function(decoder)


def is_users_code(part: object) -> bool:
    """Tell whether a decoder or transform may hold the GIL or draw from the global generators."""
    return isinstance(part, Function) or not type(part).__module__.startswith("paddle_readers.")


@dataclass(frozen=True)
class AsIs(Decoder):
    """Keeps text, and makes an array of numbers."""

    def __call__(self, raw: Any) -> Any:
        if is_text(raw):
            return list(raw) if isinstance(raw, list) else raw
        return paddle_safe(to_array(raw))[()]

    def decode_batch(self, raws: Values) -> Values:
        if isinstance(raws, np.ndarray):
            return paddle_safe(raws)
        return to_array(raws) if set(map(type, raws)) in ({int}, {float}) else super().decode_batch(raws)

    def fitted(self, column: Column) -> Decoder:
        first = column.take(np.arange(min(len(column), 1)))
        if not (isinstance(first, list) and first and type(first[0]) in (int, float)):
            return self
        # A list such as [1, 2.5] has one dtype, whichever of its values share a batch.
        is_mixed = set(map(type, column.take(np.arange(len(column))))) == {int, float}
        return Array(dtype="float32") if is_mixed else self


@dataclass(frozen=True)
class Function(Decoder, Portable):
    """A user's function in a decoder's place."""

    function: Callable[[Any], Any]

    def __call__(self, raw: Any) -> Any:
        return self.function(raw.copy() if isinstance(raw, np.ndarray) else raw)
