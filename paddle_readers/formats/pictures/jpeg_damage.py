"""What libjpeg finds wrong in a JPEG. Other decoders print that without a name, or keep it to themselves."""

from __future__ import annotations

import re

import simplejpeg

from paddle_readers.errors import FormatError
from paddle_readers.formats.pictures.jpeg import bare_jpeg

# After each of these, libjpeg makes up some of the pixels or gives up.
_LOSSES = re.compile("premature end|bad huffman code|bad arithmetic code|instead of rst|bogus|was not defined", re.I)


def require_whole_jpeg(data: bytes, name: str | None) -> None:
    """Refuse a JPEG that has lost some of its pixels."""
    if _LOSSES.search(complaint := _complaint(data)):
        raise FormatError(
            f"the image is damaged or cut short ({complaint}). Copy or download it again, or leave it out.", name
        )


def has_unused_bytes(data: bytes) -> bool:
    """Tell whether a JPEG has bytes among its pixels that decoding leaves over: a camera's padding, or damage."""
    return "extraneous bytes" in _complaint(data)


def _complaint(data: bytes) -> str:
    """libjpeg tells only its first complaint, so those about the header are forestalled."""
    try:
        if (bare := bare_jpeg(data)) is not None:
            simplejpeg.decode_jpeg(bare, "GRAY", min_height=1, min_width=1, strict=True)
    except ValueError as error:
        return str(error)
    return ""
