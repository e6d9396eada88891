"""A table from the colours or grey levels of a mask to its classes."""

from __future__ import annotations

import numbers
import os
import re
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.decoders.casting import describe
from paddle_readers.errors import DataError
from paddle_readers.formats.picture_lists.colours import read_colour_list

Names = tuple[Any, ...] | None

_FORMS = 'such as {(0, 0, 0): 0, (128, 0, 0): 1}, {"#800000": "car"} or {0: 0, 255: 1}'
_CHANNELS = np.array([1 << 16, 1 << 8, 1])


@dataclass(frozen=True)
class ColourTable:
    """``classes[i]`` is the class of ``keys[i]``. The keys are sorted: packed RGB if ``is_rgb``, else plain values."""

    keys: tuple[int, ...]
    classes: tuple[int, ...]
    is_rgb: bool

    def look_up(self, pixels: NDArray[Any], *, is_jpeg: bool) -> NDArray[Any]:
        """Return the class of each pixel of an ``(H, W)`` or ``(H, W, 3)`` array."""
        keys, classes = self._arrays
        values = self._packed(pixels).reshape(-1)
        # A mask is made of long runs of one colour, and only the first pixel of each is looked up.
        starts = np.append(0, np.flatnonzero(values[1:] != values[:-1]) + 1)
        places = np.searchsorted(keys, values[starts]).clip(0, len(keys) - 1)
        lengths, are_lacking = np.diff(starts, append=len(values)), keys[places] != values[starts]
        if are_lacking.any():
            y, x = divmod(int(starts[are_lacking.argmax()]), pixels.shape[1])
            found = f"colour {tuple(pixels[y, x].tolist())}" if pixels.ndim == 3 else f"value {pixels[y, x]}"
            advice = (
                "The mask is a JPEG, whose compression makes up colours along the edges. Export the masks as PNG."
                if is_jpeg
                else "Add it, with a class or with ignore_index. If it lies only on edges, the mask was resized or "
                "drawn with smoothing: make it again without."
            )
            raise DataError(
                f"colors= lacks the {found} at x={x}, y={y}; {lengths[are_lacking].sum():,} of the mask's "
                f"{len(values):,} pixels have no class. {advice}"
            )
        return np.repeat(classes[places], lengths).reshape(pixels.shape[:2])

    def _packed(self, pixels: NDArray[Any]) -> NDArray[Any]:
        if pixels.ndim == 2:
            return pixels.astype(np.int64) * _CHANNELS.sum() if self.is_rgb else pixels
        packed = pixels[..., 0].astype(np.int32)
        for channel in (1, 2):
            packed <<= 8
            packed |= pixels[..., channel]
        return packed

    @cached_property
    def _arrays(self) -> tuple[NDArray[Any], NDArray[Any]]:
        fits_a_byte = min(self.classes) >= 0 and max(self.classes) <= 255
        return np.array(self.keys), np.array(self.classes, np.uint8 if fits_a_byte else np.int64)


def colour_table(colors: Any, names: Names, ignore_index: int | None) -> tuple[ColourTable, Names]:
    """Return the table that a user's ``colors=`` stands for, and the names of the classes."""
    if isinstance(colors, ColourTable):
        return colors, names
    pairs = _pairs(colors)
    targets = [target for _, target in pairs]
    if names is None and any(isinstance(target, str) for target in targets):
        names = tuple(dict.fromkeys(target for target in targets if isinstance(target, str)))
        if any(not isinstance(target, str) and target != ignore_index for target in targets):
            raise DataError("colors= gives some classes by name and others by number. Name them all, or pass classes=.")
    colours = [_colour(colour) for colour, _ in pairs]
    is_rgb = any(isinstance(colour, tuple) for colour in colours)
    table: dict[int, int] = {}
    for colour, target in zip(colours, targets, strict=True):
        key = int((_CHANNELS * colour).sum() if is_rgb else colour)
        if table.setdefault(key, number := _class_number(target, names, ignore_index)) != number:
            raise DataError(f"colors= gives {colour} two classes, {table[key]} and {number}. Keep one.")
    keys = tuple(sorted(table))
    return ColourTable(keys, tuple(map(table.__getitem__, keys)), is_rgb), names


def _pairs(colors: Any) -> list[tuple[Any, Any]]:
    if isinstance(colors, str | os.PathLike):
        colors = read_colour_list(colors)
    if not np.iterable(colors) or not len(
        pairs := list(colors.items() if isinstance(colors, Mapping) else enumerate(colors))
    ):
        raise DataError(f"colors is a list of colours, the path of one, or a dict {_FORMS}; got {describe(colors)}.")
    is_by_class = not isinstance(colors, Mapping) or all(np.ndim(value) or _is_hex(value) for _, value in pairs)
    return [pair[::-1] for pair in pairs] if is_by_class else pairs


def _is_hex(value: Any) -> bool:
    return isinstance(value, str) and re.fullmatch("#[0-9a-fA-F]{6}", value) is not None


def _colour(value: Any) -> Any:
    if isinstance(value, numbers.Integral):
        return int(value)
    levels = list(bytes.fromhex(value[1:]) if _is_hex(value) else value if np.iterable(value) else ())
    if len(levels) != 3 or not all(isinstance(level, numbers.Integral) and 0 <= int(level) < 256 for level in levels):
        raise DataError(f"colors= has {value!r:.60} for a colour. Give RGB from 0 to 255 or grey levels, {_FORMS}.")
    return tuple(map(int, levels))


def _class_number(target: Any, names: Names, ignore_index: int | None) -> int:
    if isinstance(target, str) and names is not None and target in names:
        return names.index(target)
    if isinstance(target, numbers.Integral):
        number = int(target)
        if number == ignore_index or (number >= 0 and (names is None or number < len(names))):
            return number
    expected = "a class number" if names is None else f"among the classes {describe(names)}"
    raise DataError(f"colors= gives the class {target!r:.60}, which is neither {expected} nor ignore_index.")
