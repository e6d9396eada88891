"""A folder of headerless CSV files with an id, eight floats and a label: one epoch in batches of 1024."""

from functools import partial
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.race import Contender, Epoch, Race

BATCH = 1024
WINDOW = 10_000
DTYPES = ["int64", *["float32"] * 8, "int64"]
OURS = ("paddle_readers.datasets.streams.csv", "paddle_readers.loader.dataloader")


def files(folder: Path) -> list[str]:
    return sorted(map(str, folder.glob("*.csv")))


def pandas_batches(paths: list[str]):
    """Yield lists of columns; a file's last batch may be short."""
    import pandas

    for path in paths:
        for frame in pandas.read_csv(path, header=None, dtype=dict(enumerate(DTYPES)), chunksize=64 * BATCH):
            columns = [frame[name].to_numpy(copy=True) for name in frame]
            for start in range(0, len(frame), BATCH):
                yield [column[start : start + BATCH] for column in columns]


def stock_loader(folder: Path) -> Epoch:
    import paddle

    class Batches(paddle.io.IterableDataset):
        def __iter__(self):
            worker = paddle.io.get_worker_info()
            for path in files(folder)[worker.id :: worker.num_workers]:
                with open(path) as file:
                    while lines := list(islice(file, BATCH)):
                        rows = np.loadtxt(lines, ",".join(DTYPES), delimiter=",", ndmin=1)
                        yield [np.ascontiguousarray(rows[name]) for name in rows.dtype.names]

    return paddle.io.DataLoader(Batches(), batch_size=None, num_workers=2, use_shared_memory=False)


def torch_loader(folder: Path) -> Epoch:
    import torch
    from torch.utils import data

    class Batches(data.IterableDataset):
        """Workers send 64 batches at a time, since each tensor that crosses costs a shared-memory file."""

        def __iter__(self):
            worker = data.get_worker_info()
            batches = pandas_batches(files(folder)[worker.id :: worker.num_workers])
            while some := list(islice(batches, 64)):
                yield [torch.from_numpy(np.concatenate(parts)) for parts in zip(*some, strict=True)]

    loader = data.DataLoader(Batches(), batch_size=None, num_workers=2, persistent_workers=True)
    return lambda: (batch for many in loader for batch in zip(*(c.split(BATCH) for c in many), strict=True))


def tf_data(folder: Path, shuffle: bool = False) -> Epoch:
    import tensorflow as tf

    defaults = [tf.constant([], dtype) for dtype in DTYPES]
    lines = tf.data.TextLineDataset(files(folder), buffer_size=1 << 20)
    batches = (lines.shuffle(WINDOW) if shuffle else lines).batch(BATCH)
    parsed = batches.map(lambda batch: tuple(tf.io.decode_csv(batch, defaults)), tf.data.AUTOTUNE)
    return parsed.prefetch(tf.data.AUTOTUNE).__iter__


def pandas_loop(folder: Path) -> Epoch:
    import paddle

    cpu = paddle.CPUPlace()
    return lambda: ([paddle.Tensor(c, cpu, False, True) for c in batch] for batch in pandas_batches(files(folder)))


def our_loader(folder: Path, shuffle: bool = False) -> Epoch:
    import paddle_readers as pr

    rows = pr.CSVDataset(folder)
    return pr.DataLoader(rows.shuffle(WINDOW) if shuffle else rows, batch_size=BATCH)


def arrow_alone(folder: Path) -> Epoch:
    from pyarrow import csv

    names = [str(number) for number in range(len(DTYPES))]
    read = csv.ReadOptions(column_names=names)
    convert = csv.ConvertOptions(column_types=dict(zip(names, DTYPES, strict=True)))
    return lambda: (csv.read_csv(path, read, convert_options=convert).columns for path in files(folder))


RACES = [
    Race(
        "Table: one epoch of CSV files",
        "table",
        [
            Contender("`paddle.io.DataLoader`, 2 workers with `np.loadtxt`", stock_loader),
            Contender("PyTorch, 2 workers with pandas", torch_loader, ("paddle", "torch", "pandas")),
            Contender("tf.data, batched `decode_csv`", tf_data, ("paddle", "tensorflow")),
            Contender("tf.data, shuffled", partial(tf_data, shuffle=True), ("paddle", "tensorflow")),
            Contender("A pandas loop", pandas_loop, ("paddle", "pandas")),
            Contender("`pr.CSVDataset`", our_loader, OURS, ours=True),
            Contender("`pr.CSVDataset`, shuffled", partial(our_loader, shuffle=True), OURS, ours=True),
            Contender("Floor: Arrow's parser alone", arrow_alone, ("pyarrow.csv",), partial=True),
        ],
    )
]
