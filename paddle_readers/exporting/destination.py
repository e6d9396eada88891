"""The folder of an export, which ends up either complete or as it was."""

from __future__ import annotations

import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from paddle_readers.errors import DataError, StrPath


def checked_destination(out: StrPath, sources: Iterable[Path]) -> Path:
    """Return the full path of a folder that is new or empty, and in none of the source's folders."""
    folder = Path(os.path.abspath(os.path.expanduser(out)))
    real = Path(os.path.realpath(folder))
    for source in sources:
        if real.is_relative_to(os.path.realpath(source)):
            raise DataError(
                f"{folder} lies in the source {source}, which an export never changes. Name another folder."
            )
    if os.path.lexists(folder) and not folder.is_dir():
        raise DataError(f"{folder} is a file. Name a folder that is new or empty.")
    if folder.is_dir() and any(folder.iterdir()):
        raise DataError(f"{folder} is not empty, and an export overwrites nothing. Name a folder that is new or empty.")
    return folder


@contextmanager
def staging(folder: Path) -> Iterator[Path]:
    """Lend a place to write in, whose contents become the folder's if all goes well.

    The place is inside the folder, which may be a mount point or the working folder, and so cannot be replaced.
    """
    stage = folder / "unfinished"
    with ExitStack() as undoing:
        for new in reversed([stage, *(parent for parent in stage.parents if not parent.exists())]):
            new.mkdir()
            undoing.callback(_remove if new == stage else _remove_if_empty, new)
        yield stage
        for entry in sorted(stage.iterdir(), key=lambda entry: entry.name != "images"):  # No list before its pictures.
            undoing.callback(_remove, entry.rename(folder / entry.name))
        stage.rmdir()
        undoing.pop_all()


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def _remove_if_empty(folder: Path) -> None:
    with suppress(OSError):
        folder.rmdir()
