"""The guard against giving a CHW image to a ``paddle.vision`` transform that expects HWC."""

from __future__ import annotations

import functools
from typing import Any

from paddle_readers.errors import DataError


def refuse_hwc_transform(function: Any, field: str) -> None:
    """Raise if ``function`` would take the channels of a CHW field for its rows."""
    if (culprit := _first_hwc_transform(function)) is not None:
        name = getattr(culprit, "__name__", type(culprit).__name__)
        raise DataError(
            f"paddle.vision's {name} expects HWC, and would garble the CHW field {field!r}. Decode it with "
            'Image(layout="HWC", dtype="uint8"), or use ds.transform with pr.transforms.'
        )


def _first_hwc_transform(function: Any) -> Any:
    keywords = function.keywords if isinstance(function, functools.partial) else {}
    function = getattr(function, "func", function)
    if not _is_from_paddle_vision(function) or _moves_channels_last(function):
        return None
    if hasattr(function, "transforms"):  # Compose
        for part in function.transforms:
            if not _is_from_paddle_vision(part) or _moves_channels_last(part):
                return None  # From here on, the layout may be the right one.
            if (culprit := _first_hwc_transform(part)) is not None:
                return culprit
        return None
    name = getattr(function, "__name__", type(function).__name__)
    if name.lower() == "normalize" and keywords.get("data_format", getattr(function, "data_format", "CHW")) == "CHW":
        return None
    return function


def _is_from_paddle_vision(function: Any) -> bool:
    return str(getattr(function, "__module__", "")).startswith("paddle.vision.transforms")


def _moves_channels_last(function: Any) -> bool:
    return tuple(getattr(function, "order", ())) == (1, 2, 0)
