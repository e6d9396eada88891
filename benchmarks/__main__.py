"""Race paddle_readers against its peers. A table for each race is printed, and then one of all our contenders."""

from __future__ import annotations

import argparse
import importlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from benchmarks import abandon
from benchmarks.race import Race
from benchmarks.turns import Entrant, python_for, take_turns
from benchmarks.workloads.enlarge import TIMES
from benchmarks.workloads.making import enlarged, workload

GROWING = ("mnist", "photos", "weight", "table", "ntu", "lines", "parquet", "shards", "remote")  # Also measured large.
PARTS = (*GROWING, "coco", "text", "foreign", "static", "abandon")
SUMMARY = ("Race", "Ours", "Seconds", "Against the first", "Against the fastest other", "MB", f"MB at {TIMES}×")


def rounded(number: float) -> str:
    """Two digits are all that the noise allows."""
    short = float(f"{number:.2g}")
    return f"{short:,.0f}" if short >= 10 else f"{short:#.2g}"


def speed_up(seconds: Sequence[float], baseline: Sequence[float]) -> str:
    ratios = [theirs / mine for mine, theirs in zip(seconds, baseline, strict=True)]
    return f"{rounded(median(ratios))}× ({rounded(min(ratios))}–{rounded(max(ratios))})"


def print_table(header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(*(f"| {' | '.join(row)} |" for row in (header, ["---"] * len(header), *rows)), "", sep="\n", flush=True)


def run_race(race: Race, entrants: list[Entrant], grows: bool, arguments: argparse.Namespace) -> Iterator[list[str]]:
    """Print a race's table, and yield the summary's row for each of our contenders."""
    folder = workload(arguments.data, race.workload)
    seconds = take_turns(race, entrants, folder, arguments.rounds)
    cells = {one: [rounded(median(times)), speed_up(times, seconds[entrants[0]])] for one, times in seconds.items()}
    header = [race.title, "Seconds", f"Speed-up in {len(seconds[entrants[0]])} rounds"]
    print_table(header, [[one.contender.name, *cells[one]] for one in entrants])
    others = [one for one in entrants[1:] if not (one.contender.ours or one.contender.partial)]
    best = min(others, key=lambda one: median(seconds[one]), default=None)
    for one in (one for one in entrants if one.contender.ours):
        lead = f"{speed_up(seconds[one], seconds[best])}: {best.contender.name}" if best else ""
        sizes = [] if arguments.quick else [folder, enlarged(folder)] if grows else [folder]
        memory = [rounded(one.measure("megabytes", size)["megabytes"]) for size in sizes]
        yield [race.title, one.contender.name, *cells[one], lead, *[*memory, "", ""][:2]]


def run_against(race: Race, entrants: list[Entrant], arguments: argparse.Namespace) -> None:
    """Time each of our contenders against itself on another checkout."""
    rows, folder = [], workload(arguments.data, race.workload)
    for one in (one for one in entrants if one.contender.ours):
        pair = [replace(one, checkout=arguments.against), one]
        there, here = take_turns(race, pair, folder, arguments.rounds).values()
        rows.append([one.contender.name, rounded(median(here)), speed_up(here, there)])
    print_table([race.title, "Seconds", f"Against {arguments.against}"], rows)


def run_part(part: str, arguments: argparse.Namespace) -> Iterator[list[str]]:
    module = f"benchmarks.races.{part}"
    for number, race in enumerate(importlib.import_module(module).RACES):
        entrants = [
            Entrant(module, number, place)
            for place, one in enumerate(race.contenders)
            if arguments.race in race.title
            and any(text in one.name for text in arguments.only)
            and python_for(one.needs)
        ]
        if entrants and arguments.against:
            run_against(race, entrants, arguments)
        elif entrants:
            yield from run_race(race, entrants, part in GROWING, arguments)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the workloads, which are written on first use")
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--race", default="", help="only races whose title contains this")
    parser.add_argument("--only", nargs="+", default=[""], help="only contenders whose name contains one of these")
    parser.add_argument("--rounds", type=int, default=3, help="the least number of rounds (default: 3)")
    parser.add_argument("--quick", action="store_true", help="do not measure memory")
    parser.add_argument("--against", type=Path, metavar="DIR", help="race against another checkout of this project")
    arguments = parser.parse_args()
    if unknown := set(arguments.parts) - set(PARTS):
        parser.error(f"there is no part {unknown.pop()!r}")
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if arguments.against and not (arguments.against / "paddle_readers" / "__init__.py").is_file():
        parser.error(f"{arguments.against} has no paddle_readers package in it")
    if rows := [row for part in arguments.parts if part != "abandon" for row in run_part(part, arguments)]:
        print_table(SUMMARY, rows)
    if "abandon" in arguments.parts:
        abandon.run()


if __name__ == "__main__":
    main()
