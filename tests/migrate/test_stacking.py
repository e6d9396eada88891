"""Each program runs before and after its rewrite, and must see the same tensors in the same order."""

from textwrap import dedent, indent

import pytest

HEADER = """
import random
import numpy as np
import paddle
import paddle_readers.fluid as fluid
from paddle_readers.fluid.dygraph import to_variable

random.seed(3)
generator = np.random.RandomState(3)
seen = []

def see(*tensors):
    seen.append([(t.numpy().dtype.name, t.numpy().tolist(), t.stop_gradient) for t in tensors] + [random.random()])

def samples(count):
    def reader():
        for i in range(count):
            yield generator.rand(4), str(i)
    return reader
"""
BATCH = "paddle.batch(paddle.reader.shuffle(samples(7), buf_size=5), batch_size=3)"
LOOP = """
x = np.array([s[0] for s in data]).astype('float32')
y = np.array([s[1] for s in data]).astype('int64').reshape(-1, 1)
x = to_variable(x)
label = to_variable(y)
see(x, label)
"""


def program(batch=BATCH, loop=LOOP, after=""):
    body = indent(dedent(loop).strip("\n"), " " * 8)
    return f"{HEADER}train = {batch}\nfor epoch in range(2):\n    for i, data in enumerate(train()):\n{body}\n{after}"


@pytest.fixture
def converts(rewrite, execute):
    """Check that the rewrite changes nothing that the program sees, and tell whether it made a DataLoader."""

    def run(source):
        text = rewrite(source)
        before = execute(source)["seen"]
        assert before
        assert execute(text)["seen"] == before
        return "pr.DataLoader(" in text

    return run


def test_the_result_reads_as_if_written_for_the_loader(rewrite):
    source = program("paddle.batch(samples(7), 3)", LOOP.replace("to_variable(x)", "to_variable(x)  # 图像"))
    assert rewrite(source).partition("    return reader\n")[2].splitlines() == [
        'train = pr.DataLoader(pr.from_reader(samples(7), dtypes=["float32", "int64"]), batch_size=3)',
        "for epoch in range(2):",
        "    for i, data in enumerate(train()):",
        "        x = data[0]",
        "        y = data[1].reshape([-1, 1])",
        "        # 图像",
        "        label = y",
        "        see(x, label)",
    ]


@pytest.mark.parametrize(
    "batch",
    [
        BATCH,
        "paddle.batch(samples(7), 3, True)",
        "fluid.io.batch(reader=fluid.io.shuffle(reader=samples(7), buf_size=5e4), batch_size=3.0, drop_last=False)",
        "paddle.batch(\n    paddle.reader.cache(samples(7)),\n    batch_size=7 / 2)",
    ],
)
def test_each_way_to_batch_keeps_its_order_size_and_last_batch(converts, batch):
    assert converts(program(batch))


@pytest.mark.parametrize(
    "loop",
    [
        """
        x = np.array([s[0].reshape(1, 2, 2)
                      for s in data], np.float32)
        y = np.array([s[1] for s in data]).astype('int')
        y = y[:, np.newaxis]
        see(to_variable(x), to_variable(y))
        """,
        """
        x = to_variable(np.reshape([a for a, _ in data], (-1, 2, 2)).astype(np.float64))
        y = np.asarray([b for _, b in data], dtype='float32')
        y = y.reshape(-1, 1)
        see(x, paddle.to_tensor(y))
        """,
    ],
)
def test_each_way_to_stack_keeps_its_shapes_and_casts(converts, loop):
    assert converts(program(loop=loop))


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("see(x, label)", "see(x, label, paddle.to_tensor(len(data)))"),
        ("see(x, label)", "see(x, paddle.to_tensor(y.argmax(0).tolist()))"),
        ("x = to_variable(x)", "x = to_variable(x.transpose(1, 0))"),
        ("x = to_variable(x)", "x[x < 0.5] = 0\nx = to_variable(x)"),
        ("s[0] for s in data", "s[0] * 2 for s in data"),
        ("s[0] for s in data", "s[0] for s in data if s[1] != '2'"),
        ("s[0] for s in data", "s[0]  # pixels\nfor s in data"),
        (".astype('float32')", ""),
        (".astype('float32')", ".astype('uint8')"),
        (".astype('float32')", ".astype('int64').astype('float32')"),
        ("np.array([s[1] for s in data]).astype('int64')", "np.zeros(3)"),
    ],
)
def test_a_loop_that_does_more_than_stack_keeps_its_lists_of_samples(converts, old, new):
    assert not converts(program(loop=LOOP.replace(old, new)))


@pytest.mark.parametrize(
    "after",
    [
        "seen.append(len(data))",
        "seen.append(y.tobytes())",
        "seen.append(next(train())[0][1])",
        "def first(reader): return next(reader())[0][1]\nseen.append(first(train))",
        "for data in train():" + indent(LOOP.replace("'float32'", "'float64'"), "    "),
    ],
)
def test_another_use_of_the_reader_or_of_a_batch_prevents_the_loader(converts, after):
    assert not converts(program(after=after))


def test_a_reader_whose_fields_cannot_be_counted_is_only_batched(converts):
    assert not converts(program("paddle.batch(lambda: [(np.ones(4), 1, None)], 3)"))


def test_loops_that_stack_alike_share_one_loader(converts):
    assert converts(program(after="for data in train():" + indent(LOOP, "    ")))


@pytest.mark.parametrize("label", ["i / 2", "i + 0.5", "np.array([i * 1.5])", "float(str(i) + '.5')"])
def test_a_cast_that_cuts_off_fractions_stays_with_numpy(converts, label):
    assert not converts(program().replace("str(i)", label))


def test_a_reshape_that_mixes_channels_is_kept_as_it_was_written(converts):
    source = program().replace("rand(4)", "rand(2, 4, 3)").replace("s[0] for", "s[0].reshape(3, 2, 4) for")
    assert converts(source)
