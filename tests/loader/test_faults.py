"""Nothing hangs, nothing ends early, and the bad sample is named."""

import gc
import os
import signal
import subprocess
import sys
import threading
import time
import traceback

import numpy as np
import psutil
import pytest

import paddle_readers as pr
from tests.support import (
    Made,
    Streamed,
    failing_at,
    firsts,
    flat,
    nothing_left_running,
    run,
    wait_until,
    write_script,
)

posix_only = pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")


@pytest.fixture(params=["inline", "process", "thread"])
def workers(request):
    return {"num_workers": 0} if request.param == "inline" else {"num_workers": 2, "worker_type": request.param}


class Stubborn(Exception):
    def __init__(self, code, *, where):
        super().__init__(f"{code} at {where}")
        self.lock = threading.Lock()


@pytest.mark.parametrize("kind", [Made, Streamed])
@pytest.mark.parametrize("error", [KeyError("k"), Stubborn(1, where="x"), FileNotFoundError(2, "gone", "a.jpg")])
def test_an_exception_arrives_in_order_with_its_sample_and_cause(kind, error, workers):
    seen = []
    with nothing_left_running(), pytest.raises(pr.SampleError) as raised:
        seen.extend(pr.DataLoader(kind(8, failing_at(5, error=error)), batch_size=2, **workers))
    cause = raised.value.__cause__
    assert (flat(seen), raised.value.index, type(cause), str(cause)) == ([0, 1, 2, 3], 5, type(error), str(error))
    assert raised.value.path == getattr(error, "filename", None)
    assert "in make" in "".join(traceback.format_exception(raised.value))


def test_our_own_dataset_gives_every_batch_before_the_bad_one():
    seen = []
    with pytest.raises(pr.SampleError, match="sample 7"):
        seen.extend(pr.DataLoader(pr.Dataset({"y": pr.Field([1] * 7 + [1.5], pr.decoders.Label())}), batch_size=2))
    assert len(seen) == 3


def test_stop_iteration_in_getitem_is_not_the_end(workers):
    with pytest.raises(pr.SampleError, match="sample 2: StopIteration"):
        list(pr.DataLoader(Made(4, failing_at(2, error=StopIteration())), **workers))


@pytest.mark.parametrize(
    ("odd", "message"),
    [
        (None, "found None"),
        ((None,), "field 0: .*found None"),
        ((np.array([{}]),), "dtype object"),
        ((np.zeros((41, 32)),), r"shape \(41, 32\), but sample 4 has shape \(40, 32\).*pad"),
        ((np.zeros((40, 32)), 1), r"2 item\(s\), but sample 4 has 1"),
        (("text",), "text, but sample 4 has numbers"),
    ],
)
def test_a_sample_that_cannot_be_stacked_is_named(odd, message, workers):
    dataset = Made(8, lambda index: odd if index == 5 else (np.zeros((40, 32)),))
    with pytest.raises(pr.SampleError, match=f"sample 5.*{message}"):
        list(pr.DataLoader(dataset, batch_size=2, **workers))


def test_the_sample_that_breaks_a_collate_fn_is_named():
    with pytest.raises(pr.SampleError, match="sample 3: ZeroDivisionError"):
        list(pr.DataLoader([1, 1, 1, 0], batch_size=2, collate_fn=lambda samples: [1 / x for x in samples]))
    with pytest.raises(pr.SampleError, match="collate_fn failed on samples 0, 1: TypeError"):
        list(pr.DataLoader([1, 1], batch_size=2, collate_fn=int))


@pytest.mark.parametrize(
    "dataset",
    [
        Made(9, failing_at(2, 3, 7)),
        Made(9, lambda index: None if index in (2, 3, 7) else (index,)),
        pr.Dataset({"n": range(9)}).map(lambda sample: failing_at(2, 3, 7)(int(sample[0]))),
        pr.from_reader(lambda: range(9)).map(lambda n: failing_at(2, 3, 7)(n)),
    ],
)
def test_skip_leaves_out_just_the_bad_samples_and_lists_them(dataset, workers):
    loader = pr.DataLoader(dataset, batch_size=2, on_error="skip", **workers)
    for _ in range(2):
        with pytest.warns(UserWarning, match="Skipped"):
            assert firsts(loader) == [[0, 1], [4, 5], [6], [8]]
        assert [error.index for error in loader.errors] == [2, 3, 7]


