"""Determinism, resume and shards."""

import itertools
import json
import random
from pathlib import Path

import numpy as np
import paddle
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import paddle_readers as pr
from tests.support import Made, Streamed, failing_at, firsts, flat, noisy, numbers, plain

pytestmark = pytest.mark.filterwarnings("ignore:Skipped")
counts, sizes, worlds = st.integers(0, 30), st.integers(1, 7), st.integers(1, 4)


def draw(index):
    return index, random.random(), np.random.rand()


def shuffled_stream(count):
    return pr.from_reader(pr.reader.shuffle(lambda: map(draw, range(count)), 5)).shuffle(4)


MAKERS = {
    "ours": lambda count, **options: pr.DataLoader(noisy(count), shuffle=True, **options),
    "foreign": lambda count, **options: pr.DataLoader(Made(count, draw), shuffle=True, **options),
    "our stream": lambda count, **options: pr.DataLoader(shuffled_stream(count), **options),
    "mapped stream": lambda count, **options: pr.DataLoader(
        shuffled_stream(count).map(lambda s: draw(s[0])), **options
    ),
    "foreign stream": lambda count, **options: pr.DataLoader(Streamed(count, draw), **options),
}
makers = st.sampled_from(list(MAKERS)).map(MAKERS.get)


def in_global_order(ranks):
    """The samples of all ranks, step by step."""
    steps = itertools.zip_longest(*ranks)
    return [sample for step in steps for batch in step if batch for sample in pr.to_tuples(batch)]


@given(counts, sizes, worlds, st.integers(0, 3))
def test_order_and_augmentation_ignore_batch_size_workers_and_ranks(count, size, world, workers):
    options = {"shuffle": True, "seed": 5, "even": False, "worker_type": "thread", "num_workers": workers}
    ranks = [pr.DataLoader(noisy(count), batch_size=size, shard=(rank, world), **options) for rank in range(world)]
    assert in_global_order(ranks) == list(noisy(count).reader(shuffle=True, seed=5)())


@pytest.mark.parametrize("kind", MAKERS)
def test_users_random_numbers_are_the_same_at_any_number_of_processes(kind):
    def two_epochs(**options):
        loader = MAKERS[kind](9, batch_size=2, seed=1, **options)
        return [plain(list(loader)) for _ in range(2)]

    inline = two_epochs(num_workers=0)
    assert inline[0] != inline[1]
    assert two_epochs(num_workers=1) == two_epochs(num_workers=3, persistent_workers=True) == inline


@pytest.mark.parametrize("kind", MAKERS)
def test_the_callers_random_state_is_left_alone(kind):
    random.seed(0)
    np.random.seed(0)
    list(MAKERS[kind](5, seed=1))
    assert draw(0) == (0, random.Random(0).random(), np.random.RandomState(0).rand())


def test_without_a_seed_np_random_decides():
    def order(seed):
        np.random.seed(seed)
        return flat(pr.DataLoader(numbers(20), shuffle=True))

    assert order(0) == order(0) != order(1)


def test_a_break_moves_on_to_the_next_epoch_and_set_epoch_goes_back():
    loader, reference = (MAKERS["ours"](10, seed=0) for _ in range(2))
    epochs = [flat(reference) for _ in range(2)]
    next(iter(loader))
    assert len(loader()) == 10
    assert flat(loader) == epochs[1]
    loader.set_epoch(0)
    assert flat(loader) == epochs[0] != epochs[1]


@given(makers, counts, sizes, worlds, st.booleans())
def test_even_ranks_take_equal_steps_and_cover_everything(make, count, size, world, drop_last):
    ranks = [firsts(make(count, batch_size=size, shard=(r, world), drop_last=drop_last)) for r in range(world)]
    assert len({tuple(map(len, batches)) for batches in ranks}) == 1
    seen = {value for batches in ranks for batch in batches for value in batch}
    assert len(seen) == (count - count % (size * world) if drop_last else count)


@given(makers, counts, sizes, worlds)
def test_uneven_ranks_give_each_sample_once(make, count, size, world):
    ranks = [make(count, batch_size=size, shard=(rank, world), even=False) for rank in range(world)]
    assert sorted(value for loader in ranks for value in flat(loader)) == list(range(count))


@given(counts, sizes, worlds, st.booleans(), st.booleans())
def test_len_is_the_number_of_steps(count, size, world, even, drop_last):
    loader = pr.DataLoader(numbers(count), batch_size=size, shard=(world - 1, world), even=even, drop_last=drop_last)
    assert len(loader) == sum(1 for _ in loader)


