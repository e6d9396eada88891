"""The colours of classes, and names written on a picture."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from paddle_readers.display.exhibits import shorten, text_width
from paddle_readers.display.sheet import plain_text

COLOURS = colormaps["tab20"](np.r_[6, 0:6:2, 8:20:2, 1:20:2])  # Red first, and the pale half last.

_MOST_TAGS = 100
_LETTERS, _KEY_LETTERS = 24, 16
_SIZE, _LINE, _LETTER = 7, 9, 4.2  # In points.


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
    """Write each name on its colour: around its place, or else above it. One that would cover another is left out."""
    (left, right), (bottom, top), style = axes.get_xlim(), axes.get_ylim(), {**plain_text(), "fontsize": _SIZE}
    frame = axes.get_window_extent()
    point = max((right - left) / frame.width, (bottom - top) / frame.height) * axes.figure.dpi / 72  # In pixels.
    line = _LINE * point
    taken: list[tuple[float, float, float]] = []
    for name, x, y, colour in (tag for tag in tags if tag.text):
        text = shorten(name, _LETTERS)
        reach = _LETTER * point * text_width(text)
        start = max(min(x - reach / 2 * is_centred, right - reach), left)
        first = y if is_centred else y - line / 2
        for middle in (
            min(max(place, top + line / 2), bottom - line / 2) for place in (first, first + line, first - line)
        ):
            if not any(
                abs(middle - row) < 0.9 * line and start < to and since < start + reach for row, since, to in taken
            ):
                taken.append((middle, start, start + reach))
                style["color"] = "black" if np.dot(colour[:3], (0.3, 0.59, 0.11)) > 0.55 else "white"
                backing = {"facecolor": colour, "alpha": 0.85, "pad": 0.8, "linewidth": 0}
                # The width is an estimate, so a name is held by the side that has to be right.
                held = (x, "center") if is_centred else (start, "left")
                x, across = (right, "right") if start >= right - reach else (left, "left") if start <= left else held
                axes.text(x, middle, text, ha=across, va="center", bbox=backing, clip_on=True, **style)
                break
        if len(taken) == _MOST_TAGS:
            return
