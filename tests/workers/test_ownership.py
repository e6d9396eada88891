"""A pool serves only the process that made it, until it is closed."""

import os
import threading

import pytest

import paddle_readers as pr
from paddle_readers.workers.pool import Pool
from tests.support import run, write_script

FORKING = """
    import multiprocessing, os, sys
    from paddle_readers.errors import WorkerError
    from paddle_readers.workers.pool import Pool

    def answer(pool, task):
        return pool.result(next(pool.submit_all([task])))

    processes = sys.argv[1] != "thread"
    if processes:
        multiprocessing.set_start_method(sys.argv[1])
    pool = Pool([abs], processes=processes)
    print(answer(pool, -1), flush=True)
    earlier = next(pool.submit_all([-2]))
    if not (child := os.fork()):
        print(pool.is_ours)
        for wait in (lambda: pool.result(earlier), lambda: answer(pool, -9), lambda: next(pool.interleave(0, 1))):
            try:
                wait()
            except WorkerError as error:
                print("forked" in str(error))
        pool.close()
        if sys.argv[1] in ("thread", "fork"):
            with Pool([abs], processes=processes) as own:
                assert answer(own, -5) == 5
        sys.exit()  # Not os._exit: the exit handlers must run, for they could end the parent's workers.
    print(os.waitpid(child, 0)[1], pool.is_ours, pool.result(earlier), answer(pool, -3))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("kind", ["thread", "fork", "spawn", "forkserver"])
def test_a_forked_child_is_refused_and_leaves_the_workers_unharmed(tmp_path, kind):
    done = run([*write_script(tmp_path, FORKING), kind])
    assert done.stdout.splitlines() == ["1", "False", "True", "True", "True", "0 True 2 3"], done.stderr
    assert "Traceback" not in done.stderr


@pytest.mark.parametrize("processes", [False, True])
def test_waiting_on_a_closed_pool_is_an_error(processes):
    release = threading.Event()
    wait = (lambda task: threading.Event().wait()) if processes else (lambda task: release.wait())
    with Pool([wait], processes=processes) as pool:
        assert pool.is_ours
        unfinished = next(pool.submit_all([0]))
    assert not pool.is_ours
    for ticket in (unfinished, next(pool.submit_all([0]))):
        with pytest.raises(pr.WorkerError, match="closed"):
            pool.result(ticket)
    release.set()


def test_a_worker_collects_its_own_garbage_but_not_its_parents(tmp_path):
    script = """
        import gc
        import numpy as np, paddle_readers as pr, paddle

        class Collecting(paddle.io.Dataset):
            def __len__(self):
                return 4

            def __getitem__(self, index):
                cycle = []
                cycle.append(cycle)
                del cycle
                return gc.collect() > 0

        paddle.enable_static()
        doubled = paddle.static.data("x", [2]) * 2
        executor = paddle.static.Executor(paddle.CPUPlace())
        executor.run(feed={"x": np.ones(2, "float32")}, fetch_list=[doubled])
        paddle.disable_static()
        gc.collect()
        gc.disable()
        executor.cycle = executor
        del executor
        print(sum(int(batch[0]) for batch in pr.DataLoader(Collecting(), num_workers=2, worker_type="process")))
    """
    done = run(write_script(tmp_path, script))
    assert done.stdout.split() == ["4"], done.stderr
