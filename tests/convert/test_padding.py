from functools import partial

import numpy as np
import paddle
import pytest
from hypothesis import given
from hypothesis import strategies as st

import paddle_readers as pr
from paddle_readers.decoders import Decoder
from paddle_readers.schema import Spec
from tests.core.routes import skipping
from tests.support import Made, plain

PAIRS = [([5], [1]), ([6, 7], [2, 3])]


class Boxes(Decoder):
    """Decodes a count into that many boxes."""

    def __call__(self, raw):
        return np.ones((int(raw), 2), "float32")

    def output_spec(self):
        return Spec(shape=(None, 2), dtype="float32", fill=-1)


def boxes(*counts):
    return pr.Dataset({"boxes": pr.Field(counts, Boxes()), "n": range(len(counts))})


PADDED = [[[1, 1], [-1, -1]], [[-1, -1], [-1, -1]], [[1, 1], [1, 1]]]


@given(
    st.lists(st.lists(st.integers(0, 9), max_size=5), min_size=1, max_size=4),
    st.sampled_from([list, tuple, partial(np.array, dtype="int32")]),
    st.sampled_from(["right", "left"]),
    st.none() | st.integers(1, 6),
)
def test_sequences_are_cut_and_padded_as_lists_would_be(rows, container, side, max_length):
    cut = [row[:max_length] for row in rows]
    width = max(map(len, cut))

    def padded(row, value):
        return row + [value] * (width - len(row)) if side == "right" else [value] * (width - len(row)) + row

    collate = partial(pr.pad_collate, [(container(row),) for row in rows], -1, side=side, max_length=max_length)
    assert plain(collate()) == [[padded(row, -1) for row in cut], list(map(len, cut))]
    assert plain(collate(mask=True)[1]) == [padded([1] * len(row), 0) for row in cut]


@pytest.mark.parametrize("pad_value", [[0, -100], (0, -100), {1: -100}, {0: 0, 1: -100}])
def test_each_field_has_its_own_pad_value(pad_value):
    assert plain(pr.pad_collate(PAIRS, pad_value)[:2]) == [[[5, 0], [6, 7]], [[1, -100], [2, 3]]]


def test_a_list_of_pad_values_may_leave_out_the_fields_that_are_not_padded():
    batch = pr.pad_collate([(ids, "text", labels) for ids, labels in PAIRS], [0, -100])
    assert plain(batch[:3]) == [[[5, 0], [6, 7]], ["text"] * 2, [[1, -100], [2, 3]]]


def test_a_dict_gets_masks_in_place_of_lengths():
    batch = pr.pad_collate([{"ids": [5], "y": 0}, {"y": 1, "ids": [6, 7]}], {"ids": 9}, mask=True)
    assert plain(batch) == {"ids": [[5, 9], [6, 7]], "y": [0, 1], "ids_mask": [[1, 0], [1, 1]]}


@pytest.mark.parametrize("axis", [1, -1, {0: 1}, [1, 0]])
def test_another_axis_can_be_padded_and_cut(axis):
    rows = [(np.ones((2, 1)), 0), (np.ones((2, 4)), 1)]
    spectra, _, lengths = pr.pad_collate(rows, axis=axis, max_length=3, side="left")
    assert (spectra.tolist(), lengths.tolist()) == ([[[0, 0, 1]] * 2, [[1, 1, 1]] * 2], [1, 3])


def test_all_axes_that_vary_are_padded():
    padded, lengths = pr.pad_collate([(np.ones((1, 2)),), (np.ones((2, 1)),)])
    assert (padded.tolist(), lengths.tolist()) == ([[[1, 1], [0, 0]], [[1, 0], [1, 0]]], [1, 2])


@pytest.mark.parametrize("fields", ["ids", ["ids"], [0]])
def test_only_the_chosen_fields_are_padded(fields):
    batch = pr.pad_collate([{"ids": [1, 2], "x": [1, 2]}], fields=fields, max_length=1)
    assert plain(batch) == {"ids": [[1]], "x": [[1, 2]], "ids_length": [1]}


@pytest.mark.parametrize(
    ("row", "dtype"),
    [
        ([1], "int64"),
        ([1.5], "float32"),
        ([1, 1.5], "float32"),
        (np.ones(1, "int8"), "int8"),
        (np.ones(1, "uint16"), "int32"),
    ],
)
def test_the_dtype_is_one_that_paddle_reads_rightly(row, dtype):
    padded, _ = pr.pad_collate([(row,), ([],)], -100)
    assert (padded.dtype, padded[0].tolist(), padded[1, 0]) == (dtype, list(row), -100)


