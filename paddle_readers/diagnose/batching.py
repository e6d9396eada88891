"""What the loader that is being checked can make a batch of."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Literal

from paddle_readers._paddle import paddle
from paddle_readers.convert.arrays import to_arrays
from paddle_readers.convert.tensors import to_tensors
from paddle_readers.loader.collators import Padded, collator_for


@dataclass(frozen=True)
class Batching:
    """``collation`` is Paddle's, ours, or a user's function, which is trusted to know its samples.

    ``padded`` has the names or places of the fields whose shapes may vary; ``None`` is all.
    """

    collation: Literal["stock", "ours", "users"] = "stock"
    padded: Sequence[Any] | None = ()

    @classmethod
    def of(cls, loader: Any) -> Batching:
        """Return that of a loader of ours or of Paddle's."""
        function = loader.collate_fn
        padded = () if loader.auto_collate_batch else None
        if function is None or function is paddle.io.dataloader.collate.default_collate_fn:
            return cls("stock", padded)
        if function is to_arrays or function is to_tensors:
            return cls("ours", padded)
        if isinstance(collator := collator_for(function, True, {}), Padded):
            return cls("ours", None if padded is None else collator.collation.fields)
        return cls("users", None)

    def lets_vary(self, name: Any, place: int) -> bool:
        """Tell whether the samples of a field may differ in shape."""
        return self.padded is None or name in self.padded or place in self.padded
