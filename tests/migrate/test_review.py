import pytest

from paddle_readers.migrate.command import run

FLUID = "import paddle.fluid as fluid\n"


def left(migration):
    return [(finding.line, finding.name) for finding in migration.findings if finding.kind == "left"]


@pytest.mark.parametrize(
    ("source", "name"),
    [
        (FLUID + "fluid.layers.While(x, 1)", "fluid.layers.While"),
        (FLUID + "fluid.layers.no_such_op", "fluid.layers.no_such_op"),
        ("import paddle\npaddle.fluid.DistributeTranspiler(place).run()", "fluid.DistributeTranspiler"),
        ("import paddle_readers as pr\npr.fluid.DistributeTranspiler", "fluid.DistributeTranspiler"),
        ("from paddle.fluid import layers as L\nf'{L.While}'", "fluid.layers.While"),
        (FLUID + "L = fluid.layers; L.While", "fluid.layers.While"),
        (FLUID + "L = fluid.layers if old else other; L.While", "fluid.layers.While"),
        (FLUID + "def f(layer=fluid.layers.While): pass", "fluid.layers.While"),
        (FLUID + "class A(fluid.DistributeTranspiler): fluid = 1", "fluid.DistributeTranspiler"),
        (FLUID + "getattr(fluid.layers, 'While')", "fluid.layers.While"),
        (FLUID + "getattr(fluid.layers, name)", "fluid.layers"),
        (FLUID + "self.ops = fluid.layers", "fluid.layers"),
        (FLUID + "eval('fluid.layers.' + name)", "fluid"),
        (FLUID + "fluid.dygraph.Conv2D(self.full_name(), 20, 5)", "fluid.dygraph.Conv2D"),
        (FLUID + "fluid.enable_dygraph(), fluid.optimizer.Momentum(0.1, 0.9)", "fluid.optimizer.Momentum"),
        (FLUID + "h = fluid.layer_helper.LayerHelper('a'); h.append_op()", "fluid.layer_helper.LayerHelper.append_op"),
        (FLUID + "fluid.DataFeeder([x], place).feed_parallel(data)", "fluid.DataFeeder.feed_parallel"),
        ("from paddle.fluid.layers import *\nrelu(While(1))", "fluid.layers.While"),
        (
            "from importlib import import_module\nimport_module('paddle.fluid').DistributeTranspiler",
            "fluid.DistributeTranspiler",
        ),
        ("import paddle\ngetattr(paddle, 'fluid')", "fluid"),
        ("from utils import *\nfluid.DistributeTranspiler", "fluid.DistributeTranspiler"),
        ("from utils import fluid\nfluid.DistributeTranspiler", "fluid.DistributeTranspiler"),
        ("\nimport paddle.v2 as paddle; paddle.init()", "paddle.v2"),
    ],
)
def test_a_name_that_may_fail_is_reported_however_it_is_reached(migrated, source, name):
    assert left(migrated(source.encode())) == [(2, name)]


@pytest.mark.parametrize(
    "source",
    [
        FLUID + "getattr(fluid.layers, 'relu'), getattr(fluid, 'DistributeTranspiler', None), hasattr(fluid, 'x')",
        FLUID + "fluid.layer_helper.LayerHelper('a', act='relu').append_activation(x)",
        FLUID + "fluid.optimizer.Adam(0.1, parameter_list=weights).minimize(loss), fluid.optimizer.Adam(**options)",
        FLUID + "if fluid.in_dygraph_mode(): fluid.optimizer.SGD(0.1, weights)\nelse: fluid.optimizer.SGD(0.1)",
        FLUID + "def f(fluid): return fluid.viscosity",
        FLUID + "fluid.default_main_program().random_seed = 1",
        "try:\n    import paddle.fluid as fluid\nexcept ImportError:\n    fluid = None\nfluid.CPUPlace()",
        "from paddle.fluid.dygraph import *\nwith guard(): print(Linear(1, 1), nn.Conv2D)",
    ],
)
def test_names_that_work_are_not_reported(migrated, source):
    assert left(migrated(source)) == []


def test_lines_are_those_of_the_file_as_it_was_given(migrated):
    source = """
        import paddle
        from paddle.fluid import DistributeTranspiler
        reader = paddle.batch(r, 2)
        cost = (1 +
                paddle.fluid.layers.While(x))
    """
    assert left(migrated(source)) == [(5, "fluid.layers.While")]


@pytest.mark.parametrize(
    ("before", "statement"),
    [
        ("if a:\n", "    y = (1,\n    fluid.layers.While(x), fluid.layers.While(y))\n"),
        ("", "if a: b = 1; fluid.layers.While(x)\n"),
        ("", "if a: \\\n    fluid.layers.While(x)\n"),
        ("", "a = '''\n'''; fluid.layers.While(x)\n"),
        ("", "@decorator\ndef f(a=fluid.layers.While): pass\n"),
        ("if a:\n    pass\n", "elif fluid.layers.While(x):\n    pass\n"),
    ],
)
def test_one_comment_with_the_advice_goes_above_the_logical_line(migrated, before, statement):
    text = migrated(FLUID + before + statement).after.decode()
    comment = text.removeprefix("import paddle_readers.fluid as fluid\n" + before).removesuffix(statement)
    assert comment.lstrip().startswith("# TODO(migrate): fluid.layers.While is not supported: ")
    assert comment.count("\n") == 1


@pytest.mark.parametrize(
    ("source", "replacement"),
    [
        ("import json, gzip\npath = './work/mnist.json.gz'\njson.load(gzip.open(path))", "pr.MNIST"),
        ("import json\nwith open('mnist.json') as f:\n    json.loads(f.read())", "pr.MNIST"),
        ("import json\ndef load(path='mnist.json'):\n    json.load(open(path))", "pr.MNIST"),
        ("import paddle\n\npaddle.dataset.mnist.train()", 'pr.MNIST(path, mode="train")'),
        ("import paddle\n\npaddle.dataset.mnist.test()", 'pr.MNIST(path, mode="test")'),
        ("from paddle.dataset import cifar\n\ncifar.train10()", 'paddle.vision.datasets.Cifar10(mode="train")'),
        ("from paddle.dataset import cifar\n\ncifar.test100()", 'paddle.vision.datasets.Cifar100(mode="test")'),
        ("from paddle.dataset import imdb\n\nimdb.word_dict()", "paddle.text.Imdb(mode=...)"),
    ],
)
def test_slow_and_deprecated_loading_gets_a_note_that_leaves_nothing_undone(migrated, source, replacement):
    migration = migrated(source)
    (note,) = migration.findings
    assert (note.kind, note.line) == ("note", 3)
    assert replacement in note.message
    assert migration.complete


def test_other_json_files_get_no_note(migrated):
    assert migrated("import json\nname = 'mnist.json'\njson.load(open('config.json'))").findings == []


@pytest.mark.parametrize(("name", "status"), [("While", 1), ("relu", 0)])
@pytest.mark.parametrize("source", ["from utils import *\nL.", "from .utils import L\nL.", "import utils\nutils.L."])
def test_a_module_of_fluid_is_followed_through_another_file(tmp_path, source, name, status):
    (tmp_path / "utils.py").write_text("from paddle.fluid import layers as L\n")
    (tmp_path / "train.py").write_text(source + name)
    assert run([tmp_path], write=False, output=None, as_json=False) == status
