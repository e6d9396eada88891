import pickle

import numpy as np
import paddle
import pytest
from hypothesis import given
from hypothesis import strategies as st
from paddle.vision import transforms as vision

import paddle_readers as pr
from tests.support import Noise, flat, noisy, nothing_left_running, numbers, plain


@pytest.fixture
def pets():
    return pr.Dataset(
        {
            "x": np.arange(12, dtype="float32").reshape(6, 2),
            "label": pr.Field(["cat", "dog"] * 3, pr.decoders.Label()),
            "name": list("abcdef"),
            "age": [1, 2.5, 3, 4, 5, 6],
            "tame": np.arange(6) % 2 == 0,
            "count": np.arange(1000, 1006, dtype="uint16"),
        }
    )


def test_a_sample_is_a_tuple_of_numpy_values_and_text(pets):
    assert plain(pets[-5]) == [[2, 3], [1], "b", 2.5, False, 1001]
    assert (type(pets[0]), type(pets[0][2]), pets[0][3].dtype) == (tuple, str, np.float32)
    with pytest.raises(IndexError, match="has 6"):
        pets[6]


@pytest.mark.parametrize("workers", [0, 2])
def test_every_route_gives_the_same_samples(pets, workers):
    expected = [plain(pets[index]) for index in range(6)]
    assert plain(list(pets.reader()())) == plain(pr.to_tuples(pets.fetch(range(6)))) == expected
    for loader in (pr.DataLoader, paddle.io.DataLoader):
        batches = loader(pickle.loads(pickle.dumps(pets)), batch_size=4, num_workers=workers)
        assert [plain(sample) for batch in batches for sample in pr.to_tuples(batch)] == expected


def test_plain_pickle_carries_lambdas():
    dataset = pr.Dataset({"x": pr.Field([1], lambda x: x + 1)}).map(lambda x: 3 * x, "x").map(lambda s: (s[0], 0))
    assert pickle.loads(pickle.dumps(dataset))[0] == (6, 0)


def test_a_seeded_readers_passes_are_the_loaders_epochs():
    reader = noisy(20).reader(shuffle=True, seed=3)
    loader = pr.DataLoader(noisy(20), batch_size=20, shuffle=True, seed=3)
    passes = [list(reader()) for _ in range(2)]
    assert passes == [pr.to_tuples(batch) for _ in range(2) for batch in loader]
    assert passes[0] != passes[1]


def test_outside_the_loader_augmentation_is_fresh():
    dataset = noisy(4)
    reader, stock = dataset.reader(), paddle.io.DataLoader(dataset, batch_size=2, num_workers=2)
    assert dataset[0] != dataset[0]
    assert list(reader()) != list(reader())
    assert plain(list(stock)) != plain(list(stock))


@pytest.mark.parametrize("values", [np.zeros((3, 2)), [np.zeros(2)] * 3])
def test_writing_to_a_batch_never_reaches_the_dataset(values):
    dataset = pr.Dataset({"x": values})
    dataset[0][0][:] = 1
    dataset.fetch([0, 1])[0][:] = 1
    dataset.map(lambda x: x.__iadd__(1), "x").fetch([0])
    for (batch,) in pr.DataLoader(dataset, batch_size=3):
        batch.add_(paddle.ones_like(batch))
    assert not dataset.fetch(range(3))[0].any()


def test_select_does_not_decode_the_other_fields():
    dataset = pr.Dataset({"bad": pr.Field([0], lambda raw: 1 / raw, role="image"), "a": [1], "b": [2]})
    chosen = dataset.transform(Noise()).map(abs, "bad").select("b", "a")
    assert (chosen.field_names, chosen[0]) == (("b", "a"), (2, 1))
    with pytest.raises(pr.DataError, match=r"no field 'c'.*\('b', 'a'\)"):
        chosen.select("c")


def test_an_error_has_the_index_of_the_view_and_the_cause():
    view = pr.Dataset({"x": pr.Field([1, 1, 0], lambda raw: 1 / raw)}).subset([1, 2])
    with pytest.raises(pr.SampleError) as raised:
        view.fetch([0, 1])
    assert (raised.value.index, raised.value.field, type(raised.value.__cause__)) == (1, "x", ZeroDivisionError)


