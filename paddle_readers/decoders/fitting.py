"""Whether a mask can be that of a picture, by the sizes that the two have before they are resized."""

from __future__ import annotations

from enum import IntEnum
from functools import lru_cache

from paddle_readers.decoders.pixels import Extent, Size

_SLACK = 0.01  # Of the proportions, besides a pixel of rounding.


class Misfit(IntEnum):
    """From the mildest to the worst."""

    NONE = 0
    MAYBE_UNTURNED = 1
    STRETCHED = 2
    SIDEWAYS = 3


@lru_cache(maxsize=4096)
def misfit(picture: Extent, mask: Extent, size: Size | None) -> Misfit:
    """Compare two sources. A mask that has its decoder's ``size`` already may have been stretched to it beforehand.

    >>> misfit((20, 40, 1), (10, 20, 1), None).name, misfit((20, 40, 1), (40, 20, 1), None).name
    ('NONE', 'SIDEWAYS')
    """
    upright, sideways, own = picture[:2], picture[1::-1], mask[:2]
    is_turned = picture[2] not in (1, mask[2])
    may_be_unturned = is_turned and _are_alike(sideways if picture[2] > 4 else upright, own)
    if _are_alike(upright, own):
        return Misfit.MAYBE_UNTURNED if may_be_unturned else Misfit.NONE
    if may_be_unturned or own == sideways:
        return Misfit.SIDEWAYS
    return Misfit.NONE if own == size else Misfit.STRETCHED


def describe_misfit(kind: Misfit, picture: Extent, mask: Extent) -> str:
    """Say what is wrong with a mask, and how to mend it."""
    if kind is Misfit.MAYBE_UNTURNED:
        return (
            "its picture is turned or mirrored by EXIF data that the mask lacks. That is right if the mask was drawn "
            "on the upright picture; if it was drawn on the stored pixels, remove the picture's EXIF orientation."
        )
    sizes = f"it is {mask[1]}×{mask[0]} pixels, but its picture is {picture[1]}×{picture[0]}"
    if kind is Misfit.STRETCHED:
        return (
            f"{sizes}, which are other proportions. Unless it was stretched on purpose, pair it with the right picture."
        )
    if picture[2] > 4:
        return (
            f"{sizes} once it is turned by its EXIF data. Turn the mask too, or remove the picture's EXIF orientation."
        )
    return f"{sizes}, so one of them lies on its side. Turn it, or swap the height and width that it was made with."


def _are_alike(one: tuple[int, ...], other: tuple[int, ...]) -> bool:
    crosswise = one[0] * other[1], one[1] * other[0]
    return abs(crosswise[0] - crosswise[1]) < max(*one, *other) + _SLACK * max(crosswise)
