"""Writing a file so that it ends up either complete or as it was."""

from __future__ import annotations

import os
import secrets
import shutil
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO


@contextmanager
def replacing(path: Path, mode_of: Path | None = None) -> Iterator[BinaryIO]:
    """Lend a new file, which takes the place of ``path`` once all of it is on the disk.

    A link stays a link. The owner and permissions are those of ``mode_of``, or else of the file that is replaced.
    """
    if path.exists() and not path.is_file():  # Such as /dev/stdout or a named pipe.
        with open(path, "wb") as file:
            yield file
        return
    target = Path(os.path.realpath(path))
    partial = target.with_name(f"{target.name[:40]}.{secrets.token_hex(4)}.partial")
    try:
        with open(partial, "xb") as file:
            if (model := mode_of or target).exists():
                _copy_owner(model, partial)
                shutil.copymode(model, partial)
            yield file
            file.flush()
            os.fsync(file.fileno())
        patiently(lambda: os.replace(partial, target))
    except OSError as error:
        if error.errno and error.filename in (None, os.fspath(partial)):
            raise OSError(error.errno, error.strerror, os.fspath(path)) from error
        raise
    finally:
        with suppress(OSError):
            partial.chmod(0o600)  # Windows does not delete a read-only file.
        partial.unlink(missing_ok=True)


def patiently(move: Callable[[], None]) -> None:
    """Try for a second to move files. Windows refuses while another program, such as another saver, has one open."""
    for _ in range(20):
        with suppress(PermissionError):
            return move()
        time.sleep(0.05)
    return move()


def _copy_owner(model: Path, path: Path) -> None:
    """Give a file the group and the owner of another, as far as the system allows: only root may give a file away."""
    wanted, present = model.stat(), path.stat()
    if (wanted.st_uid, wanted.st_gid) != (present.st_uid, present.st_gid):
        with suppress(OSError):
            os.chown(path, -1, wanted.st_gid)
            os.chown(path, wanted.st_uid, -1)
