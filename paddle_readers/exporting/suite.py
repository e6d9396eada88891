"""What an export needs to know of the suite that it writes for."""

from __future__ import annotations

import json
from abc import ABC, abstractmethod
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Generic, TypeVar

from paddle_readers.exporting.pictures import ExportedPicture

Entry = TypeVar("Entry")


@dataclass
class Written:
    """What is in each file, and what else the user should know."""

    files: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)

    def note_untrained(self, classes: Sequence[Any], trained: Collection[int], found: Collection[int]) -> None:
        """Note the classes that a split has kept out of training."""
        if missing := [classes[number] for number in sorted(found) if number not in trained]:
            self.notes.append(f"No training picture has the classes {missing!r:.200}. Try another seed.")


class Suite(ABC, Generic[Entry]):
    """One layout of files. It holds ``fields`` beside the pictures, and a split shares out ``strata`` evenly."""

    fields: Collection[str]
    strata: Any = None

    @abstractmethod
    def entry(self, row: int, picture: ExportedPicture, folder: Path) -> Entry:
        """Return what the lists say of a sample, or raise the error of a bad one. Several threads call it."""

    @abstractmethod
    def finish(self, parts: Mapping[str, Sequence[Entry]], folder: Path) -> Written:
        """Write the lists of the parts."""

    @abstractmethod
    def config(self, folder: Path, evaluated: str) -> list[str]:
        """Return the lines of YAML by which the suite reads the finished folder, and evaluates on one part."""


def quoted(path: Path) -> str:
    """Return a path as a value in YAML."""
    return json.dumps(path.as_posix(), ensure_ascii=False)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with open(path, "x", encoding="utf-8", errors="backslashreplace", newline="\n") as file:
        file.writelines(" ".join(line.splitlines()) + "\n" for line in lines)
