"""A reader that draws from the global generators repeats itself on each rank and after a restart, or is flagged."""

import random
import threading

import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers import fluid
from paddle_readers.reader import buffered, multiprocess_reader, shuffle, xmap_readers
from paddle_readers.workers import wire
from tests.support import Made, flat, plain, restored, stopped

COUNT = 80


def shuffled(rows=range(COUNT)):
    return shuffle(lambda: ((row, 0.0) for row in rows), 20)


def jitter(sample):
    return sample[0], random.random() + np.random.rand()


def unbatched(batches):
    return lambda: (sample for batch in batches() for sample in zip(*plain(batch), strict=True))


def from_generator():
    return unbatched(fluid.io.DataLoader.from_generator(capacity=4).set_sample_generator(shuffled(), 4))


def py_reader():
    reader = fluid.io.PyReader(capacity=4)
    reader.decorate_sample_list_generator(pr.reader.batch(shuffled(), 4))
    return unbatched(reader)


READERS = {
    "buffered": lambda: buffered(shuffled(), 50),
    "buffered twice": lambda: shuffle(buffered(shuffle(buffered(shuffled(), 3), 7), 0), 9),
    "xmap_readers": lambda: xmap_readers(tuple, shuffled(), 3, 8),
    "a random mapper": lambda: shuffle(xmap_readers(jitter, shuffled(), 3, 8), 6),
    "a mapper that is random for some": lambda: xmap_readers(
        lambda sample: jitter(sample) if sample[0] % 3 == 0 else sample, shuffled(), 3, 8
    ),
    "multiprocess_reader": lambda: multiprocess_reader(
        [buffered(shuffled(range(start, COUNT, 2)), 5) for start in range(2)]
    ),
    "from_generator": from_generator,
    "PyReader": py_reader,
    "a nested loader": lambda: unbatched(
        lambda: pr.DataLoader(Made(COUNT, lambda row: jitter([row])), batch_size=4, shuffle=True)
    ),
}


def training(loader):
    """Yield the batches to a loop that draws random numbers itself."""
    for batch in loader:
        yield batch
        random.random(), np.random.rand()


def make(name, **options):
    return pr.DataLoader(pr.from_reader(READERS[name]()), **{"batch_size": 4, "seed": 1, **options})


@pytest.mark.parametrize("name", READERS)
def test_two_ranks_get_every_sample_once(name):
    ranks = [flat(training(make(name, shard=(rank, 2), num_workers=rank))) for rank in range(2)]
    assert sorted(ranks[0] + ranks[1]) == list(range(COUNT))
    assert ranks[0] != sorted(ranks[0])


@pytest.mark.parametrize("name", READERS)
def test_a_second_epoch_resumes_exactly(name):
    loader = make(name)
    first = plain(list(loader))
    state, rest = stopped(loader, 7)
    assert plain(list(training(restored(make(name, seed=None), state)))) == rest != first[7:]


def test_a_mapper_that_draws_nothing_keeps_its_threads():
    reader = xmap_readers(lambda row: (threading.get_ident(),), lambda: range(COUNT), 3, 8)
    assert len(set(flat(pr.DataLoader(pr.from_reader(reader), seed=1))) - {threading.get_ident()}) == 3


def test_a_mapper_that_begins_to_draw_late_never_gets_a_number_twice():
    reader = xmap_readers(lambda row: (random.getrandbits(60) if row >= 40 else row,), lambda: range(COUNT), 3, 8)
    assert len(set(flat(pr.DataLoader(pr.from_reader(reader), seed=1)))) == COUNT


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize("wrap", [pr.from_reader, lambda loader: loader], ids=["as a reader", "as a stream"])
def test_a_loader_inside_a_loader_follows_its_epochs(wrap, workers):
    def inner():
        return pr.DataLoader(Made(12), batch_size=2, shuffle=True, seed=5)

    def outer():
        return pr.DataLoader(wrap(inner()), batch_size=None, num_workers=workers)

    alone, loader = inner(), outer()
    assert flat(loader) == flat(alone)
    state, rest = stopped(loader, 2)
    assert plain(list(restored(outer(), state))) == rest == plain(list(alone))[2:]


THREADS = {"num_workers": 2, "worker_type": "thread"}


@pytest.mark.parametrize("name", ["buffered", "a random mapper", "multiprocess_reader"])
def test_worker_threads_on_two_ranks_get_a_warning(name):
    with pytest.warns(UserWarning, match='samples are lost. Pass worker_type="process"'):
        list(make(name, shard=(0, 2), **THREADS))


@pytest.mark.filterwarnings("error")
def test_worker_threads_share_out_a_stream_with_its_own_shuffle():
    stream = pr.from_reader(lambda: zip(range(COUNT))).shuffle(20)
    ranks = [flat(pr.DataLoader(stream, batch_size=4, shard=(rank, 2), **THREADS)) for rank in range(2)]
    assert sorted(ranks[0] + ranks[1]) == list(range(COUNT))


@pytest.mark.parametrize("options", [THREADS, {"seed": None}], ids=["on threads", "without a seed"])
def test_a_reader_that_cannot_repeat_itself_is_not_resumed(options):
    state, _ = stopped(make("buffered", **options), 7)
    with pytest.raises(pr.DataError, match="only with seed=, and not on worker threads"):
        next(iter(restored(make("buffered", **options), state)))


def test_a_loader_can_be_sent_to_a_spawned_worker():
    loader = pr.DataLoader(Made(12), batch_size=2, shuffle=True, seed=5)
    assert flat(wire.unpack(wire.pack_by_value(loader))) == flat(loader)
