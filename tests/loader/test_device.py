import threading

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from paddle_readers.convert.tensors import CPU
from paddle_readers.loader.device import converted_ahead, to_device
from paddle_readers.loader.jobs import Loaded
from tests.support import flat, nothing_left_running, numbers

needs_gpu = pytest.mark.skipif(not paddle.get_device().startswith("gpu"), reason="needs a GPU")


def test_tensors_are_made_on_the_prefetch_thread_in_order():
    def convert(array):
        return to_device(array, CPU), threading.current_thread()

    with nothing_left_running():
        steps = list(converted_ahead((Loaded(np.array([n]), 1, 1, n + 1, ()) for n in range(5)), convert, 2))
    assert [(step.batch[0] + 1).item() for step in steps] == [1, 2, 3, 4, 5]
    assert threading.current_thread() not in {step.batch[1] for step in steps}


@needs_gpu
@pytest.mark.parametrize("use_buffer_reader", [True, False])
def test_batches_arrive_on_the_gpu(use_buffer_reader):
    batches = list(pr.DataLoader(numbers(10), batch_size=3, use_buffer_reader=use_buffer_reader))
    assert flat(batches) == list(range(10))
    assert all(batch[0].place.is_gpu_place() for batch in batches)


@needs_gpu
def test_batches_copied_ahead_do_not_count_as_delivered():
    loader = pr.DataLoader(numbers(10))
    with nothing_left_running():
        next(iter(loader))
    assert loader.state_dict()["offset"] == 1
