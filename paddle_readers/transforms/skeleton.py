"""The steps of SGN's protocol (Zhang et al., CVPR 2020), for any clips whose first axis is time."""

from __future__ import annotations

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import KEYED, LIGHT
from paddle_readers.errors import DataError, whole_number
from paddle_readers.formats.arrays.clips import Clips, as_bodies, present_rows
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws, derive
from paddle_readers.transforms.arguments import number_in
from paddle_readers.transforms.base import Operand, Transform, are_alike, by_stacks, settle

_FIXED_KEY = derive("fixed segments")
# For each count of joints in a row, where the rotation's entries go in a block-diagonal matrix.
_DIAGONALS = {joints: np.kron(np.eye(joints, dtype=np.intp), np.arange(1, 10).reshape(3, 3)) for joints in (1, 2, 4)}


@dataclass(frozen=True)
class SplitBodies(Transform, cost=LIGHT):
    """Gives each body of each frame a row of its own, the first body first, and drops rows of zeros.

    A clip is ``(frames, bodies, joints, 3)``, ``(frames, joints, 3)`` or flat, ``(frames, bodies × joints × 3)``.
    ``bodies`` is the count in a flat frame: by default two, or one where the width does not allow two.

    >>> clip = np.array([[1, 1, 1, 0, 0, 0], [0, 0, 0, 0, 0, 0], [2, 2, 2, 3, 3, 3]])
    >>> SplitBodies()(clip).tolist()
    [[1, 1, 1], [2, 2, 2], [3, 3, 3]]
    """

    bodies: int | None = None

    roles = ("skeleton",)

    def __post_init__(self) -> None:
        if self.bodies is not None:
            settle(self, bodies=whole_number("bodies", self.bodies, 1))

    def apply(self, operands: Sequence[Operand], draws: Draws) -> list[Values]:
        return [by_stacks(self._split, operand, draws) for operand in operands]

    def _split(self, clips: NDArray[Any], draws: Draws) -> Values:
        rows, lengths = present_rows(as_bodies(clips, self.bodies))
        if not lengths.all():
            raise DataError("the clip is all zeros, with no body in it. Leave it out with subset.")
        return np.split(rows, np.cumsum(lengths)[:-1])


@dataclass(frozen=True)
class SampleSegments(Transform, cost=KEYED):
    """Cuts a clip into ``seg`` equal segments and takes one random row of each; a short clip is padded with zeros.

    With ``draws``, that many results are stacked on a new first axis. ``fixed`` takes the same rows on every pass.

    >>> rows = SampleSegments(seg=4)(np.arange(9.0))
    >>> (rows // 2).tolist()
    [0.0, 1.0, 2.0, 3.0]
    """

    seg: int = 30
    draws: int | None = None
    fixed: bool = False

    roles = ("skeleton",)

    def __post_init__(self) -> None:
        settle(self, seg=whole_number("seg", self.seg, 1))
        if self.draws is not None:
            settle(self, draws=whole_number("draws", self.draws, 1))

    def apply(self, operands: Sequence[Operand], draws: Draws) -> list[Values]:
        return [self._sample_field(operand, draws) for operand in operands]

    def _sample_field(self, operand: Operand, draws: Draws) -> Values:
        clips: Any = operand.values
        if isinstance(clips, Clips):
            return self._sample(clips, draws)
        if are_alike(clips, first_axis=1):
            return self._sample(Clips.pack(clips, draws.indices), draws)
        return by_stacks(self._sample_stack, operand, draws)

    def _sample_stack(self, clips: NDArray[Any], draws: Draws) -> Values:
        if clips.ndim < 2:
            raise DataError("expected a clip with an axis of frames, found a single number.")
        return self._sample(Clips.pack(list(clips), draws.indices), draws)

    def _sample(self, clips: Clips, draws: Draws) -> NDArray[Any]:
        if self.fixed:
            draws = Draws(_FIXED_KEY, clips.numbers)
        steps = np.maximum(clips.lengths // self.seg, 1)[:, None]
        places = (draws.uniform(self.seg * (self.draws or 1)) * steps).astype(np.int64)
        places += np.arange(places.shape[1]) % self.seg * steps
        rows = clips.gather(places)
        return rows if self.draws is None else rows.reshape(len(rows), self.draws, self.seg, *rows.shape[2:])


@dataclass(frozen=True)
class RandomRotation3D(Transform, cost=KEYED):
    """Turns a whole clip about the origin by Rz·Ry·Rx, each angle uniform in ±``theta`` radians.

    The last axis holds x, y and z of one joint after another.

    >>> turned = RandomRotation3D(theta=0.3)(np.array([[3.0, 0.0, 4.0]]))
    >>> round(float(np.linalg.norm(turned)), 5)
    5.0
    """

    theta: float = 0.3

    roles = ("skeleton",)

    def __post_init__(self) -> None:
        settle(self, theta=number_in("theta", self.theta, 0, 2 * np.pi, "It is in radians."))

    def apply(self, operands: Sequence[Operand], draws: Draws) -> list[Values]:
        return [by_stacks(self._turn, operand, draws) for operand in operands]

    def _turn(self, clips: NDArray[Any], draws: Draws) -> Values:
        if clips.ndim < 2 or clips.shape[-1] % 3:
            raise DataError(f"a clip has shape {clips.shape[1:]}. Its last axis must hold x, y and z of each joint.")
        dtype: Any = np.float64 if clips.dtype == np.float64 else np.float32
        points = clips.astype(dtype, copy=False).reshape(len(clips), -1, 3)
        # BLAS is slow on rows of three, so joints share a row; but not if a NaN would spread along it.
        joints = math.gcd(points.shape[1], 4) if math.isfinite(np.vdot(points, points)) else 1
        entries = _rotation_entries(draws.uniform(3, -self.theta, self.theta), dtype)
        turned: NDArray[Any] = points.reshape(len(clips), -1, 3 * joints) @ entries.take(_DIAGONALS[joints], 1)
        return turned.reshape(clips.shape)


def _rotation_entries(angles: NDArray[np.float64], dtype: Any) -> NDArray[Any]:
    """Return a zero and the nine entries of Rz·Ry·Rx for each row of angles; transposed, since points are rows."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(angles.T), np.sin(angles.T)
    sysx, sycx = sy * sx, sy * cx
    entries = [
        np.zeros(len(angles)),
        *(cz * cy, sz * cy, -sy),
        *(cz * sysx - sz * cx, sz * sysx + cz * cx, cy * sx),
        *(cz * sycx + sz * sx, sz * sycx - cz * sx, cy * cx),
    ]
    return np.array(entries, dtype).T
