"""Streams with counts: each rank reads its own lane, and a resumed epoch reads little of what it has given."""

import json
import random
from collections import Counter
from itertools import islice

import numpy as np
import pytest

import paddle_readers as pr

pytestmark = pytest.mark.filterwarnings("ignore:Skipped")


class Numbered(pr.Source):
    """Parts of the given sizes, whose rows are numbered throughout. Those in ``bad`` are errors."""

    def __init__(self, sizes, bad=(), shuffle_parts=False):
        self.starts, self.bad, self.shuffle_parts = np.cumsum([0, *sizes]).tolist(), set(bad), shuffle_parts
        self.rows_read = 0

    def parts(self):
        return range(len(self.starts) - 1)

    def rows(self, part):
        return range(self.starts[part], self.starts[part + 1])

    def count(self, part):
        return len(set(self.rows(part)) - self.bad)

    def read(self, part):
        for row in self.rows(part):
            self.rows_read += 1
            yield pr.DataError(f"row {row} is bad") if row in self.bad else {"n": [row]}


def steps_of(loader, most=None):
    return [(batch["n"] if isinstance(batch, dict) else batch[0]).tolist() for batch in islice(loader, most)]


def ranks(stream, world, state=None, **options):
    loaders = [pr.DataLoader(stream, shard=(rank, world), seed=3, num_workers=0, **options) for rank in range(world)]
    for loader in loaders if state else ():
        loader.set_state_dict(json.loads(json.dumps(state)))
    return loaders


def flat(runs):
    return [n for steps in runs for step in steps for n in step]


def random_stream(rng):
    sizes = [rng.choice([0, 1, 2, 7, 16, 30]) for _ in range(rng.randint(1, 6))]
    bad = {row for row in range(sum(sizes)) if rng.random() < 0.1} if rng.random() < 0.5 else ()
    stream = pr.IterableDataset(Numbered(sizes, bad, rng.random() < 0.5))
    for _ in range(rng.randint(0, 3)):
        verb, most = rng.choice([("shuffle", 9), ("repeat", 3), ("skip", 12)])
        stream = getattr(stream, verb)(rng.randint(1, most))
    return stream


@pytest.mark.parametrize("seed", range(40))
def test_any_chain_gives_each_sample_once_at_any_world_size_and_resumes_at_another(seed):
    rng = random.Random(seed)
    stream, world, size = random_stream(rng), rng.randint(1, 6), rng.randint(1, 5)
    options = {"batch_size": size, "on_error": "skip", "max_errors": 10_000}
    expected = flat([steps_of(ranks(stream, 1, **options)[0])])

    runs = [steps_of(loader) for loader in ranks(stream, world, even=False, **options)]
    assert sorted(flat(runs)) == sorted(expected)

    whole_steps = len(expected) // (world * size)
    dropped = [steps_of(loader) for loader in ranks(stream, world, drop_last=True, **options)]
    assert dropped == [run[:whole_steps] for run in runs]

    done = rng.randint(0, whole_steps)
    loaders = ranks(stream, world, **options)
    before = [steps_of(loader, done) for loader in loaders]
    state = loaders[0].state_dict()
    assert all(loader.state_dict() == state for loader in loaders)
    assert [steps_of(loader) for loader in ranks(stream, world, state, even=False, **options)] == [
        run[done:] for run in runs
    ]

    other, options["batch_size"] = rng.randint(1, 8), rng.randint(1, 5)
    after = [steps_of(loader) for loader in ranks(stream, other, state, even=False, **options)]
    assert sorted(flat(before + after)) == sorted(expected)

    evened = [steps_of(loader) for loader in ranks(stream, other, state, **options)]
    assert len({tuple(map(len, run)) for run in evened}) == 1
    assert Counter(flat(evened)) >= Counter(flat(after)) and set(flat(evened)) <= set(expected)
    assert len(flat(evened)) - len(flat(after)) < other


@pytest.mark.parametrize("world", [2, 3, 4, 9])
@pytest.mark.parametrize("bad", [{0}, {3, 4}, {4, 5, 6, 7}, {7, 8, 11}, set(range(12))], ids=str)
def test_each_bad_row_is_listed_by_one_rank(world, bad):
    loaders = ranks(pr.IterableDataset(Numbered([4, 4, 4], bad)), world, on_error="skip", even=False)
    assert sorted(flat(map(steps_of, loaders))) == sorted(set(range(12)) - bad)
    listed = [str(error) for loader in loaders for error in loader.errors]
    assert sorted(listed) == sorted(f"row {row} is bad" for row in bad)


