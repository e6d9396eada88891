"""The decoder that a dataset's arguments ask for."""

from __future__ import annotations

from dataclasses import replace
from typing import TypeVar

from paddle_readers.datasets.images.base import TRANSFORM_ADVICE
from paddle_readers.decoders import Image, Mask
from paddle_readers.decoders.pixels import Size
from paddle_readers.errors import DataError

Sizable = TypeVar("Sizable", Image, Mask)


def sized(decoder: Sizable | None, kind: type[Sizable], size: Size | None) -> Sizable:
    """Return the user's decoder, or the default one of its kind, at ``size`` if that is given."""
    if callable(size):  # Other libraries take a transform in this place.
        raise DataError(f"size is (height, width), not {size!r:.60}. {TRANSFORM_ADVICE}")
    if decoder is None:
        return kind(size)
    if not isinstance(decoder, kind):
        raise DataError(f"Expected a pr.decoders.{kind.__name__}(...), not {decoder!r:.60}. Use map for a function.")
    return decoder if size is None else replace(decoder, size=size)