@pytest.mark.filterwarnings("ignore:Skipped")
def test_skipping_has_a_limit():
    dataset = Made(9, failing_at(2, 3, 7))
    assert len(list(pr.DataLoader(dataset, on_error="skip", max_errors=3))) == 6
    with pytest.raises(pr.SampleError, match=r"(?s)sample 7.*max_errors=2"):
        list(pr.DataLoader(dataset, on_error="skip", max_errors=2))


def test_a_generator_that_raises_cannot_be_skipped_into_an_early_end():
    with pytest.raises(pr.SampleError, match="sample 2"):
        list(pr.DataLoader(Streamed(5, failing_at(2)), on_error="skip"))


def test_a_stream_that_does_not_start_afresh_gets_a_warning():
    once = zip(range(2))
    loader = pr.DataLoader(pr.from_reader(lambda: once))
    assert flat(loader) == [0, 1]
    with pytest.warns(UserWarning, match="empty"):
        assert flat(loader) == []


def test_stop_iteration_in_a_subclass_of_ours_does_not_end_its_reader():
    class Mine(pr.Dataset):
        def __getitem__(self, index):
            return failing_at(1, error=StopIteration())(index)

    with pytest.raises(pr.SampleError, match="sample 1: StopIteration"):
        list(Mine({"n": range(3)}).reader()())


def test_a_killed_worker_is_reported_with_its_sample():
    dataset = Made(8, lambda index: psutil.Process().kill() if index == 5 else index)
    fate = "exit code 15" if psutil.WINDOWS else "killed by SIGKILL"
    with nothing_left_running(), pytest.raises(pr.WorkerError, match=rf"{fate}.*loading sample 5\."):
        list(pr.DataLoader(dataset, batch_size=2, num_workers=2))


def test_a_death_is_noticed_behind_a_stuck_worker():
    dataset = Made(2, lambda index: os._exit(4) if index else time.sleep(3600))
    with nothing_left_running(), pytest.raises(pr.WorkerError, match="exit code 4"):
        list(pr.DataLoader(dataset, num_workers=2))


@pytest.mark.parametrize("worker_type", ["process", "thread"])
def test_a_stuck_sample_times_out_and_is_named(worker_type):
    release = threading.Event()
    wait = release.wait if worker_type == "thread" else lambda: time.sleep(3600)
    dataset = Made(8, lambda index: wait() if index == 1 else index)
    with pytest.raises(TimeoutError, match=r"timed out.*loading sample 1\."):
        list(pr.DataLoader(dataset, batch_size=2, num_workers=2, timeout=2, worker_type=worker_type))
    release.set()


def test_a_batch_that_cannot_leave_its_process_is_explained():
    with pytest.raises(pr.WorkerError, match=r"cannot send its result back.*lock"):
        list(pr.DataLoader([1], num_workers=1, collate_fn=lambda samples: threading.Lock()))


def test_an_error_in_worker_init_fn_reaches_the_caller():
    with nothing_left_running(), pytest.raises(ZeroDivisionError):
        list(pr.DataLoader(Made(4), num_workers=2, worker_init_fn=lambda number: 1 / number))


@pytest.mark.parametrize("dataset", [Made(99), Streamed(99), pr.from_reader(lambda: zip(range(99))).map(tuple)])
def test_a_break_leaves_no_thread_process_or_descriptor(dataset, workers):
    def open_files():
        return psutil.Process().num_handles() if sys.platform == "win32" else psutil.Process().num_fds()

    loader = pr.DataLoader(dataset, **workers)
    next(iter(loader))
    gc.collect()
    before = open_files()
    with nothing_left_running():
        assert [flat([next(iter(loader))]) for _ in range(5)] == [[0]] * 5
    assert open_files() <= before


def test_prefetch_is_bounded():
    loaded = []
    batches = iter(pr.DataLoader(Made(99, lambda i: loaded.append(i) or i), num_workers=2, worker_type="thread"))
    next(batches)
    wait_until(lambda: len(loaded) == 5)
    batches.close()
    assert sorted(loaded) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("kind", [Made, Streamed])
