"""Each workload is a folder, which is written when a race first needs it."""

import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from benchmarks.workloads import arrays, coco, enlarge, pictures, records

_MAKERS: dict[str, Callable[[Path], None]] = {
    "nothing": lambda out: None,
    "mnist": arrays.mnist,
    "ntu": arrays.ntu,
    "photos": pictures.photos,
    "weight": pictures.weight,
    "coco": coco.draw,
    "table": records.table,
    "lines": records.lines,
    "parquet": records.parquet,
    "photo-shards": records.photo_shards,
    "array-shards": records.array_shards,
}
_MADE_FROM = {"coco": "photos", "parquet": "lines", "photo-shards": "photos"}


def workload(data: Path, name: str) -> Path:
    if name in _MADE_FROM:
        workload(data, _MADE_FROM[name])
    return _written(data / name, _MAKERS[name])


def enlarged(folder: Path) -> Path:
    return _written(folder.with_name(f"{folder.name}-x{enlarge.TIMES}"), partial(enlarge.repeat, folder))


def _written(folder: Path, write: Callable[[Path], None]) -> Path:
    if not folder.exists():
        unfinished = folder.with_suffix(f".{os.getpid()}")
        unfinished.mkdir(parents=True)
        write(unfinished)
        unfinished.rename(folder)
    return folder
