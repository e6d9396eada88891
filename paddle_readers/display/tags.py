"""The colours of classes, and names written on a picture."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from paddle_readers.display.exhibits import shorten
from paddle_readers.display.sheet import plain_text

COLOURS = colormaps["tab20"](np.r_[6, 0:6:2, 8:20:2, 1:20:2])  # Red first, and the pale half last.

_MOST_TAGS = 60  # More would hide the picture.
_LETTERS, _KEY_LETTERS = 24, 16
_LINE = 0.06  # As a share of the picture's longer side.


class Tag(NamedTuple):
    """A name, and the place in the axes that it belongs to."""

    text: str
    x: float
    y: float
    colour: Any


def draw_key(figure: Figure, names: Sequence[Any], columns: int) -> None:
    """Say along the bottom of a figure which colour each point has."""
    dots = [Line2D([], [], marker="o", markersize=5, linestyle="", color=colour) for colour in COLOURS[: len(names)]]
    texts = [shorten(str(name), _KEY_LETTERS) for name in names]
    spacing: dict[str, Any] = {"handletextpad": 0, "columnspacing": 0.5, "labelspacing": 0.3, "fontsize": 8}
    key = figure.legend(dots, [" "] * len(dots), loc="lower center", ncols=columns, frameon=False, **spacing)
    for text, name in zip(key.get_texts(), texts, strict=True):  # A legend drops a label that starts with "_".
        text.set(text=name, **plain_text())


def draw_tags(axes: Axes, tags: Iterable[Tag], *, is_centred: bool = False) -> None:
    """Write each name on its colour: around its place, or else above it. Near an edge it turns inwards."""
    (left, right), (bottom, top), style = axes.get_xlim(), axes.get_ylim(), {**plain_text(), "fontsize": 7}
    line = _LINE * max(right - left, bottom - top)
    for text, x, y, colour in islice((tag for tag in tags if tag.text), _MOST_TAGS):
        text, x, y = shorten(text, _LETTERS), min(max(x, left), right), min(max(y, top), bottom)
        reach = 0.3 * line * len(text.encode("gb18030"))  # In which a Chinese letter counts twice.
        if is_centred and left + reach / 2 < x < right - reach / 2:
            across = "center"
        else:
            x, across = (right, "right") if x + reach > right else (x, "left")
        down = "top" if y < top + line else "center" if is_centred and y < bottom - line else "bottom"
        style["color"] = "black" if np.dot(colour[:3], (0.3, 0.59, 0.11)) > 0.55 else "white"
        backing = {"facecolor": colour, "alpha": 0.85, "pad": 0.8, "linewidth": 0}
        axes.text(x, y, text, ha=across, va=down, bbox=backing, clip_on=True, **style)
