"""A field: a column of raw values and its decoder."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, TypeGuard

import numpy as np

from paddle_readers.convert.stacking import sample_id
from paddle_readers.core.batch import copy_of
from paddle_readers.core.portable import Portable
from paddle_readers.cost import LIGHT, THREADED, USERS_CODE, Cost, cost_of
from paddle_readers.decoders.array import Array
from paddle_readers.decoders.base import Decoder
from paddle_readers.decoders.casting import NUMERIC_KINDS, describe, is_text, paddle_safe, to_array
from paddle_readers.decoders.image import Image
from paddle_readers.decoders.mask import Joints, Mask
from paddle_readers.decoders.pixels import Extent, PixelDecoder
from paddle_readers.errors import DataError, StorageError, blame, require_choice
from paddle_readers.formats.columns import ArrayColumn, Column, Values, as_column
from paddle_readers.formats.storage import StorageOptions, UrlColumn, fetched
from paddle_readers.randomness import Indices
from paddle_readers.schema import ROLES, History, Spec, with_role


class Field:
    """One value for each sample, and the decoder (or any function) that makes an array of it.

    ``role`` overrides the decoder's, by which transforms find the field. ``storage_options`` are for the URLs that
    ``Image``, ``Mask``, ``Joints`` and ``Array`` read.

    >>> from paddle_readers.decoders import Label
    >>> Field(["dog", "cat"], Label()).decoder
    Label(classes=('cat', 'dog'))
    """

    def __init__(
        self,
        values: Any,
        decoder: Callable[[Any], Any] | None = None,
        role: str | None = None,
        *,
        storage_options: StorageOptions = None,
    ) -> None:
        if role is not None:
            require_choice("role", role, ROLES)
        self.column: Column = as_column(values)
        self.decoder = as_decoder(decoder).fitted(self.column)
        if storage_options is not None and _reads_files(self.decoder):
            self.column = UrlColumn(self.column, storage_options)
        self.spec = spec_of(self.decoder, self.column, role)
        self.role = self.spec.role

    def __len__(self) -> int:
        return len(self.column)

    def __repr__(self) -> str:
        return f"Field({len(self)} values, {self.decoder!r})"


def load_field(column: Column, decoder: Decoder, rows: Indices, ids: Indices, name: str) -> Values:
    """Decode some rows of a field, and blame the right sample for a failure."""
    try:
        raws = column.take(rows)
        return decoder.decode_batch(fetched(raws) if type(raws) is list and _reads_files(decoder) else raws)
    except StorageError:
        raise
    except Exception:
        pass  # One at a time, below, to find the sample at fault.
    values = []
    for position, row in enumerate(rows.tolist()):
        try:
            values.append(decoder(column.take(rows[position : position + 1])[0]))
        except Exception as cause:
            error = blame(cause, sample_id(ids, position), name)
            error.origin = column.origin(row) or error.origin
            raise error  # noqa: B904 (blame sets the cause)
    return values


def _reads_files(decoder: Decoder) -> bool:
    """A user's subclass may do something else with a URL, so it is given the text."""
    return type(decoder.decoder if isinstance(decoder, Compacting | Measuring) else decoder) in (
        Image,
        Mask,
        Joints,
        Array,
    )


def spec_of(decoder: Decoder, column: Column | None = None, role: str | None = None) -> Spec:
    """Return the spec of a decoder's values; those of an array that needs no decoding are like the array."""
    spec = decoder.output_spec()
    if isinstance(decoder, AsIs) and isinstance(column, ArrayColumn) and column.array.dtype.kind in NUMERIC_KINDS:
        spec = Spec(shape=column.array.shape[1:], dtype=paddle_safe(column.array[:0]).dtype.name)
    origin = None if isinstance(decoder, AsIs) else decoder
    return replace(with_role(spec, role or spec.role or decoder.role), history=History(origin))


def compacting(decoder: Any) -> Compacting | None:
    """Return a decoder that leaves pictures compact, if this is one of ours; a subclass may decode differently."""
    return Compacting(decoder) if isinstance(decoder, PixelDecoder) and not cost_of(decoder).draws_globally else None


