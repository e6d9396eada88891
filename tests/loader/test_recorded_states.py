"""States are written as they were recorded, and those of formats 2 and 3 go on with the same batches.

A case is recorded once, by ``python -m tests.loader.test_recorded_states``, which leaves those in the file as they are.
"""

import json
import random
import tempfile
from pathlib import Path

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from tests.support import Made, Streamed, noisy, plain, restored, stopped

FILE = Path(__file__).with_name("state_v3.json")
RECORDED = json.loads(FILE.read_text(encoding="utf-8"))
EARLIER = json.loads(FILE.with_name("state_v2.json").read_text(encoding="utf-8"))


def drawn(index):
    return index, random.randrange(1000), int(np.random.randint(1000))


def varied(index):
    return {"n": index, "x": np.full(2, index, "float32"), "name": f"/photos/{index}.jpg", "more": [index / 2, b"b"]}


def table(folder):
    (folder / "rows.csv").write_bytes("".join(f"{row},{row / 4},é{row}\n" for row in range(11)).encode())
    return pr.CSVDataset(folder / "rows.csv", ["int64", "float32", "str"], header=False).shuffle(5)


def labelled():
    return pr.Dataset({"n": np.arange(11), "label": np.arange(11) // 9})


def sentences():
    return pr.Dataset({"n": np.arange(11), "ids": [np.arange(1 + 3 * row % 5) for row in range(11)]})


def sampler(ranks=2):
    return paddle.io.DistributedBatchSampler(Made(12), 1, num_replicas=ranks, rank=0, shuffle=True)


# Each takes an empty folder, and gives the loader's arguments.
CASES = {
    "indexable": lambda folder: {"dataset": noisy(11), "shuffle": True},
    "user's dataset": lambda folder: {"dataset": Made(11, drawn), "shuffle": True},
    "sharded": lambda folder: {"dataset": noisy(19), "shuffle": True, "shard": (1, 2)},
    "sampler": lambda folder: {"dataset": Made(12), "batch_sampler": sampler(), "batch_size": 1},
    "sampler of one rank": lambda folder: {"dataset": Made(12), "batch_sampler": sampler(1), "batch_size": 1},
    "weighted": lambda folder: {"dataset": noisy(11), "weights": [8, *[1] * 10]},
    "balanced": lambda folder: {"dataset": labelled(), "balance": "label"},
    "bucketed": lambda folder: {
        "dataset": sentences(),
        "bucket_by": "ids",
        "shuffle": True,
        "collate_fn": pr.pad_collate,
    },
    "CSV": lambda folder: {"dataset": table(folder)},
    "sharded CSV": lambda folder: {"dataset": table(folder).repeat(2), "shard": (1, 3)},
    "filtered CSV": lambda folder: {"dataset": table(folder).filter(lambda row: row[0] != 3)},
    "reader": lambda folder: {"dataset": pr.from_reader(pr.reader.shuffle(lambda: map(drawn, range(11)), 5))},
    "user's stream": lambda folder: {"dataset": Streamed(7, varied), "collate_fn": lambda rows: [r["n"] for r in rows]},
    "long stream": lambda folder: {"dataset": Streamed(1000), "batch_size": 400, "collate_fn": max},
}


def loader_of(name, folder, seed):
    return pr.DataLoader(**{"batch_size": 2, "seed": seed, **CASES[name](folder)})


def record(name, folder):
    loader = loader_of(name, folder, 7)
    list(loader)
    state, rest = stopped(loader, 2)
    return {"state": state, "rest": rest, "next": plain(list(loader))}


@pytest.mark.parametrize("name", CASES)
def test_the_state_and_the_batches_are_the_recorded_ones(name, tmp_path):
    assert record(name, tmp_path) == RECORDED[name]


@pytest.mark.parametrize("seed", [0, None])
@pytest.mark.parametrize("name", CASES)
def test_a_recorded_state_goes_on_with_the_recorded_batches(name, seed, tmp_path):
    loader = restored(loader_of(name, tmp_path, seed), RECORDED[name]["state"])
    assert plain(list(loader)) == RECORDED[name]["rest"] != []
    assert plain(list(loader)) == RECORDED[name]["next"]


@pytest.mark.parametrize("seed", [0, None])
@pytest.mark.parametrize("name", EARLIER)
def test_a_state_of_format_2_ends_its_epoch_as_it_would_have(name, seed, tmp_path):
    loader = restored(loader_of(name, tmp_path, seed), EARLIER[name]["state"])
    first = plain([next(iter(loader))])
    loader = restored(loader_of(name, tmp_path, seed), loader.state_dict())
    assert first + plain(list(loader)) == EARLIER[name]["rest"]
    assert plain(list(loader)) == RECORDED[name]["next"]


# A sampler that splits itself among ranks is not checked, since one rank's state is restored on all.
@pytest.mark.parametrize(
    "name", ["sampler of one rank", "CSV", "sharded CSV", "filtered CSV", "reader", "user's stream", "long stream"]
)
def test_the_recorded_fingerprint_is_checked(name, tmp_path):
    state = RECORDED[name]["state"]
    with pytest.raises(pr.DataError, match="set the state's 'fingerprint' to None"):
        list(restored(loader_of(name, tmp_path, 0), {**state, "fingerprint": state["fingerprint"] ^ 1}))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        cases = {name: RECORDED.get(name) or record(name, Path(folder)) for name in CASES}
    lines = ",\n".join(f" {json.dumps(name)}: {json.dumps(case)}" for name, case in cases.items())
    FILE.write_text(f"{{\n{lines}\n}}\n", encoding="utf-8")
