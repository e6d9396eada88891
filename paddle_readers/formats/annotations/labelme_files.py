"""The JSON files of LabelMe, one for each picture."""

from __future__ import annotations

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.annotations.json_values import parse_json
from paddle_readers.formats.annotations.labelme_shapes import Shape, label_of
from paddle_readers.formats.annotations.pooling import read_alike
from paddle_readers.formats.picture_lists.ids import portable
from paddle_readers.formats.storage import Location, Member, Root, StoredFile, Url, location_of, read_small

MAX_FILE_BYTES = 128 << 20


@dataclass(frozen=True)
class Drawing:
    """What one file says, without its embedded picture. ``fault`` is the reason why it is a bad sample."""

    encoding: str = "utf-8"
    image_path: str = ""
    has_picture: bool = False
    size: tuple[int, int] | None = None
    shapes: Sequence[Shape] = ()
    fault: str | None = None
    is_parsed: bool = True


@dataclass(frozen=True)
class EmbeddedPicture(StoredFile):
    """The ``imageData`` of a file, which is read again whenever it is needed."""

    file: str | Url | Member
    encoding: str

    def __str__(self) -> str:
        return str(self.file)

    @property
    def container(self) -> Location:
        return self.file.container if isinstance(self.file, Member) else location_of(self.file)

    def read_bytes(self) -> bytes:
        data = _bytes_of(self.file)
        try:
            return base64.b64decode(_document(data, self.encoding)["imageData"].rpartition(",")[2])
        except (ValueError, LookupError, TypeError, AttributeError):
            raise FormatError("its imageData is not base64. Put the picture beside the file.", str(self)) from None


def read_drawings(root: Root, names: Sequence[str], encoding: str | None) -> dict[str, Drawing]:
    """Return the drawing in each of some JSON files, but for those that are sound and hold something else."""
    drawings: dict[str, Drawing | None] = {}
    for name, data, found in read_alike(root, names, lambda name: _bytes_of(root.file(name)), lambda _: encoding):
        if isinstance(data, bytes):
            drawings[name] = _drawing(data, found)
        else:
            drawings[name] = Drawing(fault=str(getattr(data, "reason", data)), is_parsed=False)
    return {name: drawing for name in names if (drawing := drawings[name]) is not None}


def _bytes_of(file: str | Url | Member) -> bytes:
    if (data := read_small(file, MAX_FILE_BYTES)) is None:
        reason = f"it is larger than the limit of {MAX_FILE_BYTES >> 20} MiB. Save it without the image data."
        raise FormatError(reason, str(file))
    return data


def _document(data: bytes, encoding: str) -> Any:
    try:
        return parse_json(data.decode(encoding))
    except UnicodeError:
        raise DataError(f"it is not valid {encoding}. Save it as UTF-8, or pass its encoding=.") from None
    except json.JSONDecodeError as error:
        where = f"at line {error.lineno}, column {error.colno}"
        raise DataError(f"it is not valid JSON {where} ({error.msg}). Mend it, or label the picture again.") from None


def _drawing(data: bytes, encoding: str) -> Drawing | None:
    try:
        document = _document(data, encoding)
    except DataError as error:
        return Drawing(fault=str(error), is_parsed=False)
    if not isinstance(document, dict) or not document.keys() & {"shapes", "imagePath"}:
        return None
    path, embedded = document.get("imagePath"), document.get("imageData")
    return Drawing(
        encoding,
        portable(path) if isinstance(path, str) else "",
        isinstance(embedded, str) and bool(embedded),
        _recorded_size(document),
        *_shapes(document.get("shapes")),
    )


def _recorded_size(document: dict[str, Any]) -> tuple[int, int] | None:
    try:
        return int(float(document["imageHeight"])), int(float(document["imageWidth"]))
    except (KeyError, ValueError, TypeError, OverflowError):
        return None


def _shapes(entries: Any) -> tuple[list[Shape], str | None]:
    """Return the sound shapes, whose labels are classes in any case, and what is wrong with the first other one."""
    if not isinstance(entries, list):
        return [], f"its shapes are {entries!r:.60}, not a list. Mend it, or label the picture again."
    shapes, fault = [], None
    for number, entry in enumerate(entries, 1):
        try:
            shapes.append(Shape.parse(entry))
        except DataError as error:
            fault = fault or f"shape {shape_id(number, label_of(entry))}: {error}"
    return shapes, fault


def shape_id(number: int, label: str) -> str:
    """Return what messages call a shape, such as ``3 ('cat')``."""
    return f"{number} ({label!r:.40})" if label else str(number)