def is_measured(decoder: Decoder) -> TypeGuard[PixelDecoder]:
    """Tell whether a decoder reports the size of its source. A subclass may decode differently, so it does not."""
    return type(decoder) in (Image, Mask, Joints)


def has_compact_form(spec: Spec) -> bool:
    """Tell whether a field is just what one of our decoders of images or masks gives."""
    history = spec.history
    is_untouched = not history.is_mapped and not history.transforms and spec.role in ("image", "mask")
    return is_untouched and compacting(history.decoder) is not None and spec.role == history.decoder.role


def as_decoder(decoder: Callable[[Any], Any] | None) -> Decoder:
    """Return the decoder that ``None`` or a function stands for."""
    if isinstance(decoder, type) and issubclass(decoder, Decoder):
        raise DataError(f"Pass a decoder, not its class: {decoder.__name__}() instead of {decoder.__name__}.")
    if decoder is not None and not callable(decoder):
        raise DataError(f"A decoder is one of pr.decoders or a function, not {describe(decoder)}.")
    return AsIs() if decoder is None else decoder if isinstance(decoder, Decoder) else Function(decoder)


@dataclass(frozen=True)
class AsIs(Decoder, cost=LIGHT):
    """Keeps text, and makes an array of numbers."""

    def __call__(self, raw: Any) -> Any:
        if is_text(raw):
            return list(raw) if isinstance(raw, list) else raw
        return paddle_safe(to_array(raw))[()]

    def decode_batch(self, raws: Values) -> Values:
        if isinstance(raws, np.ndarray):
            return paddle_safe(raws)
        kinds = set(map(type, raws))
        return raws if kinds == {str} else to_array(raws) if kinds in ({int}, {float}) else super().decode_batch(raws)

    def fitted(self, column: Column) -> Decoder:
        first = column.take(np.arange(min(len(column), 1)))
        if not (isinstance(first, list) and first and type(first[0]) in (int, float)):
            return self
        # A list such as [1, 2.5] has one dtype, whichever of its values share a batch.
        is_mixed = set(map(type, column.take(np.arange(len(column))))) == {int, float}
        return Array(dtype="float32") if is_mixed else self


@dataclass(frozen=True)
class Kept(AsIs, cost=Cost(leaves_python=True)):
    """Keeps the values of a record whatever they are, gaps and nested ones too, so that ``filter`` can see them."""

    def __call__(self, raw: Any) -> Any:
        return copy_of(raw)

    def decode_batch(self, raws: Values) -> Values:
        if isinstance(raws, np.ndarray) and raws.dtype.kind in NUMERIC_KINDS:
            return paddle_safe(raws)
        return list(map(copy_of, raws))


@dataclass(frozen=True)
class Compacting(Decoder, cost=THREADED):
    """Does as little of a picture decoder's work as the transforms that follow need."""

    decoder: PixelDecoder

    def __call__(self, raw: Any) -> Any:
        return self.decoder.compact_later(raw)

    def decode_batch(self, raws: Values) -> Values:
        return _stacked([self(raw) for raw in raws])


@dataclass(frozen=True)
class Measuring(Decoder, cost=THREADED):
    """Gives each compact picture together with the extent of its source, and ``parted`` makes the field of those."""

    decoder: PixelDecoder
    leaves_compact: bool

    def __call__(self, raw: Any) -> Any:
        return self.decoder.measured(raw, later=self.leaves_compact)

    def parted(self, pairs: Values) -> tuple[Values, list[Extent]]:
        compacts = [compact for compact, _ in pairs]
        values = _stacked(compacts) if self.leaves_compact else self.decoder.expand_batch(compacts)
        return values, [extent for _, extent in pairs]


def _stacked(compacts: list[Any]) -> Values:
    is_sized = all(type(compact) is np.ndarray and compact.flags.c_contiguous for compact in compacts)
    return np.stack(compacts) if is_sized and len({compact.shape for compact in compacts}) == 1 else compacts


@dataclass(frozen=True)
class Function(Decoder, Portable, cost=USERS_CODE):
    """A user's function in a decoder's place."""

    function: Callable[[Any], Any]

    def __call__(self, raw: Any) -> Any:
        return self.function(raw.copy() if isinstance(raw, np.ndarray) else raw)
