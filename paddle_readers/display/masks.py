"""Drawing a mask over a picture."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import cv2
import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from paddle_readers.display.tags import COLOURS, Tag, draw_tags
from paddle_readers.schema import Spec

Extent = tuple[float, float, float, float]

_BACKGROUNDS = ("background", "bg", "背景", "0")
_STRIPES = np.array([[0, 0, 0, 150], [255, 255, 255, 150]], np.uint8)
_MOST_NAMES = 20


def tint_classes(axes: Axes, planes: NDArray[Any], spec: Spec, extent: Extent) -> None:
    """Tint each class but the background, and write its name if it has one. Ignored pixels are striped."""
    classes = np.rint(np.nan_to_num(planes[0] * 1.0)).astype(np.int64) if len(planes) == 1 else planes.argmax(axis=0)
    are_ignored = np.zeros(classes.shape, bool)
    if spec.ignore_index is not None:
        are_ignored = classes == spec.ignore_index if len(planes) == 1 else ~(planes == 1).any(axis=0)
    names = spec.classes or ()
    has_background = not names or str(names[0]).strip("_").lower() in _BACKGROUNDS
    are_tinted = ~are_ignored & ((classes != 0) | (not has_background))

    colours = (COLOURS * (255, 255, 255, 115)).astype(np.uint8)[(classes - 1) % len(COLOURS)]
    colours[~are_tinted] = 0
    rows, columns = np.nonzero(are_ignored)
    colours[rows, columns] = _STRIPES[(rows + columns) // max(max(classes.shape) // 40, 1) % 2]
    axes.imshow(colours, extent=extent, origin="upper", interpolation="nearest")
    if are_tinted.any() and not are_tinted.all() and min(classes.shape) > 1:  # A tint alone is lost on some photos.
        axes.contour(are_tinted, [0.5], extent=extent, origin="upper", colors="white", linewidths=0.7)
    if names:
        draw_tags(axes, _names(np.where(are_tinted, classes, -1), names, extent), is_centred=True)


def _names(classes: NDArray[Any], names: tuple[Any, ...], extent: Extent) -> Iterator[Tag]:
    """Yield a tag for each of the largest classes, at the pixel that lies deepest in it."""
    numbers, areas = np.unique(classes[classes >= 0], return_counts=True)
    for number in numbers[np.argsort(-areas)[:_MOST_NAMES]].tolist():
        depth = cv2.distanceTransform(np.pad(classes == number, 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
        deepest = np.argwhere(depth == depth.max())
        row, column = deepest[len(deepest) // 2].tolist()
        x = (column + 0.5) * (extent[1] + 0.5) / classes.shape[1] - 0.5
        y = (row + 0.5) * (extent[2] + 0.5) / classes.shape[0] - 0.5
        yield Tag(str(names[number] if number < len(names) else number), x, y, COLOURS[(number - 1) % len(COLOURS)])
