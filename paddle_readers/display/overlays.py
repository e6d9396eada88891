"""Drawing an image, with its masks, joints and objects laid over it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from numpy.typing import NDArray

from paddle_readers.display.exhibits import Exhibit
from paddle_readers.display.masks import Extent, tint_classes
from paddle_readers.display.objects import draw_objects
from paddle_readers.display.tags import COLOURS
from paddle_readers.schema import OBJECT_ROLES
from paddle_readers.transforms.pictures import layout_of

_FLAT_IMAGES = {(784,): (1, 28, 28), (3072,): (3, 32, 32)}  # As fluid's readers gave MNIST and CIFAR.
_LEAST_SIDE = 8  # Of an array that has no role; a smaller one is more likely a few numbers.
_MOST_SIDE = 1024
_MOST_MARKS = 2000


def is_picture(exhibit: Exhibit) -> bool:
    """Tell whether every value of a field can be drawn as pixels."""
    for position in range(len(exhibit.values)):
        if exhibit.role in ("skeleton", *OBJECT_ROLES) or (planes := _planes(exhibit, position)) is None:
            return False
        if exhibit.role is None and (len(planes) not in (1, 3, 4) or min(planes.shape[1:]) < _LEAST_SIDE):
            return False
    return True


def draw_picture(layers: Sequence[Exhibit], objects: Sequence[Exhibit], axes: Axes, position: int) -> None:
    """Draw the layers of one sample, each stretched to the size of the first, and then its objects."""
    extent = None
    for layer in layers:
        planes = _planes(layer, position)
        assert planes is not None
        if extent is None:
            height, width = layer.sizes.get(position, planes.shape[1:])
            extent = (-0.5, width - 0.5, height - 0.5, -0.5)
            if layer.role in ("mask", "joints"):
                axes.imshow(np.zeros((1, 1, 3)), extent=extent)
        thinned = planes[:, :: (step := max(max(planes.shape[1:]) // _MOST_SIDE, 1)), ::step]
        if layer.role == "joints":
            _draw_joints(axes, planes, extent)
        elif layer.role == "mask":
            tint_classes(axes, thinned, layer.spec, extent)
        else:
            axes.imshow(_natural(thinned, layer), extent=extent, origin="upper", aspect="equal")
    if objects:
        draw_objects(objects, axes, position)


def _planes(exhibit: Exhibit, position: int) -> NDArray[Any] | None:
    value = exhibit.values[position]
    if not isinstance(value, np.ndarray) or value.dtype.kind not in "biuf":
        return None
    value = value.reshape(_FLAT_IMAGES.get(value.shape, value.shape))
    layout = layout_of(value.shape, replace(exhibit.spec, role=exhibit.role or "image"))
    return None if layout is None else np.moveaxis(np.atleast_3d(value), 0 if layout == "CHW" else 2, 0)


def _natural(planes: NDArray[Any], image: Exhibit) -> NDArray[np.uint8]:
    """Return HWC colours: normalisation is undone, and any other range is stretched."""
    values = np.nan_to_num(np.moveaxis(planes, 0, 2).astype(np.float64), posinf=0, neginf=0)
    for step in reversed(image.normalizations):
        if {len(step.mean), len(step.std)} <= {1, len(planes)}:
            values = values * step.std + step.mean
    values = values[:, :, :3] if len(planes) >= 3 else values[:, :, :1].repeat(3, axis=2)
    low, high = values.min(), values.max()
    if planes.dtype == np.uint8 or (low > -0.5 and 16 < high < 255.5):
        low, high = 0, 255
    elif low > -0.1 and high < 1.1:
        low, high = 0, 1
    colours: NDArray[np.uint8] = np.rint(((values - low) / (high - low or 1)).clip(0, 1) * 255).astype(np.uint8)
    return colours


def _draw_joints(axes: Axes, planes: NDArray[Any], extent: Extent) -> None:
    """As dots, since a joint of one pixel would not be seen."""
    joints = planes[0]
    rows, columns = (places[:: len(places) // _MOST_MARKS + 1] for places in np.nonzero(np.nan_to_num(joints)))
    x = (columns + 0.5) * (extent[1] + 0.5) / joints.shape[1] - 0.5
    y = (rows + 0.5) * (extent[2] + 0.5) / joints.shape[0] - 0.5
    colours = COLOURS[joints[rows, columns].astype(np.int64) % len(COLOURS)]
    axes.autoscale(False)
    axes.scatter(x, y, s=16, color="white", linewidths=0)
    axes.scatter(x, y, s=7, c=colours, linewidths=0)