def test_persistent_workers_outlive_a_break_but_not_their_loader(kind):
    with nothing_left_running():
        loader = pr.DataLoader(kind(6, lambda index: (index, os.getpid())), num_workers=2, persistent_workers=True)
        first = next(iter(loader))[1].item()
        batches = list(loader)
        assert (flat(batches), batches[0][1].item()) == (list(range(6)), first)
        assert first != os.getpid()
        del loader


STUCK = """
    import os, time
    import paddle_readers as pr

    class Stuck:
        def __len__(self): return 4
        def __getitem__(self, index):
            os.write(1, b"%d\\n" % os.getpid())
            time.sleep(3600)

    list(pr.DataLoader(Stuck(), num_workers=2))
"""


@pytest.mark.parametrize("how", [pytest.param("ctrl-c", marks=posix_only), "kill"])
def test_workers_end_with_their_parent(tmp_path, how):
    def is_gone(process):
        try:
            return process.status() == psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return True

    command = write_script(tmp_path, STUCK)
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, "start_new_session": True}
    if how == "ctrl-c":
        options["preexec_fn"] = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)
    with subprocess.Popen(command, **options) as parent:
        children = [psutil.Process(int(parent.stdout.readline())) for _ in range(2)]
        os.killpg(parent.pid, signal.SIGINT) if how == "ctrl-c" else parent.kill()
        wait_until(lambda: all(map(is_gone, children)))
        assert parent.stderr.read().count("KeyboardInterrupt") == (how == "ctrl-c")


def test_spawned_workers_take_classes_from_an_unguarded_script(tmp_path):
    source = """
        import multiprocessing
        import numpy as np, paddle
        import paddle_readers as pr

        multiprocessing.set_start_method("spawn")
        print("started")

        class Oops(Exception): pass

        class Mine(paddle.io.Dataset):
            def __len__(self): return 6
            def __getitem__(self, index):
                if index == 5: raise Oops("bad")
                return np.full(100_000, index), np.random.rand()

        def epoch(workers):
            loader = pr.DataLoader(Mine(), batch_size=2, num_workers=workers, seed=0, on_error="skip")
            return [(x.sum().item(), r.tolist()) for x, r in loader], type(loader.errors[0].__cause__) is Oops

        print(epoch(2) == epoch(0), [total for total, _ in epoch(0)[0]], epoch(0)[1])
    """
    done = run(write_script(tmp_path, source))
    assert done.stdout.splitlines() == ["started", "True [100000, 500000, 400000] True"], done.stderr


def test_spawned_workers_take_tensors_and_a_scripts_objects_and_their_start_is_not_timed(tmp_path):
    source = """
        import multiprocessing, time
        import paddle
        import paddle_readers as pr

        multiprocessing.set_start_method("spawn")
        scale = paddle.to_tensor(10)

        class Row:
            def __init__(self, n): self.n = n

        class SlowToStart:
            def __reduce__(self): return time.sleep, (3,)

        def work(row, slow=SlowToStart()):
            return time.sleep(3600) if row.n == 2 else row.n * int(scale)

        stream = pr.from_reader(lambda: map(Row, range(3))).map(work)
        try:
            for batch in pr.DataLoader(stream, num_workers=1, timeout=2):
                print(batch.item())
        except TimeoutError as error:
            print("sample 2." in str(error))
    """
    done = run(write_script(tmp_path, source))
    assert done.stdout.split() == ["0", "10", "True"], done.stderr


@pytest.mark.parametrize("mount", ["size=4k", "ro"])
def test_a_batch_loads_without_enough_shared_memory(tmp_path, mount):
    source = """
        import numpy as np
        import paddle_readers as pr

        big = [np.ones((3, 512, 512), "float32")] * 4
        print([int(batch.sum()) for batch in pr.DataLoader(big, batch_size=2, num_workers=2)])
    """
    small = ["unshare", "-rm", "sh", "-c", f'mount -t tmpfs -o {mount} tmpfs /dev/shm && exec "$@"', "sh"]
    if sys.platform != "linux" or run(["sh", "-c", '"$@"', "sh", *small, "true"]).returncode:
        pytest.skip("cannot make a private, tiny /dev/shm here")
    done = run([*small, *write_script(tmp_path, source)])
    assert done.stdout == "[1572864, 1572864]\n", done.stderr
