"""Lanes over an S3 server, which counts the bytes that each rank asks for."""

import io
import json
import os
import sys
import tarfile
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

import paddle_readers as pr
from tests.servers import S3Server
from tests.support import in_own_network, launcher, run

FILES, ROWS = 3, 4000


def write(folder, suffix):
    """Write about 4 MB of numbered rows, in files that do not divide evenly among four ranks."""
    folder.mkdir(exist_ok=True)
    rng = np.random.default_rng(0)
    for number, part in enumerate(np.array_split(np.arange(ROWS), FILES)):
        path, rows = (
            folder / f"{number}.{suffix}",
            [{"n": n, "text": f"x{rng.bytes(500).hex()}"} for n in part.tolist()],
        )
        if suffix == "parquet":
            pq.write_table(pa.Table.from_pylist(rows), path, row_group_size=50, write_statistics=False)
        elif suffix == "tar":
            with tarfile.open(path, "w") as shard:
                for row in rows:
                    member = tarfile.TarInfo(f"{row['n']}.txt")
                    member.size = len(data := f"{row['n']:05},{row['text']}".encode())
                    shard.addfile(member, io.BytesIO(data))
        else:
            lines = (json.dumps(row) if suffix == "jsonl" else f"{row['n']:05},{row['text']}" for row in rows)
            path.write_bytes("".join(f"{line}\n" for line in lines).encode())
    return sum(path.stat().st_size for path in folder.iterdir())


def leading_number(value):
    return int(value[:5] if isinstance(value, str) else bytes(value[:5]))


STREAMS = {
    "csv": lambda url, **more: pr.CSVDataset(url, **more).map(lambda row: int(row[0])),
    "txt": lambda url, **more: pr.TextLineDataset(url, **more).map(lambda row: leading_number(row[0])),
    "bin": lambda url, **more: pr.FixedLengthRecordDataset(url, 1008, **more).map(lambda row: leading_number(row[0])),
    "jsonl": lambda url, **more: pr.JSONLines(url, **more).map(lambda row: int(row["n"])),
    "parquet": lambda url, **more: pr.Parquet(url, **more).map(lambda row: int(row["n"])),
    "tar": lambda url, **more: pr.TarShards(url, **more).map(lambda row: leading_number(row["txt"])),
}


@pytest.mark.parametrize("suffix", STREAMS)
def test_a_rank_fetches_little_more_than_its_share_and_a_late_resume_little_at_all(suffix, tmp_path):
    size = write(tmp_path / "data", suffix)
    with S3Server(tmp_path / "data") as server:

        def loader(client, rank):
            stream = STREAMS[suffix](server.url, shuffle_files=True, storage_options=server.options(client))
            return pr.DataLoader(stream.shuffle(50), batch_size=10, shard=(rank, 4), num_workers=0, collate_fn=list)

        counter = loader("counter", 0)
        list(islice(counter, 95))
        state, samples = counter.state_dict(), []
        for rank in range(4):
            steps = list(loader(f"rank{rank}", rank))
            samples += [n for step in steps for n in step]
            assert len(steps) == 100
            assert 0.2 < server.bytes_sent(f"rank{rank}") / size <= 0.35

            resumed = loader(f"resumed{rank}", rank)
            resumed.set_state_dict(state)
            assert list(resumed) == steps[95:]
            assert server.bytes_sent(f"resumed{rank}") / size <= 0.15
    assert sorted(samples) == list(range(ROWS))


RANK = """
import json, os, signal, sys
from pathlib import Path
import paddle_readers as pr  # Before Paddle 2.6.2, which would crash on the S3 client's compressed files.
import paddle
import paddle.distributed as dist

dist.init_parallel_env()
rank, (url, run) = dist.get_rank(), sys.argv[1:]
stream = pr.JSONLines(url, shuffle_files=True, storage_options={"key": f"{run}{rank}", "secret": "dummy"})
loader = pr.DataLoader(stream.shuffle(50), batch_size=10, shard=True)
if run == "resumed":
    loader.set_state_dict(json.loads(Path("state.json").read_text()))
for step, batch in enumerate(loader, 1):
    with open(f"{run}{rank}.jsonl", "a") as log:
        print(batch["n"].tolist(), file=log)
    if (run, rank, step) == ("killed", 0, 95):
        Path("state.json").write_text(json.dumps(loader.state_dict()))
    dist.all_reduce(paddle.ones([1]))
    if (run, rank, step) == ("killed", 2, 95):
        os.kill(os.getpid(), signal.SIGKILL)
"""


def kill_and_resume(folder):
    """This runs in a process of its own, so that the server and the ranks share a network."""
    (folder / "rank.py").write_text(RANK, encoding="utf-8")
    report = {"size": write(folder / "data", "jsonl")}
    with S3Server(folder / "data") as server:
        counted = pr.JSONLines(server.url, storage_options=server.options("counter"))
        next(iter(pr.DataLoader(counted, shard=(0, 2))))
        for name, ranks in (("killed", 4), ("resumed", 2)):
            environment = {**os.environ, **server.environment()}
            done = run(launcher(ranks, "rank.py", server.url, name), cwd=folder, env=environment)
            sent = [server.bytes_sent(f"{name}{rank}") for rank in range(ranks)]
            report[name] = {"status": done.returncode, "output": done.stdout + done.stderr, "sent": sent}
    (folder / "report.json").write_text(json.dumps(report), encoding="utf-8")


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="Paddle's CPU ranks need Linux")
def test_four_real_ranks_are_killed_and_two_finish_their_epoch(tmp_path):
    done = run(in_own_network([sys.executable, "-m", __name__, tmp_path]), cwd=Path(__file__).parents[2])
    assert done.returncode == 0, done.stderr
    report = json.loads((tmp_path / "report.json").read_text(encoding="utf-8"))
    killed, resumed = report["killed"], report["resumed"]
    assert killed["status"] != 0 and resumed["status"] == 0, killed["output"] + resumed["output"]

    def steps(name):
        return list(map(json.loads, (tmp_path / f"{name}.jsonl").read_text(encoding="utf-8").splitlines()))

    runs = [steps(f"killed{rank}")[:95] for rank in range(4)] + [steps(f"resumed{rank}") for rank in range(2)]
    assert list(map(len, runs)) == [95, 95, 95, 95, 10, 10]
    assert sorted(n for one in runs for step in one for n in step) == list(range(ROWS))
    assert all(0.2 < sent / report["size"] <= 0.35 for sent in killed["sent"])
    assert all(0 < sent / report["size"] <= 0.15 for sent in resumed["sent"])


if __name__ == "__main__":
    kill_and_resume(Path(sys.argv[1]))
