"""Let contenders take turns over several rounds, so that a change in the machine's load falls on all of them.

Each row is a contender's time over the first one's in the same round, so less is faster. With --against, each of our
contenders is timed against itself on the paddle_readers of another checkout.
"""

from __future__ import annotations

import argparse
import importlib
import statistics
from collections.abc import Iterator
from functools import partial
from pathlib import Path

from benchmarks.__main__ import WORKLOADS, ContenderFailed, is_installed, require_same_data, run_contender
from benchmarks.race import Race

PARTS = (*WORKLOADS, "coco", "foreign", "text", "remote")

Entrant = tuple[int, Path | None]
"""A contender's place in its race, and the checkout that it runs on if that is not this one."""


def take_turns(run, race: Race, entrants: list[Entrant], rounds: int) -> dict[Entrant, list[float]]:
    """Return each entrant's seconds in each round. Every other round goes backwards, so that none is always first."""
    seconds: dict[Entrant, list[float]] = {entrant: [] for entrant in entrants}
    first = None
    for number in range(rounds):
        for place, checkout in entrants[:: -1 if number % 2 else 1]:
            row = run(place, checkout=checkout)
            if not race.contenders[place].partial:
                first = first or row
                require_same_data(race, row, first)
            seconds[place, checkout].append(row["seconds"])
    return seconds


def figures(seconds: list[float], baseline: list[float]) -> str:
    ratios = [mine / theirs for mine, theirs in zip(seconds, baseline, strict=True)]
    return f"{statistics.median(seconds):.3g} | {statistics.median(ratios):.2f}× | {min(ratios):.2f}–{max(ratios):.2f}"


def compare(run, race: Race, places: list[int], arguments: argparse.Namespace) -> Iterator[tuple[int, str]]:
    """Yield each contender's place and its cells of the table."""
    if not arguments.against:
        seconds = take_turns(run, race, [(place, None) for place in places], arguments.rounds)
        yield from ((place, figures(seconds[place, None], seconds[places[0], None])) for place in places)
        return
    for place in places:
        try:
            there, here = take_turns(run, race, [(place, arguments.against), (place, None)], arguments.rounds).values()
        except ContenderFailed as failure:  # The other checkout may lack what a newer race uses.
            yield place, f"Failed: {str(failure).splitlines()[-1]} | |"
        else:
            yield place, figures(here, there)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.turns", description=__doc__)
    parser.add_argument("data", type=Path, help="the folder of the workloads")
    parser.add_argument("parts", nargs="*", default=PARTS, help=f"any of {', '.join(PARTS)} (default: all)")
    parser.add_argument("--race", default="", help="only races whose title contains this")
    parser.add_argument("--only", nargs="+", default=[""], help="only contenders whose name contains one of these")
    parser.add_argument("--rounds", type=int, default=5, help="how often each contender is measured (default: 5)")
    parser.add_argument("--against", type=Path, metavar="DIR", help="another checkout of this project")
    arguments = parser.parse_args()
    if arguments.rounds < 1:
        parser.error("--rounds must be 1 or more")
    if arguments.against and not (arguments.against / "paddle_readers" / "__init__.py").is_file():
        parser.error(f"{arguments.against} has no paddle_readers package in it")
    for module in (f"benchmarks.races.{part}" for part in arguments.parts):
        for number, race in enumerate(importlib.import_module(module).RACES):
            places = [
                place
                for place, one in enumerate(race.contenders)
                if is_installed(one)
                and any(text in one.name for text in arguments.only)
                and (one.ours or not arguments.against)
            ]
            if places and arguments.race in race.title:
                run = partial(run_contender, module, number, folder=arguments.data / race.workload)
                baseline = arguments.against or "the first"
                print(f"\n| {race.title} | Seconds | Time against {baseline} | Range |\n|---|--:|--:|--:|", flush=True)
                for place, cells in compare(run, race, places, arguments):
                    print(f"| {race.contenders[place].name} | {cells} |", flush=True)


if __name__ == "__main__":
    main()
