import io
import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis.extra import numpy as arrays

from paddle_readers.decoders import Array
from paddle_readers.errors import FormatError
from paddle_readers.formats.arrays.npy import read_npy


def saved(*values, save=np.save):
    file = io.BytesIO()
    save(file, *values)
    return file.getvalue()


def header(shape):
    file = io.BytesIO()
    np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": shape})
    return file.getvalue()


@given(arrays.arrays(arrays.integer_dtypes() | arrays.floating_dtypes(), arrays.array_shapes(min_dims=0, min_side=0)))
def test_what_numpy_saves_comes_back(array):
    for data in (saved(array), saved(array.T.copy().T), saved(array, save=np.savez_compressed)):
        found = read_npy(data)
        assert (found.dtype, found.shape) == (array.dtype, array.shape)
        np.testing.assert_array_equal(found, array)


@pytest.mark.parametrize("version", [(2, 0), (3, 0)])
def test_later_versions_of_the_format_are_read(version):
    assert read_npy(saved(np.arange(3), version, save=np.lib.format.write_array)).tolist() == [0, 1, 2]


def test_the_decoder_gives_an_array_that_may_be_changed():
    assert Array()(saved(np.arange(3))).flags.writeable


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"", "empty"),
        (b"1,2,3", "not a .npy file"),
        (saved(np.arange(9))[:-1], "cut short"),
        (saved(np.arange(9))[:30], "header is damaged"),
        (header((10**9, 10**9)), "cut short"),
        (header((-1, -1)) + bytes(8), "cut short"),
        (saved(np.array([{}])), "pickle"),
        (pickle.dumps(np.arange(3)), "pickle"),
        (saved(np.array([{}]), save=np.savez), "pickle"),
        (saved([1], [2], save=np.savez), "arr_0.*arr_1"),
        (saved([1], save=np.savez)[:-30], "damaged"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_bad_file_is_named(tmp_path, data, message):
    (path := tmp_path / "a.npy").write_bytes(data)
    with pytest.raises(FormatError, match=rf"a\.npy: .*{message}"):
        Array()(path)
