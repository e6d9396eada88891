"""A small drawn dataset for detection and segmentation: coloured shapes, with a LabelMe file for each picture."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

import numpy as np
import PIL.Image

from paddle_readers.formats.annotations.labelme_shapes import Shape
from paddle_readers.formats.annotations.masks import draw_mask

_COUNT = 120
_SIZES = ((128, 128), (120, 160), (160, 120), (144, 192))  # Height and width.
_COLOURS = {"circle": (215, 60, 50), "rectangle": (50, 160, 70), "triangle": (50, 90, 210)}


def draw(folder: Path) -> None:
    """Write the pictures and their JSON files into an empty folder; the same on every call."""
    rng = np.random.default_rng(0)
    for number in range(_COUNT):
        height, width = size = _SIZES[rng.integers(len(_SIZES))]
        quarters = rng.permutation(4)[: rng.integers(1, 5)].tolist()  # One shape in each, so that none is hidden.
        shapes = [_shape(np.array([width, height]) // 2, quarter, rng) for quarter in quarters]
        name = f"{number:03d}.jpg"
        _picture(size, shapes, rng).save(folder / name, quality=92)
        about = {"imagePath": name, "imageData": None, "imageHeight": height, "imageWidth": width}
        document: dict[str, Any] = {"version": "5.5.0", "flags": {}, "shapes": shapes, **about}
        (folder / name).with_suffix(".json").write_text(json.dumps(document, indent=2), encoding="utf-8")


def _shape(room: Any, quarter: int, rng: np.random.Generator) -> dict[str, Any]:
    label = list(_COLOURS)[rng.integers(len(_COLOURS))]
    sides = rng.integers(14, room.min() // 2 - 2, 2) * 2
    sides = sides[[0, 0]] if label == "circle" else sides
    corner = room * divmod(quarter, 2) + rng.integers(2, room - sides - 1)
    shares = {"circle": [[0.5, 0.5], [1, 0.5]], "rectangle": [[0, 0], [1, 1]], "triangle": [[0.5, 0], [1, 1], [0, 1]]}
    points = (corner + sides * np.array(shares[label], float)).tolist()
    kind = "polygon" if label == "triangle" else label
    return {"label": label, "points": points, "group_id": None, "shape_type": kind, "flags": {}}


def _picture(size: tuple[int, int], shapes: list[dict[str, Any]], rng: np.random.Generator) -> PIL.Image.Image:
    """Shapes in shades of their class's colour, before a light, blotchy wall."""
    wall = PIL.Image.fromarray(rng.integers(195, 245, (4, 4, 3), np.uint8))
    pixels = np.array(wall.resize(size[::-1], PIL.Image.Resampling.BICUBIC))
    for shape in shapes:
        inside = draw_mask([Shape.parse(shape).outline()], [1], size) == 1
        pixels[inside] = _COLOURS[shape["label"]] + rng.integers(-35, 36, 3)
    return PIL.Image.fromarray(pixels)
