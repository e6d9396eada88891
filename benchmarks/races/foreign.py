"""Users' own dataset classes, unchanged, through each loader at the same number of workers."""

import time
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.race import Contender, Epoch, Race
from benchmarks.races.mnist import Pairs, arrays

STEP_SECONDS = 0.05
SLOW_BATCH = 4


class FloatImages:
    """224x224 float images that cost nothing to make, so that only the loader's own work is timed."""

    def __init__(self, count: int) -> None:
        self.count, self.images = count, np.random.default_rng(0).random((64, 3, 224, 224), np.float32)

    def __len__(self) -> int:
        return self.count

    def __getitem__(self, index: int):
        return self.images[index % len(self.images)], index % 10


class Photos:
    def __init__(self, paths: list[Path]) -> None:
        self.paths = paths

    def __len__(self) -> int:
        return len(self.paths)

    def __getitem__(self, index: int):
        from PIL import Image

        image = Image.open(self.paths[index]).convert("RGB").resize((224, 224), Image.BILINEAR)
        return np.asarray(image, np.float32).transpose(2, 0, 1) / 255, index % 10


class SlowSamples:
    """Forty batches, each of which takes as long to load as a step takes to train."""

    def __len__(self) -> int:
        return 40 * SLOW_BATCH

    def __getitem__(self, index: int):
        time.sleep(STEP_SECONDS / SLOW_BATCH)
        return np.full(8, index, np.float32), index % 10


def photos(folder: Path) -> Photos:
    return Photos(sorted((folder / "images").iterdir())[::4])


def load(library: str, make, batch_size: int, workers: int, folder: Path) -> Epoch:
    import importlib

    loader = importlib.import_module(library).DataLoader
    return loader(make(folder), batch_size=batch_size, shuffle=True, num_workers=workers).__iter__


def load_while_training(library: str, folder: Path) -> Epoch:
    """Wait after each batch, as a program waits for its GPU. A loader that loads meanwhile takes half the time."""
    batches = load(library, lambda folder: SlowSamples(), SLOW_BATCH, 0, folder)

    def epoch():
        for batch in batches():
            time.sleep(STEP_SECONDS)
            yield batch

    return epoch


LOADERS = {
    "`paddle.io.DataLoader`": "paddle.io",
    "PyTorch": "torch.utils.data",
    "`pr.DataLoader`": "paddle_readers.loader.dataloader",
}
DATASETS = [
    ("small arrays", "mnist", lambda folder: Pairs(*arrays(folder)), 100),
    ("224×224 float images", "weight", lambda folder: FloatImages(4 * len(photos(folder))), 64),
    ("JPEG decoding", "weight", photos, 32),
]
RACES = [
    Race(
        f"A user's dataset: {title}, {workers} workers",
        workload,
        [
            Contender(name, partial(load, library, make, size, workers), ("paddle", library), ours="pr." in name)
            for name, library in LOADERS.items()
        ],
    )
    for title, workload, make, size in DATASETS
    for workers in (0, 2)
]
RACES.append(
    Race(
        "Loading while a GPU works",
        "nothing",
        [
            Contender(name, partial(load_while_training, library), ("paddle", library), ours="pr." in name)
            for name, library in LOADERS.items()
            if library.startswith("paddle")
        ],
    )
)
