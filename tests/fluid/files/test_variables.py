"""Saving and loading parameters and the optimizer's state."""

import codecs
import os
import pickle
import struct
import subprocess
import sys
import tracemalloc

import numpy as np
import paddle
import pytest

from paddle_readers import fluid
from paddle_readers.errors import DataError, FormatError
from tests.fluid.files.programs import OPTIMIZERS, Classifier


@pytest.fixture
def model():
    return Classifier(fluid)


def values(program):
    scope = fluid.global_scope()
    return {v.name: np.array(scope.find_var(v.name)).tolist() for v in fluid.io.get_program_persistable_vars(program)}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("optimizer", OPTIMIZERS)
def test_training_goes_on_from_the_persistables_of_1_8_5(optimizer, old, results, executor, tmp_path):
    model = Classifier(fluid, optimizer)
    fluid.io.load_persistables(executor, old / "persistables", model.program, optimizer)
    fluid.io.save_persistables(executor, tmp_path, model.program, optimizer)
    assert (tmp_path / optimizer).read_bytes() == (old / "persistables" / optimizer).read_bytes()
    assert model.train() == pytest.approx(results[optimizer], rel=1e-3)


@pytest.mark.parametrize("name", ["pickled", "pickled.pdparams"])
def test_training_goes_on_from_the_pickles_of_1_8_5(name, model, old, results):
    fluid.load(model.program, old / name)
    assert model.train() == pytest.approx(results["Adam"], rel=1e-3)


def test_parameters_load_from_an_inference_model_and_are_saved_as_1_8_5_did(model, old, results, executor, tmp_path):
    fluid.io.load_params(executor, old / "classifier", model.program)
    np.testing.assert_allclose(model.predict(), results["predictions"], rtol=1e-4)
    fluid.io.save_params(executor, tmp_path, model.program)
    assert contents(tmp_path).items() == {(k, v) for k, v in contents(old / "classifier").items() if k != "__model__"}


SAVES = {
    "folder": lambda program, path: fluid.io.save_persistables(None, path, program),
    "file": lambda program, path: fluid.io.save_persistables(None, path.parent, program, path.name),
    "pickles": lambda program, path: fluid.save(program, path),
}


@pytest.mark.parametrize("kind", SAVES)
@pytest.mark.parametrize("by_state", [False, True])
def test_load_and_load_program_state_take_each_kind_of_save(kind, by_state, model, executor, tmp_path):
    model.train()
    SAVES[kind](model.program, path := tmp_path / "new" / "model")
    expected = model.train()
    var_list = fluid.io.get_program_persistable_vars(model.program) if kind == "file" else None
    with fluid.scope_guard(fluid.Scope()):
        if by_state:
            fluid.set_program_state(model.program, fluid.load_program_state(str(path), var_list))
        else:
            fluid.load(model.program, str(path), executor, var_list)
        assert model.train() == expected


def test_another_process_goes_on_training_and_predicts_in_static_mode(model, executor, tmp_path):
    model.train()
    fluid.io.save_persistables(executor, tmp_path / "state", fluid.CompiledProgram(model.program))
    fluid.io.save_inference_model(tmp_path / "model", "points", model.scores, executor, model.program)
    script = """
import os, sys, paddle
from paddle_readers import fluid
from tests.fluid.files.programs import Classifier
paddle.enable_static()
model = Classifier(fluid)
os.chdir(sys.argv[1])
program, feeds, targets = fluid.io.load_inference_model("model", model.executor)
print(model.executor.run(program, {feeds[0]: model.feed["points"]}, targets)[0].tolist())
fluid.io.load_persistables(model.executor, "state", model.program)
fluid.save(model.program, "again")
fluid.load(model.program, "again")
print(model.train())
"""
    printed = subprocess.run([sys.executable, "-c", script, tmp_path], check=True, stdout=subprocess.PIPE, text=True)
    assert printed.stdout.splitlines() == [str(model.predict()), str(model.train())]


