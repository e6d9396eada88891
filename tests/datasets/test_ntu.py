import os
import pickle
import tracemalloc

import h5py
import numpy as np
import paddle
import pytest

import paddle_readers as pr
from paddle_readers.transforms import RandomRotation3D, SampleSegments, SplitBodies

COUNTS = {"": 14, "valid_": 4, "test_": 6}


def make_arrays(frames=60, joints=25, classes=7):
    """Clips of many lengths, with gaps, in which either body comes and goes."""
    rng, arrays = np.random.default_rng(0), {}
    for prefix, count in COUNTS.items():
        clips = rng.normal(size=(count, frames, 2, joints * 3)).astype(np.float32)
        clips *= rng.random((count, frames, 2, 1)) < np.array([[0.9], [0.4]])
        clips[np.arange(frames) >= np.linspace(3, frames, count)[:, None]] = 0
        arrays[f"{prefix}x"] = clips.reshape(count, frames, -1)
        arrays[f"{prefix}y"] = np.eye(classes)[np.arange(count) % classes]
    return arrays


def write(path, arrays, **storage):
    with h5py.File(path, "w") as file:
        for key, array in arrays.items():
            file.create_dataset(key, data=array, **storage)
    return path


@pytest.fixture
def arrays():
    return make_arrays()


@pytest.fixture
def path(tmp_path, arrays):
    return write(tmp_path / "NTU_CS.h5", arrays)


def reference_segments(clip, seg):
    """The rows that each segment may give, worked out frame by frame."""
    rows = []
    for frame in clip:
        for body in np.split(frame, 2):
            if any(value != 0 for value in body):
                rows.append(body.tolist())
    while len(rows) < seg:
        rows.append([0.0] * len(rows[0]))
    step = len(rows) // seg
    return [rows[k * step : (k + 1) * step] for k in range(seg)]


