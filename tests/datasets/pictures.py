"""Pictures whose shade tells which file was read."""

import shutil
from pathlib import Path

import PIL.Image


def paint(root, shades):
    """Write a flat picture of the given shade for each name."""
    for name, shade in shades.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        PIL.Image.new("L", (6, 4), shade).save(root / name, "PNG")
    return root


def listed(root, text, encoding="utf-8", name="train.txt"):
    (root / name).write_bytes(text.encode(encoding))
    return root / name


def shade(image):
    return round(float(image.max()) * 255)


def pairs(dataset):
    return [(shade(image), int(target.max())) for image, target in dataset]


def packed(folder, kind):
    return Path(shutil.make_archive(str(folder), kind, folder.parent, folder.name))
