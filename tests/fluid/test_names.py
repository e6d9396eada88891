import pkgutil
import re
import subprocess
import sys
from importlib import import_module
from operator import attrgetter
from pathlib import Path

import paddle
import pytest

import paddle_readers
from paddle_readers import fluid, fluid_names
from paddle_readers.fluid import _layers, _paths
from tests.fluid import cases


@pytest.mark.parametrize("path", fluid_names.MODULES)
def test_each_module_of_the_table_imports_and_has_all_its_names(path):
    namespace = {}
    exec(f"from {f'paddle_readers.fluid.{path}'.rstrip('.')} import *", namespace)
    assert set(namespace) - {"__builtins__"} == fluid_names.exported(path)
    assert all(fluid_names.is_supported(f"{path}.{name}".lstrip(".")) for name in fluid_names.exported(path))


@pytest.mark.parametrize("family", ["layers", ""])
def test_the_table_lists_all_that_the_layer_defines(family):
    sources = [name for name in _paths.SOURCES[family].split() if name.startswith("._") and "._static" not in name]
    sources += [f"._layers.{module.name}" for module in pkgutil.iter_modules(_layers.__path__) if family]
    modules = [import_module(name, _paths.PACKAGE) for name in sources]
    defined = {
        name
        for module in modules
        for name, value in vars(module).items()
        if not name.startswith("_") and getattr(value, "__module__", None) == module.__name__
    }
    paths = [path for path in fluid_names.MODULES if path.startswith("layers") == bool(family)]
    helpers = {"activate", "drop", "gru_step", "is_switched_on", "lstm_step", "normalize_groups", "on_place", "rectify"}
    assert defined - set().union(*map(fluid_names.exported, paths)) - helpers == set()


def test_every_function_of_layers_is_recorded_against_1_8_5():
    files = Path(__file__).parent.glob("*cases*.py")
    programs = " ".join(cases.CASES + [path.read_text(encoding="utf-8") for path in files])
    assert [name for name in fluid_names.exported("layers") if not re.search(rf"(L|layers)\.{name}\b", programs)] == []


def test_all_paths_to_a_name_give_one_object():
    from paddle_readers.fluid.dygraph.base import to_variable
    from paddle_readers.fluid.dygraph.nn import Linear

    assert (Linear, to_variable) == (fluid.dygraph.Linear, fluid.dygraph.to_variable)
    assert fluid.io.shuffle is paddle_readers.reader.shuffle


@pytest.mark.parametrize(
    ("name", "hint"),
    [
        ("layers.While", "loops and branches inside a static graph.*dygraph mode"),
        ("layers.control_flow.DynamicRNN", "dynamic_lstm"),
        ("layers.beam_search_decode", "paddle.nn.BeamSearchDecoder"),
        ("layers.detection.ssd_loss", "PaddleDetection"),
        ("DistributeTranspiler", "without parameter servers"),
        ("DatasetFactory", "from_generator"),
        ("dygraph.FC", ": use fluid.dygraph.Linear"),
        ("dygraph.TracedLayer.trace", ": use paddle.jit.save"),
        ("layers.roi_align", ": use paddle.vision.ops.roi_align, which works only in dygraph mode"),
        ("layers.no_such_op", "no counterpart"),
    ],
)
def test_a_missing_name_says_what_to_use(name, hint):
    assert not fluid_names.is_supported(name)
    assert fluid_names.is_static(name) == (not hint.startswith((": use", "no counterpart")))
    with pytest.raises(AttributeError, match=hint):
        attrgetter(name)(fluid)


@pytest.mark.parametrize(
    "statement",
    [
        "from paddle_readers.fluid import DatasetFactory",
        "from paddle_readers.fluid.layers import While",
        "from paddle_readers.fluid.dataset import DatasetFactory",
        "import paddle_readers.fluid.incubate.fleet",
    ],
)
def test_importing_a_missing_name_says_why(statement):
    with pytest.raises(ImportError, match=r"not supported|without parameter servers"):
        exec(statement)


@pytest.mark.parametrize(
    ("name", "hint"),
    [("io.DataLoader.from_dataset", "Dataset API"), ("core.VarDesc.VarType.LOD_TENSOR", "LOD_TENSOR")],
)
def test_a_missing_member_of_a_supported_class_is_not_supported(name, hint):
    assert fluid_names.is_supported(name.rpartition(".")[0])
    assert not fluid_names.is_supported(name)
    with pytest.raises(AttributeError, match=hint):
        attrgetter(name)(fluid)()


def test_the_counterparts_that_advice_names_exist():
    def exists(dotted):
        try:
            return attrgetter(dotted.removeprefix("paddle."))(paddle) is not None
        except AttributeError:
            return False

    assert [new for new in fluid_names.COUNTERPARTS.values() if new.startswith("paddle.") and not exists(new)] == []


def test_the_table_needs_no_paddle_and_the_layer_does_not_patch_it():
    script = """
import sys
import paddle_readers.fluid_names
assert "paddle" not in sys.modules
import paddle
watched = [paddle.Tensor, paddle.nn.Layer, paddle.optimizer.Adam, paddle.nn.functional]
before = [dict(vars(thing)) for thing in watched]
for path in paddle_readers.fluid_names.MODULES:
    exec(f"from paddle_readers.fluid.{path} import *".replace(". ", " "), {})
assert [dict(vars(thing)) for thing in watched] == before and "paddle.fluid" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)
