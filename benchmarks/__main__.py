"""Race paddle_readers against its peers, and print a table for each race."""

from __future__ import annotations

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import abandon, chart, training
from benchmarks.enlarge import TIMES, enlarged
from benchmarks.race import Contender, Race, with_cache_in

WORKLOADS = ("mnist", "photos", "weight", "table", "ntu", "lines", "parquet", "shards")
PARTS = (*WORKLOADS, "coco", "foreign", "text", "remote", "training", "abandon")
SLOWEST_LARGE_SECONDS = 35  # A peer that would take longer sits out of the large races.

Row = dict[str, Any]


class ContenderFailed(SystemExit):
    """Ends the program with the contender's traceback, unless it is caught."""


def run_contender(module: str, race: int, contender: int, folder: Path, checkout: Path | None = None) -> Row:
    """Measure one contender in a new process, with an empty cache, on this checkout's paddle_readers or another's."""
    chosen = importlib.import_module(module).RACES[race]
    chosen.draw(folder)
    with tempfile.TemporaryDirectory() as scratch:
        result = Path(scratch, "result.json")
        python = python_for(chosen.contenders[contender].needs)
        command = [python, "-m", "benchmarks.race", module, str(race), str(contender), folder, result]
        command += [checkout] if checkout else []
        done = subprocess.run(command, env=with_cache_in(scratch), capture_output=True, text=True)
        if done.returncode:
            raise ContenderFailed(done.stderr.strip() or f"The contender ended with status {done.returncode}.")
        return dict(json.loads(result.read_text(encoding="utf-8")))


def require_same_data(race: Race, found: Row, expected: Row) -> None:
    """Stop if a contender is fast because it gives other data."""
    same = all(found[key] == expected[key] for key in ("samples", "shapes"))
    allowed = race.tolerance * np.hypot(expected["means"], expected["deviations"])
    if not (same and all((abs(np.subtract(found[k], expected[k])) <= allowed).all() for k in ("means", "deviations"))):
        sys.exit(f"Two contenders give different data:\n{found}\n{expected}")


@cache
def python_for(needs: tuple[str, ...]) -> str | None:
    """Return an interpreter that has some modules: this one, or that in PEERS_PYTHON, for peers that need their own."""
    packages = [module if module.startswith("nvidia.") else module.partition(".")[0] for module in needs]
    probe = f"import importlib.util, sys; sys.exit(not all(map(importlib.util.find_spec, {packages})))"
    pythons = filter(None, (sys.executable, os.environ.get("PEERS_PYTHON")))
    return next(
        (
            python
            for python in pythons
            if not subprocess.run([python, "-c", probe], stderr=subprocess.DEVNULL).returncode
        ),
        None,
    )


def is_installed(contender: Contender) -> bool:
    return python_for(contender.needs) is not None


def run_race(module: str, number: int, race: Race, folder: Path, names: Iterable[str]) -> Iterator[Row]:
    """Yield the figures of the contenders with these names."""
    first = None
    for place, contender in enumerate(race.contenders):
        if contender.name in names:
            row = {"name": contender.name, "ours": contender.ours, **run_contender(module, number, place, folder)}
            if not contender.partial:
                first = first or row
                require_same_data(race, row, first)
            yield row


def tabulate(title: str, rows: Iterable[Row]) -> list[Row]:
    """Print rows as they come, with ratios against the first."""
    print(f"\n| {title} | Seconds | Speed-up | Peak MB |\n|---|--:|--:|--:|", flush=True)
    printed: list[Row] = []
    for row in rows:
        printed.append(row)
        ratio = printed[0]["seconds"] / row["seconds"]
        shown = f"{ratio:,.1f}" if ratio >= 0.1 else f"{ratio:.2f}"
        print(f"| {row['name']} | {row['seconds']:.3g} | {shown}× | {row['megabytes']:,.0f} |", flush=True)
    return printed


def run_part(part: str, arguments: argparse.Namespace) -> Iterator[tuple[str, list[Row]]]:
    """Print a part's tables, and yield those of the usual size."""
    if part == "abandon":
        abandon.run()
        return
    if part == "training":
        yield training.TITLE, tabulate(training.TITLE, training.run_all(arguments.data / "mnist"))
        return
    module = f"benchmarks.races.{part}"
    for number, race in enumerate(importlib.import_module(module).RACES):
        folder = arguments.data / race.workload
        names = [
            one.name for one in race.contenders if is_installed(one) and any(t in one.name for t in arguments.only)
        ]
        rows = tabulate(race.title, run_race(module, number, race, folder, names))
        yield race.title, rows
        if part in WORKLOADS and not arguments.quick:
            names = [row["name"] for row in rows if row["ours"] or TIMES * row["seconds"] < SLOWEST_LARGE_SECONDS]
            tabulate(f"The same, {TIMES} times the size", run_race(module, number, race, enlarged(folder), names))


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the workloads")
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--only", nargs="+", default=[""], help="only contenders whose name contains one of these")
    parser.add_argument("--quick", action="store_true", help=f"leave out the races at {TIMES} times the size")
    parser.add_argument("--chart", type=Path, help="draw the workloads' results into this picture")
    arguments = parser.parse_args()
    results = {part: dict(run_part(part, arguments)) for part in arguments.parts}
    if arguments.chart:
        chart.draw(
            {title: rows for part in WORKLOADS for title, rows in results.get(part, {}).items()}, arguments.chart
        )


if __name__ == "__main__":
    main()
