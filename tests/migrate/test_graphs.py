import subprocess
import sys
from pathlib import Path

import pytest

from paddle_readers.migrate import command

HEADER = "import paddle_readers.fluid as fluid\nimport paddle\n"
NETWORK = "x = fluid.data('x', [None, 2])\nloss = fluid.layers.mean(fluid.layers.fc(x, 1))\n"


def left(migration):
    return [finding.name for finding in migration.findings if finding.kind == "left"]


@pytest.mark.parametrize(
    "source",
    [
        NETWORK + "fluid.optimizer.Adam(0.1).minimize(loss)",
        "def optimizer(): return fluid.optimizer.SGD(0.1)",
        NETWORK + "from paddle_readers.fluid.dygraph import Linear\nfluid.optimizer.SGD(0.1).minimize(Linear(2, 1)(x))",
    ],
)
def test_an_optimizer_of_a_static_graph_needs_no_parameters(rewrite, source):
    assert rewrite(HEADER + source) == HEADER + source


def test_an_optimizer_under_a_dygraph_guard_needs_them_in_any_program(migrated):
    source = HEADER + NETWORK + "with fluid.dygraph.guard():\n    fluid.optimizer.SGD(0.1)"
    assert left(migrated(source)) == ["fluid.optimizer.SGD"]


@pytest.mark.parametrize(
    "feed", ["feeder.feed(data)", "{'x': np.array([s[0] for s in data]).astype('float32')}"], ids=["feeder", "by hand"]
)
def test_a_reader_that_feeds_an_executor_keeps_its_batches_of_samples(rewrite, feed):
    source = "import numpy as np\ndef samples(): yield np.ones(2),\nreader = paddle.batch(samples, 2)\n"
    loop = f"for data in reader():\n    exe.run(feed={feed})\n"
    assert rewrite(HEADER + NETWORK + source + loop).endswith("reader = pr.batch(samples, 2)\n" + loop)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("fluid.layers.While(condition)", "fluid.layers.While"),
        ("fluid.layers.DynamicRNN()", "fluid.layers.DynamicRNN"),
        ("fluid.layers.beam_search(x)", "fluid.layers.beam_search"),
        ("fluid.layers.multi_box_head(x)", "fluid.layers.multi_box_head"),
        ("fluid.DistributeTranspiler()", "fluid.DistributeTranspiler"),
        ("paddle.optimizer.Adam(0.1).minimize(loss)", "paddle.optimizer.Adam"),
        ("paddle.static.nn.fc(x, 1, activation='relu')", "paddle.static.nn.fc"),
        ("paddle.tanh(x)", "paddle.tanh"),
    ],
)
def test_what_a_recorded_graph_cannot_hold_is_left(migrated, source, name):
    assert left(migrated(HEADER + NETWORK + source)) == [name]


def test_a_graph_of_paddle_static_that_is_only_fed_by_fluid_stays_as_it_is(rewrite):
    source = HEADER + "paddle.enable_static()\nx = paddle.static.data('x', [-1, 2])\nfluid.DataFeeder([x], place)"
    assert rewrite(source) == source


def test_a_program_of_paddle_2_0_that_mixes_both_spellings_trains(rewrite, execute):
    source = """
        import numpy as np
        import paddle
        import paddle.fluid as fluid
        from paddle.static import Executor

        paddle.enable_static()
        main, startup = paddle.static.Program(), paddle.static.Program()
        with paddle.static.program_guard(main, startup), paddle.utils.unique_name.guard():
            x = paddle.static.data("x", [None, 1], "float32")
            loss = fluid.layers.mean(fluid.layers.square(fluid.layers.fc(x, 1) - 3))
            fluid.optimizer.SGD(0.25).minimize(loss)
        executor = Executor(paddle.CPUPlace())
        with paddle.static.scope_guard(fluid.Scope()):
            executor.run(startup)
            losses = [float(executor.run(main, {"x": np.zeros((2, 1), "float32")}, [loss])[0]) for _ in range(3)]
    """
    assert "enable_static" not in rewrite(source)
    assert execute(rewrite(source))["losses"] == [9, 2.25, 0.5625]


def test_paddle_static_is_rewritten_in_a_file_that_imports_a_fluid_network_and_in_no_other(tmp_path):
    train = "import paddle\nfrom models import net\npaddle.static.Program()\n"
    for project, network in {"old": HEADER + NETWORK, "new": "import paddle"}.items():
        Path(tmp_path, project, "models").mkdir(parents=True)
        Path(tmp_path, project, "models/net.py").write_text(network)
        Path(tmp_path, project, "train.py").write_text(train)
    assert command.run([tmp_path], write=True, output=None, as_json=False) == 0
    assert (tmp_path / "old/train.py").read_text().endswith("pr.fluid.Program()\n")
    assert (tmp_path / "new/train.py").read_text() == train


def test_a_graph_may_begin_with_tensors_that_are_fed_by_name(rewrite):
    source = """
        import paddle.fluid as fluid
        a, b = (fluid.layers.create_tensor("int64", name) for name in "ab")
        total = fluid.layers.sum([a, b])
        print(fluid.Executor().run(feed={"a": [3, 2], "b": [1, 1]}, fetch_list=[total])[0])
    """
    assert subprocess.check_output([sys.executable, "-c", rewrite(source)], text=True) == "[4 3]\n"


def test_noise_that_would_be_drawn_only_once_is_left(migrated):
    noise = "noise = fluid.layers.uniform_random([4, 2])\n"
    assert left(migrated(HEADER + noise + NETWORK)) == ["fluid.layers.uniform_random"]
    assert left(migrated(HEADER + NETWORK + noise)) == []


def test_a_counterpart_in_todays_paddle_is_not_advised_for_use_inside_a_graph(migrated):
    (finding,) = migrated(HEADER + NETWORK + "fluid.layers.multiclass_nms(x)").findings
    assert finding.message.endswith("use paddle.vision.ops.nms, which works only in dygraph mode")
