"""A worker process's warnings are issued again where its result is taken."""

import sys
import threading
import warnings

import pytest

import paddle_readers as pr
from paddle_readers.workers.pool import Pool
from tests.support import Made, flat, run, write_script


@pytest.fixture
def pool():
    def job(task):
        for _ in range(3):
            warnings.warn(f"task {task}", DeprecationWarning, stacklevel=1)
        return 1 / task

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # The filters at the start must not count.
        started = Pool([job], processes=True)
    with started:
        yield started


def answer(pool, task):
    return pool.result(next(pool.submit_all([task])))


def test_a_warning_comes_once_with_its_task(start_method, pool):
    tickets = list(pool.submit_all([1, 2]))
    for task, ticket in enumerate(tickets, 1):
        with pytest.warns(DeprecationWarning) as caught:
            assert pool.result(ticket) == 1 / task
        assert [str(warning.message) for warning in caught] == [f"task {task}"]


def test_it_is_issued_in_the_thread_that_takes_the_result(pool):
    threads = []
    with warnings.catch_warnings():
        warnings.simplefilter("always")
        warnings.showwarning = lambda *shown: threads.append(threading.current_thread())
        answer(pool, 1)
    assert threads == [threading.current_thread()]


def test_a_task_that_fails_still_warns(pool):
    with pytest.warns(DeprecationWarning, match="task 0"), pytest.raises(ZeroDivisionError):
        answer(pool, 0)


def test_the_callers_filters_decide(start_method, pool):
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        with pytest.raises(DeprecationWarning, match="task 1"):
            answer(pool, 1)
        warnings.filterwarnings("ignore", module=__name__)
        assert answer(pool, 2) == 0.5


def test_a_loaders_user_can_catch_a_class_of_their_own():
    class Doubt(UserWarning):
        def __init__(self, *, index):
            super().__init__(f"sample {index} is odd")

    dataset = Made(2, lambda index: (warnings.warn(Doubt(index=index), stacklevel=1) or index,))
    with pytest.warns(Doubt, match=r"sample \d is odd"):
        assert flat(pr.DataLoader(dataset, num_workers=2, worker_type="process")) == [0, 1]


def test_the_default_filter_shows_a_warning_once_for_all_workers_and_epochs(tmp_path):
    source = """
        import warnings
        import paddle_readers as pr

        class Doubtful:
            def __len__(self): return 6
            def __getitem__(self, index):
                warnings.warn("a doubt")
                return index

        loader = pr.DataLoader(Doubtful(), num_workers=2)
        print([len(list(loader)) for _ in range(3)])
    """
    done = run(write_script(tmp_path, source))
    assert (done.stdout, done.stderr.count("UserWarning: a doubt")) == ("[6, 6, 6]\n", 1), done.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="forks")
def test_a_process_that_a_worker_forks_shows_its_own_warnings(tmp_path):
    source = """
        import multiprocessing, warnings
        from paddle_readers.workers.pool import Pool

        def job(task):
            child = multiprocessing.get_context("fork").Process(target=warnings.warn, args=("from below",))
            child.start()
            child.join()

        with Pool([job], processes=True) as pool:
            pool.result(next(pool.submit_all([0])))
    """
    assert run(write_script(tmp_path, source)).stderr.count("UserWarning: from below") == 1