@pytest.mark.parametrize(
    ("samples", "options", "message"),
    [
        ([], {}, "no samples"),
        (PAIRS, {"pad_value": [0, 1, 2]}, "one for each field"),
        (PAIRS, {"pad_value": {"ids": 0}}, r"names 'ids', but the fields are \[0, 1\]"),
        (PAIRS, {"pad_value": 0.5}, "cannot be padded with 0.5"),
        (PAIRS, {"axis": 1}, "has shape"),
        (PAIRS, {"axis": [0, 0, 0]}, "one for each field"),
        (PAIRS, {"side": "top"}, "one of"),
        (PAIRS, {"max_length": 0}, "1 or more"),
        ([([1],), ([2],), ([[3]],)], {}, "sample 2, field 0"),
        ([{"ids": [1], "ids_mask": [0]}], {"mask": True}, "'ids_mask' already"),
    ],
)
def test_a_wrong_argument_is_explained(samples, options, message):
    with pytest.raises(pr.DataError, match=message):
        pr.pad_collate(samples, **options)


@pytest.mark.parametrize("loader", [pr.DataLoader, paddle.io.DataLoader])
@pytest.mark.parametrize("make", [lambda: Made(2, PAIRS.__getitem__), lambda: pr.as_dataset(PAIRS)])
def test_a_partial_works_under_both_loaders(loader, make):
    collate = partial(pr.pad_collate, pad_value=[0, -100], side="left", mask=True)
    [batch] = loader(make(), batch_size=2, collate_fn=collate)
    assert plain(batch) == [[[0, 5], [6, 7]], [[-100, 1], [2, 3]], [[0, 1], [1, 1]], [[0, 1], [1, 1]]]


def test_a_sample_that_cannot_be_padded_is_skipped_by_its_index():
    dataset = pr.as_dataset([([1],), ([1],), ([1],), ([2],), (None,), ([3, 4],)])
    good, errors = skipping(dataset, collate_fn=pr.pad_collate)
    assert (good[3:], [error.index for error in errors]) == ([[[2, 0], 1], [[3, 4], 2]], [4])


@pytest.mark.parametrize(
    "chain",
    [
        lambda ds: ds,
        lambda ds: ds.materialize(),
        lambda ds: ds.subset([0]) + ds.subset([1, 2]),
        lambda ds: ds.map(lambda boxes, n: (boxes * 1, n)),
        lambda ds: ds.as_dicts().map(lambda row: {"boxes": row["boxes"], "m": 0}).as_tuples(),
        lambda ds: (ds + pr.from_reader(list)).filter(lambda boxes, n: True),
    ],
)
def test_a_field_that_is_declared_ragged_is_padded_with_its_fill(chain):
    [(padded, _)] = pr.DataLoader(chain(boxes(1, 0, 2)), batch_size=3)
    assert padded.tolist() == PADDED


def test_fetch_batch_and_workers_pad_a_ragged_field_and_samples_keep_their_length():
    dataset = boxes(1, 0, 2)
    assert dataset.fetch(slice(None))[0].tolist() == PADDED
    assert next(iter((dataset + pr.from_reader(list)).batch(3)))[0].tolist() == PADDED
    assert next(iter(pr.DataLoader(dataset, batch_size=3, num_workers=1)))[0].tolist() == PADDED
    assert [len(found) for found, _ in dataset] == [len(found) for found in dataset["boxes"]] == [1, 0, 2]


def test_pad_collate_takes_a_ragged_fields_fill():
    [batch] = pr.DataLoader(boxes(1, 0, 2), batch_size=3, collate_fn=pr.pad_collate)
    assert plain(batch) == [PADDED, [0, 1, 2], [1, 0, 2]]


def test_only_the_bad_sample_of_a_ragged_field_is_skipped():
    good, errors = skipping(boxes("1", "0", "x", "2"), batch_size=4)
    assert ([found for found, _ in good], [error.index for error in errors]) == (PADDED, [2])


def test_a_list_of_values_goes_in_the_order_of_fields():
    ids, tags, *_ = pr.pad_collate([([7], [1], 0), ([8, 9], [2, 3], 1)], [-100, 0], fields=[1, 0])
    assert (ids[0].tolist(), tags[0].tolist()) == ([7, 0], [1, -100])
    dicts = [{"ids": [7], "tags": [1]}, {"ids": [8, 9], "tags": [2, 3]}]
    assert pr.pad_collate(dicts, [-100, 0], fields=["tags", "ids"])["ids"][0].tolist() == [7, 0]
    with pytest.raises(pr.DataError, match="no fixed order"):
        pr.pad_collate(dicts, [0, -100])


def test_a_list_that_fits_each_step_pads_each_step():
    tracks, *_ = pr.pad_collate([(np.ones((1, 2)), 0), (np.ones((2, 2)), 1)], pad_value=[-1, -2])
    assert tracks[0].tolist() == [[1, 1], [-1, -2]]
