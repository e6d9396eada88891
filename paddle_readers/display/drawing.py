"""Laying samples out: a grid of pictures or stick figures with captions, or else a table."""

from __future__ import annotations

import math
import os
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from paddle_readers.display.exhibits import Exhibit, shorten, text_width
from paddle_readers.display.objects import object_fields, point_names
from paddle_readers.display.overlays import draw_picture, is_picture
from paddle_readers.display.sheet import Sheet, plain_text
from paddle_readers.display.stick_figures import draw_clip, is_clip
from paddle_readers.display.tags import draw_key

Painter = Callable[[Axes, int], None]
"""Draws the sample at a position."""

_CAPTION_LINES = 4
_MOST_COLUMNS = 14
_CELL_LETTERS = 60
# In inches:
_PICTURE, _STRIP = (2.0, 2.0), (5.0, 1.3)
_ROOM = {1: 7.0, 4: 4.2, 36: 2.8}  # Up to so many pictures have this side, so that the names of their objects fit.
_GAP, _LINE, _LETTER, _KEY_ENTRY = 0.15, 0.15, 0.075, 1.3


def draw(exhibits: Sequence[Exhibit], group: int = 1) -> Figure:
    """Return the figure that suits these fields. A row of a grid holds whole groups of samples, where they fit."""
    pictures = [exhibit for exhibit in exhibits if is_picture(exhibit)]
    clips = [exhibit for exhibit in exhibits if is_clip(exhibit)]
    objects = object_fields(exhibits) if pictures else []
    drawn = {exhibit.name for exhibit in (*pictures, *clips, *objects)}
    others = [exhibit for exhibit in exhibits if exhibit.name not in drawn]
    painters: list[Painter] = [*_picture_painters(pictures, objects), *(partial(draw_clip, clip) for clip in clips)]
    if drawn:
        files, count = _file_names(pictures, others), len(exhibits[0].values)
        roomy = ((side, side) for most, side in _ROOM.items() if objects and count <= most)
        panel = _STRIP if clips else next(roomy, _PICTURE)
        sheet = _grid(painters, count, group, others, files, panel, point_names(objects))
    else:
        sheet = _table(others)
    sheet.present()
    return sheet


def _file_names(pictures: Sequence[Exhibit], captions: Sequence[Exhibit]) -> list[str]:
    """Return the name to write under each picture, unless a caption gives it already."""
    names = [os.path.basename(path) for path in next((exhibit.files for exhibit in pictures if exhibit.files), ())]
    for caption in captions[:_CAPTION_LINES]:
        if all(caption.text(position).endswith(name) for position, name in enumerate(names)):
            return []
    return names


def _picture_painters(pictures: Sequence[Exhibit], objects: Sequence[Exhibit]) -> list[Painter]:
    """Masks, joints and objects lie over the first image; other images stand beside it."""
    overlays = [exhibit for exhibit in pictures if exhibit.role in ("mask", "joints")]
    images = [exhibit for exhibit in pictures if exhibit.role not in ("mask", "joints")]
    if not pictures:
        return []
    first = partial(draw_picture, images[:1] + overlays, objects)
    return [first, *(partial(draw_picture, [image], ()) for image in images[1:])]


def _grid(
    painters: Sequence[Painter],
    count: int,
    group: int,
    captions: Sequence[Exhibit],
    files: Sequence[str],
    panel: tuple[float, float],
    key: Sequence[Any],
) -> Sheet:
    captions, style = captions[:_CAPTION_LINES], plain_text()
    across = min(math.ceil(math.sqrt(count * panel[1] / panel[0] / len(painters)) - 0.1), count) or 1
    if group * len(painters) <= _MOST_COLUMNS:
        across = min(math.ceil(across / group) * group, count)
    letters, footer = int(panel[0] / _LETTER) + 4, _LINE * bool(files)
    columns, rows = across * len(painters), math.ceil(count / across)
    cell = panel[0] + _GAP, panel[1] + _GAP + _LINE * len(captions) + footer
    width, height = columns * cell[0] + _GAP, rows * cell[1] + _GAP
    key_columns = int(width / _KEY_ENTRY)
    height += 1.1 * _LINE * math.ceil(len(key) / key_columns)
    sheet = Sheet(width, height)
    if key:
        draw_key(sheet, key, key_columns)
    for place in range(count * len(painters)):
        (row, column), (position, part) = divmod(place, columns), divmod(place, len(painters))
        left, bottom = _GAP + column * cell[0], height - (row + 1) * cell[1] + footer
        axes = sheet.add_axes((left / width, bottom / height, panel[0] / width, panel[1] / height))
        axes.set_axis_off()
        painters[part](axes, position)
        if part == 0:
            lines = [_caption(exhibit, position, letters) for exhibit in captions]
            axes.set_title("\n".join(lines), pad=3, **style)
            if files:
                file = shorten(files[position], letters)
                axes.annotate(file, (0.5, 0), (0, -3), "axes fraction", "offset points", ha="center", va="top", **style)
    return sheet


def _caption(exhibit: Exhibit, position: int, letters: int) -> str:
    name = shorten(exhibit.name, letters // 2)
    return f"{name}: {shorten(exhibit.text(position), letters - len(name) - 2)}"


def _table(exhibits: Sequence[Exhibit]) -> Sheet:
    columns = [
        [shorten(text, _CELL_LETTERS) for text in (exhibit.name, *map(exhibit.text, range(len(exhibit.values))))]
        for exhibit in exhibits[:_MOST_COLUMNS]
    ] or [["There are no samples."]]
    if len(exhibits) > _MOST_COLUMNS:
        columns.append([f"{len(exhibits) - _MOST_COLUMNS} more", *["…"] * (len(columns[0]) - 1)])
    widths = [_LETTER * max(map(text_width, column)) + 2 * _GAP for column in columns]
    sheet = Sheet(sum(widths), 1.6 * _LINE * len(columns[0]))
    axes = sheet.add_axes((0, 0, 1, 1))
    axes.set_axis_off()
    rows = list(zip(*columns, strict=True))
    table = axes.table(rows, cellLoc="left", colWidths=widths, bbox=axes.get_position())
    table.auto_set_font_size(False)
    style = plain_text()
    for (row, column), cell in table.get_celld().items():
        cell.set(edgecolor="white", facecolor="#d5dde8" if row == 0 else "#f1f3f6" if row % 2 == 0 else "white")
        cell.set_text_props(**style)
        cell.PAD = _GAP / 2 / widths[column]
    return sheet
