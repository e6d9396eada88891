"""``weights``, ``balance``, ``bucket_by``, and a user's ``batch_sampler`` on several ranks."""

import random
from collections import Counter

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from paddle_readers.decoders import Label
from paddle_readers.transforms import RandomResizedCrop
from tests.core.routes import interrupted, loaded, skipping, unbatched
from tests.support import Made, Streamed, firsts, flat, noisy, numbers


class Shuffling:
    """A user's sampler, which draws from the global generator and gives batches of several sizes."""

    def __len__(self):
        return 7

    def __iter__(self):
        order = random.sample(range(20), 20)
        return (order[start : start + 3] for start in range(0, 20, 3))


def sentences(count):
    lengths = np.random.default_rng(0).integers(1, 50, count)
    return pr.Dataset({"n": np.arange(count), "ids": [[1] * length for length in lengths]})


def picture():
    pixels = np.random.default_rng(0).random((1, 1, 64, 64), "float32")
    return pr.Dataset({"image": pr.Field(pixels.repeat(40, 0), role="image")}).transform(RandomResizedCrop(4))


def test_an_epoch_is_as_many_draws_as_samples_by_weight():
    counts = Counter(flat(pr.DataLoader(numbers(4000), batch_size=500, weights=[3, 0, 1] + [0] * 3997, seed=0)))
    assert (counts.total(), set(counts)) == (4000, {0, 2})
    assert 2850 < counts[0] < 3150


def test_each_epoch_draws_afresh():
    loader = pr.DataLoader(numbers(30), batch_size=30, weights=np.ones(30), seed=0)
    assert flat(loader) != flat(loader)


@pytest.mark.parametrize(
    ("make", "field"),
    [
        (lambda labels: pr.Dataset({"label": labels}), "label"),
        (lambda labels: pr.Dataset({"label": [f"class {label}" for label in labels]}), "label"),
        (lambda labels: pr.Dataset({"label": pr.Field(labels, Label())}), "label"),
        (lambda labels: Made(len(labels), lambda index: (labels[index],)), 0),
    ],
)
def test_balance_makes_classes_equally_frequent(make, field):
    counts = Counter(map(str, loaded(make([0] * 1400 + [1] * 90 + [2] * 10), batch_size=500, balance=field)))
    assert len(counts) == 3
    assert all(430 < count < 570 for count in counts.values())


ONLY_THE_FIRST = [1.0] + [0.0] * 39


@pytest.mark.parametrize("loader", [pr.DataLoader, paddle.io.DataLoader])
def test_a_sample_that_a_sampler_draws_40_times_gets_40_crops(loader):
    np.random.seed(0)
    sampler = paddle.io.BatchSampler(sampler=paddle.io.WeightedRandomSampler(ONLY_THE_FIRST, 40), batch_size=8)
    assert len(set(map(str, flat(loader(picture(), batch_sampler=sampler))))) == 40


def test_a_sample_that_weights_draw_40_times_gets_40_crops_of_which_the_first_is_its_usual_one():
    crops = loaded(picture(), weights=ONLY_THE_FIRST)
    assert len(set(map(str, crops))) == 40
    assert crops[0] == loaded(picture())[0]


def test_the_repeats_that_even_out_the_ranks_keep_their_first_draw():
    drawn = [tuple(sample) for rank in range(2) for sample in loaded(noisy(3), batch_size=1, shard=(rank, 2))]
    assert (len(drawn), len(set(drawn))) == (4, 3)


@pytest.mark.parametrize("shuffle", [False, True])
def test_buckets_hold_each_sample_once_and_need_little_padding(shuffle):
    loader = pr.DataLoader(sentences(1003), batch_size=8, shuffle=shuffle, bucket_by="ids", collate_fn=pr.pad_collate)
    batches = list(loader)
    assert (sorted(flat(batches)), len(batches)) == (list(range(1003)), len(loader))
    assert np.concatenate([ids.numpy().ravel() for _, ids, _ in batches]).mean() > 0.97


def test_shuffled_buckets_come_in_a_fresh_order_and_drop_other_samples_in_each_epoch():
    dataset = pr.Dataset({"n": np.arange(43)})
    loader = pr.DataLoader(dataset, batch_size=4, shuffle=True, drop_last=True, bucket_by="n", seed=0)
    epochs = [flat(loader) for _ in range(5)]
    assert len(set(map(tuple, epochs))) == 5
    assert len(set(map(frozenset, epochs))) > 1


def test_text_is_bucketed_by_its_length():
    dataset = pr.Dataset({"text": ["aaa", "b", "cccc", "dd"]})
    assert firsts(pr.DataLoader(dataset, batch_size=2, bucket_by="text")) == [["b", "dd"], ["aaa", "cccc"]]


