"""The paths that users give."""

from __future__ import annotations

import errno
import os
from pathlib import Path

from paddle_readers.errors import StrPath


def existing(path: StrPath) -> Path:
    """Return the absolute form of a path that exists, so that a later ``chdir`` does no harm."""
    found = Path(os.path.abspath(os.path.expanduser(path)))
    if not found.exists():
        raise FileNotFoundError(errno.ENOENT, os.strerror(errno.ENOENT), os.fspath(found))
    return found
