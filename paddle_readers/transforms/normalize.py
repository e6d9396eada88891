"""Normalising, which is where a chain's uint8 pixels become floats."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import LIGHT
from paddle_readers.errors import DataError, require_choice
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws
from paddle_readers.schema import Spec
from paddle_readers.transforms.arguments import numbers_of
from paddle_readers.transforms.base import Operand, by_stacks, settle
from paddle_readers.transforms.chain import Chained
from paddle_readers.transforms.pictures import Pictures, runs_to_one
from paddle_readers.transforms.tracks import Track

_Constants = tuple[Any, Any, int, bool]
"""Mean and std in a shape that suits a stack, its channels' axis (0: none), and whether its scale may be wrong."""

_MOST_KINDS = 64
_FLOAT32 = np.dtype("float32")
_PIECE_VALUES = 1 << 17  # As many floats as stay in the processor's cache between two operations.


@dataclass(frozen=True)
class Normalize(Chained, cost=LIGHT):
    """Gives float32 ``(image - mean) / std``, with one value or one for each channel, in the image's own units.

    It warns if they seem to be for another scale. ``data_format`` is found from the field; ``to_rgb`` first reverses
    the channels.

    >>> Normalize(mean=0.5, std=0.5)([[0.0, 1.0]]).tolist()
    [[-1.0, 1.0]]
    """

    mean: Any = 0.0
    std: Any = 1.0
    data_format: str | None = None
    to_rgb: bool = False

    roles = ("image",)

    def __post_init__(self) -> None:
        if self.data_format is not None:
            require_choice("data_format", self.data_format, ("CHW", "HWC"))
        settle(self, mean=numbers_of("mean", self.mean), std=numbers_of("std", self.std))
        if min(self.std) <= 0:
            raise DataError(f"std must be above 0, not {min(self.std):g}.")

    def apply(self, operands: Sequence[Operand], draws: Draws) -> list[Values]:
        results = []
        for operand in operands:
            values, spec = operand.values, operand.spec
            if isinstance(values, np.ndarray):
                known = self._constants.get((values.shape[1:], values.dtype, spec.layout))
                if known is not None:
                    results.append(self._scale(values, known))
                    continue
            results.append(by_stacks(partial(self._normalize, spec), operand, draws))
        return results

    def advance(self, tracks: Sequence[Track], draws: Draws) -> None:
        for track in tracks:
            normalize = self._of_bytes if track.is_bytes_for_floats else self._normalize
            operand = track.now()
            track.set(by_stacks(partial(normalize, operand.spec), operand, draws), is_final=True)

    def output_spec(self, spec: Spec) -> Spec:
        return replace(spec, dtype="float32")

    def _normalize(self, spec: Spec, stack: NDArray[Any], draws: Draws) -> Values:
        if len(self._constants) > _MOST_KINDS:
            self._constants.clear()
        constants = self._constants_for(Pictures.of(stack[:1], spec, self.data_format))
        self._constants[stack.shape[1:], stack.dtype, spec.layout] = constants
        return self._scale(stack, constants)

    def _of_bytes(self, spec: Spec, stack: NDArray[Any], draws: Draws) -> Values:
        """Return what would come of the floats that these bytes stand for, without making those."""
        example = Pictures.of(stack[:1] / np.float32(255), spec, self.data_format)
        mean, std, channel_axis, may_be_off_scale = self._constants_for(example)
        if may_be_off_scale:
            self._warn_of_scale(stack.max(keepdims=True) / np.float32(255))
        pixels = np.flip(stack, channel_axis) if self.to_rgb and channel_axis else stack
        result, factor, shift = np.empty(stack.shape, np.float32), 1 / (std * np.float32(255)), mean / std
        count = _PIECE_VALUES // stack[0].size + 1
        for start in range(0, len(stack), count):
            piece = result[start : start + count]
            piece[:] = pixels[start : start + count]
            piece *= factor
            piece -= shift
        return result

    def _scale(self, stack: NDArray[Any], constants: _Constants) -> Values:
        mean, std, channel_axis, may_be_off_scale = constants
        if may_be_off_scale and len(stack):
            self._warn_of_scale(stack)
        pixels = np.flip(stack, channel_axis) if self.to_rgb and channel_axis else stack
        pixels = pixels if pixels.flags.carray and pixels.dtype == _FLOAT32 else pixels.astype(np.float32, order="C")
        pixels -= mean
        pixels /= std
        return pixels

    @cached_property
    def _constants(self) -> dict[Any, _Constants]:
        """All but the arithmetic, for each kind of picture, since Paddle's own loader comes with one at a time."""
        return {}

    def _constants_for(self, pictures: Pictures) -> _Constants:
        constants = []
        for name, values in (("mean", self.mean), ("std", self.std)):
            flat = pictures.per_channel(name, values).astype(np.float32).ravel()
            if len(set(values)) == 1:
                constants.append(flat[:1].reshape(()))
            else:  # numpy is slow on an inner axis of three, so that is made a whole row.
                is_last = pictures.layout == "HWC"
                constants.append(np.tile(flat, (pictures.size[1], 1)) if is_last else flat[:, None, None])
        largest, dtype = max(*self.mean, *self.std), pictures.pixels.dtype
        may_be_off_scale = (largest > 2 and dtype.kind == "f") or (largest < 1 and dtype == np.uint8)
        return constants[0], constants[1], {"HW": 0, "CHW": 1, "HWC": 3}[pictures.layout], may_be_off_scale

    def _warn_of_scale(self, stack: NDArray[Any]) -> None:
        if runs_to_one(stack):
            problem = "are for 0..255, but the images run from 0 to 1. Divide them by 255"
        elif stack.dtype == np.uint8 and stack.max() > 1:
            problem = "are for 0 to 1, but the images are uint8, 0..255. Multiply them by 255"
        else:
            return
        warnings.warn(f"Normalize's mean {list(self.mean)} and std {list(self.std)} {problem}.", stacklevel=2)
