"""Inference models: how a loaded one is used, and which are refused."""

import json
import os
import random

import numpy as np
import pytest
from paddle.base.proto.framework_pb2 import ProgramDesc

from paddle_readers import fluid
from paddle_readers.errors import DataError, FormatError
from tests.fluid.files.programs import Classifier, noise

POINTS = {"points": noise(6, 3)}


def edit_old(folder, change):
    message = ProgramDesc.FromString((folder / "__model__").read_bytes())
    change(message.blocks[0], {op.type: op for op in message.blocks[0].ops})
    (folder / "__model__").write_bytes(message.SerializeToString())


@pytest.fixture
def ours(executor, tmp_path):
    model = Classifier(fluid)
    fluid.io.save_inference_model(tmp_path / "ours", ["points"], [model.scores], executor, model.program)
    return tmp_path / "ours"


def test_a_model_of_1_8_5_is_used_as_there(old, results, executor):
    program, feeds, targets = fluid.io.load_inference_model(str(old / "classifier"), executor)
    assert (feeds, targets[0].name, targets[0].shape) == (["points"], "save_infer_model/scale_0.tmp_0", (-1, 3))
    inner, expected = results["hidden"]
    scores, hidden = executor.run(fluid.CompiledProgram(program), POINTS, [targets[0].name, inner])
    np.testing.assert_allclose(scores, results["predictions"], rtol=1e-4)
    np.testing.assert_allclose(hidden, expected, rtol=1e-4)
    with pytest.raises(ValueError, match=r"__model__, op 1 \(mul\)"):
        executor.run(program, {"points": noise(7, 2)}, targets)


def test_layers_can_be_added_to_a_loaded_model_and_trained(old, executor):
    program, _, [scores] = fluid.io.load_inference_model(old / "classifier", executor)
    with fluid.program_guard(program, startup := fluid.Program()):
        loss = fluid.layers.mean(fluid.layers.square(fluid.layers.fc(scores, 1, name="head") - 3))
        fluid.optimizer.SGD(0.1).minimize(loss)
    executor.run(startup)
    losses = [executor.run(program, POINTS, [loss])[0][0] for _ in range(20)]
    assert losses[-1] < losses[0] / 4


def test_saving_keeps_only_what_inference_needs_and_leaves_the_program(executor, tmp_path):
    model = Classifier(fluid)
    model.train()
    before = str(model.program)
    names = fluid.io.save_inference_model(tmp_path, ["points"], model.scores, executor, model.program, "net", "weights")
    assert (names, str(model.program)) == (["save_infer_model/scale_0.tmp_0"], before)
    assert sorted(os.listdir(tmp_path)) == ["net", "weights"] and __file__ not in (tmp_path / "net").read_text()
    with fluid.scope_guard(scope := fluid.Scope()):
        program, *_ = fluid.io.load_inference_model(tmp_path, executor, str(tmp_path / "net"), "weights")
        scores, hidden = executor.run(program, POINTS, [*names, model.hidden.name])
    assert (scores.tolist(), hidden.shape, scope.find_var("learning_rate_0")) == (model.predict(), (6, 4), None)


def test_an_inner_variable_can_be_the_input_and_the_program_can_be_saved_alone(executor, tmp_path):
    model = Classifier(fluid)
    arguments = tmp_path, model.hidden.name, model.scores, executor, model.program
    fluid.io.save_inference_model(*arguments, program_only=True)
    assert os.listdir(tmp_path) == ["__model__"]
    fluid.io.save_inference_model(*arguments)
    assert sorted(os.listdir(tmp_path)) == ["__model__", "fc_1.b_0", "fc_1.w_0"]
    program, [feed], targets = fluid.io.load_inference_model(tmp_path, executor)
    [hidden] = executor.run(model.test_program, model.feed, [model.hidden])
    assert executor.run(program, {feed: hidden}, targets)[0].tolist() == model.predict()


def test_mistakes_in_saving_are_explained_and_write_nothing(executor, tmp_path):
    model = Classifier(fluid)
    with fluid.program_guard(model.program):
        dropped = fluid.layers.dropout(model.scores, 0.5, seed=random.Random())
    for feeds, targets, message in [
        (["image"], [model.scores], "no 'image'.*main_program="),
        ([model.hidden], [model.scores], r"takes names, such as \[image.name\]"),
        (["points"], [model.scores.name], "target_vars takes"),
        (["points"], [dropped], r"dropout \(File .*test_models.py.*no Python object"),
    ]:
        with pytest.raises(ValueError, match=message):
            fluid.io.save_inference_model(tmp_path, feeds, targets, executor, model.program)
    assert os.listdir(tmp_path) == []


