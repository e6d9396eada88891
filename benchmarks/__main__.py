"""Run the races: python -m benchmarks DATA [MODULE...] [--only TEXT]."""

from __future__ import annotations

import argparse
import importlib
import importlib.util
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.race import Contender, Race

MODULES = ("mnist", "foreign", "weight", "table", "ntu")


def run_contender(module: str, race: int, contender: int, folder: Path) -> dict[str, Any]:
    """Measure one contender in a new process, with an empty cache."""
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "result.json")
        command = [sys.executable, "-m", "benchmarks.race", module, str(race), str(contender), folder, result]
        environment = {**os.environ, "PADDLE_READERS_CACHE": str(Path(scratch, "cache"))}
        done = subprocess.run(command, env=environment, capture_output=True, text=True)
        if done.returncode:
            sys.exit(done.stderr)
        return dict(json.loads(result.read_text(encoding="utf-8")))


def require_same_data(race: Race, name: str, found: dict[str, Any], expected: dict[str, Any]) -> None:
    """Stop if a contender is fast because it gives other data."""
    same = all(found[key] == expected[key] for key in ("samples", "shapes"))
    allowed = race.tolerance * np.hypot(expected["means"], expected["deviations"])
    if not (same and all((abs(np.subtract(found[k], expected[k])) <= allowed).all() for k in ("means", "deviations"))):
        sys.exit(f"{name} gives other data than the first contender:\n{found}\n{expected}")


def is_installed(contender: Contender) -> bool:
    return all(importlib.util.find_spec(module.partition(".")[0]) for module in contender.needs)


def run_race(module: str, number: int, race: Race, data: Path, only: list[str]) -> list[dict[str, Any]]:
    """Print a race's table, and return its rows."""
    print(f"\n{race.title}\n\n| Contender | Median s | Speed-up | Peak MB |\n|---|--:|--:|--:|", flush=True)
    rows: list[dict[str, Any]] = []
    for place, contender in enumerate(race.contenders):
        if only and not any(text in contender.name for text in only):
            continue
        if not is_installed(contender):
            print(f"| {contender.name} | not installed | | |")
            continue
        row = run_contender(module, number, place, data / race.workload)
        rows.append({"race": race.title, "name": contender.name, "ours": contender.ours, **row})
        if not contender.partial:
            require_same_data(race, contender.name, row, rows[0])
        ratio = rows[0]["seconds"] / row["seconds"]
        print(f"| {contender.name} | {row['seconds']:.3g} | {ratio:.1f}× | {row['megabytes']:.0f} |", flush=True)
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the workloads")
    parser.add_argument("modules", nargs="*", default=MODULES, help=f"any of {', '.join(MODULES)}")
    parser.add_argument("--only", action="append", default=[], help="only contenders whose name contains this")
    arguments = parser.parse_args()
    for name in arguments.modules:
        module = f"benchmarks.races.{name}"
        for number, race in enumerate(importlib.import_module(module).RACES):
            run_race(module, number, race, arguments.data, arguments.only)


if __name__ == "__main__":
    main()
