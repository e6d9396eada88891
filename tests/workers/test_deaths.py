"""Workers end with their parent and not before, and a worker's death is always noticed."""

import contextlib
import multiprocessing
import os
import socket
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import psutil
import pytest

import paddle_readers as pr
from paddle_readers.workers.pool import Pool
from tests.support import wait_until, write_script

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")

HOLDING_THE_GIL = """
    import ctypes, multiprocessing, os, shlex, sys, time
    from paddle_readers.workers.pool import Pool

    def stuck(task):
        # One native call says who we are and then sleeps, and PyDLL keeps the GIL throughout.
        ctypes.PyDLL(None).system(os.fsencode(f"echo {os.getpid()}; exec cat <> {shlex.quote(task)}"))

    multiprocessing.set_start_method(sys.argv[1])
    pool = Pool([stuck, stuck], processes=True)
    if not os.fork():  # A child that outlives the parent must not keep the workers alive.
        time.sleep(3600)
    tickets = list(pool.submit_all([sys.argv[2]] * 2))
    pool.result(tickets[0])
"""


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def answer(pool, task):
    return pool.result(next(pool.submit_all([task])))


@linux_only
@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_worker_that_holds_the_gil_dies_with_its_parent(tmp_path, method):
    os.mkfifo(silent := tmp_path / "silent")
    with subprocess.Popen([*write_script(tmp_path, HOLDING_THE_GIL), method, silent], stdout=subprocess.PIPE) as parent:
        workers = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        family = psutil.Process(parent.pid).children(recursive=True)
        parent.kill()
        try:
            wait_until(lambda: all(map(is_gone, workers)))
        finally:
            for process in family:
                with contextlib.suppress(psutil.NoSuchProcess):
                    process.kill()


@linux_only
def test_a_worker_outlives_the_thread_that_started_it(start_method):
    def start():
        pool = Pool([abs], processes=True)
        assert answer(pool, -1) == 1
        return pool, os.path.realpath("/proc/thread-self")

    with ThreadPoolExecutor(1) as thread:
        pool, task_folder = thread.submit(start).result()
    wait_until(lambda: not os.path.exists(task_folder))
    with pool:
        assert answer(pool, -2) == 2


@pytest.fixture
def no_end_of_file(monkeypatch):
    """Sockets as on Windows: this process has a copy of the worker's end, and a shutdown wakes nobody."""

    class Deaf(socket.socket):
        def shutdown(self, how):
            pass

    def socketpair(make=socket.socketpair):
        ours, theirs = make()
        copies.enter_context(theirs.dup())
        return Deaf(fileno=ours.detach()), theirs

    with contextlib.ExitStack() as copies:
        monkeypatch.setattr(socket, "socketpair", socketpair)
        yield


@pytest.mark.parametrize("size", [1, 32 << 20], ids=["while receiving", "while sending"])
def test_a_death_at_the_start_is_noticed_without_an_end_of_file(no_end_of_file, start_method, size):
    with Pool([len], processes=True) as pool:
        (worker,) = multiprocessing.active_children()
        worker.kill()
        worker.join()
        with pytest.raises(pr.WorkerError, match=rf"Worker 0 \(process {worker.pid}\).*exit code"):
            answer(pool, bytes(size))


def test_a_death_in_a_task_is_noticed_without_an_end_of_file(no_end_of_file):
    with Pool([os._exit], processes=True) as pool, pytest.raises(pr.WorkerError, match="exit code 7"):
        answer(pool, 7)