def test_mistakes_in_loading_are_explained(old, executor):
    with pytest.raises(FileNotFoundError, match=r"no file '__model__'; it has 'Adagrad'.*model_filename="):
        fluid.io.load_inference_model(old / "persistables", executor)
    with pytest.raises(FileNotFoundError, match=r"it has '__model__', 'params'.*params_filename="):
        fluid.io.load_inference_model(old / "networks", executor)
    with pytest.raises(FormatError, match=r"params: .*not the model file"):
        fluid.io.load_inference_model(old / "networks", executor, "params", "__model__")
    with pytest.raises(TypeError, match="order of the arguments"):
        fluid.io.load_inference_model(executor, old / "classifier")


def set_attribute(op, name, **value):
    [attribute] = [attribute for attribute in op.attrs if attribute.name == name] or [op.attrs.add(name=name)]
    attribute.MergeFrom(type(attribute)(**value))


def test_a_flag_may_be_stored_as_an_integer_as_in_early_releases(old_classifier, results, executor):
    edit_old(old_classifier, lambda _, ops: set_attribute(ops["batch_norm"], "is_test", type=0, i=1, b=False))
    program, _, targets = fluid.io.load_inference_model(old_classifier, executor)
    np.testing.assert_allclose(executor.run(program, POINTS, targets)[0], results["predictions"], rtol=1e-4)


def unknown_ops(block, ops):
    ops["tanh"].type, ops["softmax"].type = "while", "multiclass_nms"


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (unknown_ops, "no counterpart of the ops 'multiclass_nms', 'while'"),
        (lambda _, ops: set_attribute(ops["batch_norm"], "fuse_with_relu", b=True), "'batch_norm' with fuse_with_relu"),
        (lambda _, ops: set_attribute(ops["tanh"], "gain", type=1, f=2), "'tanh' with gain=2.0, which makes .*tmp"),
        (lambda _, ops: ops["mul"].inputs.add(parameter="Bias", arguments=["fc_1.b_0"]), "'mul' with the input Bias"),
        (lambda _, ops: ops["mul"].inputs.pop(), "mul cannot make 'fc_1.tmp_0': missing .*'y'"),
        (lambda block, _: block.ops.pop(), "no outputs"),
        (lambda block, _: block.ops.append(block.ops.pop(1)), "batch_norm needs 'fc_0.tmp_0'"),
    ],
)
def test_what_would_be_misread_in_a_model_of_1_8_5_is_refused(change, message, old_classifier, executor):
    edit_old(old_classifier, change)
    with pytest.raises(FormatError, match=f"__model__: .*{message}"):
        fluid.io.load_inference_model(old_classifier, executor)
    assert fluid.global_scope().find_var("fc_0.w_0") is None


def call(type, **arguments):
    return lambda model: model["calls"][-1].update(type=type, arguments=arguments)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda model: model.update(version=2, more=1), "version 2, not 1. Upgrade"),
        (lambda model: model.update(format="other"), "its format is 'other'"),
        (lambda model: model.update(fetches=["absent"]), "name 'absent'"),
        (lambda model: model["variables"][0].update(dtype="object"), "'object' is not a dtype"),
        (lambda model: model["variables"][0].update(shape=[2**20, 2**20]), "'points' asks for more than"),
        (call("os.system", command="true"), "no operation named 'os.system'"),
        (call("relu", x={"variable": "points"}, slope=2), "relu cannot make .*'slope'"),
        (call("relu", x={"dtype": "int8", "shape": [2**40], "base64": ""}), "damaged"),
        (call("zeros", shape=[10**6, 10**6], dtype="float32"), "the shape of zeros asks for more than"),
    ],
)
def test_a_changed_model_of_ours_is_refused(change, message, ours, executor):
    change(model := json.loads((ours / "__model__").read_text()))
    (ours / "__model__").write_text(json.dumps(model))
    with pytest.raises(FormatError, match=f"__model__: .*{message}"):
        fluid.io.load_inference_model(ours, executor)


def test_a_model_reads_no_file_outside_its_folder(ours, executor):
    (ours / "fc_1.b_0").rename(ours.parent / "outside")
    (ours / "__model__").write_text((ours / "__model__").read_text().replace("fc_1.b_0", "../outside"))
    with pytest.raises(DataError, match=r"'../outside' cannot be the name of a file inside"):
        fluid.io.load_inference_model(ours, executor)


@pytest.mark.parametrize("source", ["ours", "old_classifier"])
def test_a_cut_model_is_refused_and_a_changed_byte_gives_no_other_error(source, request, executor):
    folder, generator = request.getfixturevalue(source), random.Random(0)
    sound = (folder / "__model__").read_bytes()
    for end in [0, *generator.sample(range(len(sound) // 2), 30)]:
        (folder / "__model__").write_bytes(sound[:end])
        with pytest.raises(FormatError, match="__model__: this is cut or damaged"):
            fluid.io.load_inference_model(folder, executor)
    refused = 0
    for at in generator.sample(range(len(sound)), 300):
        (folder / "__model__").write_bytes(sound[:at] + generator.randbytes(1) + sound[at + 1 :])
        try:
            fluid.io.load_inference_model(folder, executor)
        except (DataError, FileNotFoundError) as error:
            refused += str(folder) in str(error)
    assert refused > 100
