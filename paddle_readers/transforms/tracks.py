"""One field of pictures on its way through a chain of transforms."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from paddle_readers.decoders.casting import to_array
from paddle_readers.decoders.pixels import PixelDecoder
from paddle_readers.errors import DataError, blame
from paddle_readers.formats.columns import Values
from paddle_readers.randomness import Draws, Indices
from paddle_readers.schema import Spec
from paddle_readers.transforms.base import Operand, are_alike, by_stacks
from paddle_readers.transforms.moves import FillingMove, Move, Pairs, Scale
from paddle_readers.transforms.pictures import Pictures, size_of_picture
from paddle_readers.transforms.shapes import Shapes

T = TypeVar("T")


class Track:
    """The values of a field, and the moves that they have yet to make.

    With ``is_compact``, the values are still in their decoder's compact form: uint8 pixels, class numbers in the place
    of a one-hot mask, or photos that have not been decoded. They stay so for as long as the transforms allow.
    ``shapes`` are the boxes and the like that go along with each move.
    """

    def __init__(self, operand: Operand, ids: Indices, *, is_compact: bool = False) -> None:
        decoder: PixelDecoder | None = operand.spec.history.decoder if is_compact else None
        self.name, self.role = operand.name, operand.role
        self._final_spec, self._values, self._ids, self._decoder = operand.spec, operand.values, ids, decoder
        self.shapes: Shapes | None = None
        self._moves: list[Move] = []
        self._is_unread = decoder is not None

    @property
    def is_bytes_for_floats(self) -> bool:
        """Whether the pixels run from 0 to 255 for now, and are to run from 0 to 1."""
        return self._decoder is not None and self.role == "image" and self._decoder.output_spec().dtype != "uint8"

    @property
    def sizes(self) -> Pairs:
        """The height and width that each sample has after its moves."""
        if self._moves:
            return self._moves[-1].sizes
        values, spec = self._values, self._operand.spec
        if isinstance(values, np.ndarray) and len(values):
            return np.tile(self._blaming(0, size_of_picture, values.shape[1:], spec), (len(values), 1))
        shapes = [self._blaming(row, _shape_of, value) for row, value in enumerate(values)]
        sizes = [self._blaming(row, size_of_picture, shape, spec) for row, shape in enumerate(shapes)]
        return np.array(sizes, np.int64).reshape(-1, 2)

    def move(self, moves: Sequence[Move]) -> None:
        if self.shapes is not None:
            self.shapes.follow(moves, self.sizes)
        for move in moves:
            if isinstance(move, FillingMove) and any(move.fill) and self.is_bytes_for_floats:
                levels = np.multiply(move.fill, 255)
                if np.allclose(levels, levels.round().clip(0, 255), rtol=0, atol=1e-4):
                    move = replace(move, fill=tuple(levels.round().tolist()))
                else:
                    self.finish()
            self._moves.append(move)

    def now(self) -> Operand:
        """Make the moves, and return the values, compact or not."""
        self._make_moves()
        return self._operand

    def set(self, values: Values, *, is_final: bool = False) -> None:
        """Take other values in the place of those from ``now``, in the same form unless they are final."""
        self._values = values
        if is_final:
            self._decoder = None

    def recolour(self, function: Callable[[Pictures, Draws], Pictures], draws: Draws) -> None:
        """Replace the values by a function of pictures that have one size."""

        operand = self.now()

        def of_stack(stack: NDArray[Any], draws: Draws) -> Values:
            pictures = function(Pictures.of(stack, operand.spec), draws)
            return pictures.restore(pictures.pixels)

        self.set(by_stacks(of_stack, operand, draws))

    def finish(self) -> Values:
        """Return the values as the decoder and the transforms so far would have made them, one after another."""
        self._make_moves()
        if self._decoder is not None:
            self._values, self._decoder = self._decoder.expand_batch(self._values), None
        return self._values

    @property
    def _operand(self) -> Operand:
        spec = self._final_spec if self._decoder is None else replace(self._final_spec, dtype=None, one_hot=None)
        return Operand(self.name, spec, self._values)

    def _make_moves(self) -> None:
        values, moves = self._values, self._moves
        is_list = not isinstance(values, np.ndarray)
        is_due = (is_list and (moves or self._is_unread)) or any(type(move) is Scale for move in moves)
        if self._decoder is not None and self.role == "image" and is_due:
            self._values = self._folded(self.sizes)
        elif moves and len(values):
            self._values = self._moved()
        self._moves, self._is_unread = [], False

    def _moved(self) -> Values:
        """Move the samples as one stack for as long as they have one size, and from there on one at a time."""
        values, spec, moves = self._values, self._operand.spec, list(self._moves)
        if isinstance(values, np.ndarray) or are_alike(values):
            stack = self._blaming(0, Pictures.of, np.asarray(values), spec)
            while moves and (moves[0].sizes == moves[0].sizes[0]).all():
                stack = self._blaming(0, _after, stack, moves.pop(0))
            if not moves:
                return stack.restore(stack.pixels)
            singles = [replace(stack, pixels=stack.pixels[row : row + 1]) for row in range(len(values))]
        else:
            singles = [self._blaming(row, _single, value, spec) for row, value in enumerate(values)]
        results = []
        for row, single in enumerate(singles):
            for move in moves:
                single = self._blaming(row, _after, single, move[row : row + 1])
            results.append(single.restore(single.pixels)[0])
        return np.stack(results) if are_alike(results) else results

    def _folded(self, sizes: Pairs) -> Values:
        from paddle_readers.transforms.folding import fold  # Brings OpenCV and Pillow.

        layout = self._final_spec.layout or "CHW"
        channels = [value.shape[0 if layout == "CHW" else 2] for value in self._values]
        shapes = [
            (c, h, w) if layout == "CHW" else (h, w, c) for c, (h, w) in zip(channels, sizes.tolist(), strict=True)
        ]
        is_stack = len(set(shapes)) == 1
        targets = np.empty((len(shapes), *shapes[0]), np.uint8) if is_stack else [np.empty(s, np.uint8) for s in shapes]
        for row, source in enumerate(self._values):
            self._blaming(row, fold, source, layout, self._moves, row, targets[row])
        return targets

    def _blaming(self, row: int, function: Callable[..., T], *arguments: Any) -> T:
        try:
            return function(*arguments)
        except DataError as cause:
            raise blame(cause, self._ids[row].item(), self.name)  # noqa: B904 (blame sets the cause)


def _after(pictures: Pictures, move: Move) -> Pictures:
    return replace(pictures, pixels=move.apply(pictures))


def _single(value: Any, spec: Spec) -> Pictures:
    return Pictures.of(to_array(value)[None], spec)


def _shape_of(value: Any) -> tuple[int, ...]:
    return tuple(value.shape) if hasattr(value, "shape") else to_array(value).shape