def assert_follows_protocol(dataset, clips, labels, seg):
    for (skeleton, label), clip, one_hot in zip(dataset, clips, labels, strict=True):
        assert (skeleton.dtype, label.dtype, label.tolist()) == ("float32", "int64", [one_hot.argmax()])
        for draw in skeleton.reshape(-1, seg, clip.shape[1] // 2).tolist():
            assert all(row in rows for row, rows in zip(draw, reference_segments(clip, seg), strict=True))


@pytest.mark.parametrize(
    ("mode", "merge_valid", "prefixes", "shape"),
    [
        ("train", False, [""], (10, 75)),
        ("valid", False, ["valid_"], (10, 75)),
        ("test", False, ["test_"], (5, 10, 75)),
        ("train", True, ["", "valid_"], (10, 75)),
        ("valid", True, ["test_"], (10, 75)),
        ("test", True, ["test_"], (5, 10, 75)),
    ],
)
def test_each_split_follows_the_per_frame_reference(path, arrays, mode, merge_valid, prefixes, shape):
    dataset = pr.NTUDataset(path, mode, seg=10, aug=mode != "train", merge_valid=merge_valid)
    clips, labels = (np.concatenate([arrays[prefix + key] for prefix in prefixes]) for key in "xy")
    assert (dataset[0][0].shape, dataset.num_classes) == (shape, 7)
    assert_follows_protocol(dataset, clips, labels, 10)


@pytest.mark.parametrize(
    ("arrange", "storage"),
    [
        (lambda x: x, {"chunks": (3, 7, 10), "compression": "gzip", "shuffle": True}),
        (lambda x: x.astype(">f8"), {"compression": "lzf"}),
        (lambda x: x.reshape(-1, 40, 2, 18, 3), {}),
        (lambda x: x.reshape(-1, 40, 2, 18, 3).transpose(0, 4, 1, 3, 2), {}),
        (lambda x: x.reshape(-1, 40, 2, 18, 3).swapaxes(1, 2), {}),
    ],
    ids=["gzip", "big-endian doubles", "separate axes", "st-gcn", "bodies first"],
)
def test_other_layouts_and_counts_are_read_piece_by_piece(tmp_path, monkeypatch, arrange, storage):
    monkeypatch.setattr("paddle_readers.formats.arrays.hdf5._PIECE_BYTES", 40_000)
    arrays = make_arrays(frames=40, joints=18, classes=120)
    x, y = arrays["x"], arrays["y"]
    with h5py.File(tmp_path / "kinetics.h5", "w") as file:
        file.create_dataset("x", data=arrange(x), **storage)
        file["y"] = y
    dataset = pr.NTUDataset(tmp_path / "kinetics.h5", seg=8, aug=False)
    assert dataset.num_classes == 120
    assert_follows_protocol(dataset, x, y, 8)


@pytest.mark.parametrize("form", [np.uint8, np.float32, lambda y: y[:, None], lambda y: np.eye(7, dtype=bool)[y]])
def test_labels_may_be_numbers_and_all_splits_agree_on_the_classes(tmp_path, arrays, form):
    arrays.update({f"{prefix}y": form(arrays[f"{prefix}y"].argmax(axis=1)) for prefix in COUNTS})
    valid = pr.NTUDataset(write(tmp_path / "a.h5", arrays), "valid")
    assert (valid.fetch(range(4))[1].tolist(), valid.num_classes) == ([[0], [1], [2], [3]], 7)


def test_the_public_steps_give_the_same_samples(path, arrays):
    plain = pr.Dataset({"x": pr.Field(arrays["x"], role="skeleton")})
    plain = plain.transform(SplitBodies(), SampleSegments(10), RandomRotation3D(0.3))
    for (expected,), (found, _) in zip(
        plain.reader(seed=3)(), pr.NTUDataset(path, seg=10).reader(seed=3)(), strict=True
    ):
        np.testing.assert_array_equal(found, expected)


@pytest.mark.parametrize(
    ("name", "theta", "expected"),
    [("NTU_CS.h5", None, 0.3), ("ntu120_cv.hdf5", None, 0.5), ("opencv.h5", None, 0.3), ("NTU_CV.h5", 0, 0)],
)
def test_theta_comes_from_the_name_of_the_file_not_of_its_folder(tmp_path, name, theta, expected):
    (tmp_path / "CV").mkdir()
    clips = np.zeros((500, 1, 150), np.float32)
    clips[:, :, 0] = 1
    dataset = pr.NTUDataset(write(tmp_path / "CV" / name, {"x": clips, "y": np.zeros(500)}), seg=1, theta=theta)
    pitch = [np.arcsin(skeleton[0, 2]) for skeleton, _ in dataset.reader(seed=0)()]
    assert np.abs(pitch).max() == pytest.approx(expected, abs=0.01)


def test_evaluation_repeats_itself_and_training_does_not(path):
    def passes(dataset):
        loader = pr.DataLoader(dataset, batch_size=len(dataset))
        return [next(iter(loader))[0].numpy(), next(iter(loader))[0].numpy(), dataset.fetch(slice(None))[0]]

    assert len(np.unique(passes(pr.NTUDataset(path, seg=5, aug=False)), axis=0)) == 3
    assert len(np.unique(passes(pr.NTUDataset(path, "valid", seg=5)), axis=0)) == 1
    test = pr.NTUDataset(path, "test", seg=5)
    assert len(np.unique(passes(test), axis=0)) == 1
    assert len(np.unique(test[5][0], axis=0)) == 5
    np.testing.assert_array_equal(test.subset([5])[0][0], test[5][0])


def test_views_pickles_and_both_loaders_agree(path):
    dataset = pr.NTUDataset(path.parent, "test", seg=10)
    [expected, labels] = dataset.fetch(slice(None))
    assert len(pickle.dumps(dataset)) < 5000
    for loader in (
        pr.DataLoader(pickle.loads(pickle.dumps(dataset)).cache(), batch_size=4),
        pr.DataLoader(dataset, batch_size=4, num_workers=2, worker_type="process"),
        paddle.io.DataLoader(dataset, batch_size=4, num_workers=2),
    ):
        np.testing.assert_array_equal(np.concatenate([skeletons.numpy() for skeletons, _ in loader]), expected)
    np.testing.assert_array_equal(dataset.select("label").fetch(slice(None))[0], labels)


def test_the_clips_are_read_once_and_again_when_the_file_changes(path, arrays, cache_dir, monkeypatch):
    before = pr.NTUDataset(path, "valid")[0][0]
    with monkeypatch.context() as patch:
        patch.setattr("paddle_readers.formats.arrays.ntu.present_rows", None)
        assert len(pr.NTUDataset(path, "valid", seg=5)) == 4
    os.utime(write(path, {**arrays, "valid_x": 2 * arrays["valid_x"]}), (1, 1))
    np.testing.assert_array_equal(pr.NTUDataset(path, "valid")[0][0], 2 * before)
    assert os.listdir(path.parent) == [path.name]


def test_memory_does_not_grow_with_the_file(tmp_path):
    with h5py.File(tmp_path / "big.h5", "w") as file:
        file.create_dataset("x", (1500, 300, 150), "f4", chunks=(10, 10, 150))[:, :10] = 1  # 270 MB with its padding.
        file["y"] = np.zeros(1500, int)
    tracemalloc.start()
    try:
        assert len(list(pr.DataLoader(pr.NTUDataset(tmp_path / "big.h5", seg=4), batch_size=64))) == 24
        assert tracemalloc.get_traced_memory()[1] < 40e6
    finally:
        tracemalloc.stop()


def changed(array, place, value):
    array = array.astype(np.float64)
    array[place] = value
    return array


@pytest.mark.parametrize(
    ("key", "spoil", "message"),
    [
        ("x", None, "no array 'x'. The file has 'test_x', 'test_y', 'valid_x', 'valid_y', 'y'"),
        ("valid_y", None, "no array 'valid_y'"),
        ("x", lambda x: x[:, :, :149], r"x has shape \(14, 60, 149\).*\(300, 150\)"),
        ("x", lambda x: x[:, 0], r"x has shape \(14, 150\)"),
        ("x", lambda x: np.ones((14, 150, 300)), "frames last"),
        ("x", lambda x: np.ones((14, 60, 2, 18, 2)), r"x has shape \(14, 60, 2, 18, 2\)"),
        ("x", lambda x: 5, "single value"),
        ("valid_x", lambda x: x[:, :, :108], "same joints"),
        ("y", lambda y: y[:-1], "x has 14 clips, but y has 13 labels"),
        ("x", lambda x: changed(x, (9, 0, 0), np.nan), r" x\[9\] holds NaN"),
        ("valid_x", lambda x: changed(x, (2, -1, -1), 1e300), r"valid_x\[2\] holds NaN or infinity"),
        ("x", lambda x: changed(x, 11, 0), r" x\[11\] is all zeros"),
        ("y", lambda y: changed(y, 3, 0), r"y\[3\] is not one-hot"),
        ("y", lambda y: changed(y, (4, 0), 1), r"y\[4\] is not one-hot"),
        ("y", lambda y: changed(y, (4, 4), np.nan), r"y\[4\] is not one-hot"),
        ("y", lambda y: changed(y.argmax(axis=1), 5, 1.5), r"y\[5\] is 1.5"),
        ("y", lambda y: y.argmax(axis=1) - 1, r"y\[0\] is -1"),
        ("y", lambda y: np.array([b"run"] * 14), "array of numbers"),
    ],
)
def test_a_fault_in_the_file_is_named(tmp_path, arrays, monkeypatch, key, spoil, message):
    monkeypatch.setattr("paddle_readers.formats.arrays.hdf5._PIECE_BYTES", 200_000)
    array = arrays.pop(key)
    path = write(tmp_path / "bad.h5", arrays if spoil is None else {**arrays, key: spoil(array)})
    with pytest.raises(pr.FormatError, match=message) as caught:
        pr.NTUDataset(path, merge_valid=True)
    assert caught.value.path == str(path)


@pytest.mark.parametrize("share", [0, 0.001, 0.5, 0.999])
def test_a_truncated_file_is_named(path, share):
    os.truncate(path, int(path.stat().st_size * share))
    with pytest.raises(pr.FormatError, match=r"NTU_CS\.h5: it is truncated"):
        pr.NTUDataset(path)


def test_a_missing_file_and_an_unknown_mode_are_refused(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"NTU_CS\.h5"):
        pr.NTUDataset(tmp_path)
    with pytest.raises(pr.DataError, match="'train', 'valid', 'test'"):
        pr.NTUDataset(tmp_path, mode="training")


@pytest.mark.parametrize("name", ["NTU_CS.h5", "NTU_CV.h5"])
def test_the_drawn_sample_can_be_learnt(name):
    path = os.path.join(os.path.dirname(pr.sample_data("ntu")), name)
    (x, y), (valid_x, valid_y) = (
        pr.NTUDataset(path, mode, aug=False).fetch(slice(None)) for mode in ("train", "valid")
    )
    nearest = np.linalg.norm(valid_x.std(axis=1)[:, None] - x.std(axis=1), axis=2).argmin(axis=1)
    assert len(np.unique(valid_y)) == 6 and (y[nearest] == valid_y).mean() > 0.95


@pytest.mark.parametrize("start", ["103\r\n1\r\n72057594037931101 0 1 1 1 1 0 0.02 0.05 2\r\n25\r\n", "71\n0\n0\n"])
def test_a_raw_skeleton_text_is_named(tmp_path, start):
    (path := tmp_path / "S001C001P001R001A001.skeleton").write_bytes(start.encode())
    for given in path, tmp_path:
        with pytest.raises(pr.FormatError, match=r"raw \.skeleton text.*SGN's scripts"):
            pr.NTUDataset(given)
