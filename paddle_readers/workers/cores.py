"""How many threads are worth starting."""

from __future__ import annotations

import os


def thread_count(most: int = 8) -> int:
    """Return one for each core that this process may use; past ``most``, they would mostly wait for the GIL."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return min(cores, most)
