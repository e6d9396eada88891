"""The records of the `lines` workload as Parquet, in row groups of 10,000: one epoch in batches of 256."""

from functools import partial
from pathlib import Path

from benchmarks.race import Contender, Epoch, Race
from benchmarks.races.lines import BATCH, THEIRS, WINDOW, files, hugging_face, numbers_of

OURS = ("paddle_readers.datasets.streams.parquet", "paddle_readers.loader.dataloader")


def hugging_face_dicts(folder: Path) -> Epoch:
    """Its usual batches, which are dicts of lists."""
    import datasets
    import paddle

    stream = datasets.load_dataset("parquet", data_files=files(folder, ".parquet"), split="train", streaming=True)
    return lambda: ([paddle.to_tensor(batch[name]) for name in ("id", "label")] for batch in stream.iter(BATCH))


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
            Contender("Hugging Face streaming", hugging_face_dicts, THEIRS),
            Contender(
                "Hugging Face streaming Arrow tables", partial(hugging_face, kind="parquet", suffix=".parquet"), THEIRS
            ),
            Contender("`pr.Parquet`", our_loader, OURS, ours=True),
            Contender("`pr.Parquet`, shuffled", partial(our_loader, shuffle=True), OURS, ours=True),
            Contender("Floor: Arrow's reader alone", arrow_alone, ("pyarrow.parquet",), partial=True),
        ],
    )
]
