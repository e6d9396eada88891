"""The decoders of masks and joint maps, whose pixels are numbers that must not be blended."""

from __future__ import annotations

import numbers
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import THREADED
from paddle_readers.decoders.casting import cast, describe
from paddle_readers.decoders.colours import ColourTable, colour_table
from paddle_readers.decoders.pixels import Extent, PixelDecoder, Size, Span, checked_size, naming_the_file, pad, place
from paddle_readers.decoders.scalars import Label
from paddle_readers.errors import DataError, whole_number
from paddle_readers.formats.arrays.npy import is_numpy_file, parse_npy
from paddle_readers.schema import Spec

Map = NDArray[Any]

_FEWEST_POINTS = 10  # Of a pose; a shorter array may be a tiny map.


class _MapDecoder(PixelDecoder, cost=THREADED):
    """Reads a number for each pixel, and then resizes without blending."""

    def measured(self, raw: Any, *, later: bool = False) -> tuple[Map, Extent]:
        return naming_the_file(self._measured, raw)

    def _compact(self, source: Any, name: str | None) -> Map:
        return self._measured(source, name)[0]

    @abstractmethod
    def _measured(self, source: Any, name: str | None) -> tuple[Map, Extent]: ...


@dataclass(frozen=True)
class Mask(_MapDecoder, cost=THREADED):
    """A class for each pixel, int64 ``(H, W)``, from an image, a ``.npy`` file or an array.

    A palette image gives its indices, and resizing picks pixels, so no class is invented. With ``threshold``, grey
    above it is 1 and the rest 0; a palette or 0/1 mask keeps its foreground. ``one_hot``, the number of classes, gives
    float32 ``(classes, H, W)``. ``size`` and ``fit`` are those of ``Image``.

    ``ignore_index`` marks the pixels of no class, whose one-hot planes are all zero. It is also the padding, here and
    in transforms, which is otherwise class 0. ``classes`` names the classes, and a mask that holds another is refused.
    ``colors`` maps RGB colours or grey levels to class numbers or names: a dict, a list in the classes' order, or the
    path of a file of lines like ``64 0 128 Car``.

    >>> Mask(size=(1, 4))([[0, 10]]).tolist()
    [[0, 0, 10, 10]]
    >>> Mask(threshold=100, one_hot=2)([[3, 250]]).tolist()
    [[[1.0, 0.0]], [[0.0, 1.0]]]
    >>> Mask((1, 4), fit="pad", ignore_index=255, colors=["#000000", "#800000"])([[(128, 0, 0), (0, 0, 0)]]).tolist()
    [[255, 1, 0, 255]]
    """

    role: ClassVar[str] = "mask"

    size: Size | None = None
    threshold: float | None = None
    one_hot: int | None = None
    _: KW_ONLY
    fit: str = "stretch"
    ignore_index: int | None = None
    classes: Sequence[Any] | None = None
    colors: Any = None

    def __post_init__(self) -> None:
        settled: dict[str, Any] = {"size": checked_size(self.size, self.fit), "classes": Label(self.classes).classes}
        if self.threshold is not None and not (isinstance(self.threshold, numbers.Real) and self.threshold >= 0):
            raise DataError(f"threshold is a grey level, such as 127, not {self.threshold!r}.")
        if self.one_hot is not None:
            settled["one_hot"] = whole_number("one_hot, the number of classes,", self.one_hot, 2)
        if self.ignore_index is not None:
            settled["ignore_index"] = _checked_ignore_index(self.ignore_index, self.threshold)
        if self.colors is not None:
            if self.threshold is not None:
                raise DataError("threshold and colors are two ways to tell a pixel's class. Pass one of them.")
            settled["colors"], settled["classes"] = colour_table(self.colors, settled["classes"], self.ignore_index)
        vars(self).update(settled)
        if self.classes is not None and len(self.classes) < (least := self.one_hot or 1 + (self.threshold is not None)):
            raise DataError(f"The mask has {least} class(es), but classes= is {describe(self.classes)}. Name them all.")

    def output_spec(self) -> Spec:
        size, names = self.size or (None, None), None if self.classes is None else tuple(self.classes)
        spec = Spec(self.role, shape=size, dtype="int64", classes=names, ignore_index=self.ignore_index)
        if self.one_hot is None:
            return spec
        return replace(spec, shape=(self.one_hot, *size), dtype="float32", one_hot=self.one_hot)

    def expand(self, compacts: NDArray[Any]) -> NDArray[Any]:
        if self.one_hot is None:
            return compacts.astype(np.int64, order="C")
        planes = np.empty((len(compacts), self.one_hot, *compacts.shape[1:]), np.float32)
        for number in range(self.one_hot):
            planes[:, number] = number != self.ignore_index and compacts == number
        return planes

    def _measured(self, source: Any, name: str | None) -> tuple[Map, Extent]:
        classes, extent = _read_map(source, name, self.threshold, self.colors)
        if self.threshold is None and (count := self.one_hot or len(self.classes or ())):
            self._require_classes(classes, count)
        padding = self.ignore_index or 0
        if not 0 <= padding <= 255:  # Transforms pad the compact form too, so it must be able to hold the value.
            classes = classes.astype(np.promote_types(classes.dtype, np.min_scalar_type(-abs(padding) - 1)))
        if self.size is None or self.size == classes.shape:
            return classes, extent
        spans = place(classes.shape, self.size, self.fit)
        return pad(_pick(classes, *spans), *spans, self.size, padding), extent

    def _require_classes(self, classes: Map, count: int) -> None:
        if classes.min() >= 0 and classes.max() < count:
            return
        are_bad = (classes < 0) | (classes >= count)
        if self.ignore_index is not None:
            are_bad &= classes != self.ignore_index
        if are_bad.any():
            y, x = divmod(int(are_bad.argmax()), classes.shape[1])
            limit, cure = (f"one_hot={count}", "Raise one_hot") if self.one_hot else ("classes=", "Name more classes")
            raise DataError(
                f"the mask holds {classes[y, x]} at x={x}, y={y}, but {limit} allows 0 to {count - 1}. {cure}, pass "
                f"ignore_index={classes[y, x]} if that is no class, or use Mask(threshold=127) for black and white."
            )