def test_a_predicate_or_a_list_chooses_the_variables(model, executor, tmp_path):
    before = values(model.program)
    fluid.io.save_vars(executor, tmp_path, model.program, predicate=lambda var: var.name in ("fc_1.w_0", "fc_1.b_0"))
    assert sorted(os.listdir(tmp_path)) == ["fc_1.b_0", "fc_1.w_0"]
    model.train()
    trained = values(model.program)
    fluid.io.load_vars(executor, tmp_path, vars=filter(lambda var: var.name == "fc_1.b_0", model.program.list_vars()))
    assert values(model.program) == trained | {"fc_1.b_0": before["fc_1.b_0"]}
    with pytest.warns(UserWarning, match="no file for 'fc_0.w_0'"):
        fluid.load(model.program, tmp_path, executor)
    assert values(model.program)["fc_1.w_0"] == before["fc_1.w_0"] != trained["fc_1.w_0"]
    fluid.io.load_vars(executor, tmp_path, model.program, predicate=lambda var: (tmp_path / var.name).exists())


def test_choosing_nothing_warns(executor, tmp_path):
    with pytest.warns(UserWarning, match="Nothing is saved.*main_program="):
        fluid.io.save_params(executor, tmp_path, fluid.Program())
    with pytest.warns(UserWarning, match="Nothing is loaded"):
        fluid.io.load_params(executor, tmp_path, fluid.Program())


def test_set_program_state_sets_a_part_and_names_what_it_cannot_use(model):
    before = values(model.program)
    with pytest.warns(UserWarning, match="no persistable variable for 'other'"):
        fluid.set_program_state(model.program, {"fc_1.b_0": paddle.ones([3]), "other": np.ones(1)})
    assert values(model.program) == before | {"fc_1.b_0": [1, 1, 1]}
    with pytest.raises(DataError, match=r"'fc_1.b_0' is float32\[3\] in the program.*float64\[3\]"):
        fluid.set_program_state(model.program, {"fc_1.b_0": np.ones(3)})


@pytest.mark.parametrize("kind", SAVES)
def test_a_model_of_other_sizes_is_refused_and_nothing_is_loaded(kind, executor, tmp_path):
    SAVES[kind](Classifier(fluid, width=5).program, tmp_path / "model")
    model = Classifier(fluid)
    before, var_list = values(model.program), fluid.io.get_program_persistable_vars(model.program)
    with pytest.raises(FormatError, match=r"model.*: '.*_0' is float32\[.*4\] in the program.* float32\[.*5\]. Build"):
        fluid.load(model.program, tmp_path / "model", executor, var_list)
    assert values(model.program) == before


def test_one_file_is_refused_with_fewer_or_more_variables(model, executor, tmp_path):
    first, second = sorted(fluid.io.get_program_parameter(model.program), key=lambda var: var.name)[:2]
    fluid.io.save_vars(executor, tmp_path, vars=[first], filename="one")
    fluid.io.save_vars(executor, tmp_path, vars=[second, first], filename="two")
    with pytest.raises(FormatError, match=f"one: this ends after 1 of the 2 variables.*{second.name}.*same program"):
        fluid.io.load_vars(executor, tmp_path, vars=[first, second], filename="one")
    with pytest.raises(FormatError, match=f"two: 40 bytes follow.*{first.name}.*same program"):
        fluid.io.load_vars(executor, tmp_path, vars=[first], filename="two")
    with pytest.raises(DataError, match="var_list="):
        fluid.load_program_state(tmp_path / "two")


def test_missing_files_are_named_beside_those_that_are_there(model, old, executor, tmp_path):
    with pytest.raises(FileNotFoundError, match=r"no file 'fc_0.w_0'.*; it has '__model__', 'params'.*filename="):
        fluid.io.load_params(executor, old / "shapes", model.program)
    with pytest.raises(FileNotFoundError, match=r"no file .*moment1.*load_params"):
        fluid.io.load_persistables(executor, old / "classifier", model.program)
    with pytest.raises(FileNotFoundError, match=r"There is no folder .*absent"):
        fluid.io.load_params(executor, tmp_path / "absent", model.program)
    with pytest.raises(FileNotFoundError, match=r"no file 'absent.pdparams'"):
        fluid.load_program_state(tmp_path / "absent")
    with pytest.raises(FormatError, match="holds no variables"):
        fluid.load_program_state(tmp_path)
    with pytest.raises(FileNotFoundError, match=r"no file 'fc_0.w_0'"):
        fluid.load(model.program, tmp_path, executor)


