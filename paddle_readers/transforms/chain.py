"""Running transforms in turn, such that pictures are resampled as seldom as can be and made float only at the end."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from paddle_readers.errors import SampleError
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws
from paddle_readers.schema import Spec
from paddle_readers.transforms.base import Operand, Transform
from paddle_readers.transforms.moves import Move, Pairs
from paddle_readers.transforms.pictures import Pictures
from paddle_readers.transforms.tracks import Track

Sides = tuple[int | None, ...]
"""Height and width, each ``None`` if it varies."""


class Chained(Transform):
    """A built-in transform of pictures. It acts on tracks, which may put the work off."""

    def apply(self, operands: Sequence[Operand], draws: Draws) -> list[Values]:
        tracks = [Track(operand, draws.indices) for operand in operands]
        self.advance(tracks, draws)
        return [track.finish() for track in tracks]

    @abstractmethod
    def advance(self, tracks: Sequence[Track], draws: Draws) -> None:
        """Change the tracks, or note on them what is to be done."""


class Recolouring(Chained):
    """Changes the values of an image's pixels, and gives for uint8 what it gives for floats from 0 to 1."""

    roles = ("image",)

    def advance(self, tracks: Sequence[Track], draws: Draws) -> None:
        for track in tracks:
            track.recolour(self.recolour, draws)

    def output_spec(self, spec: Spec) -> Spec:
        return spec

    @abstractmethod
    def recolour(self, pictures: Pictures, draws: Draws) -> Pictures:
        """Return pictures of the same size. The old ones may be overwritten."""


class Geometric(Chained):
    """Moves image, mask and joints by one draw. ``needs_one_size`` says that it counts in pixels."""

    roles = ("image", "mask", "joints")
    needs_one_size: ClassVar[bool] = True

    @abstractmethod
    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        """Return what is to be done to pictures of these sizes. A ``SampleError`` names one that does not suit."""

    def size_after(self, size: Sides) -> Sides:
        return size

    def advance(self, tracks: Sequence[Track], draws: Draws) -> None:
        for track in tracks[1:]:
            self._compare_sizes(tracks[0], track, draws)
        moves: list[Move] = []
        sizes = None
        for track in tracks:
            if sizes is None or not np.array_equal(sizes, track.sizes):
                try:
                    moves = self.moves(sizes := track.sizes, draws)
                except SampleError as error:
                    error.field = track.name
                    raise
            track.move(moves)

    def output_spec(self, spec: Spec) -> Spec:
        if spec.shape is None or len(spec.shape) not in (2, 3):
            return spec
        first = int(len(spec.shape) == 3 and spec.layout != "HWC")  # The axis of the rows.
        size = self.size_after(spec.shape[first : first + 2])
        return replace(spec, shape=(*spec.shape[:first], *size, *spec.shape[first + 2 :]))

    def _compare_sizes(self, first: Track, other: Track, draws: Draws) -> None:
        for position in np.flatnonzero((first.sizes != other.sizes).any(axis=1)).tolist():
            sizes = [tuple(track.sizes[position].tolist()) for track in (first, other)]
            pairs = zip((first, other), sizes, strict=True)
            if any(track.role == "joints" and size[1] in (2, 3) for track, size in pairs):
                advice = "Joints are a map of joint numbers with the image's size, not a list of points."
            elif self.needs_one_size:
                advice = f"{type(self).__name__} needs them alike: put a Resize((height, width)) before it."
            else:
                continue
            reason = f"its size is {sizes[1]}, but that of {first.name!r} is {sizes[0]}. {advice}"
            raise SampleError(reason, int(draws.indices[position]), other.name)


def is_chained(transform: Transform) -> bool:
    """Tell whether a transform can act on tracks; a user's subclass that has its own ``apply`` cannot."""
    owner = next(kind for kind in type(transform).__mro__ if "apply" in vars(kind))
    return isinstance(transform, Chained) and (owner is Chained or "advance" in vars(owner))
