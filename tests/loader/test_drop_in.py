"""Where stock Paddle works, the loader gives the same."""

from collections import OrderedDict, namedtuple

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from tests.support import Made, Streamed, firsts, flat, numbers, plain

Pair = namedtuple("Pair", "x y")
SAMPLES = {
    "tuple": lambda i: (np.full((2, 3), i, "float32"), i),
    "bare": lambda i: np.full(2, i, "int32"),
    "numbers": lambda i: (np.zeros(1), i / 2, np.float32(i), i % 2 == 0, np.uint8(i)),
    "dict": lambda i: OrderedDict(b=np.full(1, i), a={"name": str(i), "raw": b"x"}),
    "nested list": lambda i: [np.zeros(1), [i, 2, 3], ("a", "b")],
    "namedtuple": lambda i: Pair(np.ones(1, "float16"), i),
    "tensor": lambda i: (paddle.to_tensor([i, 1.0]), np.array(i)),
    "strided": lambda i: (np.arange(i, i + 6).reshape(2, 3).T[::-1].copy().T,),
}


def outline(value):
    if isinstance(value, paddle.Tensor):
        return str(value.dtype), list(value.shape), value.numpy().tolist(), value.stop_gradient
    if isinstance(value, dict):
        return [dict, *((key, outline(item)) for key, item in value.items())]
    return [list, *map(outline, value)] if isinstance(value, list) else (type(value), value)


def assert_same_as_stock(dataset, **options):
    expected = [outline(batch) for batch in paddle.io.DataLoader(dataset, **{**options, "num_workers": 0})]
    assert expected
    assert [outline(batch) for batch in pr.DataLoader(dataset, **options)()] == expected


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("batch_size", [2, None])
@pytest.mark.parametrize("kind", SAMPLES)
def test_containers_dtypes_and_values_match(kind, batch_size, workers):
    assert_same_as_stock(Made(5, SAMPLES[kind]), batch_size=batch_size, num_workers=workers)


@pytest.mark.parametrize("workers", [0, 2])
@pytest.mark.parametrize("drop_last", [False, True])
@pytest.mark.parametrize("dataset", [Streamed(5), Made(5), numbers(5), [(i,) for i in range(5)]])
def test_every_kind_of_dataset_matches(dataset, drop_last, workers):
    assert_same_as_stock(dataset, batch_size=2, drop_last=drop_last, num_workers=workers)


@pytest.mark.parametrize("dataset", [Made(7), numbers(7)])
@pytest.mark.parametrize(
    "sampler",
    [
        lambda dataset: [[3, 1], [6]],
        lambda dataset: paddle.io.BatchSampler(dataset, batch_size=3, drop_last=True),
        lambda dataset: paddle.io.DistributedBatchSampler(dataset, 2, num_replicas=2, rank=1),
    ],
)
def test_batch_samplers_match(dataset, sampler):
    assert_same_as_stock(dataset, batch_sampler=sampler(dataset), num_workers=2)
    assert len(pr.DataLoader(dataset, batch_sampler=sampler(dataset))) == len(sampler(dataset))


@pytest.mark.parametrize("dataset", [Made(5), numbers(5), Streamed(5)])
def test_what_a_collate_fn_returns_matches(dataset):
    def collate(samples):
        return {"x": (np.array(samples), paddle.ones([1])), "count": len(samples)}

    assert_same_as_stock(dataset, batch_size=2, collate_fn=collate, num_workers=2)


def test_parts_that_are_assigned_later_take_effect():
    loader = pr.DataLoader(Made(2), batch_sampler=[[0]], num_workers=1, persistent_workers=True)
    assert firsts(loader) == [[0]]
    loader.dataset, loader.batch_sampler, loader.collate_fn = [5, 6, 7], [[2, 1], [0]], sum
    assert list(loader) == [13, 5]


def test_an_empty_batch_of_a_sampler_is_left_out():
    assert firsts(pr.DataLoader(Made(2), batch_sampler=[[0], [], [1]])) == [[0], [1]]


def test_an_unbatched_array_is_not_shared_with_the_dataset():
    arrays = [np.ones(2, "float32")]
    next(iter(pr.DataLoader(arrays, batch_size=None))).scale_(3)
    assert arrays[0].tolist() == [1, 1]


def test_strings_alone_make_batches():
    assert list(pr.DataLoader(list("abcd"), batch_size=2)) == [["a", "b"], ["c", "d"]]


@pytest.mark.parametrize(("dtype", "wider"), [("uint16", paddle.int32), ("uint32", paddle.int64)])
def test_unsigned_arrays_keep_their_values(dtype, wider):
    [batch] = pr.DataLoader([np.array([1000], dtype)])
    assert (batch.dtype, batch.tolist()) == (wider, [[1000]])


def test_getitems_loads_a_whole_batch():
    class Whole(Made):
        def __getitems__(self, indices):
            return [(index, len(indices)) for index in indices]

    assert plain(list(pr.DataLoader(Whole(3), batch_size=2))) == [[[0, 1], [2, 2]], [[2], [1]]]


