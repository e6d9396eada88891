"""Each layer gives the outputs of Paddle 1.8.5, in a model that it saved and in one that this package saved."""

from functools import cache
from pathlib import Path

import numpy as np
import pytest
from paddle.base.proto.framework_pb2 import ProgramDesc

from paddle_readers import fluid
from paddle_readers.fluid._static.files.translations import TRANSLATIONS
from tests.fluid.files import programs

VERSION_1 = Path(__file__).with_name("version_1")
EXPRESSIONS = [(model, line) for model in programs.MODELS for line in programs.lines(model)]


def assert_same(outputs, expected):
    for (array, lengths), (dtype, shape, wanted_lengths, values) in zip(outputs, expected, strict=True):
        assert (array.dtype.name, list(array.shape), lengths) == (dtype, shape, wanted_lengths)
        tolerance = 1e-4 if array.dtype.kind == "f" else 0
        np.testing.assert_allclose(array.ravel(), values, rtol=tolerance, atol=tolerance / 10)


@cache
def loaded(folder):
    with fluid.scope_guard(scope := fluid.Scope()):
        return scope, *fluid.io.load_inference_model(folder, fluid.Executor(), params_filename="params")


def expected_of(model, results):
    return [output for line in programs.lines(model) for output in results[line]]


@pytest.mark.parametrize(("model", "expression"), EXPRESSIONS)
def test_a_model_of_1_8_5_gives_its_outputs(model, expression, old, results):
    scope, program, feeds, targets = loaded(old / model)
    earlier = programs.lines(model)[: programs.lines(model).index(expression)]
    own = targets[sum(len(results[line]) for line in earlier) :][: len(results[expression])]
    with fluid.scope_guard(scope):
        assert_same(programs.run(fluid, program, feeds, own), results[expression])


@pytest.mark.parametrize("model", programs.MODELS)
def test_a_model_of_1_8_5_can_be_saved_again(model, old, results, executor, tmp_path):
    program, feeds, targets = fluid.io.load_inference_model(old / model, executor, params_filename="params")
    fluid.io.save_inference_model(tmp_path, feeds, targets, executor, program, params_filename="params")
    assert (tmp_path / "params").read_bytes() == (old / model / "params").read_bytes()
    with fluid.scope_guard(fluid.Scope()):
        again = fluid.io.load_inference_model(tmp_path, executor, params_filename="params")
        assert_same(programs.run(fluid, *again), expected_of(model, results))


@pytest.mark.parametrize("model", programs.MODELS)
def test_a_model_that_is_built_and_saved_here_gives_the_outputs_of_1_8_5(model, results, executor, tmp_path):
    programs.save(fluid, model, tmp_path)
    with fluid.scope_guard(fluid.Scope()):
        again = fluid.io.load_inference_model(tmp_path, executor, params_filename="params")
        assert_same(programs.run(fluid, *again), expected_of(model, results))


@pytest.mark.parametrize("model", programs.MODELS)
def test_a_model_of_version_1_gives_the_outputs_of_1_8_5(model, results, executor):
    """These files pin the format, and the names and arguments of the operations. `programs.save` wrote them."""
    stored = fluid.io.load_inference_model(VERSION_1 / model, executor, params_filename="params")
    assert_same(programs.run(fluid, *stored), expected_of(model, results))


def test_each_op_that_is_translated_is_in_a_model_of_1_8_5(old):
    descriptions = [ProgramDesc.FromString((old / model / "__model__").read_bytes()) for model in programs.MODELS]
    recorded = {op.type for description in descriptions for op in description.blocks[0].ops}
    # Each of these shares its entry with a recorded op. Earlier releases wrote the first five; the last needs a GPU.
    others = "flatten reshape squeeze transpose unsqueeze depthwise_conv2d_transpose"
    assert TRANSLATIONS.keys() - recorded == set(others.split())
