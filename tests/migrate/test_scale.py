"""The work grows in proportion to the input. It is counted in lines run and bytes held, which load does not change."""

import sys
import tracemalloc
from pathlib import Path

import pytest

from paddle_readers.migrate import command
from paddle_readers.migrate.neighbours import find_neighbours
from paddle_readers.migrate.rewriter import migrate

HEADER = "import numpy as np\nimport paddle\nimport paddle.fluid as fluid\n"
STACKING = """
def samples{n}(): yield np.ones(2), 1
reader = paddle.batch(samples{n}, 2)
for data in reader():
    x = np.array([s[0] for s in data]).astype("float32")
    y = np.array([s[1] for s in data]).astype("int64")
    x = fluid.dygraph.to_variable(x)
    loss = model(x, fluid.dygraph.to_variable(y))
    print("%f" % loss.numpy())
"""
LOADERS = """
def samples(): yield np.ones(2), 1
loader = fluid.io.DataLoader.from_generator(capacity=2)
loader.set_sample_generator(samples, 2)
for x, y in loader():
    history = []
    history.append(model(x).numpy())
    print(float(sum(history)))
"""
FUNCTIONS = """
def train{n}(reader):
    import paddle
    for x, y in paddle.batch(reader, 2)():
        show{n}(y)
    return fluid.layers.no_such_layer(np.int(x))
def show{n}(value): print("%f" % value)
train{n}(reader)
"""


def lines_run(function):
    count = 0

    def trace(frame, event, argument):
        nonlocal count
        count += 1
        return trace

    before = sys.gettrace()
    sys.settrace(trace)
    try:
        function()
    finally:
        sys.settrace(before)
    return count


@pytest.mark.parametrize("block", [STACKING, LOADERS, FUNCTIONS], ids=["stacking", "loaders", "functions"])
def test_work_is_linear_in_the_loops_of_a_file(block):
    def work(count):
        source = HEADER + "".join(block.format(n=n) for n in range(count))
        return lines_run(lambda: migrate(Path("train.py"), source.encode()))

    assert work(60) < 6.3 * work(10)


def projects(count):
    for n in range(count):
        yield Path(f"p{n}/utils.py"), f"from paddle.fluid import layers as L{n}".encode()
        yield Path(f"p{n}/train.py"), f"from utils import L{n}\nown_{n} = L{n}.relu".encode()


def test_work_is_linear_in_projects_whose_modules_share_names(tmp_path):
    def work(count):
        for path, data in projects(count):
            (tmp_path / path).parent.mkdir(exist_ok=True)
            (tmp_path / path).write_bytes(data)
        return lines_run(lambda: command.run([tmp_path], write=False, output=None, as_json=True))

    assert work(10) * 10.3 > work(100)


def test_memory_is_linear_in_projects_whose_modules_share_names():
    def peak(count):
        sources = dict(projects(count))
        tracemalloc.start()
        try:
            find_neighbours(sources)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(300) < 8 * peak(60)
