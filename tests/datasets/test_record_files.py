"""What JSON Lines, JSON arrays and Parquet must all do."""

import json
from itertools import islice

import paddle
import psutil
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import paddle_readers as pr
from tests.support import plain

pytestmark = pytest.mark.parametrize("kind", ["jsonl", "json", "parquet"])


def stream(folder, kind, count=40, width=3, **options):
    records = [{"n": n, "text": f"{n}猫".rjust(width), "ids": list(range(n % 3 + 1))} for n in range(count)]
    for part, some in enumerate((records[: count // 3], records[count // 3 :])):
        path = folder / f"{part}.{kind}"
        if kind == "parquet":
            pq.write_table(pa.Table.from_pylist(some), path, row_group_size=count // 40 + 3, compression="none")
        else:
            path.write_text(json.dumps(some) if kind == "json" else "\n".join(map(json.dumps, some)))
    return (pr.Parquet if kind == "parquet" else pr.JSONLines)(folder, **options), records


def numbers(batches):
    return [n for batch in batches for n in batch["n"].tolist()]


@pytest.mark.parametrize("workers", [{}, {"num_workers": 2, "worker_type": "process"}])
def test_batches_are_dicts_that_can_be_padded(tmp_path, kind, workers):
    dataset, _ = stream(tmp_path, kind, num_epochs=2)
    batches = list(pr.DataLoader(dataset, batch_size=3, collate_fn=pr.pad_collate, **workers))
    assert numbers(batches) == list(range(40)) * 2
    ids = [[0, 0, 0], [0, 1, 0], [0, 1, 2]]
    assert plain(batches[0]) == {"n": [0, 1, 2], "text": [" 0猫", " 1猫", " 2猫"], "ids": ids, "ids_length": [1, 2, 3]}


def test_every_other_way_to_read(tmp_path, kind):
    dataset, records = stream(tmp_path, kind)
    assert plain(list(dataset.reader()())) == plain(list(dataset.materialize())) == records
    stock = paddle.io.DataLoader(dataset.select("n", "text"), batch_size=8, num_workers=2, use_shared_memory=False)
    assert sorted(numbers(stock)) == list(range(40))
    assert "text" in str(pr.check(dataset)) and dataset.show(2) is not None


@pytest.mark.skipif(not psutil.LINUX, reason="only Linux counts the bytes that a process reads")
@pytest.mark.parametrize("shuffles", [False, True])
def test_ranks_and_resuming_read_little(tmp_path, kind, shuffles):
    dataset, _ = stream(tmp_path, kind, count=8000, width=480)
    size = sum(path.stat().st_size for path in tmp_path.iterdir())

    def loader(**options):
        again = type(dataset)(tmp_path, ["n", "text"], shuffle_files=shuffles)
        return pr.DataLoader(again, batch_size=100, seed=1, **options)

    def measured(read):
        before = psutil.Process().io_counters().read_chars
        return read(), (psutil.Process().io_counters().read_chars - before) / size

    def resumed():
        (rest := loader()).set_state_dict(state)
        return numbers(rest)

    list(loader(shard=(0, 4)))  # Counts the samples.
    lanes, shares = zip(*(measured(lambda r=rank: numbers(loader(shard=(r, 4)))) for rank in range(4)), strict=True)
    assert sorted(n for lane in lanes for n in lane) == list(range(8000)) and max(shares) <= 0.35

    batches = iter(stopped := loader())
    list(islice(batches, 76))
    state, expected = stopped.state_dict(), numbers(batches)
    found, share = measured(resumed)
    assert found == expected and len(found) == 400 and share <= 0.15
