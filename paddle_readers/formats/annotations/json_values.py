"""Small JSON documents that are parsed whole, and the lists of points in them."""

from __future__ import annotations

import json
import re
from typing import Any

import numpy as np

from paddle_readers.errors import DataError
from paddle_readers.formats.annotations.objects import Floats

MAX_NESTING = 32

_FARTHEST = 1e9
_STRING = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"?')
_NOT_BRACKETS = bytes(set(range(256)) - set(b"[]{}"))
_PIECE = 1 << 20


def parse_json(text: str) -> Any:
    """Return the value of a document. A ``json.JSONDecodeError`` is left to the caller, who knows where it lies."""
    require_nesting(text, MAX_NESTING)
    return json.loads(text, strict=False, parse_int=lambda digits: int(digits) if len(digits) < 99 else float(digits))


def require_nesting(text: str, limit: int) -> None:
    """Refuse a document that is nested more deeply than ``limit``, before a parser descends into it."""
    if text.count("[") + text.count("{") > limit:
        brackets = _STRING.sub("", text).encode("ascii", "ignore").translate(None, _NOT_BRACKETS)
        codes, level = np.frombuffer(brackets, np.int8), 0
        for start in range(0, len(codes), _PIECE):
            levels = level + np.cumsum((codes[start : start + _PIECE] & 2) - 1)  # Only [ and { have that bit.
            if levels.max() > limit:
                raise DataError(f"its nesting is deeper than the limit of {limit}. Is it the right file?")
            level = levels[-1]


def points_of(value: Any, most: int) -> Floats:
    """Return a list of up to ``most`` points as ``(P, 2)``."""
    if isinstance(value, list) and len(value) > most:
        raise DataError(f"it has {len(value):,} points, and the limit is {most:,}. Simplify it.")
    try:
        points = np.array(value, np.float64)
    except (ValueError, TypeError):
        points = np.zeros(0)
    if points.shape[1:] != (2,):
        raise DataError(f"its points are {value!r:.60}, not a list of [x, y]. Mend it, or delete it.")
    if not (np.abs(points) < _FARTHEST).all():
        raise DataError("one of its coordinates is not a finite number below a billion. Mend it, or delete it.")
    return points
