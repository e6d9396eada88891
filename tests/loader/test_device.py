import threading
from dataclasses import dataclass
from typing import Any

import numpy as np
import paddle
import pytest

import paddle_readers as pr
from paddle_readers.convert.tensors import CPU, resolve_place, to_place
from paddle_readers.loader.device import converted_ahead, on_callers_device
from tests.support import flat, nothing_left_running, numbers, run, write_script

needs_gpu = pytest.mark.skipif(not paddle.get_device().startswith("gpu"), reason="needs a GPU")


@dataclass
class Step:
    batch: Any
    end: int


def test_tensors_are_made_on_the_prefetch_thread_in_order():
    def convert(array):
        return to_place(array, CPU), threading.current_thread()

    with nothing_left_running():
        steps = list(converted_ahead((Step(np.array([n]), n + 1) for n in range(5)), convert, 2))
    assert [(step.batch[0] + 1).item() for step in steps] == [step.end for step in steps] == [1, 2, 3, 4, 5]
    assert threading.current_thread() not in {step.batch[1] for step in steps}


def test_a_prepared_thread_is_in_its_callers_mode_whichever_was_chosen_last(tmp_path):
    source = """
        from concurrent.futures import ThreadPoolExecutor
        import numpy as np, paddle
        from paddle_readers.loader.device import on_callers_device

        def work():
            picture = paddle.vision.transforms.ToTensor()(np.full((1, 1, 1), 255, "uint8"))
            return (picture + paddle.to_tensor(1.0)).item()

        prepare = on_callers_device()
        with paddle.base.framework._dygraph_guard(None):  # As while paddle.jit.to_static traces a function.
            print(ThreadPoolExecutor().submit(paddle.in_dynamic_mode).result())
            print(ThreadPoolExecutor(initializer=prepare).submit(work).result(), paddle.in_dynamic_mode())
        print(work())
    """
    done = run(write_script(tmp_path, source))
    assert done.stdout.split() == ["False", "2.0", "False", "2.0"], done.stderr


def test_preparing_a_thread_leaves_static_mode_on(static_mode):
    thread = threading.Thread(target=on_callers_device())
    thread.start()
    thread.join()
    assert not paddle.in_dynamic_mode()


@pytest.mark.parametrize("place", ["cpu", "CPU", "cpu:0", paddle.CPUPlace(), paddle.to_tensor(1, place="cpu").place])
def test_every_spelling_of_the_cpu_is_the_cpu(place):
    assert resolve_place(place) is CPU


@pytest.mark.parametrize(
    ("name", "message"), [("abacus:0", "no device"), ("gpu:x", "like 'gpu:0'"), ("cuda:99", r"sees \d+ GPU")]
)
def test_a_device_that_is_not_there_is_refused_at_once(name, message):
    with pytest.raises(pr.DataError, match=message):
        pr.DataLoader(numbers(1), places=name)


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
