"""The records of the `lines` workload as Parquet, in row groups of 10,000: one epoch in batches of 256."""

import os
from functools import partial
from pathlib import Path

from benchmarks.race import Contender, Epoch, Race
from benchmarks.races.lines import BATCH, THEIRS, WINDOW, files, hugging_face, numbers_of

OURS = ("paddle_readers.datasets.parquet", "paddle_readers.loader.dataloader")


def draw(folder: Path) -> None:
    """Write the workload from `lines`, which lies beside it, unless it is there."""
    if folder.exists():
        return
    from pyarrow import json, parquet

    unfinished = folder.with_suffix(f".{os.getpid()}")
    unfinished.mkdir()
    for path in map(Path, files(folder.with_name("lines"))):
        parquet.write_table(json.read_json(path), unfinished / f"{path.stem}.parquet", row_group_size=10_000)
    unfinished.rename(folder)


def our_loader(source: Path | str, shuffle: bool = False) -> Epoch:
    import paddle_readers as pr

    rows = pr.Parquet(source, shuffle_files=shuffle)
    return numbers_of(pr.DataLoader(rows.shuffle(WINDOW) if shuffle else rows, batch_size=BATCH))


def arrow_alone(folder: Path) -> Epoch:
    from pyarrow import parquet

    return lambda: (parquet.read_table(path).select(["id", "label"]).columns for path in files(folder, ".parquet"))


RACES = [
    Race(
        "Parquet: one epoch of records",
        "parquet",
        [
            Contender("Hugging Face, streaming", partial(hugging_face, kind="parquet", suffix=".parquet"), THEIRS),
            Contender("`pr.Parquet`", our_loader, OURS, ours=True),
            Contender("`pr.Parquet`, shuffled", partial(our_loader, shuffle=True), OURS, ours=True),
            Contender("Floor: Arrow's reader alone", arrow_alone, ("pyarrow.parquet",), partial=True),
        ],
        draw=draw,
    )
]
