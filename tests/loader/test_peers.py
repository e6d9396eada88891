"""Real ranks notice that their streams differ, and never wait for one that does not come."""

import json
import sys

import pytest

from tests.support import launch

pytestmark = [pytest.mark.slow, pytest.mark.skipif(sys.platform != "linux", reason="Paddle's CPU ranks need Linux")]

RANK = """
import itertools, json, os, random, time, warnings
import paddle, psutil
import paddle.distributed as dist
import paddle_readers as pr

dist.init_parallel_env()
rank, report = dist.get_rank(), {}

def loader(reader, **options):
    return pr.DataLoader(pr.from_reader(reader), batch_size=2, shard=True, **options)

def run(name, batches, in_step=True):
    samples = []
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        for batch in batches:
            samples += batch.reshape([-1]).tolist()
            if in_step:
                dist.all_reduce(paddle.ones([1]))
    alarms = [warning for warning in caught if "The ranks read different streams" in str(warning.message)]
    report[name] = {"samples": samples, "alarms": len(alarms)}

class Split(paddle.io.IterableDataset):
    def __iter__(self):
        return iter(range(pr.get_worker_info().id, 18, 2))

shuffled = pr.reader.buffered(pr.reader.shuffle(lambda: range(40), 10), 5)
run("equal", loader(shuffled))
run("equal in workers", loader(shuffled, num_workers=2))
run("uneven", loader(lambda: range(41), even=False), False)
options = {"num_workers": 2, "worker_type": "thread", "self_sharding": True, "even": False}
run("self-sharding", pr.DataLoader(Split(), batch_size=2, shard=True, **options), False)
run("other order", loader(lambda: random.Random(rank).sample(range(40), 40)))
run("other seed", loader(shuffled, seed=rank))
run("other last sample", loader(lambda: [*range(43), 100 + rank]))
run("other length", loader(lambda: range(40 + 4 * rank)), False)

peeked = loader(shuffled)
if rank == 0:
    next(iter(peeked))
peeked.set_epoch(0)
run("peek", peeked)

if rank == 0:
    next(iter(loader(lambda: range(100, 140))))
run("a loader of one rank's own", loader(shuffled))
run("break", itertools.islice(loader(shuffled), None if rank else 1), False)

pids = []
dist.all_gather(pids, paddle.to_tensor([os.getpid()]))
if rank == 1:
    def is_running(pid):
        try:
            return psutil.Process(pid).status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    while is_running(int(pids[0].item())):
        time.sleep(0.01)
    run("alone", loader(shuffled), False)
    run("alone again", loader(shuffled), False)
with open(f"{rank}.json", "w") as file:
    json.dump(report, file)
"""


@pytest.fixture(scope="module")
def ranks(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ranks")
    (folder / "rank.py").write_text(RANK, encoding="utf-8")
    launch(folder, "rank.py")
    return [json.loads((folder / f"{rank}.json").read_text(encoding="utf-8")) for rank in range(2)]


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("equal", 40),
        ("equal in workers", 40),
        ("uneven", 41),
        ("self-sharding", 18),
        ("peek", 40),
        ("a loader of one rank's own", 40),
    ],
)
def test_equal_streams_give_each_sample_once_and_no_warning(ranks, name, count):
    assert sorted(sample for rank in ranks for sample in rank[name]["samples"]) == list(range(count))
    assert [rank[name]["alarms"] for rank in ranks] == [0, 0]


@pytest.mark.parametrize("name", ["other order", "other seed", "other last sample", "other length"])
def test_differing_streams_get_one_warning(ranks, name):
    assert max(rank[name]["alarms"] for rank in ranks) == 1


def test_a_rank_goes_on_when_the_other_breaks_off(ranks):
    assert [(len(rank["break"]["samples"]), rank["break"]["alarms"]) for rank in ranks] == [(2, 0), (20, 0)]


@pytest.mark.parametrize("name", ["alone", "alone again"])
def test_a_rank_goes_on_after_rank_0_has_ended(ranks, name):
    assert ranks[1][name] == ranks[1]["equal"]
