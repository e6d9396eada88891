"""Local files against the same files from a web server on this machine, which adds 20 ms to each request."""

import os
import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.race import Contender, Epoch, Race
from benchmarks.races import lines, parquet, shards

DELAY = 0.02
WEB = ("paddle_readers.formats.storage.web",)


def served(our_loader, folder: Path) -> Epoch:
    """The server has a process of its own, which ends when this one does."""
    command = [sys.executable, "-m", __name__, folder]
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    epoch = our_loader(server.stdout.readline().strip() + "/")
    return lambda server=server: epoch()


def race(title: str, workload: str, our_loader, needs: tuple[str, ...]) -> Race:
    contenders = [
        Contender("Local files", our_loader, needs),
        Contender("Over HTTP, 20 ms a request", partial(served, our_loader), needs + WEB, ours=True),
    ]
    return Race(f"Remote: one epoch of {title}", workload, contenders)


RACES = [
    race("JSON Lines", "lines", lines.our_loader, lines.OURS),
    race("Parquet", "parquet", parquet.our_loader, parquet.OURS),
    race("tar shards of photos", "photo-shards", partial(shards.ours, "jpg"), shards.OURS),
    race("tar shards of small arrays", "array-shards", partial(shards.ours, "npy"), shards.OURS),
]

if __name__ == "__main__":
    from tests.servers import WebServer

    if os.fork():  # The memory of a contender's children is counted, and that of an orphan is not.
        os._exit(0)
    with WebServer(sys.argv[1], DELAY) as web:
        print(web.url, flush=True)
        sys.stdin.read()
