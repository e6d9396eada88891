"""LabelMe files and their pictures."""

import base64
import io
import json

import numpy as np
import PIL.Image


def shape(label="cat", points=((10, 5), (30, 25)), kind="rectangle", **others):
    return {"label": label, "points": np.array(points).tolist(), "shape_type": kind, "group_id": None, **others}


def encoded(pixels):
    PIL.Image.fromarray(pixels).save(file := io.BytesIO(), "PNG")
    return base64.b64encode(file.getvalue()).decode()


def grey(level=0):
    return np.full((40, 60, 3), level, np.uint8)


def picture(path, level=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    PIL.Image.fromarray(grey(level)).save(path)


def note(path, shapes=(), encoding="utf-8", **others):
    """Write the JSON file alone."""
    about = {"imagePath": f"{path.stem}.png", "imageData": None, "imageHeight": 40, "imageWidth": 60, **others}
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(json.dumps({"shapes": shapes, **about}, indent=2, ensure_ascii=False), encoding)


def labelled(folder, *pictures, **others):
    """Write a picture and its file for each list of shapes."""
    for number, shapes in enumerate(pictures):
        picture(folder / f"{number}.png", number)
        note(folder / f"{number}.json", shapes, **others)
    return folder
