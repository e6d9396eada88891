"""A user's sampler or stream that has ``set_epoch`` is kept at the loader's epoch, unless the program sets it."""

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from tests.support import Made, flat, numbers, plain, restored, stopped


def order(epoch):
    return list(range(12)) if epoch is None else np.random.default_rng(epoch).permutation(12).tolist()


class Sampler:
    epoch = 0

    def set_epoch(self, epoch):
        self.epoch = epoch

    def __iter__(self):
        return iter(np.reshape(order(self.epoch), (-1, 2)).tolist())


class Secretive:
    """It has no ``epoch`` to look at, and does not shuffle until it is told one."""

    rows = order(None)

    def set_epoch(self, epoch):
        self.rows = order(epoch)

    def __iter__(self):
        return iter(np.reshape(self.rows, (-1, 2)).tolist())


class Stream(Sampler, paddle.io.IterableDataset):
    def __iter__(self):
        return zip(order(self.epoch))


PERSISTENT = {"num_workers": 2, "persistent_workers": True}
LOADERS = {
    "sampler": lambda part: pr.DataLoader(Made(12), batch_sampler=part),
    "sampler of our dataset": lambda part: pr.DataLoader(numbers(12), batch_sampler=part),
    "sampler, persistent workers": lambda part: pr.DataLoader(Made(12), batch_sampler=part, **PERSISTENT),
    "stream": lambda part: pr.DataLoader(part, batch_size=2),
    "stream, workers": lambda part: pr.DataLoader(part, batch_size=2, num_workers=1),
    "stream, persistent workers": lambda part: pr.DataLoader(part, batch_size=2, **PERSISTENT),
    "stream, persistent threads": lambda part: pr.DataLoader(part, batch_size=2, worker_type="thread", **PERSISTENT),
    "stream, wrapped": lambda part: pr.DataLoader(pr.as_dataset(part).map(tuple), batch_size=2, **PERSISTENT),
}


@pytest.fixture(params=LOADERS)
def make(request):
    """A function that gives a new loader, and its sampler or stream."""

    def made():
        part = Stream() if request.param.startswith("stream") else Sampler()
        return LOADERS[request.param](part), part

    return made


def test_it_follows_the_loaders_epochs_also_after_a_break(make):
    loader, _ = make()
    assert flat(loader) == order(0)
    next(iter(loader))
    assert flat(loader) == order(2)
    loader.set_epoch(7)
    assert [flat(loader), flat(loader)] == [order(7), order(8)]


def test_a_program_that_sets_it_has_the_last_word(make):
    loader, part = make()
    for epoch in (5, 5, 2):
        part.set_epoch(epoch)
        assert flat(loader) == order(epoch)


@pytest.mark.parametrize("programs_epochs", [None, (4, 9, 2)])
def test_a_loop_that_counts_its_steps_moves_on_too(make, programs_epochs):
    loader, part = make()
    for epoch in programs_epochs or range(3):
        if programs_epochs:
            part.set_epoch(epoch)
        batches = iter(loader)  # The one before has not been asked for its end, and is dropped only after this call.
        assert flat([next(batches) for _ in range(6)]) == order(epoch)


@pytest.mark.parametrize("programs_epoch", [None, 9])
def test_a_second_epoch_resumes_with_the_same_tail_and_goes_on(make, programs_epoch):
    loader, part = make()
    list(loader)
    if programs_epoch:
        part.set_epoch(programs_epoch)
    state, rest = stopped(loader, 2)
    again = restored(make()[0], state)
    assert flat(again) == flat(rest) == order(programs_epoch or 1)[4:]
    assert flat(again) == flat(loader)


def sampled(sampler, **options):
    return pr.DataLoader(Made(12), batch_sampler=sampler, **options)


def test_paddles_sampler_may_be_set_back_after_a_peek():
    sampler = paddle.io.DistributedBatchSampler(Made(12), 2, num_replicas=1, rank=0, shuffle=True)
    loader = sampled(sampler)
    peeking = iter(loader)
    first = next(peeking)
    sampler.set_epoch(0)
    assert flat(loader)[:2] == flat([first])


def test_a_sampler_that_was_never_told_is_not_told_on_resume():
    state, rest = stopped(sampled(Secretive()), 2)
    assert plain(list(restored(sampled(Secretive()), state))) == rest


def test_a_used_loader_goes_back_into_its_first_epoch():
    sampler = Secretive()
    sampler.set_epoch(0)
    loader = sampled(sampler)
    state, rest = stopped(loader, 2)
    assert plain(list(restored(loader, state))) == rest


def test_an_epoch_that_only_the_program_knows_must_be_set_again():
    first, forgotten, told = Secretive(), Secretive(), Secretive()
    first.set_epoch(9)
    state, rest = stopped(sampled(first), 2)
    with pytest.raises(pr.DataError, match="batch_sampler's first 4 indices are not those"):
        next(iter(restored(sampled(forgotten), state)))
    loader = restored(sampled(told), state)
    told.set_epoch(9)
    assert plain(list(loader)) == rest


def test_a_sampler_is_checked_also_when_nothing_is_left_of_its_epoch():
    state, _ = stopped(sampled([[0, 1], [2, 3]]), 2)
    with pytest.raises(pr.DataError, match="not those"):
        list(restored(sampled([[0, 1], [2, 4]]), state))


def test_a_sampler_resumes_at_another_batch_size_and_world_size():
    def loader(size, **options):
        return sampled(paddle.io.BatchSampler(Made(12), shuffle=True, batch_size=size), **options)

    state, rest = stopped(loader(2), 2)
    ranks = [restored(loader(3, shard=(rank, 2), even=False), state) for rank in range(2)]
    assert sorted(flat(ranks[0]) + flat(ranks[1])) == sorted(flat(rest))


def test_each_rank_of_paddles_sampler_resumes_from_the_state_of_rank_0(monkeypatch):
    def loader(rank):
        monkeypatch.setattr(paddle.distributed, "get_rank", lambda: rank)
        return sampled(paddle.io.DistributedBatchSampler(Made(12), 2, num_replicas=2, rank=rank, shuffle=True))

    state, _ = stopped(loader(0), 1)
    _, rest = stopped(loader(1), 1)
    assert plain(list(restored(loader(1), state))) == rest
