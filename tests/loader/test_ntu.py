from pathlib import Path

import numpy as np
import pytest

import paddle_readers as pr


@pytest.fixture(scope="module")
def folder():
    return Path(pr.sample_data("ntu")).parent


def shapes(loader):
    return [skeletons.numpy().shape for skeletons, _ in loader]


@pytest.mark.parametrize("workers", [0, 2])
def test_only_training_drops_its_last_short_batch(folder, workers):
    loaders = pr.NTUDataLoaders(folder, seg=20)
    assert (loaders.get_train_size(), loaders.get_val_size(), loaders.get_test_size()) == (240 + 48, 72, 72)
    assert shapes(loaders.get_train_loader(50, workers)) == [(50, 20, 75)] * 5
    assert shapes(loaders.get_val_loader(50, workers)) == [(50, 20, 75), (22, 20, 75)]
    assert shapes(loaders.get_test_loader(50, workers)) == [(50, 5, 20, 75), (22, 5, 20, 75)]


def test_only_training_is_shuffled(folder):
    def labels(loader):
        return [batch.tolist() for _, batch in loader]

    loaders = pr.NTUDataLoaders(folder)
    train = loaders.get_train_loader(32, 0)
    assert labels(train) != labels(train)
    assert np.ravel(labels(loaders.get_val_loader(6, 0))).tolist() == list(range(6)) * 12


@pytest.mark.parametrize(
    ("root", "case", "aug", "name"),
    [
        ("", 0, 1, "NTU_CS.h5"),
        ("", 1, 1, "NTU_CV.h5"),
        ("", 1, 0, "NTU_CV.h5"),
        ("NTU_CS.h5", 1, 1, "NTU_CV.h5"),
        ("NTU_CV.h5", 0, 1, "NTU_CV.h5"),
    ],
)
def test_the_case_chooses_the_file_and_its_rotation(folder, root, case, aug, name):
    found = pr.NTUDataLoaders(folder / root, case, aug).train_set
    expected = pr.NTUDataset(folder / name, aug=bool(aug), merge_valid=True)
    np.testing.assert_array_equal(next(found.reader(seed=0)())[0], next(expected.reader(seed=0)())[0])


def test_a_missing_file_and_an_unknown_case_are_refused_at_once(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"NTU_CV\.h5"):
        pr.NTUDataLoaders(tmp_path, case=1)
    with pytest.raises(pr.DataError, match="cross-subject"):
        pr.NTUDataLoaders(tmp_path, case=2)
