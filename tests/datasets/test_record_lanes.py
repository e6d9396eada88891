"""Lines and binary records are the same whether one rank reads them or several, and each rank reads little."""

import gzip
import io

import fsspec
import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers.formats import inflating

pytestmark = pytest.mark.filterwarnings("ignore:Skipped", "ignore:.*which is a guess")

COUNT = 20_000


def lines(path, encoding="utf-8", end="\n", pack=bytes, word="北京，上海，深圳", late=0):
    rows = (f"{row} {word * (row >= late)} {'x' * (row % 200)}{end}" for row in range(COUNT))
    data = ("head" + end + "".join(rows)).encode(encoding)
    path.write_bytes(pack(data.replace(b"9999 ", b"9999\xff")))
    return lambda: pr.TextLineDataset(path, 1, with_key=True)


def records(path, pack=bytes, short=b""):
    path.write_bytes(pack(b"top" + np.random.default_rng(0).bytes(COUNT * 100) + short + b"end.."))
    return lambda: pr.FixedLengthRecordDataset(path, 100, 3, 5, with_key=True)


FILES = {
    "utf-8": lambda path: lines(path),
    "gbk": lambda path: lines(path, "gbk", "\r\n"),
    "gbk, far down": lambda path: lines(path, "gbk", "\r", late=COUNT - 50),
    "records": lambda path: records(path),
    "records, cut short": lambda path: records(path, short=b"1234"),
}
PACKED = {"lines": lambda path: lines(path, pack=gzip.compress), "records": lambda path: records(path, gzip.compress)}


def loader_of(make, **options):
    return pr.DataLoader(make(), batch_size=100, on_error="skip", **options)


def samples(loader):
    return [
        (key, value if isinstance(value, str) else value.tobytes())
        for keys, values in loader
        for key, value in zip(keys, values if isinstance(values, list) else values.numpy(), strict=True)
    ]


@pytest.fixture
def reads(monkeypatch):
    sizes = []

    class Counted(io.FileIO):
        def readinto(self, buffer):
            sizes.append(super().readinto(buffer))
            return sizes[-1]

    monkeypatch.setattr(inflating, "open_raw", lambda path, spans=(): io.BufferedReader(Counted(path)))
    return sizes


@pytest.mark.parametrize("write", [*FILES.values(), *PACKED.values()], ids=[*FILES, *(f"{k}.gz" for k in PACKED)])
def test_ranks_share_the_samples_and_errors_of_one_reader(tmp_path, write):
    make = write(tmp_path / "a")
    whole, ranks = loader_of(make), [loader_of(make, shard=(rank, 3)) for rank in range(3)]
    assert {sample for rank in ranks for sample in samples(rank)} == set(samples(whole))
    assert {str(error) for rank in ranks for error in rank.errors} == set(map(str, whole.errors))


@pytest.mark.parametrize("name", FILES)
def test_a_rank_reads_its_own_share_and_resuming_only_the_rest(tmp_path, reads, name):
    make, share = FILES[name](tmp_path / "a"), lambda: sum(reads) / (tmp_path / "a").stat().st_size
    samples(loader_of(make, shard=(0, 4)))
    for rank in range(4):
        reads.clear()
        samples(loader_of(make, shard=(rank, 4)))
        assert 0.2 < share() <= 0.35

    stopped, resumed = loader_of(make), loader_of(make)
    batches = iter(stopped)
    for _ in range(190):
        next(batches)
    state, rest = stopped.state_dict(), samples(batches)
    reads.clear()
    resumed.load_state_dict(state)
    assert samples(resumed) == rest
    assert share() <= 0.15


def test_lines_records_and_whole_files_are_read_at_a_url(tmp_path):
    fsspec.filesystem("memory").pipe(f"{tmp_path.name}/a.bin", b"ab\ncd\n")
    url, options = f"memory://{tmp_path.name}", {"with_key": True, "storage_options": {}}
    assert list(pr.TextLineDataset(url, **options)) == [(f"{url}/a.bin:1", "ab"), (f"{url}/a.bin:2", "cd")]
    assert [record.tobytes() for _, record in pr.FixedLengthRecordDataset(url, 3, **options)] == [b"ab\n", b"cd\n"]
    assert list(pr.WholeFileDataset(url, **options)) == [(f"{url}/a.bin", b"ab\ncd\n")]
