"""COCO files."""

from __future__ import annotations

import json
from collections.abc import Iterator, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import numpy as np

SMALL, LARGE = "photos.json", "like_train2017.json"
PICTURES, OBJECTS = 118_000, 860_000  # The photos are listed again and again to make as many.
EPOCH_PICTURES = 800
OBJECTS_A_PICTURE = OBJECTS / PICTURES
CATEGORY_IDS = [number for number in range(1, 91) if number % 9]

Listed = Sequence[tuple[str, int, int]]
"""The name, width and height of each picture."""


def draw(out: Path) -> None:
    """Write two files that mark objects in the photos of the workload beside this one."""
    import PIL.Image

    files = sorted(photos(out).glob("*/*"))
    pictures = [(f"{file.parent.name}/{file.name}", *PIL.Image.open(file).size) for file in files]
    for name, count in ((SMALL, EPOCH_PICTURES), (LARGE, PICTURES)):
        _write(out / name, list(islice(cycle(pictures), count)))


def _write(path: Path, pictures: Listed) -> None:
    images = [_image(number, *picture) for number, picture in enumerate(pictures)]
    categories = [{"supercategory": "thing", "id": number, "name": f"class {number}"} for number in CATEGORY_IDS]
    with path.open("w", encoding="utf-8") as file:
        file.write(f'{{"images":{_compact(images)},"annotations":[')
        file.writelines("," * bool(n) + _compact(one) for n, one in enumerate(_annotations(pictures)))
        file.write(f'],"categories":{_compact(categories)}}}')


def photos(folder: Path) -> Path:
    return folder.with_name("photos")


def _compact(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"))


def _image(number: int, name: str, width: int, height: int) -> dict[str, Any]:
    return {
        "license": 1,
        "file_name": name,
        "coco_url": f"http://images.example.org/train2017/{name}",
        "height": height,
        "width": width,
        "date_captured": "2013-11-14 11:18:45",
        "flickr_url": f"http://photos.example.org/{number:010}_0123456789_z.jpg",
        "id": 5 * number + 9,
    }


def _annotations(pictures: Listed) -> Iterator[dict[str, Any]]:
    """Polygons of 8 to 44 corners, in no order of pictures. Each picture has one; of the rest, 1 in 100 is a crowd."""
    random = np.random.default_rng(0)
    others = random.integers(len(pictures), size=round(len(pictures) * (OBJECTS_A_PICTURE - 1)))
    rings = {count: np.exp(2j * np.pi * np.arange(count) / count).view(float).reshape(-1, 2) for count in range(8, 45)}
    for number, row in enumerate([*range(len(pictures)), *others.tolist()]):
        sides, draws = np.array(pictures[row][1:]), random.random(7)
        radii = sides * (0.02 + 0.25 * draws[:2])
        corners = (radii + draws[2:4] * (sides - 2 * radii) + radii * rings[8 + int(37 * draws[4])]).round(2)
        low, extent = corners.min(axis=0), np.ptp(corners, axis=0).round(2)
        yield {
            "segmentation": [corners.ravel().tolist()],
            "area": float(np.pi * radii[0] * radii[1]),
            "iscrowd": int(number >= len(pictures) and draws[5] < 0.01),
            "image_id": 5 * row + 9,
            "bbox": [*low.tolist(), *extent.tolist()],
            "category_id": CATEGORY_IDS[int(len(CATEGORY_IDS) * draws[6])],
            "id": number + 1,
        }
