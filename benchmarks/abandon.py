"""What is left after many epochs that were broken off after one batch."""

from __future__ import annotations

import subprocess
import sys
import threading

import psutil

from benchmarks.races.foreign import FloatImages

EPOCHS = 200


def usage() -> list[int]:
    this = psutil.Process()
    descriptors = this.num_handles() if sys.platform == "win32" else this.num_fds()
    return [threading.active_count(), len(this.children()), descriptors, this.memory_info().rss // 10**6]


def print_table() -> None:
    import paddle_readers as pr

    print(
        f"\n| Growth over {EPOCHS} abandoned epochs | Threads | Processes | Descriptors | MB |\n|---|--:|--:|--:|--:|"
    )
    for name, workers, kind in (("No workers", 0, "auto"), ("2 threads", 2, "thread"), ("2 processes", 2, "process")):
        loader = pr.DataLoader(FloatImages(1000), batch_size=4, shuffle=True, num_workers=workers, worker_type=kind)
        readings = []
        for epochs in (20, EPOCHS):  # The first few fill the allocator's pools.
            for _ in range(epochs):
                next(iter(loader))
            readings.append(usage())
        print("|", name, "|", " | ".join(str(after - before) for before, after in zip(*readings, strict=True)), "|")


def run() -> None:
    subprocess.run([sys.executable, "-W", "ignore", "-m", __name__], check=True)


if __name__ == "__main__":
    print_table()
