import numpy as np
import pytest

import paddle_readers as pr
from paddle_readers.decoders import Label, Number, Text


def labels(values, decoder=None):
    return pr.Dataset({"label": pr.Field(values, decoder or Label())})


@pytest.mark.parametrize("raw", ["1", " 1", "1.0", 1.0, np.uint8(1), True, np.array([1]), [1], b"1"])
def test_a_label_is_int64_however_it_is_written(raw):
    for label in (Label()(raw), labels([raw])[0][0]):
        assert (label.dtype, label.tolist()) == (np.int64, [1])


@pytest.mark.parametrize("raw", [1.5, "1.5", None, float("nan"), "", "cat", [0, 1], 1e30])
def test_a_label_that_is_no_whole_number_is_a_bad_sample(raw):
    with pytest.raises(pr.SampleError, match="sample 2, field 'label'"):
        labels(["0", "1", raw]).fetch([0, 1, 2])


def test_names_are_numbered_in_sorted_order():
    assert labels(["dog", "cat", "emu", "cat"]).fetch(range(4))[0].tolist() == [[1], [0], [2], [0]]


def test_numbers_written_as_text_keep_their_values():
    assert labels(["10", "2"]).fetch([0, 1])[0].tolist() == [[10], [2]]


def test_given_classes_fix_the_numbers_and_refuse_a_stranger():
    dataset = labels(["dog", "emu"], Label(classes=["cat", "dog"]))
    assert dataset[0][0].tolist() == [1]
    with pytest.raises(pr.SampleError, match=r"'emu' is not one of the classes \('cat', 'dog'\)"):
        dataset[1]


def test_a_class_named_twice_is_refused():
    with pytest.raises(pr.DataError, match="twice"):
        Label(classes=["a", "a"])


@pytest.mark.parametrize(("raw", "value"), [("72.5", 72.5), (3, 3), (np.float64(0.5), 0.5), (2**24 + 1, 2**24)])
def test_a_number_is_float32_of_shape_one(raw, value):
    for number in (Number()(raw), labels([raw], Number())[0][0]):
        assert (number.dtype, number.tolist()) == (np.float32, [value])


@pytest.mark.parametrize("raw", ["heavy", None, "", 1e300])
def test_what_is_no_float32_is_refused(raw):
    with pytest.raises(pr.DataError):
        Number()(raw)


def test_text_is_decoded_strictly():
    assert Text()("猫".encode()) == "猫"
    with pytest.raises(pr.DataError, match="encoding="):
        Text()(b"\xff")
    with pytest.raises(pr.DataError, match="found None"):
        Text()(None)
