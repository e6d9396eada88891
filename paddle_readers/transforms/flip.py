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
from paddle_readers.transforms.moves import Mirror, Move, Pairs


@dataclass(frozen=True)
class _Flip(Geometric):
    prob: float = 0.5
    _: KW_ONLY
    swap_joints: Any = ()

    axis: ClassVar[int]
    needs_one_size = False

    def __post_init__(self) -> None:
        settle(self, prob=number_in("prob", self.prob, 0, 1), swap_joints=_pairs(self.swap_joints))

    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        return [Mirror(sizes, self.axis, draws.uniform(1)[:, 0] < self.prob, self.swap_joints)]


class RandomHorizontalFlip(_Flip, cost=KEYED):
    """Mirrors each sample with probability ``prob``.

    ``swap_joints`` lists the pairs of left and right joint numbers, which change places in a mirrored joint map.

    >>> RandomHorizontalFlip(prob=1)([[1, 2, 3]]).tolist()
    [[3, 2, 1]]
    """

    axis = 1


class RandomVerticalFlip(_Flip, cost=KEYED):
    """Mirrors each sample from top to bottom with probability ``prob``; ``swap_joints`` is as for the other flip.

    >>> RandomVerticalFlip(prob=1)([[1], [2]]).tolist()
    [[2], [1]]
    """

    axis = 0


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
