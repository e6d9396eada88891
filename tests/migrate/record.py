"""Records what the programs in programs/ print on the real Paddle 1.8.5.

Usage: python tests/migrate/record.py PYTHON, where PYTHON is a Python 3.7 with paddlepaddle==1.8.5 and Pillow.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import paddle_readers as pr

PROGRAMS = Path(__file__).parent / "programs"


def provide_digits(folder):
    (folder / "work").mkdir()
    shutil.copy(pr.sample_data("mnist"), folder / "work" / "mnist.json.gz")


def figures(output):
    """Give the losses and the accuracy that a program printed."""
    rows = [line.split() for line in output.splitlines()]
    return {name: [float(row[1]) for row in rows if row[:1] == [name]] for name in ("loss", "accuracy")}


def record(python, program):
    with tempfile.TemporaryDirectory() as folder:
        provide_digits(Path(folder))
        return figures(subprocess.check_output([python, program.resolve()], cwd=folder, text=True))


if __name__ == "__main__":
    recorded = {path.name.partition(".")[0]: record(sys.argv[1], path) for path in sorted(PROGRAMS.glob("*.py.txt"))}
    (PROGRAMS / "recorded.json").write_text(json.dumps(recorded, indent=1) + "\n")
