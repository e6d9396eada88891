"""The decoders of masks and joint maps, whose pixels are numbers that must not be blended."""

from __future__ import annotations

import numbers
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from paddle_readers.cost import THREADED
from paddle_readers.decoders.casting import cast, describe
from paddle_readers.decoders.pixels import PixelDecoder, Size, Span, checked_size, pad, place
from paddle_readers.errors import DataError, whole_number
from paddle_readers.formats.npy import is_numpy_file, parse_npy
from paddle_readers.schema import Spec

Map = NDArray[Any]

_FEWEST_POINTS = 10  # Of a pose; a shorter array may be a tiny map.


@dataclass(frozen=True)
class Mask(PixelDecoder, cost=THREADED):
    """A class for each pixel, int64 ``(H, W)``, from an image, a ``.npy`` file or an array.

    A palette image gives its indices, and resizing picks pixels, so no class is invented. With ``threshold``, grey
    above it is 1 and the rest 0; a palette or 0/1 mask keeps its foreground. ``one_hot``, the number of classes, gives
    float32 ``(classes, H, W)``. ``size`` and ``fit`` are those of ``Image``; padding is class 0.

    >>> Mask(size=(1, 4))([[0, 10]]).tolist()
    [[0, 0, 10, 10]]
    >>> Mask(threshold=100, one_hot=2)([[3, 250]]).tolist()
    [[[1.0, 0.0]], [[0.0, 1.0]]]
    """

    role: ClassVar[str] = "mask"

    size: Size | None = None
    threshold: float | None = None
    one_hot: int | None = None
    _: KW_ONLY
    fit: str = "stretch"

    def __post_init__(self) -> None:
        object.__setattr__(self, "size", checked_size(self.size, self.fit))
        if self.threshold is not None and not (isinstance(self.threshold, numbers.Real) and self.threshold >= 0):
            raise DataError(f"threshold is a grey level, such as 127, not {self.threshold!r}.")
        if self.one_hot is not None:
            object.__setattr__(self, "one_hot", whole_number("one_hot, the number of classes,", self.one_hot, 2))

    def output_spec(self) -> Spec:
        size = self.size or (None, None)
        if self.one_hot is None:
            return Spec(self.role, shape=size, dtype="int64")
        return Spec(self.role, shape=(self.one_hot, *size), dtype="float32", one_hot=self.one_hot)

    def expand(self, compacts: NDArray[Any]) -> NDArray[Any]:
        if self.one_hot is None:
            return compacts.astype(np.int64, order="C")
        planes = np.empty((len(compacts), self.one_hot, *compacts.shape[1:]), np.float32)
        for number in range(self.one_hot):
            planes[:, number] = compacts == number
        return planes

    def _compact(self, source: Any, name: str | None) -> NDArray[Any]:
        classes = _read_map(source, name, self.threshold)
        if self.one_hot is not None and self.threshold is None:
            _require_classes(classes, self.one_hot)
        if self.size is None or self.size == classes.shape:
            return classes
        spans = place(classes.shape, self.size, self.fit)
        return pad(_pick(classes, *spans), *spans, self.size)


@dataclass(frozen=True)
class Joints(PixelDecoder, cost=THREADED):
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

    def _compact(self, source: Any, name: str | None) -> NDArray[Any]:
        joints = _read_map(source, name, None)
        if joints.shape[1] in (2, 3) and len(joints) >= _FEWEST_POINTS and 2 * np.count_nonzero(joints) > joints.size:
            raise DataError(
                f"shape {joints.shape} looks like a list of points, not a map of joint numbers. Mark each joint's "
                "number in an (H, W) array of zeros, or read the points as they are with Array()."
            )
        if self.size is None or self.size == joints.shape:
            return joints
        spans = place(joints.shape, self.size, self.fit)
        return pad(_keep_joints(joints, _pick(joints, *spans), *spans), *spans, self.size)


def _read_map(source: Any, name: str | None, threshold: float | None) -> Map:
    if isinstance(source, bytes) and is_numpy_file(source):
        source = parse_npy(source, name)
    elif isinstance(source, bytes) or type(source).__module__.startswith("PIL."):
        from paddle_readers.decoders.painted import read_painted  # Brings OpenCV and Pillow.

        source, threshold = read_painted(source, name, threshold)
    values = _plane(source)
    if threshold is None:
        return _narrow(values)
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


def _require_classes(classes: Map, count: int) -> None:
    for extreme in (int(classes.min()), int(classes.max())):
        if not 0 <= extreme < count:
            raise DataError(
                f"the mask holds {extreme}, but one_hot={count} allows 0 to {count - 1}. "
                "Raise one_hot, or pass threshold= for a black and white mask."
            )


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
