"""Each workload at ten times its size, made by repeating it."""

from __future__ import annotations

import gzip
import os
from pathlib import Path

import h5py

TIMES = 10


def repeat(source: Path, target: Path) -> None:
    {"mnist": mnist, "photos": photos, "weight": weight, "ntu": ntu}.get(source.name, link_copies)(source, target)


def mnist(source: Path, target: Path) -> None:
    """The training split is repeated; gzip members can simply follow one another."""
    text = gzip.decompress((source / "mnist.json.gz").read_bytes()).removeprefix(b"[[[")
    images, _, rest = text.partition(b"]], [")
    labels, _, rest = rest.partition(b"]")
    members = [b"[[[", images + b"], ", images + b"]], [", b", ".join([labels] * TIMES) + b"]" + rest]
    opening, repeated, last, closing = (gzip.compress(member, 6) for member in members)
    (target / "mnist.json.gz").write_bytes(opening + repeated * (TIMES - 1) + last + closing)


def weight(source: Path, target: Path) -> None:
    for folder in ("images", "masks", "joints"):
        (target / folder).mkdir()
        link_copies(source / folder, target / folder)
    rows = [line.rpartition(b",") for line in (source / "Train.csv").read_bytes().splitlines()]
    lines = [b"%s,%d-%s\n" % (start, copy, name) for copy in range(TIMES) for start, _, name in rows]
    (target / "Train.csv").write_bytes(b"".join(lines))


def photos(source: Path, target: Path) -> None:
    for folder in source.iterdir():
        (target / folder.name).mkdir()
        link_copies(folder, target / folder.name)


def link_copies(source: Path, target: Path) -> None:
    for file in source.iterdir():
        for copy in range(TIMES):
            os.link(file, target / f"{copy}-{file.name}")


def ntu(source: Path, target: Path) -> None:
    with h5py.File(source / "NTU_CS.h5") as small, h5py.File(target / "NTU_CS.h5", "w") as large:
        for key, stored in small.items():
            rows = stored[...]
            repeated = large.create_dataset(key, (TIMES * len(rows), *rows.shape[1:]), rows.dtype)
            for copy in range(TIMES):
                repeated[copy * len(rows) : (copy + 1) * len(rows)] = rows
