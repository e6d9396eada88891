"""What is worth a warning in single samples: all are counted, and the first of each kind are named."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from enum import Enum

from paddle_readers.diagnose.report import Problem, counted, listing

_TO_MEND, _TO_KNOW = 1000, 5


class Doubt(Enum):
    """What is counted, what is said of them, and how many are named."""

    EMPTY = "empty object", "Such an object has no width or no height, and is left out when shapes move.", _TO_MEND
    OVERHANG = "object", "partly outside the picture. Boxes are cut off at its edge; look at some with show.", _TO_MEND
    HIDDEN_POINT = "object", "with a visible point outside the picture. It is made invisible.", _TO_MEND
    OTHER_SIZE = (
        "picture",
        "whose recorded size is not the real one. Coordinates are taken as pixels of the picture as it is; "
        "if it was resized or turned after labelling, mend them.",
        _TO_MEND,
    )
    MASK_SIZE = "mask", "of another size than the picture. Give the dataset a size=, or resize both.", _TO_MEND
    MASK_STRETCHED = (
        "mask",
        "of other proportions than the picture. Unless a mask was stretched on purpose, or a map mends it, pair it "
        "with the right picture.",
        _TO_MEND,
    )
    MASK_UNTURNED = (
        "mask",
        "whose picture is turned or mirrored by EXIF data. That is right if the mask was drawn on the upright "
        "picture; if it was drawn on the stored pixels, remove the picture's EXIF orientation.",
        _TO_MEND,
    )
    SHARES = "picture", "with no coordinate above 1. If these are shares, multiply by the width and height.", _TO_KNOW
    MAPPED = (
        "picture",
        "whose shapes do not suit it after a map. That is fine for a model that wants another form, but show and "
        "transforms take x1, y1, x2, y2 in pixels.",
        _TO_KNOW,
    )
    UNTURNED = "picture", "labelled without regard to EXIF rotation. The objects are turned with it.", _TO_KNOW
    LEFT_OUT = (
        "object",
        "marked as no target for training, as COCO's crowds are. The dataset leaves those out.",
        _TO_KNOW,
    )
    NO_OBJECT = "picture", "with no object. That is fine for background, unless labels are missing.", _TO_KNOW

    def __init__(self, noun: str, rest: str, most_named: int) -> None:
        self.noun, self.rest, self.most_named = noun, rest, most_named

    def headline(self, count: int) -> str:
        return f"Found {counted(count, self.noun)}{'.' * self.rest[0].isupper()} {self.rest}"


@dataclass
class Doubts:
    """The count of each kind of doubt, and its first examples."""

    counts: Counter[Doubt] = field(default_factory=Counter)
    examples: dict[Doubt, list[Problem]] = field(default_factory=dict)

    def add(self, kind: Doubt, index: int, message: str) -> None:
        self._note(kind, 1, [Problem(index, None, message, kind.name)])

    def merge(self, other: Doubts) -> None:
        for kind, examples in other.examples.items():
            self._note(kind, other.counts[kind], examples)

    def warnings(self, placed: Callable[[Sequence[Problem]], Sequence[Problem]]) -> Iterator[str]:
        """Yield a warning for each kind. ``placed`` gives examples their samples' places in the source."""
        for kind in filter(self.counts.__contains__, Doubt):
            count = self.counts[kind]
            yield listing(kind.headline(count), list(map(str, placed(self.examples[kind]))), count)

    def _note(self, kind: Doubt, count: int, examples: Sequence[Problem]) -> None:
        self.counts[kind] += count
        kept = self.examples.setdefault(kind, [])
        kept += examples[: kind.most_named - len(kept)]
