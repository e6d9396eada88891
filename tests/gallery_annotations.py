"""Draws docs/annotations.png: python -m tests.gallery_annotations"""

import io
from pathlib import Path

import PIL.Image

import paddle_readers as pr
from paddle_readers import transforms as T


def draw():
    """Return one picture as ``show`` draws it: with boxes, with those after transforms, and with a mask."""
    root = pr.sample_data("shapes")
    boxes, masks = (pr.LabelMe(root, mask=mask).subset([5]) for mask in (False, True))
    moved = boxes.transform(T.RandomHorizontalFlip(1), T.RandomAffine(0, scale=(0.75, 0.75), interpolation="bilinear"))
    sheet = PIL.Image.new("RGB", (3 * 310, 325), "white")
    for place, dataset in enumerate([boxes, moved, masks]):
        figure = dataset.show()
        figure.savefig(png := io.BytesIO(), dpi=310 / figure.get_figwidth())
        sheet.paste(PIL.Image.open(png), (310 * place, 0))
    return sheet


if __name__ == "__main__":
    draw().quantize(256).save(Path(__file__).resolve().parents[1] / "docs" / "annotations.png", optimize=True)
