"""The names that pictures get in an export."""

from __future__ import annotations

import os
import re
import unicodedata
from collections.abc import Sequence
from itertools import takewhile
from pathlib import Path

# PaddleClas and PaddleSeg split lines at spaces, and Windows forbids the others.
_UNFIT = re.compile(r'[\s<>:"|?*\\]|^[.~]')
_LONGEST_BYTES = 200


def stems_for(paths: Sequence[str]) -> list[str]:
    """Return each picture's path below the folder that all share, without its suffix, made safe and different.

    >>> stems_for(["/pets/cat/my cat.jpg", "/pets/cat/my_cat.png", "/pets/cat/../dog/1.jpg"])
    ['cat/my_cat', 'cat/my_cat_2', 'dog/1']
    """
    split = [Path(os.path.abspath(path)).parts for path in paths]
    levels = zip(*{parts[:-1] for parts in split}, strict=False)
    shared = len(list(takewhile(lambda names: len(set(names)) == 1, levels)))
    stems = []
    for *folders, file in (parts[shared:] for parts in split):
        # Without dots, a folder cannot be named like a file, or be taken for an archive.
        stems.append("/".join([*(_fit(folder.replace(".", "_")) for folder in folders), _fit(Path(file).stem)]))
    wanted, numbers = set(map(_key, stems)), dict[str, int]()
    for place, stem in enumerate(stems):
        number = numbers.get(_key(stem), 0) + 1
        while number > 1 and _key(f"{stem}_{number}") in wanted:
            number += 1
        numbers[_key(stem)] = number
        stems[place] = stem if number == 1 else f"{stem}_{number}"
    return stems


def _fit(name: str) -> str:
    plain = "".join(letter if letter.isprintable() and letter != "/" else "_" for letter in name)
    return _UNFIT.sub("_", plain).encode()[:_LONGEST_BYTES].decode(errors="ignore")


def _key(stem: str) -> str:
    """Windows and macOS take names that differ in case, or in the form of an accent, for one."""
    return unicodedata.normalize("NFC", stem).casefold()
