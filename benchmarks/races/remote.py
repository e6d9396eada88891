"""Local files against the same files from a web server on this machine, which adds 20 ms to each request."""

import subprocess
import sys
from functools import partial
from pathlib import Path

from benchmarks.race import Contender, Epoch, Race
from benchmarks.races import lines, parquet

DELAY = 0.02
WEB = ("paddle_readers.formats.storage.web",)


def served(our_loader, folder: Path) -> Epoch:
    """The server has a process of its own, which ends when this one does."""
    command = [sys.executable, "-m", __name__, folder]
    server = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)
    epoch = our_loader(server.stdout.readline().strip() + "/")
    return lambda server=server: epoch()


def race(title: str, workload: str, module) -> Race:
    contenders = [
        Contender("Local files", module.our_loader, module.OURS),
        Contender("Over HTTP, 20 ms a request", partial(served, module.our_loader), module.OURS + WEB, ours=True),
    ]
    return Race(title, workload, contenders)


RACES = [
    race("Remote: one epoch of JSON Lines", "lines", lines),
    race("Remote: one epoch of Parquet", "parquet", parquet),
]

if __name__ == "__main__":
    from tests.servers import WebServer

    with WebServer(sys.argv[1], DELAY) as web:
        print(web.url, flush=True)
        sys.stdin.read()
