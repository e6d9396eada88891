import os
import pickle
from collections import OrderedDict

import numpy as np
import paddle
import pytest
from paddle_readers.fluid.dygraph import Linear

from paddle_readers import fluid
from paddle_readers.errors import FormatError
from tests.fluid import cases

pytestmark = pytest.mark.usefixtures("dygraph")


def outline(value):
    if isinstance(value, dict):
        return {key: outline(item) for key, item in value.items()}
    return (value.dtype, value.shape) if isinstance(value, np.ndarray) else value


@pytest.mark.parametrize("suffix", [".pdparams", ".pdopt"])
@pytest.mark.parametrize("stem", cases.CHECKPOINTS)
def test_a_saved_file_has_the_stored_format(tmp_path, recordings, stem, suffix):
    cases.train_and_save(fluid, tmp_path / "new")
    new, stored = ((folder / (name + suffix)).read_bytes() for folder, name in [(tmp_path, "new"), (recordings, stem)])
    assert new[:2] == stored[:2]
    assert b"_core" not in new  # Which numpy 2 would write, and old numpy cannot read.
    new, stored = pickle.loads(new), pickle.loads(stored)
    for content in new, stored:
        content["StructuredToParameterName@@"].pop("global_step", None)
    assert outline(new) == outline(stored)


def test_paddle_load_reads_a_saved_model(tmp_path):
    model = Linear(2, 2)
    fluid.save_dygraph(model.state_dict(), tmp_path / "made" / "model")
    assert paddle.load(str(tmp_path / "made" / "model.pdparams"))["weight"].tolist() == model.weight.tolist()


def test_load_takes_the_path_with_or_without_its_suffix(tmp_path):
    model = Linear(2, 2)
    paddle.save(model.state_dict(), str(tmp_path / "model.pdparams"))
    for name in "model", "model.pdparams", "model.pdopt":
        state, optimizer_state = fluid.load_dygraph(str(tmp_path / name))
        assert (list(state), optimizer_state) == (["weight", "bias"], None)
        assert state["weight"].tolist() == model.weight.tolist()


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
def test_arrays_of_every_layout_and_protocol_load(tmp_path, protocol):
    state = OrderedDict(
        fortran=np.asfortranarray(np.arange(6.0).reshape(2, 3)),
        big_endian=np.arange(3, dtype=">i4"),
        empty=np.zeros((0, 2), "float16"),
        nested={"step": np.int32(4), "best": [np.array(True), None]},
    )
    (tmp_path / "a.pdparams").write_bytes(pickle.dumps(state, protocol))
    loaded, _ = fluid.load_dygraph(tmp_path / "a")
    np.testing.assert_equal(loaded, dict(state))
    assert loaded["fortran"].flags.writeable


def test_numpy_scalars_in_a_state_survive(tmp_path):
    fluid.save_dygraph({**Linear(1, 1).state_dict(), "meta": [np.int64(3), np.float32(0.5), np.True_]}, tmp_path / "a")
    assert fluid.load_dygraph(tmp_path / "a")[0]["meta"] == [3, 0.5, True]


def test_a_file_that_names_a_function_is_refused_and_nothing_runs(tmp_path):
    class MakesAFolder:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "a.pdparams").write_bytes(pickle.dumps({"weight": MakesAFolder()}))
    with pytest.raises(FormatError, match=r"a\.pdparams.*mkdir"):
        fluid.load_dygraph(tmp_path / "a")
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b"not a pickle",
        pickle.dumps([1]),
        pickle.dumps({"w": np.ones(9)})[:-20],
        pickle.dumps({"w": np.array([{}])}),
    ],
    ids=["empty", "text", "list", "cut short", "objects"],
)
def test_a_file_that_is_no_checkpoint_is_a_format_error(tmp_path, content):
    (tmp_path / "a.pdparams").write_bytes(content)
    with pytest.raises(FormatError, match=r"a\.pdparams"):
        fluid.load_dygraph(tmp_path / "a")


def test_a_missing_checkpoint_is_named(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"gone\.pdparams"):
        fluid.load_dygraph(tmp_path / "gone")


def test_a_failed_save_keeps_the_last_checkpoint(tmp_path):
    state = Linear(1, 1).state_dict()
    fluid.save_dygraph(state, tmp_path / "a")
    with pytest.raises(TypeError):
        fluid.save_dygraph({**state, "unpicklable": (n for n in ())}, tmp_path / "a")
    assert os.listdir(tmp_path) == ["a.pdparams"]
    assert list(fluid.load_dygraph(tmp_path / "a")[0]) == ["weight", "bias"]


def test_an_optimizer_without_state_saves_beside_the_model(tmp_path):
    model = Linear(1, 1)
    optimizer = fluid.optimizer.SGD(0.1, model.parameters())
    fluid.save_dygraph(model.state_dict(), tmp_path / "a")
    fluid.save_dygraph(optimizer.state_dict(), tmp_path / "a")
    assert [list(state) for state in fluid.load_dygraph(tmp_path / "a")] == [["weight", "bias"], []]


def test_optimizer_state_can_be_loaded_mid_training_and_saved_again_at_once(tmp_path):
    programs = cases.Programs(fluid)
    model, optimizer = programs.course_model()
    programs.step(model, optimizer, 0)
    fluid.save_dygraph(model.state_dict(), tmp_path / "a")
    fluid.save_dygraph(optimizer.state_dict(), tmp_path / "a")
    model_state, optimizer_state = fluid.load_dygraph(tmp_path / "a")
    programs.step(model, optimizer, 1)
    expected = cases.plain(model.parameters())

    fresh = fluid.optimizer.Adam(fluid.dygraph.PolynomialDecay(0.1, 5, 0.01), parameter_list=model.parameters())
    for resumed in optimizer, fresh:
        model.set_dict(model_state)
        resumed.set_dict(optimizer_state)
        assert resumed.state_dict().keys() == optimizer_state.keys()
        programs.step(model, resumed, 1)
        assert cases.plain(model.parameters()) == expected


def test_optimizer_state_of_other_parameters_is_refused_at_once(recordings):
    _, state = fluid.load_dygraph(recordings / "written_by_1.8.5")
    with pytest.raises(ValueError, match=r"other parameters.*linear_0.w_0.*conv2d_0.w_0"):
        fluid.optimizer.Adam(parameter_list=fluid.dygraph.Conv2D(1, 1, 1).parameters()).set_dict(state)


def test_a_plateau_schedule_resumes():
    first, second = (fluid.dygraph.ReduceLROnPlateau(1.0, patience=1) for _ in range(2))
    for loss in 1.0, 2.0:
        first.step(loss)
    second.set_dict(first.state_dict())
    second.step(2.0)
    assert second().item() == pytest.approx(0.1)