def test_pickles_without_the_optimizer_s_state_are_refused_with_a_way_round(model, tmp_path):
    fluid.save(model.test_program, tmp_path / "model")
    with pytest.raises(FormatError, match=r"model.pdopt: this has no .*set_program_state"):
        fluid.load(model.program, tmp_path / "model")
    (tmp_path / "model.pdopt").unlink()
    with pytest.raises(FileNotFoundError, match=r"model.pdopt.*set_program_state"):
        fluid.load(model.program, tmp_path / "model")
    assert len(fluid.load_program_state(tmp_path / "model")) == 7


def test_a_pickle_runs_no_code(model, tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    (tmp_path / "model.pdparams").write_bytes(pickle.dumps({"fc_0.w_0": Trap()}))
    with pytest.raises(FormatError, match="could run code"):
        fluid.load(model.program, tmp_path / "model")
    assert not (tmp_path / "ran").exists()


class Copied:
    def __reduce__(self, text="x" * 10**4):
        return codecs.encode, (text, "latin1")


@pytest.mark.parametrize(
    ("data", "message"),
    [
        (b"\x80\x02}r\xff\xff\xff\x00.", "a table of 16777215 values"),
        (b"\x80\x05\x96" + struct.pack("<Q", 2**40), "1099511627776 bytes"),
        (pickle.dumps({"copies": [Copied() for _ in range(100)]}, 2), "8 times its size"),
    ],
    ids=["index", "length", "copies"],
)
def test_a_pickle_takes_no_more_memory_than_its_size_explains(data, message, tmp_path):
    (tmp_path / "model.pdparams").write_bytes(data)
    with pytest.raises(FormatError, match=message):
        fluid.load_program_state(tmp_path / "model")


def test_what_a_pickle_shares_is_not_copied(tmp_path):
    nested = np.arange(3.0)
    for _ in range(16):
        nested = [nested, nested]
    (tmp_path / "model.pdparams").write_bytes(pickle.dumps({"nested": nested}))
    first, second = fluid.load_program_state(tmp_path / "model")["nested"]
    assert first is second


def test_a_tensor_that_is_cut_or_has_a_changed_header_is_refused(model, old_classifier, executor):
    path, variable = old_classifier / "fc_1.w_0", model.program.global_block().var("fc_1.w_0")
    sound = path.read_bytes()
    changed = [sound[:at] + bytes([sound[at] ^ 1 << bit]) + sound[at + 1 :] for at in range(26) for bit in (0, 3, 7)]
    for data in [sound[:end] for end in range(len(sound))] + changed:
        path.write_bytes(data)
        with pytest.raises(FormatError, match=r"fc_1.w_0: .*'fc_1.w_0'"):
            fluid.io.load_vars(executor, old_classifier, vars=[variable])


def test_a_size_in_a_header_allocates_nothing(tmp_path):
    description = b"\x08\x05" + b"\x10\x80\x80\x02" * 2  # float32, 32768 by 32768.
    (tmp_path / "weight").write_bytes(struct.pack("<IQIi", 0, 0, 0, len(description)) + description)
    tracemalloc.start()
    with pytest.raises(FormatError, match="'weight' needs 4294967296 more bytes, and 0 are left"):
        fluid.load_program_state(tmp_path)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 2**26


def test_the_sequence_offsets_in_a_tensor_are_passed_over(old, tmp_path):
    sound = (old / "classifier" / "fc_1.b_0").read_bytes()
    (tmp_path / "fc_1.b_0").write_bytes(struct.pack("<I4Q", 0, 1, 16, 0, 3) + sound[12:])
    assert fluid.load_program_state(tmp_path)["fc_1.b_0"].tobytes() == sound[-12:]


@pytest.mark.parametrize("name", ["__model__", "fc_0.w_0"])
def test_a_git_lfs_pointer_is_recognised(name, old_classifier, executor):
    (old_classifier / name).write_text("version https://git-lfs.github.com/spec/v1\n")
    with pytest.raises(FormatError, match=f"{name}: .*git lfs pull"):
        fluid.io.load_inference_model(old_classifier, executor)
