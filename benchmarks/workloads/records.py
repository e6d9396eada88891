"""Tables, records and shards."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np

SHARDS = 8
ARRAYS = 40_000


def table(out: Path) -> None:
    """Eight headerless files of 250,000 rows: an id, eight floats and a label."""
    rng = np.random.default_rng(0)
    for part in range(8):
        ids = np.arange(250_000) + part * 250_000
        rows = np.column_stack([ids, rng.normal(0, 10, (250_000, 8)), rng.integers(0, 10, 250_000)])
        np.savetxt(out / f"part-{part}.csv", rows, fmt=["%d"] + ["%.4f"] * 8 + ["%d"], delimiter=",")


def lines(out: Path) -> None:
    """Eight JSON Lines files of 50,000 records: an id, 8 to 60 Chinese characters and a label."""
    rng = np.random.default_rng(0)
    for part in range(8):
        with open(out / f"part-{part}.jsonl", "w", encoding="utf-8") as file:
            for row in range(50_000):
                text = "".join(map(chr, 0x4E00 + rng.integers(0, 3000, rng.integers(8, 61))))
                print(
                    json.dumps({"id": part * 50_000 + row, "text": text, "label": row % 10}, ensure_ascii=False),
                    file=file,
                )


def parquet(out: Path) -> None:
    """The records of `lines`, in row groups of 10,000."""
    import pyarrow.json
    import pyarrow.parquet

    for path in out.with_name("lines").glob("*.jsonl"):
        pyarrow.parquet.write_table(pyarrow.json.read_json(path), out / f"{path.stem}.parquet", row_group_size=10_000)


def photo_shards(out: Path) -> None:
    paths = sorted(out.with_name("photos").glob("*/*.jpg"), key=lambda path: path.name)
    _pack([{"__key__": path.stem, "jpg": path.read_bytes(), "cls": int(path.parent.name[-1])} for path in paths], out)


def array_shards(out: Path) -> None:
    rows = np.random.default_rng(0).random((ARRAYS, 128), np.float32)
    _pack([{"__key__": f"{number:06}", "npy": row, "cls": number % 10} for number, row in enumerate(rows)], out)


def _pack(samples: Sequence[dict[str, Any]], out: Path) -> None:
    import webdataset

    with webdataset.ShardWriter(str(out / "%03d.tar"), maxcount=len(samples) // SHARDS, verbose=0) as writer:
        for sample in samples:
            writer.write(sample)
