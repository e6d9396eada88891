"""What a race is, and how one contender is measured in a process of its own."""

from __future__ import annotations

import importlib
import json
import os
import re
import statistics
import sys
import threading
import time
from collections import deque
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Callable, Iterable, Sequence  # noqa: UP035 (Paddle 1.8.5 runs this on Python 3.7)

import numpy as np
import psutil

Epoch = Callable[[], Iterable[Sequence[Any]]]
"""Returns the batches of one pass; a batch is a sequence of fields."""

MEASURING_SECONDS = 0.7


@dataclass(frozen=True)
class Contender:
    """``prepare(folder)`` is not timed, and returns the epoch that is.

    ``needs`` are imported before memory is counted, and the contender sits out if one is missing.
    """

    name: str
    prepare: Callable[[Path], Epoch]
    needs: tuple[str, ...] = ("paddle",)
    ours: bool = False
    partial: bool = False  # A floor: it does only part of the work, so its data is not compared.
    once: bool = False  # Its first pass is the one to time, or it is too slow to repeat.


@dataclass(frozen=True)
class Race:
    """Contenders that give the same data from one workload. Ratios are against the first."""

    title: str
    workload: str
    contenders: Sequence[Contender]
    tolerance: float = 1e-4  # Of each field's mean and deviation, as a share of its root mean square.


def measure(contender: Contender, folder: Path, is_timed: bool) -> dict[str, Any]:
    """Return a summary of a contender's data with its median seconds, or else its peak megabytes above the imports."""
    for module in contender.needs:
        importlib.import_module(module)
    if not is_timed:
        with PeakMemory() as memory:
            epoch = contender.prepare(folder)  # It outlives the block, so that its mapped files are known as such.
            _time(epoch)
        return {"megabytes": memory.megabytes}
    epoch = contender.prepare(folder)
    if contender.once:
        start, batches = time.perf_counter(), list(epoch())
        return {"seconds": time.perf_counter() - start, **summarise(batches)}
    summary, seconds = summarise(epoch()), [_time(epoch)]  # The first pass also warms up.
    while sum(seconds) < MEASURING_SECONDS:
        seconds.append(_time(epoch))
    return {"seconds": statistics.median(seconds), **summary}


def summarise(batches: Iterable[Sequence[Any]]) -> dict[str, Any]:
    """Return the count of samples, and the sample shape, mean and deviation of each numeric field.

    The shapes are those of the widest batch, since the padding of any one batch depends on the shuffle.
    """
    samples, totals = 0, np.zeros(0)
    shapes: list[list[int]] = []
    for batch in batches:
        arrays = [array for array in map(np.asarray, batch) if array.dtype.kind in "biuf"]
        samples += len(arrays[0])
        shapes = max(shapes, [[size for size in array.shape[1:] if size != 1] for array in arrays])
        sums = np.array([[a.size, a.sum(dtype=float), np.square(a, dtype=float).sum()] for a in arrays])
        totals = totals + sums if totals.size else sums
    means = totals[:, 1] / totals[:, 0]
    deviations = np.sqrt(np.maximum(totals[:, 2] / totals[:, 0] - means**2, 0))
    return {"samples": samples, "shapes": shapes, "means": means.tolist(), "deviations": deviations.tolist()}


class PeakMemory:
    """Samples the memory of this process and its children, less mapped files, which the system can take back."""

    def __init__(self, interval: float = 0.05) -> None:
        self._interval = interval

    def __enter__(self) -> PeakMemory:
        self._start = self._peak = self._now()
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self._done.set()
        self._thread.join()
        self.megabytes = (max(self._peak, self._now(), self._own_peak()) - self._start) / 1e6

    @staticmethod
    def _own_peak() -> int:
        """Linux's own record, since no sample is taken while a call such as `json.load` holds the GIL."""
        status = Path("/proc/self/status")
        found = status.exists() and re.search(r"VmHWM:\s*(\d+)", status.read_text())
        return 1024 * int(found[1]) - psutil.Process().memory_info().shared if found else 0

    def _watch(self) -> None:
        while not self._done.wait(self._interval):
            self._peak = max(self._peak, self._now())

    @staticmethod
    def _now() -> int:
        this = psutil.Process()
        info = this.memory_info()
        total = info.rss - getattr(info, "shared", 0)
        for child in this.children(recursive=True):
            try:
                total += child.memory_full_info().uss
            except psutil.Error:
                continue
        return int(total)


def _time(epoch: Epoch) -> float:
    start = time.perf_counter()
    deque(epoch(), maxlen=1)
    return time.perf_counter() - start


if __name__ == "__main__":
    module_name, race_number, contender_number, data, what, result, *checkout = sys.argv[1:]
    sys.path[:0] = checkout  # Only paddle_readers comes from there, since this package is imported already.
    chosen = importlib.import_module(module_name).RACES[int(race_number)].contenders[int(contender_number)]
    Path(result).write_text(json.dumps(measure(chosen, Path(data), what == "seconds")), encoding="utf-8")
    os._exit(0)  # Stock loaders can hang on the way out.
