import os
import pickle
import tracemalloc

import h5py
import numpy as np
import paddle
import pytest

import paddle_readers as pr

X = np.arange(700 * 6, dtype=np.float32).reshape(700, 2, 3)
STORAGES = [{}, {"chunks": (64, 1, 2)}, {"compression": "gzip"}]


def write(folder, storage=None, **arrays):
    with h5py.File(folder / "数据.h5", "w") as file:
        for key, array in arrays.items():
            file.create_dataset(key, data=array, **(storage or {}))
    return folder / "数据.h5"


@pytest.mark.parametrize("storage", STORAGES)
@pytest.mark.parametrize("rows", [[5], [3, 4, 5], [9, 2, 9, -1], np.random.default_rng(0).permutation(700)[:600], []])
def test_rows_come_in_the_order_asked_for(tmp_path, storage, rows):
    [found] = pr.HDF5Dataset(write(tmp_path, storage, x=X), "x").fetch(rows)
    np.testing.assert_array_equal(found, X[rows])
    assert found.flags.writeable


@pytest.mark.parametrize("storage", [{}, {"compression": "gzip"}])
def test_every_kind_of_array_gives_values_that_paddle_can_use(tmp_path, storage):
    arrays = {
        "group/big": np.array([1.5, 2.5], ">f4"),
        "wide": np.array([1000, 60000], np.uint16),
        "flag": np.array([True, False]),
        "text": np.array(["猫", "dog"], h5py.string_dtype()),
        "fixed": np.array(["猫".encode(), b"dog"]),
    }
    dataset = pr.HDF5Dataset(write(tmp_path, storage, **arrays), list(arrays))
    [batch] = pr.DataLoader(dataset, batch_size=2)
    found = [field if isinstance(field, list) else field.tolist() for field in batch]
    assert found == [[1.5, 2.5], [1000, 60000], [True, False], ["猫", "dog"], ["猫", "dog"]]


def test_rows_may_differ_in_length(tmp_path):
    rows = np.array([np.arange(1), np.arange(3)], h5py.vlen_dtype(np.int64))
    assert [row.tolist() for (row,) in pr.HDF5Dataset(write(tmp_path, x=rows), "x")] == [[0], [0, 1, 2]]


def test_user_blocks_links_and_unwritten_arrays_are_read_rightly(tmp_path):
    other = write(tmp_path, x=X + 1)
    with h5py.File(tmp_path / "odd.h5", "w", userblock_size=512) as file:
        file["x"], file["linked"] = X, h5py.ExternalLink(other.name, "x")
        file.create_dataset("unwritten", (700,), "i4", fillvalue=7)
    x, linked, unwritten = pr.HDF5Dataset(tmp_path / "odd.h5", ["x", "linked", "unwritten"])[9]
    assert (x.tolist(), linked.tolist(), unwritten) == (X[9].tolist(), (X[9] + 1).tolist(), 7)


@pytest.mark.parametrize("storage", STORAGES[::2])
def test_workers_of_either_loader_read_it_after_the_parent_has(tmp_path, storage):
    dataset = pr.HDF5Dataset(write(tmp_path, storage, x=X), ["x"]).subset(range(100))
    assert dataset[0][0].tolist() == X[0].tolist() and len(pickle.dumps(dataset)) < 3000
    for loader in (
        pr.DataLoader(pickle.loads(pickle.dumps(dataset)), batch_size=8, num_workers=3, worker_type="thread"),
        pr.DataLoader(dataset, batch_size=8, num_workers=2, worker_type="process"),
        paddle.io.DataLoader(dataset, batch_size=8, num_workers=2),
    ):
        np.testing.assert_array_equal(np.concatenate([x.numpy() for (x,) in loader]), X[:100])


def test_only_the_rows_asked_for_are_read(tmp_path):
    with h5py.File(tmp_path / "huge.h5", "w") as file:
        file.create_dataset("x", (10**6, 1000), "f4", chunks=(1, 1000))[-1] = 3
    tracemalloc.start()
    try:
        assert pr.HDF5Dataset(tmp_path / "huge.h5", "x").fetch([0, -1])[0].mean() == 1.5
        assert tracemalloc.get_traced_memory()[1] < 4e6
    finally:
        tracemalloc.stop()


def test_roles_let_transforms_find_a_field(tmp_path):
    dataset = pr.HDF5Dataset(write(tmp_path, x=X), "x", roles={"x": "image"})
    np.testing.assert_array_equal(dataset.transform(pr.transforms.RandomHorizontalFlip(1))[0][0], X[0, :, ::-1])


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        (["x", "label"], "no array 'label'. The file has 'group/y', 'one', 'record', 'x'"),
        (["group"], "no array 'group'"),
        ([""], "no array ''"),
        (["x", "group/y"], "differ in length: {'x': 700, 'group/y': 3}"),
        (["one"], "single value"),
        (["record"], "Save each part"),
        ([], "one or more"),
        (["x", "x"], "each once"),
    ],
)
def test_keys_that_make_no_dataset_are_refused(tmp_path, keys, message):
    path = write(tmp_path, x=X, one=1, record=np.zeros(2, "f4,i4"), **{"group/y": [1, 2, 3]})
    with pytest.raises(pr.DataError, match=message):
        pr.HDF5Dataset(path, keys)


def test_a_damaged_chunk_is_blamed_on_its_sample(tmp_path):
    path = write(tmp_path, {"chunks": (1, 2, 3), "compression": "gzip"}, x=X[:5])
    with h5py.File(path, "r+") as file:
        file["x"].id.write_direct_chunk((3, 0, 0), b"not gzip")
    with pytest.raises(pr.SampleError, match=r"sample 3 \(数据.h5 x\[3\]\).*damaged"):
        pr.HDF5Dataset(path, "x").fetch(range(5))


@pytest.mark.parametrize("storage", STORAGES[::2])
def test_a_live_dataset_lets_its_file_be_replaced_and_deleted(tmp_path, storage):
    dataset = pr.HDF5Dataset(path := write(tmp_path, storage, x=X), "x")
    (rows,) = dataset.fetch([5, 2, 5, 3])
    write(tmp_path, storage, x=X + 1).unlink()
    assert not path.exists() and rows.tolist() == X[[5, 2, 5, 3]].tolist()


def test_a_file_that_changes_under_the_dataset_is_noticed(tmp_path):
    dataset = pr.HDF5Dataset(write(tmp_path, x=X), "x")
    os.utime(write(tmp_path, x=X[:5]), (1, 1))
    with pytest.raises(pr.SampleError, match="changed after the dataset was made"):
        dataset[600]


@pytest.mark.parametrize("dtype", ["S4", h5py.string_dtype("ascii")])
def test_strings_that_are_not_utf8_stay_bytes(tmp_path, dtype):
    names = [b"cat", "苹果".encode("gbk")]
    dataset = pr.HDF5Dataset(write(tmp_path, names=np.array(names, dtype)), "names")
    assert dataset.fetch([0, 1]) == (names,)
    assert dataset.map(pr.decoders.Text("gbk"), "names")[1] == ("苹果",)


def test_a_folder_is_not_taken_for_the_file(tmp_path):
    with pytest.raises(pr.FormatError, match="this is a folder"):
        pr.HDF5Dataset(tmp_path, "x")
