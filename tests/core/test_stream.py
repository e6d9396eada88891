import itertools
import pickle
import random
from dataclasses import dataclass

import numpy as np
import paddle
import pytest
from hypothesis import given
from hypothesis import strategies as st

import paddle_readers as pr
from tests.support import Made, firsts, flat, plain


@dataclass
class Counting(pr.Source):
    length: int
    chunk: int = 3

    def read(self, part):
        for start in range(0, self.length, self.chunk):
            yield {"n": np.arange(start, min(start + self.chunk, self.length))}


def counting(count, chunk=3):
    return pr.IterableDataset(Counting(count, chunk))


@given(st.integers(0, 60), st.integers(1, 70), st.integers(1, 20))
def test_shuffle_is_a_permutation_within_its_window_whatever_the_chunks(count, window, chunk):
    order = firsts(counting(count, chunk).shuffle(window).reader(seed=1)())
    assert sorted(order) == list(range(count))
    assert all(value < place + 2 * window - 1 for place, value in enumerate(order))
    assert order == firsts(counting(count, 1).shuffle(window).reader(seed=1)())


def test_shuffle_gives_a_new_order_in_each_epoch_and_repeat():
    stream = counting(30).shuffle(100)
    twice = firsts(stream.repeat(2))
    assert firsts(stream) != firsts(stream)
    assert twice[:30] != twice[30:]


def test_take_ends_an_endless_stream():
    assert firsts(counting(2).repeat().take(5)) == [0, 1, 0, 1, 0]
    assert firsts(pr.from_reader(lambda: zip(itertools.count())).shuffle(1).take(2)) == [0, 1]
    assert list(counting(0).repeat()) == []


def test_a_reader_that_does_not_start_afresh_is_not_repeated_in_silence():
    once = iter([(1,)])
    with pytest.raises(pr.DataError, match="Pass 2"):
        list(pr.from_reader(lambda: once).repeat(2))


def test_materialize_gives_an_indexable_dataset():
    dataset = pr.from_reader(lambda: ({"x": [i, 0.5], "name": str(i)} for i in range(3))).materialize()
    assert (dataset.field_names, plain(dataset[2])) == (("x", "name"), [[2, 0.5], "2"])
    with pytest.raises(pr.DataError, match="endless"):
        counting(1).repeat().materialize()


def shuffled_reader():
    return pr.from_reader(pr.reader.shuffle(lambda: zip(range(23)), 100))


@pytest.mark.parametrize("loader", [pr.DataLoader, paddle.io.DataLoader])
@pytest.mark.parametrize(
    "make",
    [
        lambda: counting(23).shuffle(10),
        lambda: counting(50).take(23).map(abs, "n"),
        shuffled_reader,
        lambda: pr.from_reader(lambda: iter(counting(23))),
    ],
)
def test_no_sample_comes_twice_from_either_loaders_workers(loader, make):
    assert sorted(flat(loader(make(), batch_size=4, num_workers=2))) == list(range(23))


@pytest.mark.parametrize(
    ("samples", "batch"),
    [([1, 2], [1, 2]), ([(1, [0.5]), (2, [1.5])], [[1, 2], [[0.5], [1.5]]]), ([{"a": 1}, {"a": 2}], {"a": [1, 2]})],
)
def test_from_reader_keeps_the_form_of_its_samples(samples, batch):
    stream = pickle.loads(pickle.dumps(pr.from_reader(lambda: samples)))
    assert plain(list(stream)) == plain(samples)
    assert plain(list(pr.DataLoader(stream, batch_size=2))) == [batch]


def test_from_reader_gives_float32_in_both_loaders():
    for loader in (pr.DataLoader, paddle.io.DataLoader):
        [(x, y)] = loader(pr.from_reader(lambda: [([0.5, 1], 1)], shapes=[None, [1]]))
        assert (x.dtype, list(x.shape), y.dtype, list(y.shape)) == (paddle.float32, [1, 2], paddle.int64, [1, 1])


def test_an_unseeded_loader_keeps_the_order_of_the_legacy_chain():
    random.seed(0)
    legacy = firsts(shuffled_reader())
    loader = pr.DataLoader(shuffled_reader(), batch_size=5)
    random.seed(0)
    assert flat(loader) == legacy


def test_an_unseeded_loader_takes_nothing_from_a_legacy_readers_np_random():
    np.random.seed(0)
    loader = pr.DataLoader(pr.from_reader(lambda: zip(np.random.permutation(9))), batch_size=5)
    assert flat(loader) == np.random.RandomState(0).permutation(9).tolist()


@pytest.mark.parametrize("source", [[(0,), (1,)], Made(2), counting(2), pr.Dataset({"n": [0, 1]}), lambda: zip((0, 1))])
def test_to_reader_reads_anything_again_and_again(source):
    reader = pr.to_reader(source)
    assert firsts(reader()) == firsts(reader()) == [0, 1]


def test_to_reader_of_a_loader_gives_its_batches():
    assert firsts(pr.to_reader(pr.DataLoader(Made(3), batch_size=2))()) == [[0, 1], [2]]


def test_what_needs_random_access_points_to_materialize():
    stream = pr.from_reader(lambda: range(3))
    with pytest.raises(AttributeError, match=r"no split\(\). Call materialize"):
        stream.split([0.5, 0.5])
    with pytest.raises(RuntimeError, match=r"no \[0\]. Call materialize"):
        stream[0]
    with pytest.raises(AttributeError, match="has no attribute 'spilt'"):
        _ = stream.spilt