@dataclass(frozen=True)
class Joints(_MapDecoder, cost=THREADED):
    """A map of joint numbers, int64 ``(H, W)`` with 0 for none, from a ``.npy`` file, an image or an array.

    A joint marked by one pixel survives shrinking. ``size`` and ``fit`` are those of ``Image``.

    >>> joints = np.zeros((100, 100))
    >>> joints[3, 98] = 7
    >>> Joints(size=(2, 2))(joints).tolist()
    [[0, 7], [0, 0]]
    """

    role: ClassVar[str] = "joints"

    size: Size | None = None
    _: KW_ONLY
    fit: str = "stretch"

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", checked_size(self.size, self.fit))

    def output_spec(self) -> Spec:
        return Spec(self.role, shape=self.size or (None, None), dtype="int64")

    def expand(self, compacts: NDArray[Any]) -> NDArray[Any]:
        return compacts.astype(np.int64, order="C")

    def _measured(self, source: Any, name: str | None) -> tuple[Map, Extent]:
        joints, extent = _read_map(source, name)
        if joints.shape[1] in (2, 3) and len(joints) >= _FEWEST_POINTS and 2 * np.count_nonzero(joints) > joints.size:
            raise DataError(
                f"shape {joints.shape} looks like a list of points, not a map of joint numbers. Mark each joint's "
                "number in an (H, W) array of zeros, or read the points as they are with Array()."
            )
        if self.size is None or self.size == joints.shape:
            return joints, extent
        spans = place(joints.shape, self.size, self.fit)
        return pad(_keep_joints(joints, _pick(joints, *spans), *spans), *spans, self.size), extent


def _checked_ignore_index(value: Any, threshold: float | None) -> int:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or abs(int(value)) >= 2**31:
        raise DataError(f"ignore_index is the one whole number that stands for no class, such as 255, not {value!r}.")
    if threshold is not None and int(value) in (0, 1):
        raise DataError(f"With threshold, {value} is a class. Pass another ignore_index, such as 255.")
    return int(value)


