import os
import pickle

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from paddle_readers.recipes.checkpoint import Checkpoint
from paddle_readers.recipes.vision_models import load_weights, require_size, vision_model
from tests.recipes.photos import TINY, draw_photos, succeed

NAME = "shufflenet_v2_x0_25"
HEAD = {"_fc.weight", "_fc.bias"}


def arrays(model):
    return {key: value.numpy() for key, value in model.state_dict().items()}


@pytest.fixture(scope="module")
def trained():
    return {key: value + 0.01 for key, value in arrays(vision_model(NAME, 7)).items()}


def written(folder, state):
    paddle.save(state, str(folder / "w.pdparams"))
    return folder / "w.pdparams"


@pytest.mark.parametrize(("classes", "left_out", "has_head"), [(7, (), True), (3, (), False), (7, HEAD, False)])
def test_all_is_loaded_but_a_head_that_does_not_fit(tmp_path, trained, classes, left_out, has_head):
    model = vision_model(NAME, classes)
    fresh = {} if has_head else {key: arrays(model)[key] for key in HEAD}
    path = written(tmp_path, {key: paddle.to_tensor(value) for key, value in trained.items() if key not in left_out})
    assert load_weights(model, NAME, classes, path) == has_head
    np.testing.assert_equal(arrays(model), trained | fresh)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda state: dict(list(state.items())[1:]), r"1 missing \(such as _conv1"),
        (lambda state: state | {"extra": np.zeros(1)}, r"1 unknown to it \(such as extra"),
        (lambda state: {key: value[:1] for key, value in state.items()}, "of another shape"),
        (lambda state: {key: value * np.nan for key, value in state.items()}, "not finite"),
    ],
)
def test_a_file_that_does_not_fit_is_refused(tmp_path, trained, change, message):
    with pytest.raises(pr.FormatError, match=message):
        load_weights(vision_model(NAME, 7), NAME, 7, written(tmp_path, change(trained)))


def test_a_file_of_weights_runs_no_code(tmp_path):
    class Call:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "w.pdparams").write_bytes(pickle.dumps({"w": Call()}))
    with pytest.raises(pr.FormatError, match="could run code"):
        load_weights(vision_model(NAME, 7), NAME, 7, tmp_path / "w.pdparams")
    assert not (tmp_path / "ran").exists()


def test_an_unknown_model_lists_the_known():
    with pytest.raises(pr.DataError, match="resnet18, resnet34"):
        vision_model("resnet", 2)


def test_a_size_that_the_model_cannot_take_is_refused():
    with pytest.raises(pr.DataError, match="--size 224"):
        require_size(vision_model("googlenet", 2), "googlenet", 32)


@pytest.mark.slow
def test_training_starts_from_the_weights(tmp_path, capsys, trained):
    draw_photos(tmp_path / "photos", 5)
    options = ["--weights", written(tmp_path, trained), "--epochs", 1, "--out", tmp_path]
    assert "a new head" in succeed(capsys, "train", "images", "--data", tmp_path / "photos", *TINY, *options).err
    key, after = next(iter(trained)), Checkpoint.load(tmp_path / "checkpoint.npz").model
    assert 0 < abs(after[key] - trained[key]).max() < 1e-3
