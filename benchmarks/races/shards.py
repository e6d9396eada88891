"""WebDataset shards, as `webdataset` writes them, to batches: photos through the evaluation chain, and small arrays."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race import Contender, Epoch, Race
from benchmarks.races.photos import BATCH, MEAN, MEAN_LEVELS, STD, STD_LEVELS, geometry
from benchmarks.races.weight import CORES

os.environ["HF_HUB_OFFLINE"] = "1"

OURS = ("paddle", "cv2", "PIL.Image")


def shards_in(folder: Path) -> list[str]:
    return sorted(map(str, folder.glob("*.tar")))


def stock_steps(suffix: str) -> Callable[[Any], Any]:
    from paddle.vision import transforms

    steps = [*geometry(transforms, False), transforms.Transpose(), transforms.Normalize(MEAN_LEVELS, STD_LEVELS)]
    return transforms.Compose(steps) if suffix == "jpg" else partial(np.asarray, dtype=np.float32)


def on_workers(suffix: str, folder: Path, read: Callable[[list[str]], Any]) -> Epoch:
    """Each worker process reads its own shards and stacks its own batches, as both libraries advise."""
    import paddle

    steps = stock_steps(suffix)

    class Stream(paddle.io.IterableDataset):
        def __iter__(self) -> Iterator[Any]:
            for sample in read(shards_in(folder)[paddle.io.get_worker_info().id :: CORES]):
                yield steps(sample[suffix]), sample["cls"]

    return paddle.io.DataLoader(Stream(), batch_size=BATCH, num_workers=CORES)


def with_webdataset(shards: list[str]) -> Any:
    import webdataset

    return webdataset.WebDataset(shards, shardshuffle=False).decode("pil")


def with_hugging_face(shards: list[str]) -> Any:
    import datasets

    return datasets.load_dataset("webdataset", data_files=shards, split="train", streaming=True)


def ours(suffix: str, folder: Path | str) -> Epoch:
    import paddle_readers as pr

    decoder = pr.decoders.Image() if suffix == "jpg" else pr.decoders.Array()
    shards = pr.TarShards(folder, {suffix: decoder, "cls": pr.decoders.Label()}).as_tuples()
    if suffix == "jpg":
        shards = shards.transform(*geometry(pr.transforms, False), pr.transforms.Normalize(MEAN, STD))
    return pr.DataLoader(shards, batch_size=BATCH)


RACES = [
    Race(
        f"Tar shards: {title}",
        workload,
        [
            Contender(
                "`webdataset`, a worker for each core",
                partial(on_workers, suffix, read=with_webdataset),
                ("paddle", "webdataset", "PIL.Image"),
            ),
            Contender(
                "Hugging Face streaming, a worker for each core",
                partial(on_workers, suffix, read=with_hugging_face),
                ("paddle", "datasets", "PIL.Image"),
            ),
            Contender("`pr.TarShards`", partial(ours, suffix), OURS, ours=True),
        ],
        tolerance=0.05 if suffix == "jpg" else 1e-4,  # Each resizes in its own way.
    )
    for title, workload, suffix in (
        ("photos, resize, centre crop, normalise", "photo-shards", "jpg"),
        ("40,000 small arrays", "array-shards", "npy"),
    )
]
