"""The course's MNIST file: ``[train, valid, test]``, each ``[images, labels]``."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, NoReturn

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import FormatError
from paddle_readers.formats.arrays.json_arrays import Slice, fast_parser, read_slices
from paddle_readers.formats.cache.entries import Arrays
from paddle_readers.formats.storage import Location

SPLITS = ("train", "valid", "test")
SIDE = 28
_PIXELS = SIDE * SIDE
_LAYOUT = f"The layout is [train, valid, test], each [images, labels], an image being {_PIXELS} numbers."


def read_mnist_json(path: Location) -> Iterator[Arrays]:
    """Yield pieces of each split's images and labels, and the ``divisor`` that makes fractions of the pixels."""
    parsed = _Parser(path)
    for text in read_slices(path, depth=3):
        parsed.add(text)
    divisors = {run.divisor for split in parsed.splits for run in split.runs if run.pixels.any()}
    is_compact = len(divisors) <= 1 and None not in divisors
    yield {"divisor": np.array([255 if parsed.finish() else (divisors or {1}).pop() if is_compact else 1], "float32")}
    for name, split in zip(SPLITS, parsed.splits, strict=True):
        yield {f"{name} labels": np.array(split.labels, np.int64)}
        yield {f"{name} images": np.empty((0, _PIXELS), np.uint8 if is_compact else np.float32)}
        for run in split.runs:
            yield {f"{name} images": run.pixels if is_compact else run.values()}


@dataclass(frozen=True)
class _Run:
    """Consecutive images: bytes over ``divisor`` if that loses nothing, else float32 with no divisor."""

    pixels: NDArray[Any]
    divisor: int | None

    @classmethod
    def of(cls, values: NDArray[np.float32]) -> _Run:
        with np.errstate(invalid="ignore", over="ignore"):
            for divisor in (256, 255, 1):
                pixels = (values * np.float32(divisor) + np.float32(0.5)).astype(np.uint8)
                if np.array_equal(pixels / np.float32(divisor), values):
                    return cls(pixels, divisor)
        return cls(values, None)

    def values(self) -> Any:
        return self.pixels / np.float32(self.divisor or 1)


@dataclass
class _Split:
    runs: list[_Run] = field(default_factory=list)
    labels: list[int] = field(default_factory=list)
    images: int = 0
    parts: int = 0