def test_a_reader_gives_every_sample_before_a_bad_one():
    seen = []
    with pytest.raises(pr.SampleError, match="sample 9"):
        seen.extend(pr.Dataset({"y": pr.Field([1] * 9 + [1.5, 1], pr.decoders.Label())}).reader()())
    assert len(seen) == 9


def test_a_long_reader_keeps_its_order_and_leaves_no_thread():
    reader = numbers(20_000).reader()
    with nothing_left_running():
        assert next(iter(reader())) == (0,)
        assert [n for (n,) in reader()] == list(range(20_000))


def test_subsets_compose():
    assert flat([numbers(10).subset(slice(2, None)).subset(np.arange(8) % 2 == 1).subset([-1, 0]).fetch([0, 1])]) == [
        9,
        3,
    ]


@given(st.integers(0, 200), st.integers(1, 9), st.integers(1, 5))
def test_a_stratified_split_shares_out_every_class(count, tenths, classes):
    dataset = pr.Dataset({"n": np.arange(count), "y": np.arange(count) % classes})
    parts = [part.fetch(slice(None)) for part in dataset.split([tenths / 10, 1 - tenths / 10], stratify="y")]
    assert sorted(flat(parts)) == list(range(count))
    assert abs(len(parts[0][0]) - count * tenths / 10) <= 0.5 + 1e-9
    for label in range(classes):
        assert abs((parts[0][1] == label).sum() - len(range(label, count, classes)) * tenths / 10) < 1.5


def test_a_split_depends_on_its_seed_and_needs_whole_fractions():
    halves = [list(numbers(20).split([0.5, 0.5], seed)[0]) for seed in (0, 0, 1)]
    assert halves[0] == halves[1] != halves[2]
    with pytest.raises(pr.DataError, match="add up to 1"):
        numbers(20).split([0.5, 0.4])


@pytest.mark.parametrize(
    ("function", "names", "sample"),
    [
        (lambda sample: (sample[1], sample[0]), ("a", "b"), [2, 1]),
        (lambda a, b: a + b, ("field_0",), [3]),
        (lambda a, b: {"sum": a + b, "half": 0.5}, ("sum", "half"), [3, 0.5]),
    ],
)
def test_a_whole_sample_map_may_change_the_fields(function, names, sample):
    mapped = pr.Dataset({"a": [1], "b": [2]}).map(function)
    assert (mapped.field_names, plain(mapped[0])) == (names, sample)
    assert plain(mapped.select(names[-1]).fetch([0])) == [[sample[-1]]]


def test_a_map_that_returns_none_is_a_bad_sample():
    with pytest.raises(pr.SampleError, match="sample 1: the sample is None"):
        numbers(2).map(lambda sample: None if sample[0] else sample).fetch([0, 1])


@pytest.mark.parametrize(
    "transform", [vision.Resize(8), vision.hflip, vision.Compose([vision.Normalize([0], [1]), vision.ToTensor()])]
)
def test_a_vision_transform_that_would_garble_chw_is_refused(transform):
    with pytest.raises(pr.DataError, match='layout="HWC", dtype="uint8"'):
        pr.MNIST(pr.sample_data("mnist")).map(transform, "image")


def test_a_vision_transform_for_chw_is_accepted():
    digits = pr.MNIST(pr.sample_data("mnist"))
    assert np.allclose(digits.map(vision.Normalize([0.5], [0.5]), "image")[0][0], digits[0][0] * 2 - 1)


def test_a_subclasses_own_getitem_is_never_passed_by():
    class Doubled(pr.Dataset):
        def __getitem__(self, index):
            return (2 * super().__getitem__(index)[0],)

    doubled = Doubled({"n": [1, 2]})
    assert flat(pr.DataLoader(doubled)) == [value for (value,) in doubled.reader()()] == [2, 4]


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: pr.Dataset({"a": [1], "b": [1, 2]}), "differ in length"),
        (lambda: pr.Dataset({"a": "text"}), "one value for each sample"),
        (lambda: pr.Field([1], pr.decoders.Label), r"Label\(\) instead"),
        (lambda: numbers(1).transform(Noise()), "role is image"),
        (lambda: numbers(3).fetch([0.5]), "integers"),
    ],
)
def test_a_wrong_declaration_is_explained(make, message):
    with pytest.raises(pr.DataError, match=message):
        make()
