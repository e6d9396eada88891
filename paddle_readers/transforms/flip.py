"""Mirroring."""

from __future__ import annotations

from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

from paddle_readers.cost import KEYED
from paddle_readers.errors import DataError
from paddle_readers.randomness import Draws
from paddle_readers.transforms.arguments import number_in
from paddle_readers.transforms.base import settle
from paddle_readers.transforms.chain import Geometric
from paddle_readers.transforms.moves import Mirror, Move, Pairs, Swaps


@dataclass(frozen=True)
class _Flip(Geometric):
    prob: float = 0.5
    _: KW_ONLY
    swap_joints: Any = ()
    swap_points: Any = None

    axis: ClassVar[int]
    needs_one_size = False

    def __post_init__(self) -> None:
        joints = _pairs(self.swap_joints, "joint", 1, "Numbers start at 1, since 0 means no joint.")
        points = None if self.swap_points is None else _pairs(self.swap_points, "point", 0, "Numbers start at 0.")
        settle(self, prob=number_in("prob", self.prob, 0, 1), swap_joints=joints, swap_points=points)

    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        return [Mirror(sizes, self.axis, draws.uniform(1)[:, 0] < self.prob, self.swap_joints, self.swap_points)]


class RandomHorizontalFlip(_Flip, cost=KEYED):
    """Mirrors each sample with probability ``prob``.

    ``swap_joints`` lists the pairs of left and right joint numbers, which change places in a mirrored joint map.
    ``swap_points`` does so for keypoints, numbered from 0; by default, those named as left and right change places.

    >>> RandomHorizontalFlip(prob=1)([[1, 2, 3]]).tolist()
    [[3, 2, 1]]
    """

    axis = 1


class RandomVerticalFlip(_Flip, cost=KEYED):
    """Mirrors each sample from top to bottom with probability ``prob``; the swaps are as for the other flip.

    >>> RandomVerticalFlip(prob=1)([[1], [2]]).tolist()
    [[2], [1]]
    """

    axis = 0


def _pairs(value: Any, kind: str, first: int, advice: str) -> Swaps:
    try:
        given = value.items() if isinstance(value, dict) else value
        pairs = sorted({(min(left, right), max(left, right)) for left, right in given})  # A table lists both ways.
        numbers = [number for pair in pairs for number in pair]
        if all(number == int(number) >= first for number in numbers) and len(set(numbers)) == len(numbers):
            return tuple((int(left), int(right)) for left, right in pairs)
    except (TypeError, ValueError):
        pass
    raise DataError(
        f"swap_{kind}s must be pairs of {kind} numbers, each once, such as [(2, 5), (3, 6)]; got {value!r}. {advice}"
    )
