"""Draws docs/annotations.png: python -m tests.gallery_annotations"""

import io
from pathlib import Path

import PIL.Image

import paddle_readers as pr
from paddle_readers import transforms as T

SIDE = 280


def draw():
    """Return one picture as ``show`` draws it: with boxes, with those after transforms, and with a mask."""
    root = pr.sample_data("shapes")
    boxes, masks = (pr.LabelMe(root, mask=mask).subset([5]) for mask in (False, True))
    moved = boxes.transform(T.RandomHorizontalFlip(1), T.RandomAffine(0, scale=(0.75, 0.75), interpolation="bilinear"))
    sheet = PIL.Image.new("RGB", (3 * (SIDE + 10), SIDE), "white")
    for place, dataset in enumerate([boxes, moved, masks]):
        figure = dataset.subset([0] * 5).show()  # A picture alone would be drawn much larger.
        frame = figure.axes[0].get_window_extent().transformed(figure.dpi_scale_trans.inverted())
        figure.savefig(png := io.BytesIO(), dpi=SIDE / frame.width, bbox_inches=frame)
        sheet.paste(PIL.Image.open(png), ((SIDE + 10) * place, 0))
    return sheet


if __name__ == "__main__":
    draw().quantize(256).save(Path(__file__).resolve().parents[1] / "docs" / "annotations.png", optimize=True)
