"""The files of a dataset's samples, as a column."""

from __future__ import annotations

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from paddle_readers.errors import DataError
from paddle_readers.formats.columns import Column, Values, object_array
from paddle_readers.formats.storage.locations import Url, without_credentials
from paddle_readers.formats.storage.members import StoredFile
from paddle_readers.formats.storage.roots import ArchiveFolder, Root
from paddle_readers.randomness import Indices


def find_root(candidates: Sequence[Root], names: Sequence[str]) -> Root:
    """Return the first of some roots, or of the folders that alone fill them, to hold any of a sample of names."""
    sample = _sample([name for name in names if not os.path.isabs(name)] or names)
    for root in candidates:
        while not any(map(root.has, sample)):
            if not isinstance(root, ArchiveFolder) or len(folders := root.folders()) != 1:
                break
            root = root.child(folders[0])  # Zipping a folder wraps its contents in its name.
        else:
            return root
    return candidates[0]


@dataclass(frozen=True, eq=False)
class Listing:
    """The text file that lists a dataset's samples, and the line of each."""

    name: str
    lines: NDArray[np.int64]

    def origin(self, row: int) -> str:
        return f"{self.name} line {self.lines[row]}"


class FileColumn(Column):
    """Files below a root."""

    def __init__(self, root: Root, names: Sequence[str], listing: Listing | None = None) -> None:
        names = [without_credentials(name) if "://" in name else name for name in names]
        self.root, self._listing = find_root([root], names), listing
        if not any(map(self.root.has, sample := _sample(names))) and any(root.has(f"./{name}") for name in sample):
            names = [name.lstrip("/") for name in names]  # They were written to be appended to the root.
        self._names = object_array(names)

    def __len__(self) -> int:
        return len(self._names)

    def take(self, rows: Indices) -> Values:
        return [self._value(name) for name in self._names[rows]]

    def origin(self, row: int) -> str | None:
        return None if self._listing is None else self._listing.origin(row)

    @cached_property
    def paths(self) -> NDArray[np.object_]:
        """The full path of each file."""
        return object_array(map(self.root.path_of, self._names))

    def _value(self, name: str) -> str | Url | StoredFile:
        if "://" in name:  # A file of data may not choose where requests and credentials are sent.
            raise DataError(f"{name} is a URL. List paths below a root= that is a URL, or pass the URLs to pr.Field.")
        return self.root.file(name)


def _sample(names: Sequence[str]) -> Sequence[str]:
    return names[:: len(names) // 16 + 1]
