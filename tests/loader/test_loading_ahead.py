"""Without workers or a seed, a user's dataset loads on a thread and draws from the program's generators."""

import multiprocessing
import random
import threading

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from tests.support import Made, failing_at, flat, nothing_left_running, plain, restored, stopped

PATIENCE = 60


def draw(index):
    return index, random.randrange(1000), int(np.random.randint(1000))


@pytest.mark.parametrize("options", [{}, {"num_workers": 0}, {"batch_sampler": [[0], [1], [2]]}, {"shard": (0, 1)}])
def test_the_next_batch_loads_while_the_loop_has_this_one(options):
    in_loop, loaded = threading.Event(), threading.Event()

    def sample(index):
        if index == 1 and in_loop.wait(PATIENCE):
            loaded.set()
        return (index,)

    batches = iter(pr.DataLoader(Made(3, sample), **options))
    assert flat([next(batches)]) == [0]
    in_loop.set()
    assert loaded.wait(PATIENCE)
    assert flat(batches) == [1, 2]


def test_the_samples_get_the_numbers_that_they_get_under_paddles_loader():
    def two_epochs(kind):
        loader = kind(Made(6, draw), batch_size=2)
        random.seed(4)
        np.random.seed(4)
        return plain([list(loader), list(loader), draw(0)])

    assert two_epochs(pr.DataLoader) == two_epochs(paddle.io.DataLoader)


def test_the_thread_is_not_a_worker():
    def sample(index):
        return paddle.io.get_worker_info() is None, pr.get_worker_info() is None, threading.get_ident() != caller

    caller = threading.get_ident()
    assert plain(list(pr.DataLoader(Made(1, sample)))) == [[[True], [True], [True]]]


def test_paddles_to_tensor_works_on_the_thread():
    steps = paddle.vision.transforms
    transform = steps.Compose([steps.ToTensor(), steps.Normalize([0.5] * 3, [0.5] * 3)])
    dataset = Made(4, lambda index: (transform(np.full((2, 2, 3), 50 * index, np.uint8)), index))
    assert plain(list(pr.DataLoader(dataset, batch_size=2))) == plain(list(paddle.io.DataLoader(dataset, batch_size=2)))


def test_a_break_leaves_no_thread():
    with nothing_left_running():
        before = threading.active_count()
        for _ in pr.DataLoader(Made(100)):
            assert threading.active_count() > before
            break


def test_an_error_leaves_no_thread():
    with nothing_left_running(), pytest.raises(pr.SampleError, match="sample 3"):
        list(pr.DataLoader(Made(100, failing_at(3))))


def test_batches_that_were_loaded_ahead_do_not_count_as_delivered():
    state, rest = stopped(pr.DataLoader(Made(12), batch_size=2, shuffle=True), 2)
    assert plain(list(restored(pr.DataLoader(Made(12), batch_size=2, shuffle=True), state))) == rest


def test_a_seeded_loader_at_the_same_time_is_not_disturbed():
    wanted, drew = threading.Event(), threading.Event()

    def intruder(index):
        """Draws, if it is let, just when the other loader is in the middle of a sample."""
        wanted.wait(0.02)
        sample = draw(index)
        drew.set()
        return sample

    def victim(index):
        drew.clear()
        wanted.set()
        drew.wait(0.02)
        wanted.clear()
        return draw(index)

    together = zip(pr.DataLoader(Made(6, intruder)), pr.DataLoader(Made(6, victim), seed=1), strict=True)
    assert [plain(seeded) for _, seeded in together] == plain(list(pr.DataLoader(Made(6, draw), seed=1)))


@pytest.mark.skipif(multiprocessing.get_all_start_methods()[0] != "fork", reason="workers are not forked here")
def test_workers_are_not_forked_while_the_thread_holds_a_lock():
    lock, is_held, has_forked = threading.Lock(), threading.Event(), threading.Event()

    def training_sample(index):
        if index == 1:
            with lock:  # As np.random does while it fills an array.
                is_held.set()
                has_forked.wait(0.3)
        return (index,)

    for _ in pr.DataLoader(Made(2, training_sample)):
        assert is_held.wait(PATIENCE)
        assert flat(pr.DataLoader(Made(1, lambda index: (lock.locked(),)), num_workers=1)) == [False]
        has_forked.set()


# What release 0.1.0 gave for two epochs, after np.random.seed(0).
RELEASED = {
    "seed": ({"seed": 3}, [[[1, 0], [693, 113], [525, 151]], [[0, 1], [348, 132], [201, 474]]]),
    "use_buffer_reader": (
        {"use_buffer_reader": False},
        [[[0, 1], [914, 639], [153, 711]], [[1, 0], [156, 693], [596, 207]]],
    ),
}


@pytest.mark.parametrize("name", RELEASED)
def test_a_seed_or_no_buffer_keeps_the_numbers_of_the_release(name):
    options, expected = RELEASED[name]
    np.random.seed(0)
    loader = pr.DataLoader(Made(2, draw), batch_size=2, shuffle=True, **options)
    assert plain([*loader, *loader]) == expected
