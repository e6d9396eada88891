"""Telling the format of one annotation file from its start."""

from __future__ import annotations

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from paddle_readers.errors import DataError, StrPath
from paddle_readers.formats.annotations.ocr_lists import are_regions
from paddle_readers.formats.inflating import open_bytes
from paddle_readers.formats.picture_lists.ids import is_image_name
from paddle_readers.formats.picture_lists.lines import split_entry
from paddle_readers.formats.storage import Location, Root, home_of, locate, passing_over, plain_suffix
from paddle_readers.formats.text.encodings import encoding_of
from paddle_readers.formats.text.lines import split_lines

START_BYTES = 64 << 10

_JSON_TOKEN = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"?\s*(:?)|[][{}]')
_XML_ROOT = re.compile(r"<annotation[\s/>]|<bndbox>", re.IGNORECASE)
_YOLO_ROW = re.compile(r"\s*\d+(?:\.0*)?(?:[\s,]+-?(?:[01](?:\.\d*)?|\.\d+|\d(?:\.\d+)?e-\d+)(?![\d.])){4}", re.I)
_YAML_NAMES = re.compile(r"""^[ {]*["']?(?:names|nc)["']? *:""", re.MULTILINE)
_BEFORE_REGIONS = re.compile(r'(.{1,1000}?)\s("?\[\s*\{.{0,4000})')
_FEWEST_TEXTS = 8


@dataclass(frozen=True)
class Sign:
    """The name of the dataset that reads some data, and the paths to give it."""

    kind: str
    paths: tuple[Location, ...]

    @property
    def is_annotated(self) -> bool:
        return self.kind not in ("records", "arrays", "other")

    def __str__(self) -> str:
        return f"pr.{self.kind}({', '.join(repr(str(path)) for path in self.paths)})"


def sign_of_file(path: StrPath) -> Sign | None:
    """Return the sign of a file, which may be in an archive."""
    full = locate(path)[0]
    kind = kind_of_file(home_of(full), full.name)
    return None if kind is None else Sign(kind, (full,))


def kind_of_file(root: Root, name: str) -> str | None:
    """Return the dataset that takes a file, or ``"records"``, ``"arrays"`` or ``"other"`` for other JSON."""
    suffix = plain_suffix(Path(name))
    if is_image_name(name) or suffix in (".csv", ".jsonl"):
        return None
    text = start_of(root, name)
    if suffix == ".json":
        return _kind_of_json(text) if text else None
    if suffix == ".xml":
        return "VOC" if _XML_ROOT.search(text) else None
    if suffix in (".yaml", ".yml"):
        return "YOLO" if _YAML_NAMES.search(text) else None
    lines = [line.strip() for line in split_lines(text) if line.strip()]
    if lines and "imagesets" in (part.lower() for part in (root.path / name).parts[-3:-1]):
        return "VOC"
    return _kind_of_list(lines[:-1] if len(lines) > _FEWEST_TEXTS else lines, name)  # The last may be cut short.


def has_yolo_rows(text: str) -> bool:
    """Tell whether a text starts with a class number and shares of a picture's sides.

    >>> has_yolo_rows("3 0.5 0.5 1 1e-05"), has_yolo_rows("3 120 40 160 90")
    (True, False)
    """
    return _YOLO_ROW.match(text) is not None


def start_of(root: Root, name: str) -> str:
    """Return the first of a file's text, in which only ASCII is sure to be right; or nothing, if it cannot be read."""
    data = b""
    # Whichever dataset opens it will say why it cannot be read.
    with passing_over(OSError, DataError), open_bytes(root.path / name, [(0, START_BYTES)]) as content:
        data = content.read(START_BYTES)
    return data.decode(encoding_of(data), "replace").lstrip("\ufeff")


def _kind_of_json(text: str) -> str:
    text = text.lstrip()
    if text.startswith("["):
        return {"{": "records", "[": "arrays"}.get(text[1:].lstrip()[:1], "other")
    if not text.startswith("{"):
        return "other"
    keys, depth = set(), 0
    for token in _JSON_TOKEN.finditer(text):
        depth += (token[0] in "[{") - (token[0] in "]}")
        if depth == 1 and token[2]:
            keys.add(token[1])
        if depth == 0:
            if text[token.end() :].lstrip().startswith("{"):
                return "records"
            break
    if keys & {"shapes", "imagePath", "imageData"}:
        return "LabelMe"
    # Any one of COCO's lists may be longer than what is read.
    lists = keys & {"images", "annotations", "categories"}
    return "COCO" if len(lists) > 1 or (depth and (lists or "licenses" in keys)) else "other"


def _kind_of_list(lines: Sequence[str], name: str) -> str | None:
    regions = (_BEFORE_REGIONS.match(line) for line in lines)
    if any(found and is_image_name(found[1].strip(' "')) and are_regions(found[2]) for found in regions):
        return "OCRDetection"
    entries = [entry for entry in map(split_entry, lines[:200]) if entry and is_image_name(entry[0])]
    if 2 * sum(target.lower().endswith(".xml") for _, target in entries) > len(lines[:200]):
        return "VOC"
    cells = [[cell.strip(' "') for cell in line.split("\t")] for line in lines]
    texts = [row[1] for row in cells if len(row) == 2 and is_image_name(row[0]) and not is_image_name(row[1])]
    return "OCRRecognition" if 2 * len(texts) > len(lines) and _are_texts(texts, name) else None


def _are_texts(labels: Sequence[str], name: str) -> bool:
    """Tell transcriptions from classes, which come again and again, or are numbers that are all spelled one way."""
    different = set(labels)
    if Path(name).name.lower().startswith("rec_gt"):
        return True
    if any(label.endswith((".npy", ".npz")) for label in different):
        return False
    if all(re.fullmatch(r"[-\d.,; ]+", label) for label in different):
        digits = {label for label in different if label.isdigit()}
        return len({label.lstrip("0") for label in digits}) < len(digits) or any(len(label) > 6 for label in digits)
    return len(labels) >= _FEWEST_TEXTS and len(different) > 0.8 * len(labels)
