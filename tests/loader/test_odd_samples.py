"""Samples that are ragged on purpose, that hold objects, or whose dtype Paddle means otherwise."""

from functools import partial

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from tests.support import Made, Streamed, firsts


def sentence(index):
    return np.arange(1 + index % 7), index


RAGGED = {
    "user's": Made(24, sentence),
    "user's stream": Streamed(24, sentence),
    "ours": pr.Dataset({"ids": [sentence(index)[0] for index in range(24)], "n": np.arange(24)}),
    "reader": pr.from_reader(lambda: map(sentence, range(24))),
    "lists": Made(24, lambda index: (sentence(index)[0].tolist(), index)),
}
PADDERS = {
    "pad_collate": pr.pad_collate,
    "partial": partial(pr.pad_collate, fields=[0]),
    "lambda": lambda samples: pr.pad_collate(samples, fields=[0]),
}


@pytest.mark.parametrize("padder", PADDERS)
@pytest.mark.parametrize("kind", RAGGED)
def test_check_calls_no_sample_of_a_padding_loader_bad(kind, padder):
    report = pr.check(pr.DataLoader(RAGGED[kind], batch_size=4, collate_fn=PADDERS[padder]))
    assert report.ok, str(report)


@pytest.mark.parametrize("kind", RAGGED)
def test_nothing_is_skipped_of_a_padded_field(kind):
    loader = pr.DataLoader(RAGGED[kind], batch_size=4, collate_fn=pr.pad_collate, on_error="skip")
    assert sum(len(batch) for batch in firsts(loader)) == 24
    assert loader.errors == []


@pytest.mark.parametrize("batch_size", [2, 3, 4, 16])
@pytest.mark.parametrize("kind", RAGGED)
def test_a_ragged_field_without_padding_is_an_error_and_is_not_skipped(kind, batch_size):
    loader = pr.DataLoader(RAGGED[kind], batch_size=batch_size, on_error="skip")
    with pytest.raises(pr.SampleError, match="pad_collate"):
        list(loader)
    assert loader.errors == []


@pytest.mark.filterwarnings("ignore:Skipped")
@pytest.mark.parametrize("batch_size", [2, 3, 8])
@pytest.mark.parametrize("odd", [0, 7])
def test_one_sample_of_another_shape_is_skipped(odd, batch_size):
    loader = pr.DataLoader(
        Made(24, lambda index: (np.zeros(2 + (index == odd)),)), batch_size=batch_size, on_error="skip"
    )
    assert sum(len(batch) for batch in firsts(loader)) == 23
    assert [error.index for error in loader.errors] == [odd]


OBJECTS = {
    "Categorical": lambda: paddle.distribution.Categorical(paddle.ones([3])),
    "InputSpec": lambda: paddle.static.InputSpec([1], "int64"),
}
ROUTES = {
    "user's dataset": lambda make: list(pr.DataLoader(Made(2, make), batch_size=2)),
    "in an array": lambda make: list(pr.DataLoader(Made(2, lambda i: np.array(make(i)[1])), batch_size=2)),
    "in a list": lambda make: list(pr.DataLoader(Made(2, lambda i: (0, [make(i)[1]])), batch_size=2)),
    "reader": lambda make: list(pr.DataLoader(pr.from_reader(lambda: map(make, range(2))), batch_size=2)),
    "map": lambda make: list(pr.DataLoader(pr.Dataset({"n": [0, 1]}).map(make), batch_size=2)),
    "to_tensors": lambda make: pr.to_tensors([make(0), make(1)]),
    "pad_collate": lambda make: pr.pad_collate([make(0), make(1)]),
    "GeneratorDataset": lambda make: list(pr.GeneratorDataset(Made(2, make)).create_tuple_iterator()),
}


@pytest.mark.parametrize("route", ROUTES)
@pytest.mark.parametrize("name", OBJECTS)
def test_an_object_in_a_sample_is_named(name, route):
    with pytest.raises(pr.DataError, match=f"{name}.*A sample holds numbers"):
        ROUTES[route](lambda index: (np.zeros(2), OBJECTS[name]()))


def bfloat16(*_):
    return paddle.to_tensor([1.5]).astype("bfloat16")


@pytest.mark.parametrize(
    "options",
    [
        {"dataset": Made(2), "collate_fn": lambda samples: {"x": [bfloat16().numpy()]}},
        {"dataset": Made(2), "collate_fn": lambda samples: bfloat16().numpy(), "num_workers": 1},
        {"dataset": Made(2, lambda index: (bfloat16().numpy(), index))},
        {"dataset": Made(2, lambda index: bfloat16().numpy()), "batch_size": None},
    ],
    ids=["collate_fn", "in a worker", "sample", "unbatched"],
)
def test_the_array_of_a_bfloat16_tensor_gets_a_warning(options):
    with pytest.warns(UserWarning, match="uint16, by which Paddle means bfloat16.*give the tensor itself"):
        list(pr.DataLoader(**options))


@pytest.mark.parametrize("workers", [0, 1])
@pytest.mark.parametrize("options", [{"dataset": Made(1), "collate_fn": bfloat16}, {"dataset": Made(1, bfloat16)}])
def test_a_bfloat16_tensor_keeps_its_value(options, workers):
    [batch] = pr.DataLoader(num_workers=workers, **options)
    assert (batch.dtype, batch.astype("float32").item()) == (paddle.bfloat16, 1.5)
