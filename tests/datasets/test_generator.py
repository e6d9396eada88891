import itertools
import traceback

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from paddle_readers.datasets.mindspore import dataset as generator
from tests.support import Made, failing_at, firsts, flat, plain


def pairs():
    for index in range(5):
        yield np.full(2, index, "float32"), index


class Iterator:
    def __init__(self, rewinds=True):
        self.rewinds, self.given = rewinds, 0

    def __iter__(self):
        self.given *= not self.rewinds
        return self

    def __next__(self):
        if self.given == 5:
            raise StopIteration
        self.given += 1
        return list(pairs())[self.given - 1]


@pytest.mark.parametrize("source", [pairs, list(pairs()), Iterator()])
def test_every_kind_of_source_gives_the_same_rows_in_every_epoch(source):
    dataset = pr.GeneratorDataset(source, ["x", "y"], shuffle=False)
    rows = dataset.create_dict_iterator(num_epochs=2)
    assert dataset.get_dataset_size() == 5
    assert plain(list(rows)) == plain(list(rows)) == [{"x": [i, i], "y": i} for i in range(5)]
    with pytest.raises(pr.DataError, match="2 epoch"):
        next(rows)
    assert isinstance(next(dataset.create_tuple_iterator())[1], paddle.Tensor)
    assert isinstance(next(dataset.create_tuple_iterator(output_numpy=True))[1], np.ndarray)


def test_an_array_is_one_column_and_a_list_is_one_for_each_item():
    assert pr.GeneratorDataset(lambda: [np.zeros(3)]).field_names == ("field_0",)
    assert pr.GeneratorDataset(lambda: [[1, 2, 3]]).field_names == ("field_0", "field_1", "field_2")


def test_finding_the_names_takes_nothing_from_an_iterator():
    dataset = pr.GeneratorDataset(Iterator(rewinds=False))
    assert (len(dataset.field_names), len(list(dataset))) == (2, 5)


def test_finding_the_names_refuses_to_take_from_a_shared_generator():
    shared = pairs()
    with pytest.raises(pr.DataError, match="same iterator"):
        pr.GeneratorDataset(lambda: shared).map(abs)
    assert len(list(shared)) == 5


@pytest.mark.parametrize("pack", [lambda row: row, lambda row: (row,), lambda row: {"x": row}])
def test_a_source_may_refill_one_buffer(pack):
    def refill():
        row = np.zeros(1)
        for row[0] in range(3):
            yield pack(row)

    assert firsts(pr.GeneratorDataset(refill, "x").batch(3)) == [[[0], [1], [2]]]


def test_random_access_is_shuffled_by_default():
    order = firsts(pr.GeneratorDataset(Made(50), "n"))
    assert order != sorted(order) == list(range(50))


@pytest.mark.parametrize("source", [Made(5), lambda: zip(range(5))])
def test_shards_are_strided_and_padded_by_wrapping(source):
    def shards(count):
        return [firsts(pr.GeneratorDataset(source, "n", False, None, count, shard)) for shard in range(count)]

    assert shards(3) == [[0, 3], [1, 4], [2, 0]]
    assert shards(12) == [[shard % 5] for shard in range(12)]


def test_shuffled_shards_stay_disjoint():
    shards = [pr.GeneratorDataset(Made(20), "n", num_shards=2, shard_id=shard) for shard in range(2)]
    assert sorted(firsts(shards[0]) + firsts(shards[1])) == list(range(20))


def test_operations_chain():
    dataset = pr.GeneratorDataset(pairs, ["x", "y"]).map(operations=[np.sum, abs]).map(lambda y: -y, "y")
    dataset = dataset.repeat(2).take(7).batch(3, drop_remainder=True).map(operations=max, input_columns="x")
    assert dataset.get_dataset_size() == 2
    assert plain(list(dataset)) == [[4, [0, -1, -2]], [8, [-3, -4, 0]]]


@pytest.mark.parametrize("loader", [pr.DataLoader, paddle.io.DataLoader])
@pytest.mark.parametrize("workers", [0, 2])
def test_it_works_in_both_loaders_batched_or_not(loader, workers):
    dataset = pr.GeneratorDataset(Made(5), "n")
    for batches in (
        firsts(loader(dataset, batch_size=2, num_workers=workers)),
        firsts(loader(dataset.batch(2), batch_size=None, num_workers=workers)),
    ):
        assert ([len(batch) for batch in batches], sorted(itertools.chain(*batches))) == ([2, 2, 1], [0, 1, 2, 3, 4])


def test_an_exception_has_the_sources_index_and_traceback_and_can_be_skipped():
    dataset = pr.GeneratorDataset(Made(9, failing_at(5)), "n")
    with pytest.raises(pr.SampleError, match="sample 5: KeyError") as raised:
        list(dataset)
    assert "in make" in "".join(traceback.format_exception(raised.value))
    with pytest.warns(UserWarning, match="sample 5"):
        assert sorted(flat(pr.DataLoader(dataset, on_error="skip"))) == [0, 1, 2, 3, 4, 6, 7, 8]


