"""The size of a picture and the way it is turned, read without decoding its pixels."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from paddle_readers.formats.pictures.decoding import UNTURNED, Jpeg, Turn, open_picture, png_size_and_turn
from paddle_readers.formats.storage import read_contents


class Frame(NamedTuple):
    """``size`` is the height and width of the upright picture, and ``turn`` is what its EXIF data asks for."""

    size: tuple[int, int]
    turn: Turn = UNTURNED

    @property
    def stored_size(self) -> tuple[int, int]:
        return self.size[::-1] if self.turn[0] else self.size

    def turning(self) -> NDArray[np.float64]:
        """Return the matrix from an ``(x, y, 1)`` in the stored pixels to that in the upright picture."""
        swaps, down, along = self.turn
        height, width = self.size
        mirroring = np.array([[along, 0, width * (along < 0)], [0, down, height * (down < 0)], [0, 0, 1]], float)
        return mirroring[:, [1, 0, 2]] if swaps else mirroring


def read_frame(file: Any) -> Frame:
    """Return the frame of the picture in a file, given as its path or its bytes."""
    data, name = read_contents(file)
    if (png := png_size_and_turn(data, name)) is not None:
        return Frame(*png)
    picture = open_picture(data, name)
    return Frame(picture.shape, picture.turn) if isinstance(picture, Jpeg) else Frame(picture.size[::-1])
