"""Boxes, points and polygons on their way with a picture."""

from __future__ import annotations

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.decoders.casting import NoTexts, describe, is_text, to_array
from paddle_readers.errors import DataError, SampleError, blame
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Indices
from paddle_readers.schema import leading_field
from paddle_readers.transforms.base import Operand
from paddle_readers.transforms.moves import Matrices, Mirror, Move, Pairs, Swaps
from paddle_readers.transforms.visible import Floats, is_empty, visible_bounds

_CORNERS = [[0, 1], [2, 1], [2, 3], [0, 3]]
_EXPECTED = {
    "boxes": "(N, 4): x1, y1, x2, y2 for each object",
    "points": "(N, K, 3): x, y and visibility for each object's points; N and visibility may be left out",
    "polygons": "(N, P, 2): x and y for each object's corners",
}
_SIDE = re.compile(r"(?<![a-z])(?:left|right)|(?<![a-z])[lr](?=[_ -])|(?<=[_ -])[lr]$|[左右]")
_OTHER_SIDE = {"left": "right", "right": "left", "l": "r", "r": "l", "左": "右", "右": "左"}


class Shapes:
    """The fields of a batch that have an entry for each object. An object that leaves its picture leaves them all."""

    def __init__(self, operands: Sequence[Operand], ids: Indices) -> None:
        self._ids = ids
        self.set(operands)

    def set(self, operands: Sequence[Operand]) -> None:
        """Take other values for the same samples."""
        self._operands = operands
        self._placed = {operand.name: _Placed(operand, self._ids) for operand in operands if operand.role != "labels"}
        self._leader = self._placed.get(leading_field({operand.name: operand.spec for operand in operands}) or "")
        self._kept = np.ones(0 if self._leader is None else len(self._leader.owners), bool)
        for operand in operands if self._leader else ():
            self._require_counts(operand)

    def follow(self, moves: Sequence[Move], sizes: Pairs) -> None:
        """Go along with pictures of these sizes."""
        for move in moves:
            self.place(move.placing(sizes), sizes := move.sizes)
            for field in self._placed.values():
                if isinstance(move, Mirror) and field.role == "points":
                    field.swap(move.point_swaps, move.chosen)

    def place(self, matrices: Matrices, sizes: Pairs) -> None:
        """Take each sample's ``(x, y, 1)`` by a matrix into a picture of a new size."""
        for field in self._placed.values():
            field.place(matrices, sizes)
            if field is self._leader:
                self._kept &= ~is_empty(field.bounds(sizes))

    @property
    def kept(self) -> list[NDArray[np.bool_]]:
        """Which of each sample's objects are still in its picture; empty if there are neither boxes nor polygons."""
        return [] if self._leader is None else self._leader.by_sample(self._kept)

    def now(self) -> list[Operand]:
        """Return the fields as they are by now."""
        kept, results = self.kept, []
        for operand in self._operands:
            field = self._placed.get(operand.name)
            values: Any = operand.values if field is None else field.values()
            if kept and (field is None or field.has_objects) and not self._kept.all():
                values = list(map(_only, values, kept))
            results.append(Operand(operand.name, operand.spec, values))
        return results

    def _require_counts(self, operand: Operand) -> None:
        leader, field = self._leader, self._placed.get(operand.name)
        if leader is None or (field is not None and not field.has_objects):
            return
        for index, value, count in zip(self._ids.tolist(), operand.values, leader.counts, strict=True):
            is_listed = isinstance(value, list | tuple) or np.ndim(value) > 0
            if not is_listed or len(value) != count:
                found = f"{len(value)} entries" if is_listed else describe(value)
                reason = f"it has {found}, but {leader.name!r} has {count}. Give each object one entry in both."
                raise SampleError(reason, index, operand.name)


