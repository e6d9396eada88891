"""The folder of a model, whose files are replaced all together or not at all.

A save writes its files into a hidden folder, renames that to `PENDING`, and moves them out of it one by one.
That renaming is the moment at which the new model takes the old one's place, since loading looks there first.
"""

from __future__ import annotations

import errno
import os
import secrets
import shutil
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path, PureWindowsPath
from typing import BinaryIO

from paddle_readers.errors import DataError
from paddle_readers.formats.atomic import patiently, replacing

MODEL = "__model__"
PENDING = ".pending-save"

Writer = Callable[[BinaryIO], object]


def write_files(folder: Path, writers: Mapping[str, Writer]) -> None:
    """Write the files of these names, and leave any others in the folder as they are."""
    for name in writers:
        if (place := _inside(folder, name)).is_dir():
            raise IsADirectoryError(errno.EISDIR, "A folder has the name of a file to save", os.fspath(place))
        _make_subfolder(folder, place.parent)
    partial = folder / f".{secrets.token_hex(4)}.partial"
    try:
        for name, write in writers.items():
            (partial / name).parent.mkdir(parents=True, exist_ok=True)
            with replacing(partial / name, mode_of=folder / name) as file:
                write(file)
        patiently(lambda: _commit(partial, folder))
    except OSError as error:
        if not error.errno:
            raise
        raise OSError(error.errno, f"{error.strerror} while saving {name!r}", os.fspath(folder)) from error
    finally:
        shutil.rmtree(partial, ignore_errors=True)
    patiently(lambda: _settle(folder))


def file_in(folder: Path, name: str) -> Path:
    """Give the place to read the file of this name from, whether or not it exists."""
    pending = _inside(folder / PENDING, name)
    return pending if pending.is_file() else folder / name


def names_in(folder: Path) -> list[str]:
    """List the files of a folder and of those below it, less the hidden ones."""
    names = _all_names(folder) + _all_names(folder / PENDING)
    return sorted({name for name in names if not any(part.startswith(".") for part in name.split("/"))})


def missing(folder: Path, names: Sequence[str], cure: str) -> FileNotFoundError:
    """Give the error for files that are not there, which says what is."""
    if not folder.is_dir():
        return FileNotFoundError(f"There is no folder {folder.absolute()}, from which to load {listed(names)}.")
    found = sorted(name for name in os.listdir(folder) if not name.startswith("."))
    return FileNotFoundError(f"The folder {folder} has no file {listed(names)}; it has {listed(found)}. {cure}")


def listed(names: Sequence[object], shown: int = 4) -> str:
    """Name the first few.

    >>> listed(["a", "b", "c"], 2), listed([])
    ("'a', 'b' and 1 more", 'nothing')
    """
    more = f" and {len(names) - shown} more" if len(names) > shown else ""
    return ", ".join(map(repr, names[:shown])) + more or "nothing"


def _all_names(folder: Path) -> list[str]:
    return [path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file()]


def _inside(folder: Path, name: str) -> Path:
    """Join a name that may come from a model's file, in which a slash means a subfolder."""
    path = PureWindowsPath(name)  # It knows the separators and roots of every system.
    if path.anchor or not path.parts or {"..", PENDING} & set(path.parts) or "\0" in name:
        raise DataError(
            f"{name!r} cannot be the name of a file inside the model's folder. "
            "Rename the variable, or keep all variables in one file with filename= or params_filename=."
        )
    return folder / name


def _make_subfolder(folder: Path, subfolder: Path) -> None:
    if not subfolder.resolve().is_relative_to(folder.resolve()):
        raise DataError(
            f"At {subfolder}, a link leads out of the model's folder. Remove it, or save to another folder."
        )
    subfolder.mkdir(parents=True, exist_ok=True)


def _commit(partial: Path, folder: Path) -> None:
    while True:  # Another rank may be saving to this folder, or a save may have been killed.
        _settle(folder)
        try:
            partial.rename(folder / PENDING)
        except OSError as error:
            if error.errno not in (errno.EEXIST, errno.ENOTEMPTY):
                raise
        else:
            return


def _settle(folder: Path) -> None:
    """Move the pending files to their places; another process may be doing the same."""
    pending = folder / PENDING
    if pending.is_symlink():  # No save makes one, and following it would move files that are not the model's.
        pending.unlink()
    for parent, subfolders, files in os.walk(pending, topdown=False):
        target = folder / Path(parent).relative_to(pending)
        _make_subfolder(folder, target)
        for name in files + [name for name in subfolders if Path(parent, name).is_symlink()]:
            with suppress(FileNotFoundError):
                os.replace(Path(parent, name), target / name)
        try:
            os.rmdir(parent)
        except OSError as error:
            if error.errno not in (errno.ENOENT, errno.ENOTEMPTY):
                raise
