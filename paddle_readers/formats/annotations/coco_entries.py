"""One annotation of a COCO file: decoded fast if it is as the format says, and with care if it is not."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import msgspec
import numpy as np

from paddle_readers.errors import DataError
from paddle_readers.formats.annotations.coco_json import Id
from paddle_readers.formats.annotations.coco_outlines import read_outline

_NULL = msgspec.Raw(b"null")
_NO_BOX = (0.0, 0.0, 0.0, 0.0)


class Entry(msgspec.Struct, gc=False):
    bbox: tuple[float, float, float, float]
    id: msgspec.Raw = _NULL
    image_id: Id = None
    category_id: Id = None
    iscrowd: bool | None = None
    ignore: bool | None = None
    segmentation: msgspec.Raw = _NULL
    keypoints: msgspec.Raw = _NULL


_decode_entry = msgspec.json.Decoder(Entry, strict=False).decode  # Not strict, so that "12.5" is a number.
_decode_keys = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def read_entries(texts: Iterable[msgspec.Raw]) -> tuple[list[Entry], dict[int, str]]:
    """Return an entry for each annotation, and by their places, what is wrong with the bad ones."""
    entries: list[Entry] = []
    faults = {}
    for text in texts:
        try:
            entry = _decode_entry(text)
        except ValueError:
            entry = Entry(_NO_BOX)
            try:
                _fill(entry, text)
            except DataError as fault:
                faults[len(entries)] = str(fault)
        entries.append(entry)
    return entries, faults


def parsed(text: Any) -> Any:
    """Return a part of a file whose syntax has been checked."""
    try:
        return msgspec.json.decode(text)
    except (ValueError, RecursionError) as error:
        raise DataError(f"{bytes(text)[:60]!r} cannot be read ({error}). Mend it, or delete it.") from None


def read_points(text: Any) -> Any:
    """Return an annotation's keypoints as rows of x, y and visibility."""
    values = parsed(text)
    try:
        points = np.array(values or [], float).reshape(-1, 3)
    except (ValueError, TypeError, OverflowError):
        reason = f"its keypoints are {values!r:.80}, not x, y and visibility for each point. Mend them."
        raise DataError(reason) from None
    points[(points[:, 2] <= 0) | np.isnan(points).all(axis=1)] = 0
    return points


def _fill(entry: Entry, text: msgspec.Raw) -> None:
    try:
        keys = _decode_keys(text)
    except ValueError:
        raise DataError("it is not a JSON object.") from None
    entry.id, entry.segmentation, entry.keypoints = (
        keys.get(key, _NULL) for key in ("id", "segmentation", "keypoints")
    )
    for key in ("image_id", "category_id"):
        if not isinstance(value := parsed(keys.get(key, _NULL)), Id):
            raise DataError(f"its {key} is {value!r:.60}, not a number or a name. Mend it, or delete it.")
        setattr(entry, key, value)
    entry.iscrowd, entry.ignore = (_flag(key, parsed(keys.get(key, _NULL))) for key in ("iscrowd", "ignore"))
    box = parsed(keys.get("bbox", _NULL))
    entry.bbox = _box_around(entry) if box in (None, [], "") else _box(box)


def _flag(key: str, value: Any) -> bool:
    try:
        return bool(value) and bool(float({"true": 1, "false": 0}.get(str(value).lower(), value)))
    except (ValueError, TypeError, OverflowError):
        raise DataError(f"its {key} is {value!r:.60}, not 0 or 1. Mend it.") from None


def _box(values: Any) -> tuple[float, float, float, float]:
    try:
        x, y, width, height = np.array(values, float).ravel().tolist()
    except (ValueError, TypeError, OverflowError):
        raise DataError(f"its bbox is {values!r:.80}, not [x, y, width, height]. Mend it, or delete it.") from None
    return x, y, width, height


def _box_around(entry: Entry) -> tuple[float, float, float, float]:
    if polygons := read_outline(parsed(entry.segmentation)):
        corners = np.concatenate(polygons)
    else:
        points = read_points(entry.keypoints)
        corners = points[points[:, 2] > 0, :2]
    if len(corners):
        return _box([corners.min(axis=0), np.ptp(corners, axis=0)])
    if entry.iscrowd or entry.ignore:
        return _NO_BOX
    raise DataError("it has no bbox, and no segmentation or keypoints to make one of. Mend it, or delete it.")
