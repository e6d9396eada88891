"""Statistics of a table's features, and the scaling that they define."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import LIGHT
from paddle_readers.decoders.base import Decoder
from paddle_readers.errors import DataError, require_choice
from paddle_readers.formats.columns import Values
from paddle_readers.formats.csv.header import name_key
from paddle_readers.randomness import Indices

Stats = Mapping[str, Any]

_NEEDED = {"standard": ("mean", "std"), "minmax": ("min", "max")}
_CELLS_AT_ONCE = 1 << 20


def measure(matrix: NDArray[np.float32], rows: Indices | slice, names: Sequence[str]) -> dict[str, Any]:
    """Return the statistics of some rows, taking a few at a time so that the matrix is never copied."""
    places = range(len(matrix))[rows] if isinstance(rows, slice) else rows
    if not len(places):
        raise DataError("A table with no rows has no statistics.")
    step = _CELLS_AT_ONCE // len(names) + 1
    parts = [places[start : start + step] for start in range(0, len(places), step)]
    total, low, high = np.zeros(len(names)), np.full(len(names), np.inf), np.full(len(names), -np.inf)
    for some in map(matrix.__getitem__, parts):
        total += some.sum(axis=0, dtype=np.float64)
        low, high = np.minimum(low, some.min(axis=0)), np.maximum(high, some.max(axis=0))
    mean = np.clip(total / len(places), low, high)  # So that rounding gives no spread to a constant.
    std = np.sqrt(sum(np.square(matrix[part] - mean).sum(axis=0) for part in parts) / len(places))
    numbers = {"mean": mean, "std": std, "min": low, "max": high}
    return {"kind": None, "features": list(names), **{key: values.tolist() for key, values in numbers.items()}}


@dataclass(frozen=True)
class Scaled(Decoder, cost=LIGHT):
    """Gives ``(features - offset) / spread``, and remembers the statistics that those came from."""

    offset: tuple[float, ...]
    spread: tuple[float, ...]
    stats: Stats = field(compare=False, repr=False)

    def __call__(self, raw: Any) -> NDArray[np.float32]:
        return np.asarray(np.subtract(raw, self.offset) / self.spread, np.float32)

    def decode_batch(self, raws: Values) -> Values:
        return self(raws)


def scaling_of(kind: str | None, stats: Stats, names: Sequence[str]) -> Scaled:
    """Return the scaling of features with these names. A feature that has no spread is only shifted."""
    if not isinstance(kind, str | None):
        raise DataError(f"kind is 'standard' or 'minmax', not {kind!r:.40}. Pass statistics as stats=.")
    if not isinstance(stats, Mapping):
        raise DataError(f"stats is the dict that a table's .stats gives, such as train.stats, not {stats!r:.60}.")
    if kind and stats.get("kind") not in (None, kind):
        raise DataError(f"kind is {kind!r}, but these statistics were used for {stats['kind']!r}. Leave kind out.")
    kind = kind or stats.get("kind") or "standard"
    require_choice("kind", kind, tuple(_NEEDED))
    _require_same_features(list(names), list(map(str, stats.get("features", names))))
    numbers = {key: _numbers(stats, key, len(names)) for pair in _NEEDED.values() for key in pair if key in stats}
    if missing := [key for key in _NEEDED[kind] if key not in numbers]:
        raise DataError(f"stats has no {missing[0]!r}, which {kind!r} scaling needs. Pass all of train.stats.")
    offset, other = (numbers[key] for key in _NEEDED[kind])
    spread = other - offset if kind == "minmax" else other
    if (spread < 0).any():
        name = names[int(spread.argmin())]
        raise DataError(f"stats gives {name!r} a spread below 0. Pass train.stats as it was saved.")
    kept = {"kind": kind, "features": list(names), **{key: values.tolist() for key, values in numbers.items()}}
    return Scaled(tuple(offset.tolist()), tuple(np.where(spread > 0, spread, 1).tolist()), kept)


def _numbers(stats: Stats, key: str, count: int) -> NDArray[np.float64]:
    problem = f"stats[{key!r}] must be a finite number for each of the {count} features, not {stats[key]!r:.80}."
    try:
        values = np.array(stats[key], np.float64)
    except (TypeError, ValueError):
        raise DataError(problem) from None
    if values.shape != (count,) or not np.isfinite(values).all():
        raise DataError(problem)
    return values


def _require_same_features(own: list[str], others: list[str]) -> None:
    """Another order is refused too: the model would get its inputs in the wrong places."""
    own_keys, other_keys = list(map(name_key, own)), list(map(name_key, others))
    is_named = not any(name.startswith("field_") for name in (*own, *others))
    if len(own) != len(others) or (own_keys != other_keys and (is_named or set(own_keys) == set(other_keys))):
        raise DataError(
            f"The features are {own!r:.200}, but those of the training part are {others!r:.200}. "
            "Pass features=train.feature_names, which stats has as 'features'."
        )