class _Placed:
    """One field of coordinates, with the objects of all samples in one array of ``(objects, points, 2 or 3)``."""

    def __init__(self, operand: Operand, ids: Indices) -> None:
        self.name, self.role, self._names, self._ids = operand.name, operand.role, operand.spec.classes, ids
        arrays = [self._checked(value, index) for value, index in zip(operand.values, ids.tolist(), strict=True)]
        model = max(arrays, key=np.size, default=np.zeros(0))
        blank = np.zeros((0, *(model.shape[1:] or [side or 0 for side in (operand.spec.shape or (0, 1, 2))[1:]])))
        arrays = [array if array.ndim > 1 else np.zeros((0, 4)) if self.role == "boxes" else blank for array in arrays]
        self._shapes = [array.shape for array in arrays]
        self.has_objects = self.role != "points" or all(array.ndim == 3 for array in arrays)
        if self.role == "boxes":
            arrays = [array.reshape(-1, 2, 2) for array in arrays]
        self._all = _joined([array if array.ndim == 3 else array[None] for array in arrays])
        self.counts = [len(array) if array.ndim == 3 else 1 for array in arrays]
        self.owners = np.repeat(np.arange(len(arrays)), self.counts)
        self._refuse(~np.isfinite(self._all[..., :2]).all(axis=(1, 2)) & (self.role != "points"), "is not a number.")
        if self.role == "boxes":
            self._refuse(
                (self._all[:, 1] < self._all[:, 0]).any(axis=1),
                "ends before it starts. Boxes are x1, y1, x2, y2: add x and y to a width and a height.",
            )

    def place(self, matrices: Matrices, sizes: Pairs) -> None:
        own, ends = matrices[self.owners], sizes[self.owners, None, ::-1]
        if self.role != "boxes":
            self._all[..., :2] = xy = _moved(self._all[..., :2], own)
            if self._all.shape[2] == 3:
                self._all[(self._all[..., 2] <= 0) | ~((xy >= 0) & (xy <= ends)).all(axis=2)] = 0
        elif matrices[:, [0, 1, 2, 2], [1, 0, 0, 1]].any():  # The sides do not stay level.
            corners = _moved(self._all.reshape(-1, 4)[:, _CORNERS], own)
            self._all = visible_bounds(corners, ends) * ~is_empty(self._all)[:, None, None]
        else:
            self._all = np.sort(_moved(self._all, own), axis=1).clip(0, ends)

    def bounds(self, sizes: Pairs) -> Floats:
        """Return the two corners of the part of each object that is in its picture."""
        return self._all if self.role == "boxes" else visible_bounds(self._all, sizes[self.owners, None, ::-1])

    def swap(self, pairs: Swaps | None, chosen: NDArray[np.bool_]) -> None:
        """Let points trade places in the chosen samples; by default, those whose names differ in left and right."""
        order = np.arange(self._all.shape[1])
        for left, right in opposite_points(self._names or ()) if pairs is None else pairs:
            for index, shape in zip(self._ids.tolist(), self._shapes, strict=True):
                if 0 not in shape and right >= shape[-2]:
                    reason = f"swap_points names point {right}, but they are numbered from 0 to {shape[-2] - 1}."
                    raise SampleError(reason, index, self.name)
            if right < len(order):
                order[[left, right]] = right, left
        rows = chosen[self.owners]
        self._all[rows] = self._all[rows][:, order]

    def by_sample(self, entries: NDArray[Any]) -> list[NDArray[Any]]:
        ends = np.cumsum(self.counts).tolist()
        return [entries[end - count : end] for end, count in zip(ends, self.counts, strict=True)]

    def values(self) -> Values:
        parts = zip(self.by_sample(self._all), self._shapes, strict=True)
        if self.role != "boxes":
            parts = zip((part[:, : shape[-2], : shape[-1]] for part, shape in parts), self._shapes, strict=True)
        return [part.astype(np.float32).reshape(shape) for part, shape in parts]

    def _checked(self, value: Any, index: int) -> NDArray[Any]:
        try:
            array = value if type(value) is np.ndarray and value.dtype.kind in "iuf" else to_array(value)
            if array.shape != (0,) and not _suits(self.role, array.shape):
                raise DataError(f"it has shape {array.shape}, but {self.role} are {_EXPECTED[self.role or '']}.")
        except DataError as cause:
            raise blame(cause, index, self.name)  # noqa: B904 (blame sets the cause)
        return array

    def _refuse(self, are_bad: Any, reason: str) -> None:
        for place in np.flatnonzero(are_bad)[:1].tolist():
            row = self.owners[place]
            entry = f"entry {place - sum(self.counts[:row])}, {self._all[place].ravel().tolist()!s:.80},"
            raise SampleError(f"{entry} {reason}", int(self._ids[row]), self.name)


def opposite_points(names: Sequence[Any]) -> Swaps:
    """Return the places of the points whose names differ only in their side.

    >>> opposite_points(["nose", "left_eye", "right_eye", "LeftEar", "RightEar", "左手", "右手"])
    ((1, 2), (3, 4), (5, 6))
    """
    spelled = [re.sub("(?<=[a-z])(?=[A-Z])", "_", str(name)).lower() for name in names]
    places = {name: place for place, name in enumerate(spelled)}
    others = (places.get(_SIDE.sub(lambda side: _OTHER_SIDE[side[0]], name), -1) for name in spelled)
    return tuple((place, other) for place, other in enumerate(others) if other > place)


def _suits(role: str | None, shape: tuple[int, ...]) -> bool:
    if role == "boxes":
        return len(shape) == 2 and shape[1] == 4
    if role == "points":
        return len(shape) in (2, 3) and shape[-1] in (2, 3)
    return len(shape) == 3 and shape[2] == 2 and (shape[1] > 0 or not shape[0])


def _joined(arrays: Sequence[NDArray[Any]]) -> Floats:
    """Join the objects of several samples. Those with fewer points repeat their last, which changes no outline."""
    filled = [array for array in arrays if array.size] or [np.zeros((0, 2, 2))]
    points, depth = (max(array.shape[axis] for array in filled) for axis in (1, 2))
    joined = np.ones((sum(map(len, arrays)), points, depth))
    start = 0
    for array in arrays:
        own, start = joined[start : start + len(array)], start + len(array)
        if array.size:
            own[:, : array.shape[1], : array.shape[2]] = array
            if array.shape[1] < points:
                own[:, array.shape[1] :, : array.shape[2]] = array[:, -1:]
    return joined


def _moved(points: Floats, matrices: Matrices) -> Floats:
    moved = points @ matrices[:, :, :2].transpose(0, 2, 1) + matrices[:, None, :, 2]
    projected: Floats = moved[..., :2] / moved[..., 2:]
    return projected


def _only(entries: Any, kept: NDArray[np.bool_]) -> Any:
    if isinstance(entries, np.ndarray):
        return entries[kept]
    chosen = [entry for entry, is_kept in zip(entries, kept.tolist(), strict=True) if is_kept]
    if is_text(entries):
        return chosen or NoTexts()
    return to_array(entries)[kept] if len(entries) else chosen
