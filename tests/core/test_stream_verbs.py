"""``pr.Source``, and the verbs that only streams have."""

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from paddle_readers.transforms import Resize
from tests.core.routes import (
    assert_every_route_gives,
    assert_paddles_workers_give,
    interrupted,
    loaded,
    samples,
    skipping,
    unbatched,
)
from tests.support import Noise, Streamed, plain


class Parts(pr.Source):
    """Each part is a list of what ``read`` yields, or raises."""

    def __init__(self, *parts):
        self.chunks = parts

    def parts(self):
        return range(len(self.chunks))

    def read(self, part):
        for chunk in self.chunks[part]:
            if isinstance(chunk, OSError):
                raise chunk
            yield chunk


def read(*parts):
    return pr.IterableDataset(Parts(*parts))


def counting(count):
    return read([{"n": np.arange(count)}])


def test_a_source_gives_tuples_whose_columns_go_by_name():
    stream = read([{"n": [1, 2], "text": ["a", "b"]}, {"n": [], "text": []}], [], [{"text": ["c"], "n": np.array([3])}])
    assert stream.field_names == ("n", "text")
    assert_every_route_gives(stream, [[1, "a"], [2, "b"], [3, "c"]])
    assert_paddles_workers_give(stream, [[1, "a"], [2, "b"], [3, "c"]])


def test_a_source_may_be_empty():
    assert_every_route_gives(read().map(abs, "n").shuffle(4).skip(1).flat_map(list), [])


def test_a_source_may_fill_one_buffer_again_and_again():
    class Reusing(pr.Source):
        def read(self, part):
            buffer = np.zeros(1, np.int64)
            for buffer[0] in range(4):
                yield {"n": buffer}

    assert loaded(pr.IterableDataset(Reusing())) == [[0], [1], [2], [3]]


def test_shuffled_parts_change_with_the_epoch_and_resume():
    class Shuffling(Parts):
        shuffle_parts = True

    stream = pr.IterableDataset(Shuffling(*([{"n": [n, n]}] for n in range(9))))
    loader = pr.DataLoader(stream, batch_size=4, seed=0)
    first, second = unbatched(loader), unbatched(loader)
    assert first != second
    assert sorted(first) == sorted(second)
    assert interrupted(lambda shard, _: pr.DataLoader(stream, seed=0, shard=shard, even=False), 2, 2, 3) == first


def test_a_sources_bad_row_is_raised_or_skipped():
    stream = read([{"n": [1]}, pr.FormatError("no number.", "a.txt", 2), {"n": [3]}])
    with pytest.raises(pr.FormatError, match="line 2"):
        loaded(stream)
    good, errors = skipping(stream)
    assert (good, [error.line for error in errors]) == ([[1], [3]], [2])


@pytest.mark.parametrize(
    ("chunk", "message"),
    [
        (OSError("gone"), "OSError: gone"),
        ((1, 2), "Yield dicts"),
        ({"n": 5}, "even of one value"),
        ({"m": [5]}, "the same ones"),
    ],
)
def test_a_fault_in_a_source_names_its_part_and_is_never_skipped(chunk, message):
    with pytest.raises(pr.SampleError, match=rf"sample 1 \(Parts, part 1\).*{message}"):
        loaded(read([{"n": [0]}], [chunk]), on_error="skip")


def test_columns_of_unequal_length_are_refused():
    with pytest.raises(pr.DataError, match="different lengths"):
        list(read([{"x": [1], "y": [1, 2]}]))


def test_a_wrong_count_is_refused():
    class Miscounted(Parts):
        def count(self, part):
            return 3

    with pytest.raises(pr.DataError, match="count gave 3 samples, but read gave 1"):
        list(pr.IterableDataset(Miscounted([{"n": [0]}])))


def test_a_source_with_gaps_and_nested_values_can_be_materialized():
    held = read([{"n": [1, None], "meta": [{"a": 1}, {"a": 2}]}]).materialize()
    assert samples(held) == [[1, {"a": 1}], [None, {"a": 2}]]


def test_flat_map_gives_any_number_of_samples_for_each():
    def repeats(sample):
        for place in range(sample[0]):
            yield {"n": sample[0], "place": place}

    stream = counting(4).flat_map(repeats)
    expected = [{"n": n, "place": place} for n in range(4) for place in range(n)]
    assert stream.field_names == ("n", "place")
    assert_every_route_gives(stream, expected)
    assert_paddles_workers_give(stream, expected)


def test_overlapping_windows_do_not_share_memory():
    windows = read([{"x": np.zeros((1, 4))}]).flat_map(lambda sample: [(sample[0][n : n + 2],) for n in range(3)])
    assert loaded(windows.map(lambda x: x.__iadd__(1), "x")) == [[[1, 1]]] * 3


