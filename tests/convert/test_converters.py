import numpy as np
import paddle
import pytest
from hypothesis import given
from hypothesis import strategies as st

import paddle_readers as pr
from tests.support import plain


def test_python_numbers_become_paddles_types_and_arrays_keep_theirs():
    arrays = pr.to_arrays([(0.5, 1, [1, 2.5], np.zeros(2), np.uint8(3), True)] * 2)
    assert [array.dtype.name for array in arrays] == ["float32", "int64", "float32", "float64", "uint8", "bool"]
    assert arrays[2].shape == (2, 2)


def test_dicts_stay_dicts_and_text_stays_a_list():
    samples = [{"x": 1, "name": "a"}, {"name": "b", "x": 2}]
    assert plain(pr.to_tensors(samples, dtypes={"x": paddle.float32})) == {"x": [1.0, 2.0], "name": ["a", "b"]}


def test_a_shape_is_that_of_one_sample():
    images, labels = pr.to_arrays(
        [(np.zeros(784), 1), (np.zeros((28, 28)), 2)], [(-1, 28, 28), (1,)], ["float32", None]
    )
    assert (images.shape, images.dtype, labels.tolist()) == ((2, 1, 28, 28), np.float32, [[1], [2]])


def test_a_list_of_numbers_is_one_array_unless_the_settings_count_its_items():
    assert plain(pr.to_arrays([[1, 2], [3, 4]])) == [[[1, 2], [3, 4]]]
    assert plain(pr.to_arrays([[1, 2], [3, 4]], dtypes=[None, None])) == [[1, 3], [2, 4]]


@pytest.mark.parametrize(
    ("value", "dtype"),
    [(1.5, "int64"), (300, "uint8"), (-1, "uint64"), (float("nan"), "int32"), (2**24 + 1, "float32"), (2, "bool")],
)
def test_a_cast_that_changes_an_integer_is_refused(value, dtype):
    with pytest.raises(pr.SampleError, match=f"sample 1, field 0: .* cannot be held as {dtype}"):
        pr.to_arrays([(1,), (value,)], dtypes=[dtype])


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        ((np.zeros(3), 1), r"shape \(3,\), but sample 0 has shape \(2,\).*pad_collate"),
        ((np.zeros(2),), r"1 field\(s\), but sample 0 has 2"),
        ((np.zeros(2), None), "found None"),
        ((np.zeros(2), "x"), "found 'x'"),
        (None, "is None"),
    ],
)
def test_the_odd_sample_is_named(odd, message):
    with pytest.raises(pr.SampleError, match=message) as raised:
        pr.to_arrays([(np.zeros(2), 1), odd, (np.zeros(2), 1)])
    assert raised.value.index == 1


def test_settings_for_another_number_of_fields_are_refused():
    with pytest.raises(pr.DataError, match="one entry for each field"):
        pr.to_arrays([(1, 2)], shapes=[(1,)])


@pytest.mark.parametrize("dtype", ["uint16", "uint32", "uint64", ">i4", ">f4"])
def test_dtypes_that_paddle_misreads_keep_their_values(dtype):
    assert plain(pr.to_tensors([(np.array([1000], dtype),)])) == [[[1000]]]


def test_writing_to_a_tensor_does_not_reach_the_sample():
    sample = np.ones(3, "float32")
    pr.to_tensors([(sample,)])[0].scale_(5)
    assert sample.tolist() == [1, 1, 1]


@given(st.lists(st.tuples(st.integers(-(2**62), 2**62), st.floats(width=32, allow_nan=False), st.text()), min_size=1))
def test_to_tuples_undoes_stacking(samples):
    assert pr.to_tuples(pr.to_arrays(samples)) == samples
    assert pr.to_tuples(pr.to_tensors(samples)) == samples


def test_to_tuples_refuses_fields_of_unequal_length():
    with pytest.raises(pr.DataError, match=r"\[2, 1\] rows"):
        pr.to_tuples(([1, 2], [1]))


def test_a_missing_gpu_is_an_error_and_not_an_exit():
    with pytest.raises(pr.DataError, match="GPU"):
        pr.to_tensors([(1,)], place="gpu:99")


def test_static_mode_is_an_error_and_not_a_crash(static_mode):
    with pytest.raises(pr.DataError, match="to_arrays"):
        pr.to_tensors([(1,)])