@pytest.mark.parametrize("passes", [1, 2])
def test_a_bad_row_that_stopped_an_epoch_stops_it_again_after_a_resume(passes):
    stream = pr.IterableDataset(Numbered([5, 4] if passes == 1 else [5], bad={4})).repeat(passes)
    (loader,) = ranks(stream, 1, batch_size=4)
    assert steps_of(loader, 1) == [[0, 1, 2, 3]]
    with pytest.raises(pr.DataError, match="row 4 is bad"):
        steps_of(ranks(stream, 1, loader.state_dict(), batch_size=4)[0], 1)


@pytest.mark.parametrize(("world", "parts_each"), [(4, 1), (8, 1), (2, 2), (6, 2), (3, 4)])
def test_a_rank_reads_only_the_lanes_that_it_needs(world, parts_each):
    source = Numbered([100] * 4)
    loaders = ranks(pr.IterableDataset(source), 4, batch_size=2)
    steps_of(loaders[0], 1)
    for loader in ranks(pr.IterableDataset(source), world, loaders[0].state_dict(), even=False):
        source.rows_read = 0
        steps_of(loader)
        assert source.rows_read == 100 * parts_each


def test_an_endless_shuffled_stream_resumes_late_without_reading_the_passes_before():
    source = Numbered([10] * 10, shuffle_parts=True)
    stream = pr.IterableDataset(source).shuffle(5).repeat()
    loader = ranks(stream, 4, batch_size=5)[1]
    batches = iter(loader)
    steps_of(batches, 103)
    state, following = loader.state_dict(), steps_of(batches, 2)
    resumed, source.rows_read = ranks(stream, 4, state, batch_size=5)[1], 0
    assert steps_of(resumed, 2) == following
    assert source.rows_read <= 30


def test_ranks_that_share_a_part_which_shuffles_itself_lose_nothing():
    class Shuffling(Numbered):
        def read(self, part):
            yield {"n": np.random.permutation(self.rows(part))}

    loaders = ranks(pr.IterableDataset(Shuffling([20, 20, 20])), 4, batch_size=3)
    rows = flat(map(steps_of, loaders))
    assert sorted(rows) == list(range(60)) and rows != list(range(60))


@pytest.mark.parametrize(
    "other",
    [
        lambda: pr.IterableDataset(Numbered([9, 11])).shuffle(4),
        lambda: pr.IterableDataset(Numbered([10, 10])).shuffle(5),
        lambda: pr.IterableDataset(Numbered([10, 10], shuffle_parts=True)).shuffle(4),
        lambda: pr.IterableDataset(Numbered([10, 10])).shuffle(4).filter(lambda n: True, "n"),
    ],
)
def test_a_state_is_refused_by_a_stream_with_other_counts_or_another_order(other):
    loader = ranks(pr.IterableDataset(Numbered([10, 10])).shuffle(4), 2)[0]
    steps_of(loader, 2)
    with pytest.raises(pr.DataError, match="'offset' to 0"):
        steps_of(ranks(other(), 2, loader.state_dict())[0])


def test_a_count_that_is_too_low_is_noticed_by_a_lane_that_ends_inside_the_part():
    class Understated(Numbered):
        def count(self, part):
            return [2, 10][part]

    with pytest.raises(pr.DataError, match="count gave 2 samples, but read gave more"):
        steps_of(ranks(pr.IterableDataset(Understated([100, 10])), 2)[0])


def test_a_file_that_grows_between_the_passes_of_an_epoch_stops_every_rank(tmp_path):
    (path := tmp_path / "rows.txt").write_text("1\n2\n3\n4\n")
    rows = pr.TextLineDataset(path, num_epochs=None).map(int, "line")
    running = [iter(loader) for loader in ranks(rows, 2, batch_size=2)]
    assert [steps_of(batches, 1) for batches in running] == [[[1, 2]], [[3, 4]]]
    path.write_text("10\n20\n30\n40\n50\n")
    for batches in running:
        with pytest.raises(pr.DataError, match="files have changed"):
            steps_of(batches, 50)


@pytest.mark.parametrize(
    "cut", [pr.TextLineDataset, pr.FixedLengthRecordDataset, lambda path, n: pr.CSVDataset(path, header=n == 1)]
)
def test_a_state_is_refused_by_the_same_file_cut_into_other_samples(tmp_path, cut):
    (path := tmp_path / "rows.txt").write_bytes(b"1\n2\n3\n4\n")
    (loader,) = ranks(cut(path, 1), 1)
    next(iter(loader))
    with pytest.raises(pr.DataError, match="'offset' to 0"):
        list(ranks(cut(path, 2), 1, loader.state_dict())[0])
