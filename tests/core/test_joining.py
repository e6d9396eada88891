"""``concat``, ``+`` and ``mix``."""

import random
from collections import Counter

import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers.decoders import Label
from paddle_readers.transforms import Resize
from tests.core.routes import (
    assert_every_route_gives,
    assert_paddles_workers_give,
    interrupted,
    loaded,
    samples,
    skipping,
)
from tests.support import Made, noisy, numbers, plain


def stream_of(values):
    return pr.from_reader(lambda: ({"n": value} for value in values))


def constant(value, count):
    return pr.Dataset({"n": np.full(count, value)})


class Counting(pr.Source):
    def read(self, part):
        yield {"n": np.arange(3)}


def test_a_sum_of_indexable_datasets_is_indexable():
    both = numbers(2) + numbers(0) + numbers(3).map(lambda n: n + 10, "n")
    assert (len(both), plain(both[-1]), plain(both.fetch([4, 0, 2]))) == (5, [12], [[12, 0, 10]])
    assert_every_route_gives(both, [[0], [1], [10], [11], [12]])


def test_hundreds_of_datasets_with_classes_are_added_one_at_a_time():
    total = part = pr.Dataset({"label": [0, 1]})
    part.classes = ["cat", "dog"]
    for _ in range(400):
        total += part
    assert (len(total), plain(total[801]), total.classes) == (802, [1], ["cat", "dog"])


def test_fields_are_joined_by_name():
    both = pr.Dataset({"x": [1], "y": [2]}) + pr.as_dataset([{"y": 4, "x": 3}])
    assert samples(both) == [[1, 2], [3, 4]]


def test_a_users_dataset_can_be_on_either_side():
    ours = pr.as_dataset([(7,)])
    assert (samples(Made(2) + ours), samples(ours + Made(2))) == ([[0], [1], [7]], [[7], [0], [1]])


def test_a_concatenation_with_a_stream_is_a_stream():
    joined = pr.concat([numbers(2).map(lambda n: -n, "n"), stream_of([5]), Counting()])
    assert_every_route_gives(joined, [[0], [-1], [5], [0], [1], [2]])
    assert_paddles_workers_give(joined, [[0], [-1], [5], [0], [1], [2]])


@pytest.mark.parametrize("join", [pr.concat, lambda parts: pr.mix(parts, [1, 0])])
def test_a_batched_map_gets_arrays_inside_a_joined_stream(join):
    halved = pr.IterableDataset(Counting()).map(lambda n: n / 2, "n", batched=True)
    assert loaded(join([halved, stream_of([])])) == [[0], [0.5], [1]]


def test_roles_and_classes_carry_over():
    def make():
        dataset = pr.Dataset({"image": pr.Field(np.zeros((1, 3, 4, 4), "float32"), role="image"), "label": [1]})
        dataset.classes = ["cat", "dog"]
        return dataset

    both = make() + make()
    assert (both.classes, both.transform(Resize(2))["image"].shape) == (["cat", "dog"], (2, 3, 2, 2))


def test_a_dataset_that_is_joined_to_itself_gets_other_augmentation():
    assert len({x for _, x in loaded(noisy(5) + noisy(5))}) == 10


@pytest.mark.parametrize("join", [pr.concat, pr.mix])
@pytest.mark.parametrize(
    ("first", "second", "message"),
    [
        ({"n": [1]}, {"m": [1]}, r"Dataset 1 has the fields \('m',\), but dataset 0 has \('n',\)"),
        ({"n": pr.Field(["cat", "dog"], Label())}, {"n": pr.Field(["dog"], Label())}, "same classes="),
        ({"n": pr.Field(np.zeros(1), role="image")}, {"n": pr.Field(np.zeros(1), role="mask")}, "one role"),
        ({"n": pr.Field(np.zeros(1), role="image")}, {"n": pr.Field(np.zeros(1, "uint8"), role="image")}, "dtype"),
    ],
)
def test_datasets_that_differ_are_refused(join, first, second, message):
    with pytest.raises(pr.DataError, match=message):
        join([pr.Dataset(first), pr.Dataset(second)])


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pr.concat([]), "one or more"),
        (lambda: pr.mix(numbers(2)), "list of"),
        (lambda: stream_of([1]).repeat() + stream_of([2]), "endless"),
        (lambda: stream_of([1]).batch(2) + stream_of([2]), "batched"),
        (lambda: pr.mix([numbers(2)], [1, 2]), "each of the 1 dataset"),
        (lambda: pr.mix([numbers(2)], [-1]), "0 or more"),
    ],
)
def test_a_wrong_argument_is_explained(make, message):
    with pytest.raises(pr.DataError, match=message):
        make()


