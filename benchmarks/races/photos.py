"""Class folders of JPEGs, through ImageNet's usual training and evaluation chains, to float32 CHW batches of 64."""

from __future__ import annotations

from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race import Contender, Epoch, Race
from benchmarks.races.weight import CORES

BATCH, SIDE, LARGER = 64, 224, 256
MEAN, STD = [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]
MEAN_LEVELS, STD_LEVELS = ([255 * value for value in values] for values in (MEAN, STD))


def geometry(transforms: Any, is_training: bool) -> list[Any]:
    """The same names serve in all three libraries."""
    if is_training:
        return [transforms.RandomResizedCrop(SIDE), transforms.RandomHorizontalFlip()]
    return [transforms.Resize(LARGER), transforms.CenterCrop(SIDE)]


def stock_paddle(is_training: bool, folder: Path) -> Epoch:
    import paddle
    from paddle.vision import transforms

    steps = [*geometry(transforms, is_training), transforms.Transpose(), transforms.Normalize(MEAN_LEVELS, STD_LEVELS)]
    dataset = paddle.vision.datasets.DatasetFolder(str(folder), transform=transforms.Compose(steps))
    return paddle.io.DataLoader(dataset, batch_size=BATCH, shuffle=is_training, num_workers=CORES)


def torchvision_v2(is_training: bool, folder: Path) -> Epoch:
    """As its guide to performance has it: tensors from the start, uint8 until the end, persistent workers."""
    import torch
    import torchvision
    from torchvision.transforms import v2

    torch.set_num_threads(1)
    steps = [*geometry(v2, is_training), v2.ToDtype(torch.float32), v2.Normalize(MEAN_LEVELS, STD_LEVELS, inplace=True)]
    decode = partial(torchvision.io.decode_image, mode="RGB")
    dataset = torchvision.datasets.ImageFolder(folder, v2.Compose(steps), loader=decode)
    return torch.utils.data.DataLoader(dataset, BATCH, is_training, num_workers=CORES, persistent_workers=True).__iter__


def dali(is_training: bool, folder: Path) -> Epoch:
    """On the CPU. For training it decodes only the crop."""
    from nvidia.dali import fn, pipeline_def, types

    @pipeline_def(batch_size=BATCH, num_threads=CORES, device_id=None)
    def pictures() -> Any:
        files, labels = fn.readers.file(file_root=str(folder), shuffle_after_epoch=is_training, pad_last_batch=True)
        if is_training:
            images = fn.decoders.image_random_crop(files, random_area=[0.08, 1], random_aspect_ratio=[3 / 4, 4 / 3])
            images = fn.resize(images, size=[SIDE, SIDE])
        else:
            images = fn.resize(fn.decoders.image(files), resize_shorter=LARGER)
        mirror = fn.random.coin_flip() if is_training else 0
        options = {"crop": (SIDE, SIDE), "mean": MEAN_LEVELS, "std": STD_LEVELS, "dtype": types.FLOAT}
        return fn.crop_mirror_normalize(images, mirror=mirror, output_layout="CHW", **options), labels

    pipeline, count = pictures(), len(list(folder.glob("*/*")))
    pipeline.build()

    def epoch() -> Iterator[Any]:
        for start in range(0, count, BATCH):
            yield [np.asarray(field.as_tensor())[: count - start] for field in pipeline.run()]

    return epoch


def ours(is_training: bool, folder: Path) -> Epoch:
    import paddle_readers as pr

    steps = [*geometry(pr.transforms, is_training), pr.transforms.Normalize(MEAN, STD)]
    return pr.DataLoader(pr.ImageFolder(folder).transform(*steps), batch_size=BATCH, shuffle=is_training)


def decoding_alone(folder: Path) -> Epoch:
    import simplejpeg

    paths = sorted(folder.glob("*/*"))

    def decode(start: int) -> list[Any]:
        return [np.array([simplejpeg.decode_jpeg(path.read_bytes()).size for path in paths[start : start + BATCH]])]

    def epoch() -> Iterator[Any]:
        with ThreadPoolExecutor(CORES) as pool:
            yield from pool.map(decode, range(0, len(paths), BATCH))

    return epoch


RACES = [
    Race(
        f"Photos: {title}",
        "photos",
        [
            Contender("Stock Paddle, a worker for each core", partial(stock_paddle, is_training), ("paddle", "PIL")),
            Contender("torchvision", partial(torchvision_v2, is_training), ("torch", "torchvision")),
            Contender("DALI on the CPU", partial(dali, is_training), ("nvidia.dali",)),
            Contender("`pr.ImageFolder`", partial(ours, is_training), ("paddle", "cv2", "PIL.Image"), ours=True),
            Contender("Floor: decoding alone", decoding_alone, ("simplejpeg",), partial=True),
        ],
        tolerance=0.05,  # Each draws its own crops.
    )
    for title, is_training in (("random crop, flip, normalise", True), ("resize, centre crop, normalise", False))
]