ORDERS = {
    "weights": {"weights": np.arange(20) % 3, "batch_size": 3},
    "balance": {"balance": "n", "batch_size": 3},
    "buckets": {"bucket_by": "n", "shuffle": True, "batch_size": 3},
    "weighted buckets": {"weights": np.arange(20) % 3, "bucket_by": "n", "batch_size": 3},
    "sampler": {"batch_sampler": Shuffling()},
    "repeating sampler": {"batch_sampler": [[0, 0, 1], [1, 0], [2], [0, 2, 2], [1]]},
}


@pytest.mark.parametrize("order", ORDERS)
@pytest.mark.parametrize(("before", "after", "worker_type"), [(1, 1, "thread"), (2, 3, "thread"), (3, 1, "process")])
def test_an_order_and_its_augmentation_survive_workers_ranks_and_resume(order, before, after, worker_type):
    def make(shard, is_resumed):
        workers = {"num_workers": 2 * is_resumed, "worker_type": worker_type}
        return pr.DataLoader(noisy(20), seed=4, shard=shard, even=False, **workers, **ORDERS[order])

    whole = unbatched(make(None, False))
    assert len({x for _, x in whole}) == len(whole) > 0
    for steps in (0, 1, 2, 7):
        assert interrupted(make, steps, before, after) == whole


def test_buckets_resume_at_another_batch_size():
    def make(shard, is_resumed):
        return pr.DataLoader(numbers(30), batch_size=5 if is_resumed else 4, shuffle=True, bucket_by="n", seed=1)

    assert interrupted(make, 3, 1, 1) == unbatched(make(None, False))


@pytest.mark.parametrize("order", ORDERS)
def test_even_ranks_take_as_many_steps_as_len_says(order):
    loaders = [pr.DataLoader(numbers(20), shard=(rank, 3), **ORDERS[order]) for rank in range(3)]
    assert len({count for loader in loaders for count in (len(loader), len(list(loader)))}) == 1


@pytest.mark.parametrize(
    "options", [{"weights": []}, {"balance": "n"}, {"bucket_by": "n", "shuffle": True}, {"batch_sampler": []}]
)
def test_an_empty_dataset_has_no_steps(options):
    assert list(pr.DataLoader(numbers(0), shard=(1, 2), **options)) == []


@pytest.mark.parametrize("argument", ["balance", "bucket_by"])
@pytest.mark.parametrize(
    "dataset", [pr.Dataset({"n": pr.Field([*"12x4"], int)}), pr.as_dataset([{"n": n} for n in (1, 2, None, 4)])]
)
def test_a_bad_sample_in_the_field_is_named_and_can_be_skipped(argument, dataset):
    with pytest.raises(pr.SampleError, match="sample 2, field 'n'"):
        pr.DataLoader(dataset, **{argument: "n"})
    good, errors = skipping(dataset, seed=1, **{argument: "n"})
    assert good
    assert {error.index for error in errors} == {2}


@pytest.mark.parametrize("other", [{"weights": [2, 1]}, {}, {"bucket_by": "n"}])
def test_a_state_for_another_order_is_refused(other):
    state = pr.DataLoader(numbers(2), weights=[1, 2]).state_dict()
    with pytest.raises(pr.DataError, match="saved with weights"):
        pr.DataLoader(numbers(2), **other).set_state_dict(state)


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        (numbers(2), {"weights": [1]}, "each of the 2 samples"),
        (numbers(2), {"weights": [1, float("nan")]}, "weight of sample 1"),
        (numbers(2), {"weights": [0, 0]}, "All the weights are 0"),
        (numbers(2), {"weights": [1, 1], "balance": "n"}, "not both"),
        (numbers(2), {"balance": True}, "name or position"),
        (numbers(2), {"balance": "label"}, "no field 'label'"),
        (numbers(2), {"bucket_by": "n", "batch_sampler": [[0]]}, "leave out"),
        (pr.Dataset({"y": [0.5]}), {"balance": "y"}, "Pass weights="),
        (pr.Dataset({"y": [0.5]}), {"bucket_by": "y"}, "sequences, text or lengths"),
        (Streamed(2), {"balance": 0}, "materialize"),
    ],
)
def test_a_wrong_argument_is_explained(dataset, options, message):
    with pytest.raises(pr.DataError, match=message):
        pr.DataLoader(dataset, **options)


def test_buckets_of_one_length_are_flagged():
    spectrograms = pr.Dataset({"mel": [np.ones((80, frames)) for frames in range(1, 9)]})
    with pytest.warns(UserWarning, match="every 'mel' has the length 80"):
        pr.DataLoader(spectrograms, batch_size=2, bucket_by="mel")