@pytest.mark.parametrize("worker_type", ["process", "thread"])
def test_workers_are_initialised_and_know_who_they_are(worker_type):
    def init(number):
        paddle.io.get_worker_info().dataset.ready[number] = True

    def sample(index):
        info = paddle.io.get_worker_info()
        return info.id, info.num_workers, dataset.ready[info.id]

    dataset = Made(4, sample)
    dataset.ready = {}
    loader = pr.DataLoader(dataset, num_workers=2, worker_init_fn=init, worker_type=worker_type)
    assert plain(list(loader)) == [[[0], [2], [True]], [[1], [2], [True]]] * 2
    assert paddle.io.get_worker_info() is None


class SplitsItself(paddle.io.IterableDataset):
    def __iter__(self):
        info = paddle.io.get_worker_info()
        return zip(range(info.id, 7, info.num_workers))


@pytest.mark.parametrize("worker_type", ["process", "thread"])
def test_a_users_stream_gives_each_sample_once(worker_type):
    options = {"batch_size": 2, "num_workers": 2, "worker_type": worker_type}
    assert flat(pr.DataLoader(Streamed(4), **options)) == [0, 1, 2, 3]
    assert flat(pr.DataLoader(SplitsItself(), **options)) == list(range(7))
    assert firsts(pr.DataLoader(SplitsItself(), self_sharding=True, **options)) == [[0, 2], [1, 3], [4, 6], [5]]


@pytest.mark.parametrize("return_list", [False, True])
def test_a_static_program_is_fed(static_mode, return_list):
    x = paddle.static.data("x", [None, 2, 3], "float32")
    y = paddle.static.data("y", [None], "int64")
    total, executor = x.sum() + y.sum().astype("float32"), paddle.static.Executor(paddle.CPUPlace())
    results = []
    for loader in (paddle.io.DataLoader, pr.DataLoader):
        for data in loader(Made(4, SAMPLES["tuple"]), [x, y], paddle.CPUPlace(), return_list, batch_size=2):
            feed = dict(zip("xy", data, strict=True)) if return_list else data
            results.append((type(data), type(data[0]), executor.run(feed=feed, fetch_list=[total])[0].item()))
    assert results[2:] == results[:2]
    assert [result[2] for result in results[2:]] == [7, 35]


def test_model_fit_evaluate_and_predict():
    paddle.seed(0)
    train, test = (pr.MNIST(pr.sample_data("mnist"), mode) for mode in ("train", "test"))
    network = paddle.nn.Sequential(paddle.nn.Flatten(), paddle.nn.Linear(784, 10))
    model = paddle.Model(network)
    optimizer = paddle.optimizer.Adam(0.01, parameters=network.parameters())
    model.prepare(optimizer, paddle.nn.CrossEntropyLoss(), paddle.metric.Accuracy())
    loader = pr.DataLoader(train, batch_size=100, shuffle=True, seed=0)
    model.fit(loader, epochs=2, verbose=0)
    assert loader.state_dict()["epoch"] == 2
    assert model.evaluate(pr.DataLoader(test, batch_size=64), verbose=0)["acc"] > 0.8
    [scores] = model.predict(pr.DataLoader(test.select("image"), batch_size=64), stack_outputs=True, verbose=0)
    assert scores.shape == (500, 10)


def test_pad_collate_pads_and_gives_lengths():
    [(padded, lengths)] = pr.DataLoader([[1], [1, 1]], batch_size=2, collate_fn=pr.pad_collate)
    assert (padded.tolist(), lengths.tolist()) == ([[1, 0], [1, 1]], [1, 2])


def test_pad_collate_pads_the_chosen_fields_of_our_own_datasets():
    dataset = pr.Dataset({"x": [np.ones((1, 2)), np.ones((2, 1))], "y": pr.Field([3, 4], pr.decoders.Label())})
    [batch] = pr.DataLoader(dataset, batch_size=2, collate_fn=lambda samples: pr.pad_collate(samples, -1, fields=[0]))
    assert plain(batch) == [[[[1, 1], [-1, -1]], [[1, -1], [1, -1]]], [[3], [4]], [1, 2]]


def test_pad_collate_names_lengths_in_a_dict_and_takes_an_empty_sequence():
    batch = pr.pad_collate([{"ids": [], "name": "a"}, {"ids": [7], "name": "b"}])
    assert plain(batch) == {"ids": [[0], [7]], "name": ["a", "b"], "ids_length": [0, 1]}
    assert batch["ids"].dtype == np.int64


@pytest.mark.parametrize(
    ("dataset", "options", "message"),
    [
        (Streamed(1), {"shuffle": True}, "buffer_size"),
        (Made(1), {"batch_sampler": [[0]], "batch_size": 2}, "leave out"),
        (Made(1), {"batch_size": 0}, "batch_size"),
        (Made(1), {"shard": (2, 2)}, "world size"),
        (Made(1), {"on_error": "ignore"}, "skip"),
        (lambda: [1], {}, "from_reader"),
        (iter([1]), {}, "only once"),
    ],
)
def test_wrong_arguments_are_explained(dataset, options, message):
    with pytest.raises(pr.DataError, match=message):
        pr.DataLoader(dataset, **options)
