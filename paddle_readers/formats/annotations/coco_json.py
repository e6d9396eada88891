"""The text of a COCO file, as its three lists. Annotations stay unparsed, since their polygons are most of the file."""

from __future__ import annotations

import codecs
import re
from typing import Any

import msgspec

from paddle_readers.errors import FormatError
from paddle_readers.formats.inflating import inflate
from paddle_readers.formats.storage import Location
from paddle_readers.formats.text.encodings import announced_encoding

Id = int | float | str | None

_PIECE_BYTES = 1 << 20

_LAYOUT = 'A COCO file is {"images": [...], "annotations": [...], "categories": [...]}.'
_TEXT_OR_CONSTANT = re.compile(rb'("[^"\\]*(?:\\.[^"\\]*)*(?:"|\Z))|NaN|-?Infinity', re.DOTALL)


class Picture(msgspec.Struct, gc=False):
    id: Id = None
    file_name: Any = None
    filename: Any = None
    coco_url: Any = None
    height: Any = None
    width: Any = None


class Category(msgspec.Struct):
    id: Id = None
    name: Id = None
    keypoints: Any = None


class COCOFile(msgspec.Struct):
    images: list[Picture] | None = None
    annotations: list[msgspec.Raw] | None = None
    categories: list[Category] | None = None


def read_document(path: Location, encoding: str | None) -> COCOFile:
    """Return a file's lists, or say what the file is instead."""
    text = _as_utf8(path, encoding)
    try:
        document = _decoded(text, path)
    except RecursionError:
        raise FormatError(f"its JSON is nested too deeply. {_LAYOUT}", path) from None
    if document.images is None:
        keys = list(msgspec.json.decode(text, type=dict[str, msgspec.Raw]))
        if "shapes" in keys:
            raise FormatError("this is one of LabelMe's files. Pass its folder to pr.LabelMe.", path)
        raise FormatError(f'it has no list of "images"; its keys are {keys!r:.200}. {_LAYOUT}', path)
    return document


def _decoded(text: bytearray, path: Location) -> COCOFile:
    if not re.match(rb"\s*\{", text):
        raise FormatError(_what_else(bytes(text[:_PIECE_BYTES]).lstrip()), path)
    try:
        return msgspec.json.decode(text, type=COCOFile)
    except msgspec.ValidationError as error:
        raise FormatError(f"it is not laid out as COCO ({error}). {_LAYOUT}", path) from None
    except msgspec.DecodeError as error:
        if (byte := re.search(r"\(byte (\d+)\)", str(error))) is None:
            reason = "the JSON is cut short" if "truncated" in str(error) else f"the JSON is damaged ({error})"
            raise FormatError(f"{reason}. Download or copy the file again.", path) from None
        place, problem = int(byte[1]), str(error).removeprefix("JSON is malformed: ").replace(f" {byte[0]}", "")
    # Python's json module writes these, although JSON has no such numbers.
    if re.search(rb"NaN|Infinity", text[max(place - 2, 0) : place + 9]):
        mended = _TEXT_OR_CONSTANT.sub(lambda found: found[1] or b"null", text)
        if mended != text:
            text[:] = mended
            return _decoded(text, path)
    near = text[max(place - 30, 0) : place + 30].decode(errors="replace")
    reason = f"the JSON is damaged near {near!r}: {problem}. Mend it, or write the file again."
    raise FormatError(reason, path, text.count(b"\n", 0, place) + 1)


def _what_else(start: bytes) -> str:
    if not start:
        return "the file is empty. Download or copy it again."
    if not start.startswith(b"["):
        return f"this is not JSON: it starts with {start[:40]!r}. {_LAYOUT}"
    if b'"image_id"' in start and b'"score"' in start:
        return (
            "this is a list of a model's results, which names no pictures or classes. "
            "Pass the annotation file that it is scored against."
        )
    return f"this is a JSON array. {_LAYOUT}"


def _as_utf8(path: Location, encoding: str | None) -> bytearray:
    """``TextFile`` reads by lines, and a COCO file may be one line of gigabytes."""
    text = bytearray()
    for piece in inflate(path, _PIECE_BYTES):
        text += piece
    encoding = encoding or announced_encoding(text, path)
    if text.isascii() and encoding == "utf-8":
        return text
    pieces = (bytes(text[start : start + _PIECE_BYTES]) for start in range(0, len(text), _PIECE_BYTES))
    recoded = bytearray()
    try:
        for part in codecs.iterdecode(pieces, encoding):
            recoded += part.encode() if recoded else part.removeprefix("\ufeff").encode()
    except UnicodeError as error:
        reason = f"it is not valid {encoding} ({error}). Mend it, or pass the file's encoding= (such as 'gbk')."
        raise FormatError(reason, path) from None
    return recoded
