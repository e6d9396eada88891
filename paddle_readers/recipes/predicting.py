"""Applying a trained run to new pictures."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.core.dataset import Dataset
from paddle_readers.datasets.images import Images
from paddle_readers.decoders import Image
from paddle_readers.errors import DataError, SampleError
from paddle_readers.formats.storage import Location
from paddle_readers.loader.dataloader import DataLoader
from paddle_readers.progress import progress_bar
from paddle_readers.recipes.checkpoint import FILE_NAME, Checkpoint

BATCH_SIZE = 32
Row = Sequence[str]


@dataclass(frozen=True)
class Predictor:
    """A trained model, how pictures are made ready for it, and how its output becomes cells of ``columns``."""

    model: Any
    decoder: Image
    columns: Row
    cells: Callable[[Any], list[Row]]
    prepare: Callable[[Dataset], Dataset] = lambda pictures: pictures


def open_run(run: Path) -> Checkpoint:
    """Return the checkpoint in a run's folder, or the one that ``run`` names."""
    path = run if run.suffix == ".npz" else run / FILE_NAME
    if not path.is_file():
        raise DataError(f"There is no {path}. Give the folder that `paddle-readers train` had as --out.")
    return Checkpoint.load(path)


def predict(predictor: Predictor, path: Location) -> list[Row]:
    """Return a header, and a row for each picture at ``path``."""
    pictures = Images(path, decoder=predictor.decoder)
    rows: list[Row] = [("name", *predictor.columns)]
    predictor.model.eval()
    with (
        paddle.no_grad(),
        naming_bad_pictures(path),
        progress_bar("Predicting", len(pictures), "picture", delay=1) as bar,
    ):
        for images, names in DataLoader(predictor.prepare(pictures.select("image", "name")), batch_size=BATCH_SIZE):
            answers = predictor.cells(predictor.model(images))
            rows += [(name, *cells) for name, cells in zip(names, answers, strict=True)]
            bar.update(len(names))
    return rows


@contextmanager
def naming_bad_pictures(data: Location) -> Iterator[None]:
    """Word a bad sample's error for a command's user, who knows files and not places in a dataset."""
    try:
        yield
    except SampleError as error:
        listed = f" ({error.origin})" if error.origin else ""
        advice = f"Mend or remove it. To list every bad picture, run `paddle-readers check` on {data}."
        raise DataError(f"A picture{listed} cannot be used: {error.reason} {advice}") from error
