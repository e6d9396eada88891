"""``weights`` and ``balance``: an epoch of draws with replacement."""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.decoders.casting import describe
from paddle_readers.errors import DataError
from paddle_readers.loader.orders.base import RowOrder, checksum
from paddle_readers.randomness import Draws, Indices, derive


@dataclass(frozen=True, eq=False)
class Weighted(RowOrder):
    weights: NDArray[np.float64]

    has_repeats = True

    @property
    def name(self) -> str:
        return f"weights {checksum(self.weights / (self.weights.max(initial=0) or 1))}"

    def epoch(self, key: int, batch_size: int) -> Indices:
        if len(self.rows) != len(self.weights):
            raise DataError(
                f"The dataset now has {len(self.rows)} samples for {len(self.weights)} weights. Make a new loader."
            )
        places = np.arange(len(self.weights), dtype=np.int64)
        return Draws(derive(key, "weights"), places).choice(self.weights) if len(places) else places


def class_of(label: Any) -> Any:
    """Return the class that one value of the field to balance stands for."""
    value: Any = label if isinstance(label, str | bytes | int) else np.asarray(label)
    if isinstance(value, np.ndarray):
        value = value.item() if value.size == 1 else None
    if not isinstance(value, str | bytes | int) and not (isinstance(value, float) and value.is_integer()):
        raise DataError(f"balance needs one class, a name or a whole number, not {describe(label)}. Pass weights=.")
    return value


def balancing_weights(classes: list[Any]) -> NDArray[np.float64]:
    """Return the weights that make classes equally frequent. A bad sample, ``None``, keeps its unweighted chance."""
    counts = Counter(classes)
    good = len(classes) - counts.pop(None, 0)
    weights = {name: good / (len(counts) * count) for name, count in counts.items()}
    return np.array([weights.get(name, 1.0) for name in classes], np.float64)