class _Parser:
    """Gathers slices; the last part of the last split is the one that the next slice goes on with."""

    def __init__(self, path: Location) -> None:
        self.path = path
        self.splits: list[_Split] = []
        self._fast_parser = fast_parser()

    def add(self, text: Slice) -> None:
        is_in_images = self.splits and self.splits[-1].parts == 1
        if is_in_images and (rows := text.rows(self._fast_parser, SIDE, SIDE)) is not None:
            self._add_images(rows)
            return
        document = text.parse()
        if not text.is_first:
            (rest_of_part, *rest_of_split), *document = document
            self._add_items(rest_of_part[1:])
            self._add_parts(rest_of_split)
        for split in document:
            if len(self.splits) == len(SPLITS):
                self._fail("it has more than 3 splits.")
            self.splits.append(_Split())
            self._add_parts(self._list(split, f"the {self._name} split"))

    def finish(self) -> bool:
        """Check the whole, and tell whether the pixels are in 0..255 rather than fractions."""
        if len(self.splits) != len(SPLITS):
            self._fail(f"it has {len(self.splits)} split(s), not 3.")
        for name, split in zip(SPLITS, self.splits, strict=True):
            if split.parts != 2:
                self._fail(f"the {name} split has {split.parts} part(s), not 2.")
            if split.images != len(split.labels):
                self._fail(f"the {name} split has {split.images} images but {len(split.labels)} labels.")
        runs = [run for split in self.splits for run in split.runs]
        if not any(run.divisor in (1, None) and run.pixels.max() > 1 for run in runs):
            return False
        if any(run.divisor != 1 and (run.values() % 1).any() for run in runs):
            above, fraction = (self._first(test) for test in (lambda v: v > 1, lambda v: v % 1 != 0))
            self._fail(f"{above}, but {fraction}. Pixels must all be fractions, or all whole numbers up to 255.")
        return True

    @property
    def _name(self) -> str:
        return SPLITS[len(self.splits) - 1]

    def _add_parts(self, parts: list[Any]) -> None:
        split = self.splits[-1]
        for part in parts:
            split.parts += 1
            if split.parts > 2:
                self._fail(f"the {self._name} split has more than 2 parts.")
            self._add_items(self._list(part, f"the {self._name} {'images' if split.parts == 1 else 'labels'}"))

    def _add_items(self, items: list[Any]) -> None:
        split = self.splits[-1]
        if split.parts == 2 and set(map(type, items)) == {int} and 0 <= min(items) <= max(items) < 2**31:
            split.labels += items
        elif split.parts == 2:
            split.labels += [self._label(item, number) for number, item in enumerate(items, len(split.labels))]
        elif items:
            self._add_images(np.array([self._image(item, number) for number, item in enumerate(items, split.images)]))

    def _add_images(self, rows: NDArray[np.float64]) -> None:
        split = self.splits[-1]
        with np.errstate(over="ignore"):
            run = _Run.of(rows.astype(np.float32))
        if run.divisor is None and (outside := ~((rows >= 0) & (rows <= 255))).any():
            self._fail(f"{_pixel(self._name, split.images, rows, outside)}, which is not in 0..1 or 0..255.")
        split.runs.append(run)
        split.images += len(rows)

    def _image(self, item: Any, number: int) -> NDArray[np.float64]:
        where = f"{self._name} image {number}"
        pixels = self._list(item, where)
        if len(pixels) == 1 and isinstance(pixels[0], list):  # With a channel axis.
            pixels = pixels[0]
        if len(pixels) == SIDE and isinstance(pixels[0], list):
            for row, values in enumerate(pixels):
                if len(self._list(values, f"{where}, row {row}")) != SIDE:
                    self._fail(f"{where}, row {row} has {len(values)} numbers, not {SIDE}.")
            pixels = [value for values in pixels for value in values]
        if len(pixels) != _PIXELS:
            self._fail(f"{where} has {len(pixels)} numbers, not {_PIXELS}.")
        if not set(map(type, pixels)) <= {int, float}:
            place = next(place for place, value in enumerate(pixels) if type(value) not in (int, float))
            self._fail(f"{where}, pixel {place} is {_shown(pixels[place])}, not a number.")
        try:
            return np.array(pixels, np.float64)
        except OverflowError:
            self._fail(f"{where} has a number far outside 0..255.")

    def _label(self, item: Any, number: int) -> int:
        value = item[0] if isinstance(item, list) and len(item) == 1 else item
        if isinstance(value, str) and value.isascii() and value.isdigit() and len(value) < 10:
            return int(value)
        if type(value) not in (int, float) or not 0 <= value < 2**31 or value % 1:
            self._fail(f"{self._name} label {number} is {_shown(item)}, not a class number.")
        return int(value)

    def _list(self, value: Any, where: str) -> list[Any]:
        if not isinstance(value, list):
            self._fail(f"{where} is {_shown(value)}, not an array.")
        return value

    def _first(self, test: Any) -> str:
        for name, split in zip(SPLITS, self.splits, strict=True):
            start = 0
            for run in split.runs:
                if (found := test(values := run.values())).any():
                    return _pixel(name, start, values, found)
                start += len(values)
        raise AssertionError("the caller has seen such a pixel")

    def _fail(self, reason: str) -> NoReturn:
        raise FormatError(f"{reason} {_LAYOUT}", self.path)


def _pixel(split: str, start: int, values: NDArray[Any], chosen: NDArray[np.bool_]) -> str:
    image, pixel = divmod(int(chosen.argmax()), _PIXELS)
    return f"{split} image {start + image}, pixel {pixel} is {values[image, pixel]:g}"


def _shown(value: Any) -> str:
    return "null" if value is None else reprlib.repr(value)