def test_an_endless_source_is_legal_with_a_limit(monkeypatch):
    monkeypatch.setattr(generator, "MAX_COUNTED", 1000)
    assert firsts(pr.GeneratorDataset(itertools.count, "n", num_samples=3)) == [0, 1, 2]
    assert pr.GeneratorDataset(itertools.count, "n").take(4).get_dataset_size() == 4
    for endless in (pr.GeneratorDataset(itertools.count, "n"), pr.GeneratorDataset([1], "n").repeat()):
        with pytest.raises(pr.DataError, match="endless"):
            endless.get_dataset_size()


class NoLen:
    def __getitem__(self, index):
        return index


class NoIter:
    def __next__(self):
        return 1


class NeverRaises(Iterator):
    def __next__(self):
        return StopIteration


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: pr.GeneratorDataset(NoLen()), "no __len__"),
        (lambda: list(pr.GeneratorDataset(pairs, ["a", "b", "c"])), r"2 column\(s\), but column_names has 3"),
        (lambda: pr.GeneratorDataset(pairs()), "Pass the function"),
        (lambda: list(pr.GeneratorDataset(Iterator(rewinds=False)).repeat(2)), "second pass"),
        (lambda: pr.GeneratorDataset(Iterator(rewinds=False)).get_dataset_size(), "second pass"),
        (lambda: pr.GeneratorDataset(NoIter()), "no __iter__"),
        (lambda: list(pr.GeneratorDataset(NeverRaises())), "raise StopIteration"),
        (lambda: list(pr.GeneratorDataset([StopIteration])), "raise StopIteration"),
        (lambda: pr.GeneratorDataset(pairs, shuffle=True), r"\.shuffle\(buffer_size\)"),
        (lambda: pr.GeneratorDataset(pairs).batch(2).shuffle(2).batch(2), "twice"),
        (lambda: pr.DataLoader(pr.GeneratorDataset(pairs).batch(2)), "batch_size=None"),
        (lambda: pr.GeneratorDataset(pairs, num_shards=2), "together"),
    ],
)
def test_a_mistake_is_explained(mistake, message):
    with pytest.raises(pr.DataError, match=message):
        mistake()


def columns(dataset):
    return plain(list(dataset.create_dict_iterator(output_numpy=True)))


def letters():
    return pr.GeneratorDataset([(1, 20, 300)], ["a", "b", "c"])


def test_mindspores_worker_arguments_change_no_sample():
    workers = {"num_parallel_workers": 2, "python_multiprocessing": False, "max_rowsize": 6}
    dataset = pr.GeneratorDataset(pairs, ["x", "y"], **workers).map(np.negative, "y", **workers)
    assert [row["y"] for row in columns(dataset.batch(2, num_parallel_workers=2))] == [[0, -1], [-2, -3], [-4]]
    with pytest.raises(pr.DataError, match="num_parallel_workers must be a whole number"):
        pr.GeneratorDataset(pairs, num_parallel_workers=0)


@pytest.mark.parametrize(
    ("function", "inputs", "outputs", "expected"),
    [
        (np.negative, "b", "minus", {"a": 1, "minus": -20, "c": 300}),
        (lambda c, a: (c + 1, a + 1), ["c", "a"], ["x", "y"], {"y": 2, "b": 20, "x": 301}),
        (np.add, ["b", "c"], ["sum"], {"sum": 320, "a": 1}),
        (lambda b: (b, -b), ["b"], ["b", "minus"], {"b": 20, "minus": -20, "a": 1, "c": 300}),
        ([lambda a: (a, a), np.add], None, "twice", {"twice": 2, "b": 20, "c": 300}),
    ],
)
def test_output_columns_names_the_results(function, inputs, outputs, expected):
    dataset = letters().map(operations=function, input_columns=inputs, output_columns=outputs)
    assert dataset.get_col_names() == list(expected)
    assert columns(dataset) == columns(letters().map(function, inputs, outputs)) == [expected]
    assert plain(list(pr.DataLoader(dataset))) == [[[value] for value in expected.values()]]


def test_column_order_chooses_among_the_results():
    dataset = letters().map(np.negative, "b", output_columns="minus", column_order=["minus", "a"])
    assert [list(row.items()) for row in columns(dataset)] == [[("minus", -20), ("a", 1)]]


@pytest.mark.parametrize(
    ("outputs", "message"), [("c", "another column already"), (["x", "y"], r"gave 1 column\(s\) for 2")]
)
def test_wrong_output_columns_are_explained(outputs, message):
    with pytest.raises(pr.DataError, match=message):
        columns(letters().map(np.negative, "b", output_columns=outputs))


def test_the_batch_size_and_repeat_count_are_known_through_later_steps():
    dataset = pr.GeneratorDataset(pairs, ["x", "y"])
    later = dataset.repeat(2).batch(4, drop_remainder=True).map(np.negative, "y").repeat(3)
    assert (dataset.get_batch_size(), dataset.get_repeat_count()) == (1, 1)
    assert (later.get_batch_size(), later.get_repeat_count(), later.get_dataset_size()) == (4, 6, 6)
    assert dataset.repeat().get_repeat_count() == -1
