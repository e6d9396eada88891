"""Progress bars, which are shown in a terminal or a notebook and kept out of logs."""

from __future__ import annotations

import sys
from typing import Any

from tqdm import tqdm

from paddle_readers.errors import printable


def progress_bar(title: str, total: int | None, unit: str, **options: Any) -> tqdm[Any]:
    """Return a bar on standard error, to use in a ``with`` statement. ``options`` are tqdm's."""
    # Given disable=None, tqdm hides the bar unless it writes to a terminal.
    return tqdm(desc=printable(title), total=total, unit=unit, disable=False if _in_notebook() else None, **options)


def _in_notebook() -> bool:
    ipython = sys.modules.get("IPython")
    return ipython is not None and hasattr(ipython.get_ipython(), "kernel")
