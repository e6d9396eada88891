"""Helpers that several test modules share."""

import json
import os
import shutil
import socket
import subprocess
import sys
import textwrap
import threading
import time
from contextlib import contextmanager
from multiprocessing import active_children

import numpy as np
import paddle
import pytest

import paddle_readers as pr

COMMAND = [sys.executable, "-m", "paddle_readers"]


def plain(value):
    """Tensors and arrays as nested lists, in the same containers."""
    if isinstance(value, dict):
        return {key: plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [plain(item) for item in value]
    return value.tolist() if hasattr(value, "tolist") else value


def firsts(batches):
    """The values of each batch's first field."""
    return [plain(batch[0]) for batch in batches]


def flat(batches):
    return [value for batch in firsts(batches) for value in batch]


def numbers(count):
    return pr.Dataset({"n": np.arange(count)})


class Made(paddle.io.Dataset):
    """A user's own dataset, whose sample i is ``make(i)``."""

    def __init__(self, count, make=lambda index: (index,)):
        self.count, self.make = count, make

    def __len__(self):
        return self.count

    def __getitem__(self, index):
        return self.make(index)


class Streamed(paddle.io.IterableDataset):
    """A user's own stream of the same."""

    def __init__(self, count, make=lambda index: (index,)):
        self.count, self.make = count, make

    def __iter__(self):
        for index in range(self.count):
            yield self.make(index)


def failing_at(*bad, error=None):
    def make(index):
        if index in bad:
            raise error or KeyError(f"no {index}")
        return (index,)

    return make


class Noise(pr.transforms.Transform):
    """Adds a keyed random number to an image field."""

    roles = ("image",)

    def apply(self, operands, draws):
        return [operand.values + draws.uniform(1)[:, 0] for operand in operands]


def noisy(count):
    return pr.Dataset({"n": np.arange(count), "x": pr.Field(np.zeros(count), role="image")}).transform(Noise())


@contextmanager
def nothing_left_running():
    threads = set(threading.enumerate())
    yield
    # On Windows, multiprocessing starts one lasting thread to hand sockets to all its children.
    assert [one for one in threading.enumerate() if one not in threads and not one.name.endswith("(_serve)")] == []
    assert active_children() == []


def write_script(folder, source):
    script = folder / "script.py"
    script.write_text(textwrap.dedent(source), encoding="utf-8")
    return [sys.executable, os.fspath(script)]


def run(command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", timeout=500, **options)


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.01)


def in_own_network(command):
    """Paddle's launcher listens on every interface, so it gets a network of its own where that is possible."""
    private = ["unshare", "-rn", "sh", "-c", 'ip link set lo up && exec "$@"', "sh"]
    return [*private, *command] if shutil.which("unshare") and run([*private, "true"]).returncode == 0 else command


def launcher(ranks, *program):
    """Return the command that runs a program on some CPU ranks."""
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        master = f"127.0.0.1:{probe.getsockname()[1]}"
    command = ["env", "GLOO_SOCKET_IFNAME=lo", "PADDLE_DISTRI_BACKEND=gloo", sys.executable]
    command += ["-m", "paddle.distributed.launch", "--nproc_per_node", str(ranks), "--host", "127.0.0.1"]
    return [*command, "--master", master, "--log_dir", "logs", *program]


def launch(folder, *program):
    """Run a program on two CPU ranks."""
    done = run(in_own_network(launcher(2, *program)), cwd=folder)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def stopped(loader, steps):
    """Return the state after some steps, as it comes back from JSON, and the rest of that epoch."""
    batches = iter(loader)
    for _ in range(steps):
        next(batches)
    return json.loads(json.dumps(loader.state_dict())), plain(list(batches))


def restored(loader, state):
    loader.set_state_dict(state)
    return loader


@contextmanager
def room_for(size):
    """The system then refuses to write past this size, as on a full disk."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
