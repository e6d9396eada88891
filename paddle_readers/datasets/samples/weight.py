"""A small drawn stand-in for the body-weight data, which is not public: figures whose girth follows their weight."""

from __future__ import annotations

from pathlib import Path

import numpy as np
import PIL.Image
from PIL import ImageDraw

_COUNT = 400
_PHOTO, _MAP = (144, 192), (128, 128)  # Width and height.
_ABOUT = (
    "These figures are drawn by paddle_readers. They are not photos of people, and the weights are made up.\n"
    "Train.csv: number, post, sex, age, height in cm, weight in kg, image.\n"
    "Joints: 1 head, 2 neck, 3 pelvis, 4 and 5 hands, 6 and 7 feet (the one on the picture's left first).\n"
)

Point = tuple[float, float]


def draw(folder: Path) -> None:
    """Write ``Train.csv``, ``images``, ``masks`` and ``joints`` into an empty folder; the same on every call."""
    rng = np.random.default_rng(0)
    for part in ("images", "masks", "joints"):
        (folder / part).mkdir()
    rows = []
    for number in range(_COUNT):
        name, kg = f"p{number:03d}", float(np.clip(rng.lognormal(4.38, 0.28), 38, 180))
        figure, joints = _figure(kg, rng)
        _photo(figure, rng).save(folder / "images" / f"{name}.jpg", quality=88)
        figure.resize(_MAP, PIL.Image.Resampling.BOX).save(folder / "masks" / f"{name}.jpg", quality=95)
        np.save(folder / "joints" / f"{name}.npy", np.asarray(_joint_map(joints)))
        person = f"{'MF'[number % 2]},{rng.integers(18, 65)},{rng.integers(150, 200)}"
        rows.append(f"{number},drawn{number},{person},{kg:.1f},{name}.jpg\n")
    (folder / "Train.csv").write_bytes("".join(rows).encode("iso-8859-1"))
    (folder / "README.txt").write_text(_ABOUT, encoding="utf-8")


def _figure(kg: float, rng: np.random.Generator) -> tuple[PIL.Image.Image, list[Point]]:
    figure = PIL.Image.new("L", _PHOTO)
    pen = ImageDraw.Draw(figure)
    x, girth = rng.uniform(58, 86), kg * 0.2
    pen.ellipse((x - 12, 18, x + 12, 44), fill=255)
    pen.ellipse((x - girth, 42, x + girth, 126), fill=255)
    hands = [(x + side * (girth + rng.uniform(8, 18)), rng.uniform(80, 112)) for side in (-1, 1)]
    feet = [(x + side * rng.uniform(10, 24), 180.0) for side in (-1, 1)]
    for side, hand, foot in zip((-1, 1), hands, feet, strict=True):
        pen.line([(x + side * girth / 2, 54), hand], fill=255, width=round(4 + girth / 5))
        pen.line([(x + side * girth / 3, 112), foot], fill=255, width=round(6 + girth / 3))
    return figure, [(x, 31), (x, 47), (x, 115), *hands, *feet]


def _photo(figure: PIL.Image.Image, rng: np.random.Generator) -> PIL.Image.Image:
    """A dark figure before a light, blotchy wall."""
    wall = PIL.Image.fromarray(rng.integers(120, 250, (6, 5, 3), np.uint8))
    photo = wall.resize(_PHOTO, PIL.Image.Resampling.BICUBIC)
    photo.paste(tuple(rng.integers(10, 130, 3).tolist()), mask=figure)
    return photo


def _joint_map(joints: list[Point]) -> PIL.Image.Image:
    marks = PIL.Image.new("L", _MAP)
    pen = ImageDraw.Draw(marks)
    for number, point in enumerate(joints, 1):
        x, y = (round(at * new / old) for at, new, old in zip(point, _MAP, _PHOTO, strict=True))
        pen.ellipse((x - 2, y - 2, x + 2, y + 2), fill=number)
    return marks
