import gzip
import random
import subprocess
import sys

import pytest


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("import paddle.fluid as fluid", "import paddle_readers.fluid as fluid"),
        ("import os, paddle.fluid.layers as L  # ops", "import os, paddle_readers.fluid.layers as L  # ops"),
        ("import paddle\nimport paddle.fluid", "import paddle\nimport paddle_readers.fluid"),
        ("from paddle import fluid", "from paddle_readers import fluid"),
        ("from paddle import fluid as F", "from paddle_readers import fluid as F"),
        ("from paddle import nn, fluid", "from paddle_readers import fluid\nfrom paddle import nn"),
        ("from paddle import fluid, nn", "from paddle_readers import fluid\nfrom paddle import nn"),
        ("if a: from paddle import nn, fluid", "if a: from paddle_readers import fluid; from paddle import nn"),
        ("from paddle import (  # old\n    fluid)", "from paddle_readers import (  # old\n    fluid)"),
        ("from  paddle.fluid.dygraph.nn  import *", "from  paddle_readers.fluid.dygraph.nn  import *"),
        (
            "from paddle.fluid import (\n  layers,  # a\n  io)",
            "from paddle_readers.fluid import (\n  layers,  # a\n  io)",
        ),
        ("from paddle.reader import shuffle", "from paddle_readers.reader import shuffle"),
        ("from paddle.fluid.io import batch as group", "from paddle_readers import batch as group"),
        (
            "from collections import Iterable, deque",
            "from collections.abc import Iterable\nfrom collections import deque",
        ),
        ("from numpy import NaN", "from numpy import nan as NaN"),
        (
            "import importlib\nimportlib.import_module('paddle.fluid')",
            "import importlib\nimportlib.import_module('paddle_readers.fluid')",
        ),
        (
            "import paddle.fluid.layers\npaddle.fluid.layers.relu(paddle.ones(1))",
            "import paddle\nimport paddle_readers as pr\npr.fluid.layers.relu(paddle.ones(1))",
        ),
        (
            "import paddle as P\nP.fluid.CPUPlace()",
            "import paddle as P\nimport paddle_readers as pr\npr.fluid.CPUPlace()",
        ),
    ],
)
def test_each_spelling_of_an_import_is_pointed_at_its_new_home(rewrite, old, new):
    assert rewrite(old) == new


@pytest.mark.parametrize(
    "source",
    [
        "import paddle.fluidics",
        "from .paddle import fluid",
        "from mine.paddle.fluid import layers",
        "text = 'import paddle.fluid as fluid'  # paddle.fluid",
        "def f(paddle):\n    return paddle.fluid, paddle.batch",
        "import paddle\nclass A:\n    def f(self):\n        return self.paddle.batch",
    ],
)
def test_what_only_looks_like_fluid_is_left_alone(rewrite, source):
    assert rewrite(source) == source


def test_an_unused_import_of_a_lost_name_is_dropped(rewrite):
    source = """
        import paddle.fluid.transpiler as transpiler  # for clusters
        from paddle.fluid import DistributeTranspiler, layers, DatasetFactory
    """
    assert rewrite(source) == "# for clusters\nfrom paddle_readers.fluid import layers\n"


def test_an_unused_import_from_another_lost_module_is_dropped(rewrite):
    assert rewrite("import os\nfrom paddle.utils.plot import Ploter\n") == "import os\n"


def test_dropping_every_statement_of_a_block_leaves_a_pass(rewrite):
    source = "if a:\n    from paddle.fluid import DistributeTranspiler\n    from paddle.fluid import DatasetFactory\n"
    assert rewrite(source) == "if a:\n    pass\n"


def test_a_package_keeps_the_imports_that_it_passes_on(migrated):
    migration = migrated("from paddle.fluid import DistributeTranspiler", name="__init__.py")
    assert [finding.name for finding in migration.findings] == ["fluid.DistributeTranspiler"]


def test_a_new_import_follows_the_first_of_paddle_and_so_the_settings_before_it(rewrite):
    source = """
        from __future__ import division
        import os
        os.environ["FLAGS_x"] = "1"
        import paddle
        import sys
        reader = paddle.batch(r, 2)
    """
    assert rewrite(source).splitlines()[3:5] == ["import paddle", "import paddle_readers as pr"]


def test_a_new_import_stays_in_the_function_that_imports_paddle(rewrite):
    source = "def f(r):\n\timport paddle\n\treturn paddle.batch(r, 2)\n"
    assert rewrite(source) == "def f(r):\n\timport paddle\n\timport paddle_readers as pr\n\treturn pr.batch(r, 2)\n"


def test_a_conditional_import_is_not_relied_on(rewrite, execute):
    source = """
        import paddle
        if False:
            import paddle_readers as pr
        batches = list(paddle.batch(lambda: range(3), 2)())
    """
    assert execute(rewrite(source))["batches"] == [[0, 1], [2]]


@pytest.mark.parametrize("taken", ["pr = 0.5", "import os as pr", "pr = paddle_readers = 1"])
def test_a_new_import_does_not_take_a_name_that_is_in_use(rewrite, execute, taken):
    variables = execute(
        rewrite(f"import paddle\n{taken}\nkept = pr\nreader = paddle.batch(list, 2)\nsame = pr is kept")
    )
    assert variables["same"]
    assert list(variables["reader"]()) == []


def test_a_parameter_does_not_hide_a_new_import(rewrite, execute):
    source = "import paddle\ndef f(pr):\n    return paddle.batch(pr, 2)\nbatches = list(f(lambda: 'abc')())"
    assert execute(rewrite(source))["batches"] == [["a", "b"], ["c"]]


@pytest.mark.parametrize("imports", ["paddle, paddle.fluid as fluid", "paddle.fluid as fluid, paddle"])
def test_a_script_that_starts_with_paddle_can_read_compressed_files(rewrite, imports):
    """Paddle 2.6.2 crashes here unless zlib was loaded before it."""
    source = f"import {imports}\nimport gzip\nfluid.CPUPlace()\nprint(gzip.decompress({gzip.compress(b'read')}))"
    assert subprocess.check_output([sys.executable, "-c", rewrite(source)], text=True) == "b'read'\n"


def test_a_seed_holds_although_paddle_loads_later_than_it_did(rewrite):
    source = "import random\nimport paddle.fluid as fluid\nrandom.seed(0)\nfluid.CPUPlace()\nprint(random.random())"
    assert float(subprocess.check_output([sys.executable, "-c", rewrite(source)])) == random.Random(0).random()


@pytest.mark.parametrize(
    "source", ["import numpy, paddle\npaddle.dataset.mnist.test()", "import paddle, gzip\ngzip.open(path)"]
)
def test_zlib_is_not_imported_where_it_is_loaded_or_the_code_is_not_old(rewrite, source):
    assert rewrite(source) == source
