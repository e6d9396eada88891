"""Hiding a part of each image."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import KEYED
from paddle_readers.decoders.casting import cast
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws
from paddle_readers.schema import Spec
from paddle_readers.transforms.arguments import interval, number_in, numbers_of
from paddle_readers.transforms.base import Operand, Transform, by_stacks, settle
from paddle_readers.transforms.pictures import Pictures, to_dtype
from paddle_readers.transforms.resize import random_boxes


@dataclass(frozen=True)
class RandomErasing(Transform, cost=KEYED):
    """With probability ``prob``, paints over a box that has a share ``scale`` of the image's area.

    ``ratio`` is of its height to its width.
    ``value`` is in the image's own units, or ``"random"`` for noise: any level for uint8, and standard normal for
    floats, which suits an image after ``Normalize``. Masks stay as they are. ``inplace`` has no effect.

    >>> int(RandomErasing(prob=1, scale=(0.25, 0.25), ratio=(1, 1))(np.ones((8, 8), np.uint8)).sum())
    48
    """

    prob: float = 0.5
    scale: Any = (0.02, 0.33)
    ratio: Any = (0.3, 3.3)
    value: Any = 0
    inplace: bool = False

    roles = ("image",)

    def __post_init__(self) -> None:
        settle(
            self,
            prob=number_in("prob", self.prob, 0, 1),
            scale=interval("scale", self.scale, 0, 1),
            ratio=interval("ratio", self.ratio, 1e-6, 1e6),
            value="random"
            if isinstance(self.value, str) and self.value == "random"
            else numbers_of("value", self.value),
        )

    def output_spec(self, spec: Spec) -> Spec:
        return spec

    def apply(self, operands: Sequence[Operand], draws: Draws) -> list[Values]:
        return [by_stacks(partial(self._erase, operand.spec), operand, draws) for operand in operands]

    def _erase(self, spec: Spec, stack: NDArray[Any], draws: Draws) -> Values:
        pictures = Pictures.of(stack, spec)
        # Boxes are drawn for the transposed picture, since this ratio is of height to width.
        corners, sides = random_boxes(np.tile(pictures.size[::-1], (len(stack), 1)), draws, self.scale, self.ratio)
        chances, seeds = draws.fork("erased").uniform(2).T
        paint = None if self.value == "random" else cast(pictures.per_channel("value", self.value), stack.dtype)[0]
        for row in np.flatnonzero(chances < self.prob).tolist():
            (left, top), (width, height) = corners[row], sides[row]
            box = pictures.pixels[row, :, top : top + height, left : left + width]
            box[:] = _noise(box, seeds[row]) if paint is None else paint
        return pictures.restore(pictures.pixels)


def _noise(like: NDArray[Any], seed: float) -> NDArray[Any]:
    generator = np.random.default_rng(int(seed * 2**53))
    is_float = like.dtype.kind == "f"
    return to_dtype(
        generator.normal(size=like.shape) if is_float else generator.integers(256, size=like.shape), like.dtype
    )
