"""Opening a COCO file of train2017's size, and an epoch of detection batches: 16 pictures of 640×640, float32 CHW."""

from __future__ import annotations

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race import Contender, Epoch, Race
from benchmarks.races.photos import MEAN, STD
from benchmarks.races.weight import CORES
from benchmarks.workloads.coco import LARGE, SMALL, photos

os.environ["NO_ALBUMENTATIONS_UPDATE"] = "1"

BATCH, SIDE = 16, 640
OURS = ("paddle_readers.datasets.annotated.coco", "paddle_readers.loader.dataloader", "cv2", "PIL.Image")


def targets(coco: Any, image_id: int) -> tuple[Any, Any]:
    """Return the corners and labels of a picture's objects in pycocotools' index."""
    objects = [one for one in coco.imgToAnns[image_id] if not one["iscrowd"]]
    boxes = np.array([one["bbox"] for one in objects], np.float32).reshape(-1, 4)
    boxes[:, 2:] += boxes[:, :2]
    return boxes, np.searchsorted(list(coco.cats), [one["category_id"] for one in objects])


def open_with_pycocotools(folder: Path) -> Epoch:
    from pycocotools.coco import COCO

    def epoch() -> list[Any]:
        coco = COCO(folder / LARGE)
        return [
            [np.concatenate(field) for field in zip(*(targets(coco, n) for n in coco.getImgIds()[:BATCH]), strict=True)]
        ]

    return epoch


def open_ours(folder: Path) -> Epoch:
    import paddle_readers as pr

    def epoch() -> list[Any]:
        objects = pr.COCO(folder / LARGE, photos(folder)).select("boxes", "labels")
        return [[np.concatenate(field) for field in zip(*(objects[row] for row in range(BATCH)), strict=True)]]

    return epoch


def stock_albumentations(folder: Path) -> Epoch:
    """OpenCV keeps to one thread in each worker, and each picture is copied into the batch once."""
    import albumentations as A
    import cv2
    import paddle
    from pycocotools.coco import COCO

    cv2.setNumThreads(0)
    coco = COCO(folder / SMALL)
    pictures = coco.dataset["images"]
    steps = [A.Resize(SIDE, SIDE), A.HorizontalFlip(), A.Normalize(MEAN, STD)]
    pipeline = A.Compose(steps, A.BboxParams("pascal_voc", label_fields=["labels"], clip=True))

    class Detection(paddle.io.Dataset):
        def __len__(self) -> int:
            return len(pictures)

        def __getitem__(self, index: int) -> Any:
            image = cv2.imread(str(photos(folder) / pictures[index]["file_name"]), cv2.IMREAD_COLOR_RGB)
            boxes, labels = targets(coco, pictures[index]["id"])
            done = pipeline(image=image, bboxes=boxes, labels=labels)
            return done["image"], done["bboxes"], done["labels"]

    def collate(samples: list[Any]) -> Any:
        most = max(len(sample[1]) for sample in samples)
        images = np.empty((len(samples), 3, SIDE, SIDE), np.float32)
        boxes, labels = np.zeros((len(samples), most, 4), np.float32), np.full((len(samples), most), -1)
        for row, (image, own_boxes, own_labels) in enumerate(samples):
            cv2.split(image, list(images[row]))
            boxes[row, : len(own_boxes)], labels[row, : len(own_boxes)] = own_boxes, own_labels
        return images, boxes, labels

    return paddle.io.DataLoader(Detection(), batch_size=BATCH, shuffle=True, collate_fn=collate, num_workers=CORES)


def paddle_detection(folder: Path) -> Epoch:
    """With the operators of its own configurations, bilinear resizing, and shared memory."""
    from ppdet.data.reader import TrainReader
    from ppdet.data.source import COCODataSet

    fields = ["image", "gt_bbox", "gt_class", "is_crowd"]
    dataset = COCODataSet(str(folder.parent), photos(folder).name, f"{folder.name}/{SMALL}", fields)
    steps = [
        {"Decode": {}},
        {"RandomFlip": {}},
        {"Resize": {"target_size": [SIDE, SIDE], "keep_ratio": False, "interp": 1}},
        {"NormalizeImage": {"mean": MEAN, "std": STD, "is_scale": True}},
        {"Permute": {}},
    ]
    reader = TrainReader(steps, [{"PadGT": {}}], BATCH, drop_last=False, use_shared_memory=True)(dataset, CORES)

    def epoch() -> Iterator[Any]:
        for batch in reader:
            is_object = np.asarray(batch["pad_gt_mask"]) > 0
            yield batch["image"], batch["gt_bbox"], np.where(is_object, np.asarray(batch["gt_class"]), -1)

    return epoch


def ours(folder: Path) -> Epoch:
    import paddle_readers as pr
    from paddle_readers import transforms as T

    steps = [T.Resize((SIDE, SIDE)), T.RandomHorizontalFlip(), T.Normalize(MEAN, STD)]
    return pr.DataLoader(pr.COCO(folder / SMALL, photos(folder)).transform(*steps), batch_size=BATCH, shuffle=True)


RACES = [
    Race(
        "COCO: opening a file of train2017's size",
        "coco",
        [
            Contender("pycocotools", open_with_pycocotools, ("pycocotools.coco",), once=True),
            Contender("`pr.COCO`, first open", open_ours, OURS, ours=True, once=True),
            Contender("`pr.COCO`, later opens", open_ours, OURS, ours=True),
        ],
    ),
    Race(
        "COCO: an epoch with resize, flip and normalise",
        "coco",
        [
            Contender(
                "Stock Paddle with albumentations",
                stock_albumentations,
                ("paddle", "albumentations", "pycocotools.coco"),
            ),
            Contender("PaddleDetection's `TrainReader`", paddle_detection, ("paddle", "ppdet")),
            Contender("`pr.COCO`", ours, OURS, ours=True),
        ],
        tolerance=0.05,  # Each draws its own flips, and its own batches to pad.
    ),
]
