"""A COCO file as flat arrays for the cache. Annotations keep the file's order, and ``order`` groups them by picture."""

from __future__ import annotations

import json
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from paddle_readers.errors import DataError, FormatError
from paddle_readers.formats.annotations.coco_entries import Entry, parsed, read_entries, read_points
from paddle_readers.formats.annotations.coco_json import Category, COCOFile, Id, Picture, read_document
from paddle_readers.formats.cache.entries import Arrays
from paddle_readers.formats.picture_lists.ids import portable
from paddle_readers.formats.storage import Location, stamps_of

_CHUNK = 8192
_UNKNOWN = -1
_OTHER_TASKS = {
    "caption": "it holds COCO's captions, which mark no objects",
    "segments_info": "it holds COCO's panoptic annotations, whose shapes are in PNG files",
}


@dataclass(frozen=True)
class CocoFile:
    """A file's ``path``, the file that is it or holds it, and its encoding if the user gave one."""

    path: Location
    container: Location
    encoding: str | None

    def stamp(self) -> Arrays:
        return {"stamp": np.frombuffer(repr(stamps_of([self.container])).encode(), np.uint8)}

    def object_pieces(self) -> Iterator[Arrays]:
        """Yield all but the outlines and the keypoints. What is not an array goes into ``notes``, as JSON."""
        yield self.stamp()
        yield from _Indexer(self._document(), self.path).pieces()

    def text_pieces(self, key: str) -> Iterator[Arrays]:
        """Yield the unparsed value that each annotation has for a key."""
        yield self.stamp()
        texts = _Texts(key)
        for entries, _ in _chunks(self._document()):
            yield texts.piece([getattr(entry, key) for entry in entries])

    def _document(self) -> COCOFile:
        return read_document(self.path, self.encoding)


def texts_at(arrays: Arrays, name: str, places: Any) -> list[bytes]:
    """Return the texts of some annotations."""
    text = arrays[name].data
    return [bytes(text[start:stop]) for start, stop in arrays[f"{name} spans"][places].tolist()]


class _Texts:
    """Joins texts into one array of bytes, with another of where each starts and stops."""

    def __init__(self, name: str) -> None:
        self._name, self._length = name, 0

    def piece(self, texts: Sequence[Any]) -> Arrays:
        lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        stops, joined = self._length + lengths.cumsum(), np.frombuffer(b"".join(texts), np.uint8)
        self._length += len(joined)
        return {self._name: joined, f"{self._name} spans": np.stack([stops - lengths, stops], axis=1)}


class _Places(dict[Id, int]):
    """The place of each id. One that is not listed as it is written may be listed as a number, or as text."""

    def __init__(self, places: dict[Id, int]) -> None:
        super().__init__(places)
        self._listed = places
        self._loose: dict[Id, int] | None = None

    def __missing__(self, key: Id) -> int:
        if self._loose is None:
            self._loose = {}
            for listed, place in self._listed.items():
                self._loose[_loose(listed)] = _UNKNOWN if _loose(listed) in self._loose else place
        return self.setdefault(key, self._loose.get(_loose(key), _UNKNOWN))


