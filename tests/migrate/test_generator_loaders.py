"""Each program must see the same tensors from `pr.DataLoader` as from the fluid loader that it replaces."""

import pytest

HEADER = """
import numpy as np
import paddle
import paddle_readers.fluid as fluid

def samples():
    for i in range(7):
        yield np.full(2, i / 4), i

def batches():
    for i in range(3):
        yield [np.full((2, 3), i, "float32"), np.arange(2)]

def floats():
    yield np.ones(2), 0.1

place = fluid.CPUPlace()
lists = paddle.batch(samples, 3)
"""
LOOP = "\nseen = []\nfor data in loader():\n    seen.append([(t.numpy().dtype.name, t.numpy().tolist()) for t in data])"
GENERATOR = "loader = fluid.io.DataLoader.from_generator(capacity=5, return_list=True)\n"
PY_READER = "loader = fluid.io.PyReader(capacity=5, return_list=True)\n"


@pytest.mark.parametrize(
    ("code", "steps"),
    [
        (GENERATOR + "loader.set_batch_generator(batches, places=place)", 3),
        (GENERATOR + "loader.set_sample_generator(samples, 3, places=place)", 2),
        (GENERATOR + "loader.set_sample_generator(samples, batch_size=3, drop_last=False, places=place)", 3),
        (GENERATOR + "loader.set_sample_list_generator(paddle.batch(samples, 3), place)", 3),
        (GENERATOR + "loader.set_sample_list_generator(paddle.batch(samples, 3, drop_last=True), place)", 2),
        (GENERATOR + "loader.set_sample_list_generator(lists, place)", 3),
        (PY_READER + "loader.decorate_batch_generator(batches, place)", 3),
        (PY_READER + "loader.decorate_sample_generator(sample_generator=samples, batch_size=3, places=place)", 2),
        (PY_READER + "size = 3; loader.decorate_sample_list_generator(paddle.batch(samples, size), place)", 3),
    ],
)
def test_a_loader_and_its_reader_become_one_data_loader(rewrite, execute, code, steps):
    text = rewrite(HEADER + code + LOOP)
    assert "loader = pr.DataLoader(" in text
    assert "capacity" not in text
    seen = execute(text)["seen"]
    assert len(seen) == steps
    assert seen == execute(HEADER + code + LOOP)["seen"]


@pytest.mark.parametrize(
    "code",
    [
        GENERATOR + "loader.set_sample_generator(floats, 1)",
        GENERATOR + "loader.set_batch_generator(imported_reader)",
        GENERATOR + "if a: loader.set_batch_generator(batches)",
        GENERATOR + "loader.set_batch_generator(batches)\nloader.set_batch_generator(batches)",
        GENERATOR + "loader.set_batch_generator(batches)\ntrain(loader)",
        GENERATOR + "loader.set_batch_generator(batches,  # the reader\n    place)",
        GENERATOR.replace("capacity", "feed_list=[x, y], capacity") + "loader.set_batch_generator(batches)",
        GENERATOR.replace("capacity", "iterable=False, capacity") + "loader.set_batch_generator(batches)",
        GENERATOR.replace("return_list=True", "**options") + "loader.set_batch_generator(batches)",
    ],
)
def test_a_loader_that_might_behave_otherwise_stays_one_of_fluid(rewrite, code):
    assert rewrite(HEADER + code + LOOP).endswith(code + LOOP)
