"""Contenders take turns, each in a new process, so that a change in the machine's load falls on all of them."""

from __future__ import annotations

import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race import Contender, Race

ROUND_SECONDS = 15

Row = dict[str, Any]


@dataclass(frozen=True)
class Entrant:
    """A contender, known by its place in a module's races, on this checkout's paddle_readers or on another's."""

    module: str
    number: int
    place: int
    checkout: Path | None = None

    @property
    def contender(self) -> Contender:
        return importlib.import_module(self.module).RACES[self.number].contenders[self.place]

    def measure(self, what: str, folder: Path) -> Row:
        """Measure "seconds" or "megabytes" in a new process, with an empty cache."""
        with tempfile.TemporaryDirectory() as scratch:
            result, python = Path(scratch, "result.json"), python_for(self.contender.needs)
            command = [python, "-m", "benchmarks.race", self.module, self.number, self.place, folder, what, result]
            command += [self.checkout] if self.checkout else []
            environment = {**os.environ, "PADDLE_READERS_CACHE": scratch}
            done = subprocess.run(list(map(str, command)), env=environment, capture_output=True, text=True)
            if done.returncode:
                sys.exit(done.stderr.strip() or f"{self.contender.name} ended with status {done.returncode}.")
            return dict(json.loads(result.read_text(encoding="utf-8")))


def take_turns(race: Race, entrants: Sequence[Entrant], folder: Path, rounds: int) -> dict[Entrant, list[float]]:
    """Return each entrant's seconds in each round. Every other round goes backwards, so that none is always first.

    A short race gets more rounds than were asked for, since noise weighs more in it.
    """
    seconds: dict[Entrant, list[float]] = {entrant: [] for entrant in entrants}
    first, start = None, time.monotonic()
    for number in range(3 * rounds):
        if number >= rounds and time.monotonic() - start > rounds * ROUND_SECONDS:
            break
        for entrant in entrants[:: -1 if number % 2 else 1]:
            row = entrant.measure("seconds", folder)
            if not entrant.contender.partial:
                first = first or row
                require_same_data(race, row, first)
            seconds[entrant].append(row["seconds"])
    return seconds


def require_same_data(race: Race, found: Row, expected: Row) -> None:
    """Stop if a contender is fast because it gives other data."""
    same = all(found[key] == expected[key] for key in ("samples", "shapes"))
    allowed = race.tolerance * np.hypot(expected["means"], expected["deviations"])
    if not (same and all((abs(np.subtract(found[k], expected[k])) <= allowed).all() for k in ("means", "deviations"))):
        sys.exit(f"Two contenders give different data:\n{found}\n{expected}")


@cache
def python_for(needs: tuple[str, ...]) -> str | None:
    """Return an interpreter that has some modules: this one, or one of those in PEERS_PYTHON."""
    packages = [module if module.startswith("nvidia.") else module.partition(".")[0] for module in needs]
    probe = f"import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, {packages})))"
    pythons = [sys.executable, *filter(None, os.environ.get("PEERS_PYTHON", "").split(os.pathsep))]
    return next(
        (
            python
            for python in pythons
            if not subprocess.run([python, "-c", probe], stderr=subprocess.DEVNULL).returncode
        ),
        None,
    )