class _Indexer:
    """Finds each annotation's picture and category. ``faults`` holds the first of each row, with its annotation."""

    def __init__(self, document: COCOFile, path: Location) -> None:
        self._document, self._path = document, path
        self._faults: dict[int, tuple[int, str]] = {}
        self._warnings: list[str] = []
        self._names: list[str] = []
        self._sizes: list[tuple[int, int]] = []
        self._rivals: dict[int, list[int]] = {}
        self._rows = self._list_pictures(document.images or [])
        _require_objects(document, path)
        self._categories = document.categories or _implied_categories(document)
        self._kinds, self._muddled = self._list_categories()

    def pieces(self) -> Iterator[Arrays]:
        ids, all_rows, all_kinds = _Texts("id"), [], []
        start, stray, has_targets, lengths = 0, None, False, Counter[int]()
        for entries, faults in _chunks(self._document):
            rows = np.array([self._rows[entry.image_id] for entry in entries], np.int64)
            kinds = np.array([self._kinds[entry.category_id] for entry in entries], np.int32)
            for place in np.flatnonzero((kinds == _UNKNOWN) | np.isin(kinds, list(self._muddled))).tolist():
                faults.setdefault(place, self._category_fault(entries[place].category_id))
            for place, fault in sorted(faults.items()):
                self._faults.setdefault(int(rows[place]), (start + place, fault))
            if stray is None and (rows == _UNKNOWN).any():
                stray = start + int(rows.argmin()), entries[rows.argmin()].image_id
            boxes = np.fromiter(chain.from_iterable([entry.bbox for entry in entries]), float).reshape(-1, 4)
            with np.errstate(invalid="ignore", over="ignore"):  # Reported when the picture is read.
                boxes[:, 2:] += boxes[:, :2]
            left_out = np.array([entry.iscrowd or entry.ignore for entry in entries], bool)
            has_targets |= not left_out.all()
            if lengths.total() < _CHUNK:
                lengths.update(_point_counts(entries))
            yield {"boxes": boxes, "kinds": kinds, "left_out": left_out, **ids.piece([entry.id for entry in entries])}
            all_rows.append(rows)
            all_kinds.append(kinds)
            start += len(entries)
        rows = np.concatenate(all_rows)
        order = np.argsort(rows, kind="stable")
        starts = np.searchsorted(rows[order], np.arange(len(self._names) + 1))
        if stray is not None:
            self._note_strays(int(starts[0]), start, *stray)
        if start and not has_targets:
            self._warnings.append("every annotation has iscrowd or ignore set, so the dataset gives no objects.")
        self._note_rivals(np.diff(starts))
        yield {"order": order, "starts": starts, "sizes": np.array(self._sizes, np.int64)}
        used = np.unique(np.concatenate(all_kinds)).tolist()
        yield {"notes": np.frombuffer(json.dumps(self._notes(used, lengths)).encode(), np.uint8)}

    def _notes(self, used: list[int], lengths: Counter[int]) -> dict[str, Any]:
        names = [one.id if one.name in (None, "") else one.name for one in self._categories]
        uses = Counter(names[kind] for kind in used if kind != _UNKNOWN)
        for name in [name for name, count in uses.items() if count > 1][:1]:
            self._warnings.append(f"several categories are named {name!r:.60}, and are read as one class.")
        return {
            "pictures": self._names,
            "categories": names,
            "point_names": [one.keypoints if isinstance(one.keypoints, list) else [] for one in self._categories],
            "point_count": max(lengths, key=lengths.__getitem__, default=0),
            "faults": self._faults,
            "warnings": self._warnings,
        }

    def _list_pictures(self, pictures: list[Picture]) -> _Places:
        names = list(map(_name, pictures))
        if not any(names):
            reason = 'its pictures have no "file_name". Give each one.' if names else "it lists no pictures."
            raise FormatError(reason, self._path)
        rows: dict[Id, int] = {}
        for picture, name in zip(pictures, names, strict=True):
            row = len(self._names)
            if picture.id is not None and (first := rows.setdefault(picture.id, row)) != row:
                if name == self._names[first]:  # Listed again for each object, as some converters do.
                    continue
                self._rivals.setdefault(first, [first]).append(row)
            self._names.append(name or f"<picture {picture.id!r:.60}, which has no file_name>")
            self._sizes.append((_side(picture.height), _side(picture.width)))
        return _Places(rows)

    def _list_categories(self) -> tuple[_Places, set[int]]:
        kinds: dict[Id, int] = {}
        muddled = set()
        for kind, category in enumerate(self._categories):
            if category.id is not None and self._categories[first := kinds.setdefault(category.id, kind)] != category:
                muddled |= {first} if self._categories[first].name != category.name else set()
        return _Places(kinds), muddled

    def _category_fault(self, key: Id) -> str:
        if key is None:
            return "it has no category_id. Mend it, or delete it."
        if (kind := self._kinds[key]) == _UNKNOWN:
            known = [category.id for category in self._categories[:100]]
            return f"its category_id {key!r:.60} is none of the categories' ids, {known!r:.100}. Mend it, or list it."
        names = [one.name for one in self._categories[kind:] if one.id == self._categories[kind].id]
        return f"its category_id {key!r:.60} stands for each of {names!r:.100}. Give every category an id of its own."

    def _note_strays(self, count: int, total: int, place: int, key: Id) -> None:
        first = f"number {place + 1} in the list has " + ("no image_id" if key is None else f"image_id {key!r:.60}")
        if count == total:
            known = [picture.id for picture in (self._document.images or [])[:3]]
            reason = f"no annotation belongs to a picture: {first}, and the pictures' ids are like {known!r:.100}."
            raise FormatError(f"{reason} Mend the ids.", self._path)
        self._warnings.append(
            f"{count:,} of its {total:,} annotations belong to no listed picture, and are left out; {first}. "
            "List their pictures, or delete them."
        )

    def _note_rivals(self, counts: Any) -> None:
        for first, rows in self._rivals.items():
            shown = " and ".join(repr(self._names[row]) for row in rows[:2])
            fault = f"{shown} have the same id, so their objects cannot be told apart. Give each picture its own."
            self._faults.update(dict.fromkeys(rows if counts[first] else (), (_UNKNOWN, fault)))


def _chunks(document: COCOFile) -> Iterator[tuple[list[Entry], dict[int, str]]]:
    """Yield at least one, so that a file without annotations has all its arrays."""
    texts = document.annotations or []
    for start in range(0, len(texts) or 1, _CHUNK):
        yield read_entries(texts[start : start + _CHUNK])


def _require_objects(document: COCOFile, path: Location) -> None:
    for text in (document.annotations or [])[:1]:
        try:
            first = parsed(text)
        except DataError:
            return
        for key, what in _OTHER_TASKS.items():
            if isinstance(first, dict) and key in first and "bbox" not in first:
                raise FormatError(f"{what}. Pass the file of instances, such as instances_train2017.json.", path)


def _implied_categories(document: COCOFile) -> list[Category]:
    keys = {_loose(entry.category_id) for entries, _ in _chunks(document) for entry in entries} - {None}
    return [Category(key) for key in sorted(keys, key=lambda key: (isinstance(key, str), key))]


def _point_counts(entries: Iterable[Entry]) -> Iterator[int]:
    for text in [entry.keypoints for entry in entries if len(entry.keypoints) > len("null")]:
        with suppress(DataError):
            yield len(read_points(text))


def _name(picture: Picture) -> str:
    if isinstance(name := picture.file_name or picture.filename, str | int):
        return portable(str(name))
    with suppress(ValueError):  # LVIS has only the address, which ends in COCO's folder and name.
        return "/".join(urlsplit(picture.coco_url).path.split("/")[-2:]) if isinstance(picture.coco_url, str) else ""
    return ""


def _side(value: Any) -> int:
    """Return 0 for a side that is not recorded."""
    try:
        return side if 0 < (side := int(float(value))) < 1 << 31 else 0
    except (ValueError, TypeError, OverflowError):
        return 0


def _loose(key: Id) -> Id:
    if not isinstance(key, str):
        return key
    try:
        return int(key.removesuffix(".0"))
    except ValueError:
        return key.strip()
