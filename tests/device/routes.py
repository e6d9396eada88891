"""Every way by which batches reach a device. Run on the stand-in, it prints what arrived by each."""

import itertools
import json
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np
import paddle

import paddle_readers as pr
from paddle_readers import fluid

COUNT, WIDTH, BATCH = 16, 2048, 2
WORKERS = {
    "inline": {},
    "threads": {"num_workers": 2, "worker_type": "thread"},
    "processes": {"num_workers": 2, "worker_type": "process"},
}
COLLATE = {
    "default": None,
    "arrays": lambda samples: [np.stack([sample[0] for sample in samples])],
    "tensors": lambda samples: [paddle.to_tensor(np.stack([sample[0] for sample in samples]), place="cpu")],
}


class Rows(paddle.io.Dataset):
    def __len__(self):
        return COUNT

    def __getitem__(self, index):
        return (np.full(WIDTH, index, "float32"),)


def samples():
    return (Rows()[index] for index in range(COUNT))


def firsts(batches):
    return [batch[0] for batch in batches]


def loader(**options):
    return firsts(pr.DataLoader(Rows(), batch_size=BATCH, **options))


def own_dataset():
    return firsts(pr.DataLoader(pr.Dataset({"x": np.stack(firsts(samples()))}), batch_size=BATCH))


def bfloat16():
    def collate(batch):
        bits = (np.stack(firsts(batch)).view("uint32") >> 16).astype("uint16")
        return [paddle.to_tensor(bits, place="cpu")]

    paddle.set_device("cpu")
    try:
        tensors = loader(collate_fn=collate, places="npu:0")
    finally:
        paddle.set_device("npu:0")
    assert {tensor.dtype for tensor in tensors} == {paddle.bfloat16}
    return tensors


def to_tensors(place=None):
    return firsts(pr.to_tensors(batch, place=place) for batch in paddle.batch(samples, BATCH)())


def from_generator():
    return firsts(fluid.io.DataLoader.from_generator(capacity=2).set_sample_generator(samples, BATCH))


def py_reader():
    reader = fluid.io.PyReader(capacity=2, return_list=True)
    reader.decorate_batch_generator(samples)
    return firsts(reader)


def new_thread():
    from paddle_readers.loader.device import on_callers_device

    with ThreadPoolExecutor(1, initializer=on_callers_device()) as thread:
        return list(thread.map(paddle.to_tensor, firsts(samples())))


def static(return_list):
    paddle.enable_static()
    try:
        with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
            fed = loader(feed_list=[paddle.static.data("x", [None, WIDTH])], return_list=return_list)
            return fed if return_list else [feed["x"] for feed in fed]
    finally:
        paddle.disable_static()


def copies_left_running():
    """The mistake that the stand-in is there to show."""
    borrowed = (paddle.Tensor(value=row, place=paddle.CPUPlace(), zero_copy=True) for row in firsts(samples()))
    return [paddle.to_tensor(tensor, place="npu:0") for tensor in borrowed]


ROUTES = {
    **{
        f"loader-{workers}-{collate}-{'ahead' if ahead else 'in-turn'}": partial(
            loader, collate_fn=COLLATE[collate], use_buffer_reader=ahead, **WORKERS[workers]
        )
        for workers, collate, ahead in itertools.product(WORKERS, COLLATE, (True, False))
    },
    "loader-own-dataset": own_dataset,
    "loader-bfloat16": bfloat16,
    "to_tensors": to_tensors,
    "to_tensors-by-name": partial(to_tensors, "npu"),
    "to_tensors-by-place": lambda: to_tensors(paddle.CustomPlace("npu", 0)),
    "to_tensors-by-a-tensors-place": lambda: to_tensors(paddle.to_tensor(np.zeros(1)).place),
    "tuple-iterator": lambda: firsts(pr.GeneratorDataset(samples, ["x"]).create_tuple_iterator()),
    "dict-iterator": lambda: [row["x"] for row in pr.GeneratorDataset(samples, ["x"]).create_dict_iterator()],
    "from_generator": from_generator,
    "PyReader": py_reader,
    "to_variable": lambda: [fluid.dygraph.to_variable(row) for (row,) in samples()],
    "new-thread": new_thread,
    "static-list": partial(static, True),
    "static-feed": partial(static, False),
}


def arrived(route):
    """Nothing is read until all is loaded, since a read makes the stand-in catch up."""
    tensors = route()
    arrays = [tensor.numpy() if isinstance(tensor, paddle.Tensor) else np.array(tensor) for tensor in tensors]
    values = np.concatenate([array.reshape(-1, WIDTH) for array in arrays])
    if values.dtype == np.uint16:
        values = (values.astype("uint32") << 16).view("float32")
    places = {str(tensor.place if isinstance(tensor, paddle.Tensor) else tensor._place()) for tensor in tensors}
    return {"places": sorted(places), "intact": int((values == np.arange(COUNT)[:, None]).all(axis=1).sum())}


if __name__ == "__main__":
    for name, route in {**ROUTES, "control": copies_left_running}.items():
        try:
            result = arrived(route)
        except Exception as error:
            result = repr(error)
        print(json.dumps([name, result]), flush=True)
