"""What the static programs share. They run on Paddle 1.8.5 and on this package alike; keep them Python 3.7.

Each static_cases*.py has `PROGRAMS`, a dict of functions by name. A function is given `fluid`, builds and runs a
program, and returns what to compare: arrays, numbers and strings, in lists and dicts.
"""

import zlib
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from tests.fluid.cases import noise, plain

CASE_FILES = sorted(path.stem for path in Path(__file__).parent.glob("static_cases*.py"))


@contextmanager
def fresh(fluid):
    """Give a block new default programs, names and scope."""
    programs = fluid.program_guard(fluid.Program(), fluid.Program())
    with programs, fluid.unique_name.guard(), fluid.scope_guard(fluid.Scope()):
        yield


def outcome(fluid, run):
    with fresh(fluid):
        return plain(run(fluid))


def start(fluid, scale=0.5):
    """Run the startup program, give each trainable parameter values that its name decides, and return the executor."""
    executor = fluid.Executor(fluid.CPUPlace())
    executor.run(fluid.default_startup_program())
    for parameter in fluid.default_main_program().all_parameters():
        if parameter.trainable:
            values = noise(*parameter.shape, seed=zlib.crc32(parameter.name.encode())) * scale
            fluid.global_scope().find_var(parameter.name).get_tensor().set(values, fluid.CPUPlace())
    return executor


def stored(fluid, name):
    return np.array(fluid.global_scope().find_var(name).get_tensor())


def persistables(fluid):
    """Give the shape of each persistable variable of the default program, by name."""
    variables = fluid.default_main_program().list_vars()
    return {v.name: list(v.shape) for v in sorted(variables, key=lambda v: v.name) if v.persistable}


def train(fluid, loss, feed, optimizer=None, steps=3, fetch=()):
    """Give the names of the persistable variables, and the loss and `fetch` of each step on one feed."""
    (optimizer or fluid.optimizer.SGD(0.1)).minimize(loss)
    names = persistables(fluid)
    executor = start(fluid)
    return names, [executor.run(feed=feed, fetch_list=[loss, *fetch]) for _ in range(steps)]
