"""JSON Lines with an id, a short Chinese text and a label: one epoch in batches of 256."""

import json
import os
from functools import partial
from pathlib import Path

from benchmarks.race import Contender, Epoch, Race

os.environ["HF_HUB_OFFLINE"] = "1"

BATCH = 256
WINDOW = 10_000
THEIRS = ("paddle", "datasets")
OURS = ("paddle_readers.datasets.streams.json_lines", "paddle_readers.loader.dataloader")


def files(folder: Path, suffix: str = ".jsonl") -> list[str]:
    return sorted(map(str, folder.glob(f"*{suffix}")))


def numbers_of(loader) -> Epoch:
    """Every contender makes the texts too, but only the numbers are compared."""
    return lambda: ((batch["id"], batch["label"]) for batch in loader)


def stock_loader(folder: Path, workers: int = 0) -> Epoch:
    import paddle

    class Records(paddle.io.IterableDataset):
        def __iter__(self):
            worker = paddle.io.get_worker_info()
            for path in files(folder)[worker.id :: worker.num_workers] if worker else files(folder):
                with open(path, encoding="utf-8") as file:
                    yield from map(json.loads, file)

    return numbers_of(paddle.io.DataLoader(Records(), batch_size=BATCH, num_workers=workers, use_shared_memory=False))


def hugging_face(folder: Path, kind: str = "json", suffix: str = ".jsonl") -> Epoch:
    """Batches come as Arrow tables, which is its fastest way, and are made lists and tensors by hand."""
    import datasets
    import paddle

    cpu = paddle.CPUPlace()
    stream = datasets.load_dataset(kind, data_files=files(folder, suffix), split="train", streaming=True)

    def epoch():
        for table in stream.with_format("arrow").iter(BATCH):
            table["text"].to_pylist()
            yield [paddle.Tensor(table[name].to_numpy(), cpu) for name in ("id", "label")]

    return epoch


def our_loader(source: Path | str, shuffle: bool = False) -> Epoch:
    import paddle_readers as pr

    records = pr.JSONLines(source, shuffle_files=shuffle)
    return numbers_of(pr.DataLoader(records.shuffle(WINDOW) if shuffle else records, batch_size=BATCH))


def arrow_alone(folder: Path) -> Epoch:
    from pyarrow import json as arrow_json

    return lambda: (arrow_json.read_json(path).select(["id", "label"]).columns for path in files(folder))


RACES = [
    Race(
        "Lines: one epoch of JSON Lines",
        "lines",
        [
            Contender("`paddle.io.DataLoader` with `json.loads`", stock_loader),
            Contender("The same, 2 workers", partial(stock_loader, workers=2)),
            Contender("Hugging Face streaming Arrow tables", hugging_face, THEIRS),
            Contender("`pr.JSONLines`", our_loader, OURS, ours=True),
            Contender("`pr.JSONLines`, shuffled", partial(our_loader, shuffle=True), OURS, ours=True),
            Contender("Floor: Arrow's parser alone", arrow_alone, ("pyarrow.json",), partial=True),
        ],
    )
]
