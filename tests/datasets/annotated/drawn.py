"""An annotated dataset that needs no format: painted rectangles, each with its box, its label and two points."""

import numpy as np
import PIL.Image

import paddle_readers as pr
from paddle_readers.datasets.annotated.base import AnnotatedDataset, boxes_and_labels
from paddle_readers.formats.annotations.objects import Annotations, Objects
from paddle_readers.formats.storage import FileColumn, open_root

COLOURS = ["red", "green", "blue"]


class Listed(Annotations):
    def __init__(self, root, objects):
        self.pictures, self.classes = FileColumn(open_root(root), list(objects)), COLOURS
        self.listed = list(objects.values())

    def objects(self, row):
        return self.listed[row]


def painted(size, boxes, labels):
    """A black picture in which each box is filled in the channel of its label."""
    pixels = np.zeros((*size, 3), np.uint8)
    for (x1, y1, x2, y2), label in zip(boxes, labels, strict=True):
        pixels[y1:y2, x1:x2, label] = 255
    return PIL.Image.fromarray(pixels)


def objects_of(boxes, labels, **others):
    return Objects(
        "notes.txt", boxes=np.array(boxes, float).reshape(-1, 4), labels=np.array(labels, np.int64), **others
    )


def dataset_of(root, objects, **decoder):
    """``objects`` maps the name of each picture under ``root`` to its ``Objects``."""
    return AnnotatedDataset(Listed(root, objects), pr.decoders.Image(**decoder), boxes_and_labels(COLOURS))


def rectangles(root, count=6, seed=0, **decoder):
    """Pictures of many sizes, with up to one rectangle of each colour."""
    random, objects = np.random.default_rng(seed), {}
    for number in range(count):
        size = random.integers(60, 120, 2).tolist()
        labels = random.permutation(3)[: number % 4].tolist()
        corners = [random.integers(0, np.array(size[::-1]) - 30).tolist() for _ in labels]
        boxes = [[x, y, x + int(random.integers(16, 30)), y + int(random.integers(16, 30))] for x, y in corners]
        name = f"{number}.{'png' if number % 2 else 'jpg'}"
        painted(size, boxes, labels).save(root / name, quality=100, subsampling=0)
        objects[name] = objects_of(boxes, labels)
    return dataset_of(root, objects, **decoder)


def found_box(plane):
    """The box around the bright pixels of one channel, or None."""
    rows, columns = np.nonzero(np.asarray(plane) > 0.5)
    return [columns.min(), rows.min(), columns.max() + 1, rows.max() + 1] if len(rows) else None
