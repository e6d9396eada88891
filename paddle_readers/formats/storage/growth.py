"""How much a compressed file or member may grow when it is unpacked."""

from __future__ import annotations

from paddle_readers.errors import FormatError

_HARMLESS_BYTES, _MOST_GROWTH = 256 << 20, 250


def require_plausible(inflated: int, stored: int, name: object) -> None:
    """Refuse a small file that would fill the memory. Real data of such a size does not shrink so much."""
    if inflated > (limit := most_inflated(stored)):
        raise FormatError(
            f"its {stored:,} bytes would inflate to {inflated:,} or more, past the limit of {limit:,} for "
            "a file of that size. If it is the right file, store it uncompressed.",
            None if name is None else str(name),
        )


def most_inflated(stored: int) -> int:
    """Return the limit for a file of ``stored`` bytes."""
    return max(_HARMLESS_BYTES, _MOST_GROWTH * stored)