@given(st.sets(st.integers(4, 19)), sizes, st.integers(2, 4), st.booleans())
def test_ranks_keep_step_when_they_skip(bad, size, world, is_stream):
    make = failing_at(*(index + size * world for index in bad))
    count = 20 + size * world
    dataset = pr.from_reader(lambda: range(count)).map(make) if is_stream else Made(count, make)
    ranks = [firsts(pr.DataLoader(dataset, batch_size=size, shard=(r, world), on_error="skip")) for r in range(world)]
    assert {len(batches) for batches in ranks} == {-(-count // (size * world))}
    assert len({value for batches in ranks for batch in batches for value in batch}) == count - len(bad)


@pytest.mark.parametrize("dataset", [Made(4, failing_at(0)), pr.from_reader(lambda: range(4)).map(failing_at(0))])
def test_a_rank_whose_first_step_is_all_bad_keeps_step(dataset):
    assert len(firsts(pr.DataLoader(dataset, shard=(0, 2), on_error="skip"))) == 2


def assert_resumes_at_every_step(make):
    """Stopping after any step of two epochs and restoring gives the batches of an unbroken run."""
    loader, batches, states = make(seed=3), [], []
    for _ in range(2):
        states.append((len(batches), loader.state_dict()))
        for batch in loader:
            batches.append(plain(batch))
            states.append((len(batches), loader.state_dict()))
    for done, state in states:
        restored = make(seed=99)
        restored.set_state_dict(json.loads(json.dumps(state)))
        rest = []
        for epoch in range(state["epoch"], 2):
            restored.set_epoch(epoch)
            rest += plain(list(restored))
        assert rest == batches[done:]


@settings(max_examples=40)
@given(makers, st.integers(0, 9), st.integers(1, 4), st.integers(1, 3), st.booleans(), st.booleans())
def test_resume_is_exact(make, count, size, world, even, drop_last):
    options = {"batch_size": size, "shard": (world - 1, world), "even": even, "drop_last": drop_last}
    assert_resumes_at_every_step(lambda seed: make(count, seed=seed, **options))


@pytest.mark.parametrize("kind", MAKERS)
def test_prefetched_samples_do_not_count_as_delivered(kind):
    assert_resumes_at_every_step(lambda seed: MAKERS[kind](5, batch_size=2, seed=seed, num_workers=2))


def test_resume_is_exact_while_skipping():
    options = {"shuffle": True, "on_error": "skip", "shard": (0, 2)}
    assert_resumes_at_every_step(lambda seed: pr.DataLoader(Made(8, failing_at(1, 2, 6)), seed=seed, **options))


@pytest.mark.parametrize(
    "sampler",
    [
        lambda: paddle.io.BatchSampler(Made(7), shuffle=True, batch_size=2),
        lambda: paddle.io.DistributedBatchSampler(Made(7), 2, num_replicas=2, rank=0, shuffle=True),
    ],
)
def test_paddles_shuffling_samplers_resume(sampler):
    assert_resumes_at_every_step(lambda seed: pr.DataLoader(Made(7), batch_sampler=sampler(), seed=seed))


def test_a_self_sharding_stream_resumes():
    class Split(paddle.io.IterableDataset):
        def __iter__(self):
            return zip(range(pr.get_worker_info().id, 7, 2))

    options = {"batch_size": 2, "num_workers": 2, "worker_type": "thread", "self_sharding": True}
    assert_resumes_at_every_step(lambda seed: pr.DataLoader(Split(), seed=seed, **options))


def test_resume_after_a_break_does_not_replay():
    loaded = []
    first, second = (pr.DataLoader(Made(6, lambda i: loaded.append(i) or (i,)), shuffle=True, seed=s) for s in (1, 2))
    head = flat(itertools.islice(first, 2))
    second.load_state_dict(first.state_dict())
    assert head + flat(second) == loaded
    assert sorted(loaded) == list(range(6))


@given(st.integers(1, 30), sizes, worlds, worlds, st.integers(0, 5))
def test_the_remaining_samples_keep_their_order_at_another_world_size(count, size, before, after, steps):
    first = MAKERS["ours"](count, batch_size=size, shard=(0, before))
    list(itertools.islice(first, min(steps, len(first))))
    ranks = [MAKERS["ours"](count, batch_size=size, shard=(rank, after), even=False) for rank in range(after)]
    for loader in ranks:
        loader.set_state_dict(first.state_dict())
    assert in_global_order(ranks) == list(noisy(count).reader(shuffle=True, seed=0)())[steps * size * before :]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"length": 7}, "length 7"),
        ({"version": 4}, "Upgrade"),
        ({"shuffle": True}, "shuffle"),
        ({"offset": -1}, "offset"),
    ],
)
def test_a_state_that_does_not_fit_is_refused(change, message):
    loader = pr.DataLoader(numbers(6))
    with pytest.raises(pr.DataError, match=message):
        loader.set_state_dict({**loader.state_dict(), **change})


@pytest.mark.parametrize("kind", ["ours", "foreign", "our stream"])
def test_a_state_of_format_1_goes_on_with_the_batches_that_it_always_did(kind):
    saved = json.loads(Path(__file__).with_name("state_v1.json").read_text(encoding="utf-8"))[kind]
    loader = MAKERS[kind](6, batch_size=2, seed=0)
    loader.set_state_dict(saved["state"])
    assert plain(list(loader)) == saved["rest"]


def test_one_ranks_state_resumes_a_distributed_sampler_on_every_rank():
    def on(rank):
        sampler = paddle.io.DistributedBatchSampler(Made(12), 2, num_replicas=2, rank=rank, shuffle=True)
        return pr.DataLoader(Made(12), batch_sampler=sampler, seed=0)

    saving, restored = on(0), on(1)
    next(iter(saving))
    restored.set_state_dict(saving.state_dict())
    assert firsts(restored) == firsts(on(1))[1:]
