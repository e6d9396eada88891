"""Finds the code under the paths given, and writes the results without losing anything."""

import errno
import filecmp
import itertools
import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path

from paddle_readers.errors import DataError
from paddle_readers.formats.atomic import replacing

_SUFFIXES = (".py", ".ipynb")
_FOREIGN_FOLDERS = {"__MACOSX", "__pycache__", "node_modules", "site-packages"}


def find_code(paths: Sequence[Path], output: Path | None) -> list[Path]:
    """Give each script and notebook once, leaving out hidden folders, environments and `output`."""
    found: dict[Path, Path] = {}
    for path in paths:
        if not path.exists():
            raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), str(path))
        if not path.is_dir() and not _is_code(path):
            raise DataError(f"{path} is not a .py file, a notebook or a folder.")
        for file in _walk(path, output, own_only=True) if path.is_dir() else [path]:
            if _is_code(file):
                found.setdefault(file.resolve(), file)
    if not found:
        raise DataError(f"There is no .py file or notebook in {', '.join(map(str, paths))}.")
    return list(found.values())


def replace_keeping_backup(path: Path, data: bytes) -> None:
    """Replace a file in one step, after making a backup that never overwrites an earlier one."""
    path = path.resolve()  # A link stays a link.
    backups = (path.with_name(f"{path.name}.bak{number or ''}") for number in itertools.count())
    backup = next(candidate for candidate in backups if not os.path.lexists(candidate))
    _copy(path, backup)
    try:
        _write(path, data, mode_of=path)
    except OSError:
        backup.unlink()
        raise


def copy_tree(paths: Sequence[Path], output: Path, migrated: Mapping[Path, bytes]) -> None:
    """Copy everything under `paths` into `output`, with new contents for the resolved paths in `migrated`.

    A copy that fails is taken away again, since half a tree looks like a whole one.
    """
    plan = _plan_copy(paths, output)
    missing = {target: source for target, source in plan.items() if not os.path.lexists(target)}
    for target, source in plan.items():
        if target not in missing and not _is_copy(target, source, migrated.get(source.resolve())):
            raise DataError(f"{target} exists and would be overwritten. Remove it, or give -o another folder.")
    with ExitStack() as undo:
        for target, source in missing.items():
            _make_folder(target.parent, undo)
            if (data := migrated.get(source.resolve())) is not None:
                _write(target, data, mode_of=source)
            elif source.is_symlink() and source not in paths:
                target.symlink_to(_link_text(source, paths), target_is_directory=source.is_dir())
            elif source.is_dir():
                _make_folder(target, undo)
                continue
            elif source.is_file():
                _copy(source, target)
            undo.callback(target.unlink, missing_ok=True)
        undo.pop_all()


def _make_folder(folder: Path, undo: ExitStack) -> None:
    if not folder.is_dir():
        _make_folder(folder.parent, undo)
        folder.mkdir(exist_ok=True)
        undo.callback(folder.rmdir)


def _plan_copy(paths: Sequence[Path], output: Path) -> dict[Path, Path]:
    """Give the source of each path to be made: one folder's contents go into `output`, several go in by name."""
    if output.exists() and not output.is_dir():
        raise DataError(f"{output} is a file; -o takes a folder.")
    plan: dict[Path, Path] = {}
    for path in paths:
        if output.resolve() == (path if path.is_dir() else path.parent).resolve():
            raise DataError(f"{output} is where {path} is already. Give -o another folder, or use --write.")
        base = output if path.is_dir() and len(paths) == 1 else output / Path(os.path.abspath(path)).name
        for source in _walk(path, output, own_only=False) if path.is_dir() else [path]:
            target = base / source.relative_to(path)
            if plan.setdefault(target, source).resolve() != source.resolve():
                raise DataError(f"{plan[target]} and {source} would both be {target}. Give the folder that holds both.")
    return plan


def _is_copy(target: Path, source: Path, migrated: bytes | None) -> bool:
    if migrated is not None:
        return target.is_file() and target.read_bytes() == migrated
    if source.is_symlink() and target.is_symlink():
        return True
    return target.is_dir() if source.is_dir() else filecmp.cmp(source, target)


def _link_text(link: Path, roots: Sequence[Path]) -> Path:
    """Keep a link within the tree as it is; one that leaves it must be absolute to work from the copy."""
    stays_inside = any(link.is_relative_to(root) and link.resolve().is_relative_to(root.resolve()) for root in roots)
    return link.readlink() if stays_inside else link.resolve()


def _walk(folder: Path, output: Path | None, own_only: bool) -> Iterator[Path]:
    for entry in sorted(folder.iterdir()):
        if (own_only and _is_foreign(entry)) or (output and entry.is_dir() and entry.resolve() == output.resolve()):
            continue
        yield entry
        if entry.is_dir() and not entry.is_symlink():
            yield from _walk(entry, output, own_only)


def _is_foreign(entry: Path) -> bool:
    is_environment = os.path.exists(entry / "pyvenv.cfg") or os.path.exists(entry / "conda-meta")
    return entry.name.startswith(".") or entry.name in _FOREIGN_FOLDERS or is_environment


def _is_code(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES and path.is_file()


def _write(path: Path, data: bytes, mode_of: Path) -> None:
    with replacing(path, mode_of) as file:
        file.write(data)


def _copy(source: Path, target: Path) -> None:
    with open(source, "rb") as original, replacing(target, source) as file:
        shutil.copyfileobj(original, file)
    shutil.copystat(source, target)
