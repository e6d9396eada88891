"""Mirroring."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np

from paddle_readers.cost import KEYED
from paddle_readers.errors import DataError
from paddle_readers.randomness import Draws
from paddle_readers.transforms.arguments import number_in
from paddle_readers.transforms.base import settle
from paddle_readers.transforms.pictures import Geometric, Pictures, Pixels


@dataclass(frozen=True)
class RandomHorizontalFlip(Geometric, cost=KEYED):
    """Mirrors each sample with probability ``prob``.

    ``swap_joints`` lists the pairs of left and right joint numbers, which change places in a mirrored joint map.

    >>> RandomHorizontalFlip(prob=1)([[1, 2, 3]]).tolist()
    [[3, 2, 1]]
    """

    prob: float = 0.5
    _: KW_ONLY
    swap_joints: Any = ()

    needs_one_size = False

    def __post_init__(self) -> None:
        settle(self, prob=number_in("prob", self.prob, 0, 1), swap_joints=_pairs(self.swap_joints))

    def _move(self, pictures: Pictures, draws: Draws) -> Pixels:
        import cv2

        pixels = pictures.pixels
        # As bytes, since OpenCV lacks some dtypes, and mirrors much faster than numpy does.
        rows = pixels.view(np.uint8).reshape(len(pixels), -1, pictures.size[1], pixels.shape[4] * pixels.itemsize)
        for position in np.flatnonzero(draws.uniform(1) < self.prob).tolist():
            cv2.flip(rows[position], 1, rows[position])
            if pictures.role == "joints" and self.swap_joints:
                self._swap(pixels[position].reshape(-1))
        return pixels

    def _swap(self, joints: Pixels) -> None:
        marked = np.flatnonzero(joints != 0)
        numbers = joints[marked]
        for left, right in self.swap_joints:
            joints[marked[numbers == left]], joints[marked[numbers == right]] = right, left


def _pairs(value: Any) -> tuple[tuple[int, int], ...]:
    try:
        given = value.items() if isinstance(value, dict) else value
        pairs = sorted({(min(left, right), max(left, right)) for left, right in given})  # A table lists both ways.
        numbers = [number for pair in pairs for number in pair]
        if all(number == int(number) > 0 for number in numbers) and len(set(numbers)) == len(numbers):
            return tuple((int(left), int(right)) for left, right in pairs)
    except (TypeError, ValueError):
        pass
    raise DataError(
        f"swap_joints must be pairs of joint numbers, each once, such as [(2, 5), (3, 6)]; got {value!r}. "
        "Numbers start at 1, since 0 means no joint."
    )
