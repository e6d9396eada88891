import itertools
import os
import random
import sys

import numpy as np
import paddle
import pytest
from hypothesis import given
from hypothesis import strategies as st

import paddle_readers as pr
from tests.support import nothing_left_running, numbers


def one_two_then_error():
    yield 1
    yield 2
    raise KeyError("broken")


def ten():
    return range(10)


@given(st.integers(0, 40), st.floats(0, 50), st.integers(1, 9), st.booleans())
def test_ours_and_paddles_mix_in_the_same_order(count, buffer, size, drop_last):
    orders = []
    for batch, shuffle in itertools.product((pr.batch, paddle.batch), (pr.reader.shuffle, paddle.reader.shuffle)):
        random.seed(0)
        orders.append(list(batch(shuffle(numbers(count).reader(), buffer), size, drop_last)()))
    assert all(order == orders[0] for order in orders)


@pytest.mark.parametrize(
    ("name", "arguments"),
    [
        ("buffered", (ten, 3)),
        ("buffered", (ten, 0)),
        ("cache", (ten,)),
        ("chain", (ten, lambda: "ab")),
        ("compose", (ten, lambda: zip(ten(), ten(), strict=True))),
        ("firstn", (ten, 4)),
        ("firstn", (ten, 40)),
        ("map_readers", (pow, ten, ten)),
        ("xmap_readers", (str, ten, 3, 4, True)),
    ],
)
def test_a_decorator_gives_what_paddles_does_on_every_pass(name, arguments):
    ours = getattr(pr.reader, name)(*arguments)
    assert list(ours()) == list(ours()) == list(getattr(paddle.reader, name)(*arguments)())


PARALLEL = {
    "buffered": lambda reader: pr.reader.buffered(reader, 4),
    "xmap": lambda reader: pr.reader.xmap_readers(lambda x: x, reader, 3, 4),
    "multiprocess": lambda reader: pr.reader.multiprocess_reader([reader]),
}


@pytest.fixture(params=PARALLEL)
def parallel(request):
    return PARALLEL[request.param]


def test_an_error_comes_after_the_samples_before_it(parallel):
    seen = []
    with nothing_left_running(), pytest.raises(KeyError, match="broken"):
        seen.extend(parallel(one_two_then_error)())
    assert seen == [1, 2]


def test_an_abandoned_pass_leaves_nothing_running(parallel):
    with nothing_left_running():
        assert [next(iter(parallel(itertools.count)())) for _ in range(5)] == [0] * 5


def test_arrays_and_none_are_samples_like_any_other(parallel):
    array, nothing = parallel(lambda: [np.arange(5000), None])()
    assert (array.sum(), nothing) == (12497500, None)


@pytest.mark.parametrize("error", [ZeroDivisionError, StopIteration])
def test_a_mappers_error_never_looks_like_the_end(error):
    def mapper(sample):
        raise error

    for reader in (pr.reader.xmap_readers(mapper, ten, 2, 2), pr.reader.map_readers(mapper, ten)):
        with nothing_left_running(), pytest.raises((ZeroDivisionError, RuntimeError)):
            list(reader())


@pytest.mark.parametrize("leave", [os._exit, sys.exit])
def test_a_child_that_exits_is_reported_with_its_code(leave):
    def reader():
        yield 1
        leave(3)

    seen = []
    with nothing_left_running(), pytest.raises(pr.WorkerError, match="exit code 3"):
        seen.extend(pr.reader.multiprocess_reader([reader])())
    assert seen == [1]


def test_children_draw_different_random_numbers_on_every_pass():
    reader = pr.reader.multiprocess_reader([lambda: [np.random.rand()]] * 2)
    assert len({*reader(), *reader()}) == 4


def test_compose_tells_none_from_the_end():
    assert list(pr.reader.compose(lambda: [None], lambda: [1])()) == [(None, 1)]
    assert list(pr.reader.compose(ten, lambda: "a", check_alignment=False)()) == [(0, "a")]
    with pytest.raises(pr.reader.ComposeNotAligned, match="reader 1 ended after 1"):
        list(pr.reader.compose(ten, lambda: "a")())


def test_firstn_reads_no_further_and_refuses_a_fraction():
    assert list(pr.reader.firstn(one_two_then_error, 2.0)()) == [1, 2]
    with pytest.raises(pr.DataError, match="whole number"):
        pr.reader.firstn(ten, 2.5)


def test_batches_are_dealt_in_turn_without_the_last_round(monkeypatch):
    monkeypatch.setenv("PADDLE_TRAINERS_NUM", "3")
    monkeypatch.setenv("PADDLE_TRAINER_ID", "1")
    assert list(pr.reader.distributed_batch_reader(lambda: range(8))()) == [1, 4]


@pytest.mark.parametrize("use", [lambda r: pr.batch(r, 2), pr.from_reader, pr.to_reader, *PARALLEL.values()])
def test_a_generator_object_is_refused_at_once(use):
    with pytest.raises(pr.DataError, match="Pass the function"):
        use(one_two_then_error())


def test_a_function_that_makes_readers_is_explained():
    with pytest.raises(pr.DataError, match=r"`train\(\)`, not `train`"):
        list(pr.batch(lambda: ten, 2)())