def _read_map(
    source: Any, name: str | None, threshold: float | None = None, table: ColourTable | None = None
) -> tuple[Map, Extent]:
    orientation, is_jpeg = 1, isinstance(source, bytes) and source.startswith(b"\xff\xd8")
    if isinstance(source, bytes) and is_numpy_file(source):
        source = parse_npy(source, name)
    elif isinstance(source, bytes) or type(source).__module__.startswith("PIL."):
        from paddle_readers.decoders.painted import (
            open_painted,
            painted_keys,
            read_painted,
        )  # Brings OpenCV and Pillow.

        picture, orientation = open_painted(source, name)
        if table is None:
            source, threshold = read_painted(picture, threshold)
        else:
            source = painted_keys(picture, table.is_rgb)
    if table is not None:
        is_coloured = table.is_rgb and np.shape(source)[2:] in ((3,), (4,)) and np.size(source)
        keys = cast(np.asarray(source)[..., :3], np.dtype(np.uint8)) if is_coloured else _narrow(_plane(source))
        source = table.look_up(keys, is_jpeg=is_jpeg)
    values = _plane(source)
    return _narrow(values) if threshold is None else _above(values, threshold), (
        len(values),
        values.shape[1],
        orientation,
    )


def _above(values: Map, threshold: float) -> Map:
    if threshold >= 1 and values.max() <= 1:  # The mask is 0/1 already, or holds probabilities.
        threshold = 0.5
    foreground: Map = values > (int(threshold) if values.dtype.kind in "iu" else threshold)
    return foreground.view(np.uint8)


def _plane(source: Any) -> Map:
    values = np.asarray(source)
    if values.ndim == 3 and 1 in (values.shape[0], values.shape[2]):
        values = values[..., 0] if values.shape[2] == 1 else values[0]
    if values.ndim != 2 or not values.size or values.dtype.kind not in "biuf":
        raise DataError(
            f"expected one number for each pixel, of shape (H, W); found {describe(source)}. "
            "If it has a plane for each class, save its argmax."
        )
    return values


def _narrow(values: Map) -> Map:
    """The same whole numbers, in one byte each if they fit."""
    if values.dtype == np.uint8:
        return values
    with np.errstate(invalid="ignore"):
        narrow = values.astype(np.uint8)
    return narrow if (narrow == values).all() else cast(values, np.dtype(np.int64))


def _pick(values: Map, rows: Span, columns: Span) -> Map:
    """Resize by taking the pixel under the centre of each new one."""
    for axis, span in enumerate((rows, columns)):
        centres = span.start + (np.arange(span.length) + 0.5) * span.scale
        values = values.take(centres.astype(np.intp), axis, mode="clip")
    return values


def _keep_joints(joints: Map, resized: Map, rows: Span, columns: Span) -> Map:
    """Mark in ``resized`` the pixels that picking passed over."""
    marked = np.flatnonzero(joints != 0)
    y, x = (
        np.floor((at + 0.5 - span.start) / span.scale).astype(np.intp)
        for at, span in zip(np.divmod(marked, joints.shape[1]), (rows, columns), strict=True)
    )
    inside = (y >= 0) & (y < rows.length) & (x >= 0) & (x < columns.length)
    y, x, marks = y[inside], x[inside], joints.reshape(-1)[marked[inside]]
    free = resized[y, x] == 0
    resized[y[free], x[free]] = marks[free]
    for crowded_out in np.setdiff1d(marks, resized[y, x]):
        first = np.argmax(marks == crowded_out)
        _squeeze_in(resized, crowded_out, y[first], x[first])
    return resized


def _squeeze_in(resized: Map, joint: int, y: int, x: int) -> None:
    """Give a joint the nearest pixel that is not the last of another."""
    marks, counts = np.unique(resized, return_counts=True)
    spare_y, spare_x = np.nonzero(np.isin(resized, marks[(counts > 1) | (marks == 0)]))
    if joint not in marks and len(spare_y):
        nearest = np.argmin((spare_y - y) ** 2 + (spare_x - x) ** 2)
        resized[spare_y[nearest], spare_x[nearest]] = joint
