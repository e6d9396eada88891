"""The objects in one Pascal VOC file."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import NamedTuple
from xml.etree.ElementTree import Element

from paddle_readers.errors import FormatError
from paddle_readers.formats.annotations.xml_text import parse_xml

Point = tuple[float, float]

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_ROTATED = ("cx", "cy", "w", "h", "angle")


class Drawn(NamedTuple):
    """One object, with its place among those of its file. The outline of a plain box is empty."""

    number: int
    name: str
    corners: tuple[float, ...]
    outline: list[Point]
    is_difficult: bool


class Record(NamedTuple):
    """What one file says. With a ``fault``, ``objects`` are the sound ones, whose names still count as classes."""

    objects: list[Drawn]
    size: tuple[int, int] = (0, 0)
    filename: str = ""
    fault: FormatError | None = None


def parse_record(text: str | FormatError) -> Record:
    """Return what a file says, given its text or the error of reading it."""
    if isinstance(text, FormatError):
        return Record([], fault=text)
    try:
        top = parse_xml(text)
    except FormatError as error:
        return Record([], fault=FormatError(error.reason, line=error.line))
    elements, objects, fault = list(top.iter("object")), [], None
    if not elements and (top.tag != "annotation" or any(tag.tag in ("bndbox", "xmin") for tag in top.iter())):
        fault = FormatError(
            f"this is not Pascal VOC: its <{top.tag:.40}> has no <object>. Convert it, or move it away."
        )
    for number, element in enumerate(elements, 1):
        try:
            if (drawn := _object(element, number)) is not None:
                objects.append(drawn)
        except FormatError as error:
            fault = fault or FormatError(f"object {number}: {error.reason}")
    return Record(objects, _size(top.find("size")), _text(top, "filename"), fault)


def _object(element: Element, number: int) -> Drawn | None:
    name = _text(element, "name")
    if _is_set(element, "deleted") or (not name and _is_blank(element)):  # Some tools write a blank one for none.
        return None
    if not name:
        raise FormatError("it has no <name>. Give it one, or delete it.")
    if "\ufffd" in name:
        raise FormatError(f"its name {name!r:.60} is garbled. Save the file as UTF-8, or pass its encoding=.")
    # The boxes of an object's <part>s, such as a person's hands, lie one level deeper.
    boxes = [box for box in element.findall("bndbox") if not _is_blank(box)]
    if len(boxes) > 1:
        raise FormatError(f"it has {len(boxes)} <bndbox> tags. Give each an <object> of its own.")
    outline = _outline(element)
    if boxes and boxes[0].find("xmin") is None and len(points := _points(boxes[0])) > 2:
        boxes, outline = [], points
    if boxes:
        corners = _numbers(boxes[0], _CORNERS)
    elif outline:
        xs, ys = zip(*outline, strict=True)
        corners = min(xs), min(ys), max(xs), max(ys)
    else:
        raise FormatError("it has no <bndbox>, <robndbox> or <polygon>. Give it one, or delete it.")
    return Drawn(number, name, corners, outline if len(outline) > 2 else [], _is_set(element, "difficult"))


def _outline(element: Element) -> list[Point]:
    if (rotated := element.find("robndbox")) is not None and rotated.find("cx") is not None:
        x, y, width, height, angle = _numbers(rotated, _ROTATED)
        if abs(angle) > 2 * math.pi + 0.01:
            raise FormatError(f"its <angle> is {angle:g}, but must be in radians. Multiply degrees by π/180.")
        cos, sin = math.cos(angle), math.sin(angle)  # roLabelImg turns clockwise as seen.
        offsets = ((across * width / 2, down * height / 2) for across, down in ((-1, -1), (1, -1), (1, 1), (-1, 1)))
        return [(x + cos * across - sin * down, y + sin * across + cos * down) for across, down in offsets]
    shape = element.find("polygon") if rotated is None else rotated
    return [] if shape is None else _points(shape)


def _points(shape: Element) -> list[Point]:
    """Return the points of ``<x1><y1><x2>...``, of ``<x_left_top><y_left_top>...`` or of ``<pt><x><y></pt>...``."""
    points = []
    for parent in (shape, *(child for child in shape if len(child))):
        tags = {child.tag: child for child in parent}
        for tag in tags:
            if tag.startswith("x") and tag not in _CORNERS:
                other = f"y{tag[1:]}"
                points.append((_number(parent, tag, tags[tag]), _number(parent, other, tags.get(other))))
    return points


def _numbers(parent: Element, tags: Iterable[str]) -> tuple[float, ...]:
    return tuple([_number(parent, tag, parent.find(tag)) for tag in tags])


def _number(parent: Element, tag: str, element: Element | None) -> float:
    text = "" if element is None else element.text or ""
    try:
        if math.isfinite(number := float(text)):
            return number
    except ValueError:
        pass
    found = f"is {text.strip()!r:.40}, which is not a number" if text.strip() else "is missing or empty"
    raise FormatError(f"the <{tag:.40}> of its <{parent.tag:.40}> {found}. Mend it, or delete the object.")


def _size(size: Element | None) -> tuple[int, int]:
    """Return the recorded height and width, or zeros. Only the picture itself decides, so a bad one is no fault."""
    try:
        height, width = (0, 0) if size is None else map(round, _numbers(size, ("height", "width")))
    except FormatError:
        return 0, 0
    return (height, width) if 0 < height < 1 << 31 and 0 < width < 1 << 31 else (0, 0)


def _text(parent: Element, tag: str) -> str:
    return (parent.findtext(tag) or "").strip()


def _is_set(parent: Element, tag: str) -> bool:
    return _text(parent, tag).lower() in ("1", "1.0", "true", "yes")


def _is_blank(element: Element) -> bool:
    return not any((tag.text or "").strip() or tag.attrib for tag in element.iter())
