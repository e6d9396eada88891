"""Running transforms in turn, such that pictures are resampled as seldom as can be and made float only at the end."""

from __future__ import annotations

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import replace
from typing import ClassVar

import numpy as np

from paddle_readers.errors import DataError, SampleError
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws
from paddle_readers.schema import OBJECT_ROLES, PICTURE_ROLES, Schema, Spec, lacks_picture, leading_field
from paddle_readers.transforms.base import Operand, Transform
from paddle_readers.transforms.moves import Move, Pairs
from paddle_readers.transforms.pictures import Pictures
from paddle_readers.transforms.shapes import Shapes
from paddle_readers.transforms.tracks import Track

Sides = tuple[int | None, ...]
"""Height and width, each ``None`` if it varies."""


class Chained(Transform):
    """A built-in transform of pictures. It acts on tracks, which may put the work off."""

    def apply(self, operands: Sequence[Operand], draws: Draws) -> list[Values]:
        tracks = [Track(operand, draws.indices) for operand in operands if operand.role not in OBJECT_ROLES]
        results = self.carry(tracks, [operand for operand in operands if operand.role in OBJECT_ROLES], draws)
        results.update({track.name: track.finish() for track in tracks})
        return [results[operand.name] for operand in operands]

    def carry(self, tracks: Sequence[Track], objects: Sequence[Operand], draws: Draws) -> dict[str, Values]:
        """Advance the tracks, and return the fields of the objects in them, which follow the image."""
        if not objects:
            self.advance(tracks, draws)
            return {}
        followed = min(tracks, key=lambda track: PICTURE_ROLES.index(track.role))
        followed.shapes = shapes = Shapes(objects, draws.indices)
        self.advance(tracks, draws)
        followed.shapes = None
        return {operand.name: operand.values for operand in shapes.now()}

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


class Moving(Chained):
    """Moves the pictures of a sample, and the objects in them, by one draw."""

    roles = (*PICTURE_ROLES, *OBJECT_ROLES)

    def choose_fields(self, schema: Schema) -> list[str]:
        names = super().choose_fields(schema)
        if lacks_picture(schema.specs):
            raise DataError(
                f"{type(self).__name__} moves shapes with their picture, but none of {schema.names} is one. Call "
                'select after transform, or declare the picture with role="image".'
            )
        is_led = leading_field(schema.specs) is not None  # Otherwise no object can leave.
        return [name for name in names if is_led or schema.specs[name].role != "labels"]


class Geometric(Moving):
    """Moves by ``moves``, which may be put off. ``needs_one_size`` says that it counts in pixels."""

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
        if spec.role in OBJECT_ROLES:
            return moved_objects(spec)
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
                advice = (
                    'Joints are a map of joint numbers with the image\'s size. Give a list of points role="points".'
                )
            elif self.needs_one_size:
                advice = f"{type(self).__name__} needs them alike: put a Resize((height, width)) before it."
            else:
                continue
            reason = f"its size is {sizes[1]}, but that of {first.name!r} is {sizes[0]}. {advice}"
            raise SampleError(reason, int(draws.indices[position]), other.name)


def moved_objects(spec: Spec) -> Spec:
    """Return the spec of a field of objects after a move, in which some may leave."""
    dtype = spec.dtype if spec.role == "labels" else "float32"
    return replace(spec, shape=spec.shape and (None, *spec.shape[1:]), dtype=dtype)


def is_chained(transform: Transform) -> bool:
    """Tell whether a transform can act on tracks; a user's subclass that has its own ``apply`` cannot."""
    owner = next(kind for kind in type(transform).__mro__ if "apply" in vars(kind))
    return isinstance(transform, Chained) and (owner is Chained or "advance" in vars(owner))