@pytest.mark.parametrize("first", [numbers(2), stream_of([0, 1]).as_tuples()])
def test_a_bad_sample_is_named_by_its_place_in_the_whole_and_can_be_skipped(first):
    both = first + pr.Dataset({"n": pr.Field(["7", "x", "9"], int)})
    with pytest.raises(pr.SampleError, match=r"sample 3\b.*field 'n'"):
        loaded(both)
    assert skipping(both)[0] == [[0], [1], [7], [9]]


def test_a_bad_sample_in_a_mixture_is_traced_to_its_dataset():
    mixed = pr.mix([pr.Dataset({"n": pr.Field([*"12345x789"], int)})])
    with pytest.raises(pr.SampleError, match="index 5 of its dataset"):
        loaded(mixed)


def test_mix_draws_by_weight():
    mixed = pr.mix([constant(n, 4000) for n in range(3)], [3, 0, 1]).take(4000)
    counts = Counter(n for (n,) in loaded(mixed, batch_size=500))
    assert counts[1] == 0
    assert 2850 < counts[0] < 3150


def test_mix_ends_with_the_first_dataset_that_ends():
    drawn = [row["n"] for row in loaded(pr.mix([stream_of(range(5)), stream_of([-1]).repeat()]))]
    assert [n for n in drawn if n >= 0] == [0, 1, 2, 3, 4]
    assert loaded(pr.mix([numbers(0), numbers(0)])) == []


def test_mix_reads_an_indexable_dataset_in_a_fresh_order_in_each_pass():
    drawn = [n for (n,) in loaded(pr.mix([numbers(20)]).repeat().take(40))]
    assert sorted(drawn[:20]) == sorted(drawn[20:]) == list(range(20))
    assert drawn[:20] != drawn[20:]


def test_a_mixture_changes_from_epoch_to_epoch():
    loader = pr.DataLoader(pr.mix([constant(0, 40), constant(1, 40)]), batch_size=80, seed=1)
    assert plain(list(loader)) != plain(list(loader))


def test_paddles_workers_agree_on_a_mixture():
    assert_paddles_workers_give(pr.mix([numbers(50), constant(-1, 9)], [1, 0]), [[n] for n in range(50)])


def drawing():
    return pr.from_reader(lambda: ((random.randrange(10**9),) for _ in range(200)))


@pytest.mark.parametrize(
    "make",
    [
        lambda: drawing().take(7).repeat(3),
        lambda: drawing().take(7) + drawing().take(9),
        lambda: pr.mix([drawing(), drawing().filter(lambda sample: random.random() < 0.5)]).take(30),
    ],
)
def test_streams_that_draw_random_numbers_resume_at_another_batch_and_world_size(make):
    def loader(shard, is_resumed):
        return pr.DataLoader(make(), batch_size=5 if is_resumed else 2, seed=0, shard=shard, even=False)

    assert interrupted(loader, 3, 2, 3) == loaded(make())


@pytest.mark.parametrize("join", [pr.concat, pr.mix])
def test_classes_that_differ_before_a_map_are_flagged(join):
    parts = [pr.Dataset({"label": pr.Field(names, Label())}) for names in (["cat", "dog"], ["dog", "fox"])]
    with pytest.warns(UserWarning, match="other classes in each dataset before a map.*same classes="):
        join([part.map(lambda label: label[0], "label") for part in parts])


class Refilling:
    def __iter__(self):
        buffer = np.zeros(1)
        for buffer[0] in range(4):
            yield (buffer,)


@pytest.mark.parametrize("stream", [pr.from_reader(Refilling().__iter__), pr.as_dataset(Refilling())])
def test_a_generator_that_fills_one_array_again_gives_each_value(stream):
    chains = stream.filter(bool), stream.flat_map(lambda x: [x]), pr.mix([stream]), (stream + stream).skip(4)
    for chain in (*chains, stream.take(4).repeat(1), stream.materialize()):
        assert samples(chain) == loaded(chain) == [[[0]], [[1]], [[2]], [[3]]]