@pytest.mark.parametrize(
    ("result", "message"),
    [
        (lambda: 1 / 0, "ZeroDivision"),
        (lambda: None, "Return a list"),
        (lambda: [None], "None"),
        (lambda: [(1, 2)], "2 f"),
    ],
)
def test_a_sample_that_flat_map_fails_on_is_named_and_can_be_skipped(result, message):
    stream = counting(4).flat_map(lambda sample: result() if sample[0] == 2 else [sample, sample])
    with pytest.raises(pr.SampleError, match=f"sample 2: .*{message}"):
        loaded(stream)
    good, errors = skipping(stream)
    assert (good, len(errors)) == ([[0], [0], [1], [1], [3], [3]], 1)


def test_a_sample_that_a_filter_fails_on_can_be_skipped():
    assert skipping(counting(4).filter(lambda n: 6 // (int(n) - 1) > 0, "n"))[0] == [[2], [3]]


def test_skipping_a_sample_does_not_change_the_others_twice():
    def bump(x):
        x += 1
        return 1 // (len(x) - 2) * 0 + x[0]

    assert skipping(read([{"x": [np.zeros(1), np.zeros(2), np.zeros(3)]}]).map(bump, "x"))[0] == [[1], [1]]


@pytest.mark.parametrize(
    ("chain", "values"),
    [
        (lambda stream: stream.skip(2).take(3), [2, 3, 4]),
        (lambda stream: stream.take(3).skip(2), [2]),
        (lambda stream: stream.filter(lambda n: n % 2, "n").skip(1), [3, 5]),
        (lambda stream: stream.skip(2).filter(lambda n: n % 2, "n"), [3, 5]),
        (lambda stream: stream.skip(4).repeat(2), [4, 5, 4, 5]),
        (lambda stream: stream.repeat(2).skip(10), [4, 5]),
        (lambda stream: stream.skip(9), []),
    ],
)
def test_each_verb_acts_where_it_stands(chain, values):
    assert samples(chain(counting(6))) == loaded(chain(counting(6))) == [[n] for n in values]


@pytest.mark.parametrize(("drop_last", "batches"), [(False, [[[0, 1]], [[2, 3]], [[4]]]), (True, [[[0, 1]], [[2, 3]]])])
def test_batch_stacks_for_a_reader_and_for_both_loaders(drop_last, batches):
    stream = counting(5).batch(2, drop_last)
    assert samples(stream) == batches
    assert plain(list(pr.DataLoader(stream, batch_size=None, num_workers=2))) == batches
    assert [plain(batch) for batch in paddle.io.DataLoader(stream, batch_size=None)] == batches


def test_verbs_after_batch_get_whole_batches():
    assert samples(counting(7).batch(2).skip(1).map(np.sum, "n").take(2)) == [[5], [9]]


def test_whole_batches_are_sharded_and_resumed():
    def make(shard, is_resumed):
        return pr.DataLoader(counting(15).batch(2), batch_size=None, shard=shard, even=False)

    assert interrupted(make, 1, 2, 3) == [[n] for n in range(15)]


def test_batches_that_flat_map_took_apart_can_be_batched_again():
    stream = counting(4).batch(2).flat_map(lambda batch: [(n,) for n in batch[0][::-1]])
    assert loaded(stream) == [[1], [0], [3], [2]]


@pytest.mark.parametrize("again", [lambda stream: stream.batch(2), lambda stream: pr.DataLoader(stream, batch_size=2)])
def test_batching_twice_is_refused(again):
    with pytest.raises(pr.DataError, match="batched already"):
        again(counting(4).batch(2))


def test_a_streams_augmentation_ignores_workers_and_batch_size_and_is_fresh_in_each_pass():
    stream = pr.as_dataset(read([{"x": np.zeros(5)}]), {"x": "image"}).transform(Noise()).repeat(2)
    drawn = loaded(stream)
    assert drawn == loaded(stream, batch_size=4, num_workers=2) == samples(stream.reader(seed=0)())
    assert len({x for (x,) in drawn}) == 10


def test_a_transform_needs_a_role():
    with pytest.raises(pr.DataError, match="roles="):
        counting(2).transform(Resize(2))


def test_show_draws_the_first_samples_of_an_endless_stream():
    pictures = pr.as_dataset(Streamed(2, lambda index: (np.full((4, 4, 3), index, "uint8"), index)), {0: "image"})
    assert sum(len(axes.images) for axes in pictures.repeat().show(3).axes) == 3


def test_verbs_go_through_a_subclasses_iter():
    class Odd(pr.IterableDataset):
        def __iter__(self):
            return (sample for sample in super().__iter__() if sample[0] % 2)

    assert loaded(Odd(Parts([{"n": range(8)}])).skip(1).filter(lambda sample: sample[0] < 7)) == [[3], [5]]
