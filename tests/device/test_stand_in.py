"""Batches arrive whole on a device whose asynchronous copies run late."""

import json
import sys

import pytest

from tests.device import routes
from tests.support import run, write_script


@pytest.fixture(scope="module")
def arrived(stand_in):
    done = run([sys.executable, routes.__file__], env=stand_in)
    assert done.returncode == 0, done.stdout + done.stderr
    return dict(map(json.loads, done.stdout.splitlines()))


@pytest.mark.parametrize("route", routes.ROUTES)
def test_every_sample_arrives_on_the_device(arrived, route):
    assert arrived[route] == {"places": ["Place(npu:0)"], "intact": routes.COUNT}


def test_the_stand_in_spoils_a_copy_whose_source_is_freed(arrived):
    assert arrived["control"]["intact"] < routes.COUNT


def test_the_choice_of_device_is_checked_and_kept(stand_in, tmp_path):
    source = """
        from concurrent.futures import ThreadPoolExecutor
        import paddle
        import paddle_readers as pr
        from paddle_readers.loader.device import on_callers_device

        try:
            pr.to_tensors([(1,)], place="npu:1")
        except pr.DataError as error:
            print(error)
        print(next(iter(pr.DataLoader([1], places="cpu"))).place)
        prepare = on_callers_device()
        paddle.set_device("cpu")
        print(ThreadPoolExecutor(initializer=prepare).submit(paddle.get_device).result(), paddle.get_device())
    """
    done = run(write_script(tmp_path, source), env=stand_in)
    refusal = "'npu:1' was asked for, but Paddle sees 1 NPU(s). Use 'cpu'."
    assert done.stdout.splitlines() == [refusal, "Place(cpu)", "cpu cpu"], done.stderr
