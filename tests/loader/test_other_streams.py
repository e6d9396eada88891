"""A state is refused on another stream, and taken on the same one however that is loaded."""

import io
import shutil
from dataclasses import make_dataclass
from pathlib import Path

import numpy as np
import paddle
import pytest
from PIL import Image

import paddle_readers as pr
from tests.support import Streamed, flat, numbers, plain, restored, stopped


def table(folder, rows):
    folder.mkdir(exist_ok=True)
    (folder / "rows.csv").write_text("".join(f"{row},name {'x' * (row % 7)}\n" for row in rows), encoding="utf-8")
    return pr.CSVDataset(folder / "rows.csv", ["int64", "str"], header=False)


def state_at(stream, offset, **options):
    return stopped(pr.DataLoader(stream, batch_size=10, seed=0, **options), offset // 10)[0]


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (range(30), "at sample 60 of its epoch, but the stream now ends after 30"),
        (range(0), "ends after 0|empty"),
        (range(99, -1, -1), "not the stream that the state was saved on"),
        (range(70), "not the stream that the state was saved on"),
        (range(120), "not the stream that the state was saved on"),
    ],
    ids=["shorter", "empty", "reordered", "cut after the offset", "longer"],
)
@pytest.mark.parametrize("has_lanes", [False, True])
def test_a_changed_file_is_refused(tmp_path, rows, message, workers, has_lanes):
    def stream(rows):
        return table(tmp_path, rows) if has_lanes else table(tmp_path, rows).take(1000)

    state = state_at(stream(range(100)), 60)
    with pytest.raises(pr.DataError, match="not the stream that the state was saved on" if has_lanes else message):
        next(iter(restored(pr.DataLoader(stream(rows), batch_size=10, num_workers=workers), state)))


SAMPLES = {
    "number": lambda n: (n / 2,),
    "array": lambda n: np.full((2, 2), n),
    "text": lambda n: f"line {n} of 1/2",
    "numpy's text": np.str_,
    "dataclass": make_dataclass("Sample", ["n"]),
    "dict": lambda n: {"a": 0, "b": {"c": [0, n]}},
    "tensor": lambda n: paddle.to_tensor([n]),
    "file name": lambda n: f"/data/{n}.jpg",
}


@pytest.mark.parametrize("kind", SAMPLES)
def test_one_other_sample_is_noticed(kind):
    state = state_at(Streamed(30, SAMPLES[kind]), 20, collate_fn=len)
    other = Streamed(30, lambda n: SAMPLES[kind](99 if n == 13 else n))
    with pytest.raises(pr.DataError, match="not the stream"):
        list(restored(pr.DataLoader(other), state))


def test_a_lost_sample_is_noticed_far_into_the_stream():
    state = state_at(Streamed(3000), 2000)
    with pytest.raises(pr.DataError, match="not the stream"):
        list(restored(pr.DataLoader(Streamed(3000, lambda n: (n + (n > 1500),))), state))


@pytest.mark.parametrize(("key", "value", "first"), [("fingerprint", None, 20), ("offset", 0, 0)])
def test_the_cures_that_the_error_names_work(key, value, first):
    state, other = state_at(Streamed(30), 20), Streamed(23, lambda n: (-n,))
    with pytest.raises(pr.DataError, match=f"the state's '{key}' to {value}"):
        list(restored(pr.DataLoader(other), state))
    assert flat(restored(pr.DataLoader(other), {**state, key: value})) == [-n for n in range(first, 23)]


class Parts(pr.Source):
    def parts(self):
        return [range(start, start + 175) for start in range(0, 700, 175)]

    def read(self, part):
        yield {"n": np.array(part), "name": [str(n) for n in part]}


def reader(rows=range(700)):
    return pr.from_reader(lambda: ((n, "x" * (n % 9)) for n in rows))


STREAMS = {
    "user's": lambda folder: Streamed(700, lambda n: (n, np.random.rand())),
    "CSV": lambda folder: table(folder, range(700)).shuffle(50),
    "source": lambda folder: pr.IterableDataset(Parts()).shuffle(50),
    "map and filter": lambda folder: reader().map(lambda n, _: (n, np.random.rand())).filter(lambda n, _: n % 9 > 0),
    "flat_map": lambda folder: reader(range(350)).flat_map(lambda n, text: [(2 * n, text), (2 * n + 1, text)]),
    "concat": lambda folder: pr.concat([reader(range(333)), reader(range(333, 700))]).shuffle(20),
    "mix": lambda folder: pr.mix([numbers(400), numbers(500)]),
    "GeneratorDataset": lambda folder: pr.GeneratorDataset([(n, [n, n]) for n in range(700)], ["n", "pair"]),
}


@pytest.mark.parametrize("name", STREAMS)
@pytest.mark.parametrize(
    ("size", "world", "workers"), [(7, 1, 0), (16, 3, 0), (10, 1, 2)], ids=["batch size", "world size", "workers"]
)
def test_the_same_stream_is_taken_at_another(tmp_path, name, size, world, workers):
    stream = STREAMS[name](tmp_path)
    state, rest = stopped(pr.DataLoader(stream, batch_size=10, seed=0), 59)
    options = {"batch_size": size, "num_workers": workers, "even": False}
    ranks = [restored(pr.DataLoader(stream, shard=(rank, world), **options), state) for rank in range(world)]
    assert sorted(n for loader in ranks for n in flat(loader)) == sorted(flat(rest)) != []


MOVED = {
    "CSV": lambda folder: pr.CSVDataset(folder / "rows.csv", ["int64", "str"], header=False),
    "paths as text": lambda folder: Streamed(40, lambda n: (n, str(folder / f"{n}.jpg"))),
    "paths": lambda folder: pr.from_reader(lambda: ((n, folder / f"{n}.jpg") for n in range(40))),
}


@pytest.mark.parametrize("is_relative", [False, True])
@pytest.mark.parametrize("kind", MOVED)
def test_files_may_move_to_another_folder(tmp_path, monkeypatch, kind, is_relative):
    monkeypatch.chdir(tmp_path)
    old, new = ((Path() if is_relative else tmp_path) / name for name in ("old", "elsewhere"))
    table(old, range(40))
    state = state_at(MOVED[kind](old), 20)
    shutil.move(old, new)
    assert flat(restored(pr.DataLoader(MOVED[kind](new), batch_size=10), state)) == list(range(20, 40))


@pytest.mark.filterwarnings("ignore:Skipped")
def test_a_picture_that_is_not_loaded_yet_is_left_to_the_step_that_may_skip_it():
    file = io.BytesIO()
    Image.fromarray(np.random.default_rng(0).integers(0, 255, (32, 32), np.uint8)).save(file, "PNG")
    contents = [file.getvalue(), file.getvalue()[:200], file.getvalue()]
    stream = pr.GeneratorDataset(lambda: (Image.open(io.BytesIO(content)) for content in contents), ["image"])
    loader = pr.DataLoader(stream.map(lambda image: np.asarray(image).shape[0]), batch_size=3, on_error="skip")
    assert plain(list(loader)) == [[[32, 32]]]


def test_a_self_sharding_stream_is_checked_too():
    def loader(shift):
        stream = Streamed(10, lambda n: (2 * n + pr.get_worker_info().id + shift,))
        return pr.DataLoader(stream, batch_size=2, num_workers=2, worker_type="thread", self_sharding=True)

    with pytest.raises(pr.DataError, match="not the stream"):
        list(restored(loader(1), stopped(loader(0), 3)[0]))
