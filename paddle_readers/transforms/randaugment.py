"""RandAugment (Cubuk, Zoph, Shlens and Le, 2020)."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import KEYED, THREADED
from paddle_readers.errors import DataError, whole_number
from paddle_readers.randomness import Draws
from paddle_readers.transforms.affine import about, centres, settle_warp, shears, turns
from paddle_readers.transforms.base import settle
from paddle_readers.transforms.chain import Geometric
from paddle_readers.transforms.color import white_of
from paddle_readers.transforms.moves import Move, Pairs, Warp
from paddle_readers.transforms.pictures import Pictures, to_dtype
from paddle_readers.transforms.tracks import Track

_MOVING = ("shear x", "shear y", "shift x", "shift y", "turn")
_ENHANCING = ("Brightness", "Color", "Contrast", "Sharpness")
OPERATIONS = (*_MOVING, *_ENHANCING, "posterize", "solarize", "autocontrast", "equalize", "identity")
# At full magnitude:
_SHEAR, _SHIFT, _DEGREES, _ENHANCEMENT, _LOST_BITS = 0.3, 150 / 331, 30, 0.9, 4


@dataclass(frozen=True)
class RandAugment(Geometric, cost=THREADED | KEYED):
    """Applies ``num_ops`` of 14 operations, drawn for each sample, at a ``magnitude`` below ``num_magnitude_bins``.

    They shear, shift, turn, change brightness, colour, contrast or sharpness, posterise, solarise, stretch or equalise
    the levels, or do nothing. Masks and joints move along. It goes before ``Normalize``.

    >>> RandAugment()(np.zeros((3, 32, 32), np.float32)).shape
    (3, 32, 32)
    """

    num_ops: int = 2
    magnitude: int = 9
    num_magnitude_bins: int = 31
    interpolation: str = "nearest"
    fill: Any = 0

    def __post_init__(self) -> None:
        settle_warp(self, self.interpolation, self.fill)
        bins = whole_number("num_magnitude_bins", self.num_magnitude_bins, 2)
        if whole_number("magnitude", self.magnitude, 0) >= bins:
            raise DataError(f"magnitude must be below num_magnitude_bins, which is {bins}; got {self.magnitude}.")
        settle(self, num_ops=whole_number("num_ops", self.num_ops, 0))

    def advance(self, tracks: Sequence[Track], draws: Draws) -> None:
        for turn in range(self.num_ops):
            super().advance(tracks, draws.fork(turn))
            for track in tracks:
                if track.role == "image":
                    track.recolour(self._recolour, draws.fork(turn))

    def moves(self, sizes: Pairs, draws: Draws) -> list[Move]:
        operations, amounts = self._drawn(draws)
        shear_x, shear_y, shift_x, shift_y, turn = (amounts * (operations == place) for place in range(len(_MOVING)))
        linear = turns(np.radians(turn * _DEGREES)) @ shears(shear_x * _SHEAR, shear_y * _SHEAR)
        shifts = np.trunc(np.stack([shift_x, shift_y], axis=1) * _SHIFT * sizes[:, ::-1])
        return [Warp(sizes, self.fill, about(linear, centres(sizes), centres(sizes) + shifts), self.interpolation)]

    def _drawn(self, draws: Draws) -> tuple[NDArray[np.int64], NDArray[np.float64]]:
        """Return each sample's place in ``OPERATIONS``, and its amount, from -1 to 1."""
        choices, signs = draws.uniform(2).T
        strength = self.magnitude / (self.num_magnitude_bins - 1)
        return (choices * len(OPERATIONS)).astype(np.int64), np.where(signs < 0.5, -strength, strength)

    def _recolour(self, pictures: Pictures, draws: Draws) -> Pictures:
        import PIL.Image

        white, (operations, amounts) = white_of(pictures, "RandAugment"), self._drawn(draws)
        for row in np.flatnonzero((operations >= len(_MOVING)) & (operations < len(OPERATIONS) - 1)).tolist():
            channels = np.moveaxis(pictures.pixels[row], 0, 2).reshape(*pictures.size, -1)[:, :, :3]  # A view.
            levels = channels if white == 255 else to_dtype(channels * 255, np.dtype(np.uint8))
            bands = [PIL.Image.fromarray(np.ascontiguousarray(levels[:, :, at])) for at in range(levels.shape[2])]
            image = _changed(PIL.Image.merge("RGB" if len(bands) == 3 else "L", bands), operations[row], amounts[row])
            for at, band in enumerate(map(np.asarray, image.split())):
                channels[:, :, at] = band if white == 255 else band / np.float32(255)
        return pictures


def _changed(image: Any, operation: int, amount: float) -> Any:
    from PIL import ImageEnhance, ImageOps

    if (name := OPERATIONS[operation]) in _ENHANCING:
        return getattr(ImageEnhance, name)(image).enhance(1 + _ENHANCEMENT * amount)
    changes: dict[str, Any] = {
        "posterize": partial(ImageOps.posterize, bits=8 - round(_LOST_BITS * abs(amount))),
        "solarize": partial(ImageOps.solarize, threshold=round(256 * (1 - abs(amount)))),
        "autocontrast": ImageOps.autocontrast,
        "equalize": ImageOps.equalize,
    }
    return changes[name](image)
