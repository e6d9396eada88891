"""Noticing that the ranks of a process group read different streams."""

from __future__ import annotations

import inspect
import os
import threading
import time
from collections import Counter
from collections.abc import Iterable
from typing import Any

from paddle_readers._paddle import paddle
from paddle_readers.errors import warn
from paddle_readers.loader.job import Loaded, Loading
from paddle_readers.randomness import derive

_VOTE = 1 << 40  # Each rank adds this and its fingerprint to a counter, so the high bits count the ranks.
_FINGERPRINTS = 1 << 24  # So that those of 65,536 ranks fit in the low bits.
_MOST_STEPS_APART = 1024
_LAST_WAIT_SECONDS = 2
_loaders: Counter[int] = Counter()
_importer = os.getpid()


class Peers:
    """Compares fingerprints through the group's key-value store.

    A collective call would hang if one rank broke off or looked at a batch alone. Here no rank waits for another,
    except briefly at the end of an epoch.
    """

    def __init__(self, world_size: int) -> None:
        # Loaders are paired by the lines that made them, since one rank may make a loader that the others do not.
        site = _call_site()
        _loaders[site] += 1
        self._world_size, self._name = world_size, f"paddle_readers/{site}/{_loaders[site]}"

    def compare(self, steps: Iterable[Loaded], epoch: int) -> Loading:
        """Pass the steps on, and warn once if another rank's samples differ. Steps 1, 2, 4, 8, ... are compared."""
        store, last = self._store(), None
        votes: list[tuple[str, int]] = []
        for count, step in enumerate(steps, 1):
            last = step
            if store is not None and (count & (count - 1) == 0 or count % _MOST_STEPS_APART == 0):
                votes.append((f"{epoch}/{step.end}", step.fingerprint or 0))
                store = store if self._agree(store, votes[-2:], step.end, 0) else None
            yield step
        if store is not None:
            end = 0 if last is None else last.end
            votes.append((f"{epoch}/end", end + ((last and last.fingerprint) or 0)))
            self._agree(store, votes[-2:], end, _LAST_WAIT_SECONDS)

    def _store(self) -> Any:
        distributed = paddle.distributed
        if not distributed.is_initialized() or distributed.get_world_size() != self._world_size:
            return None
        return paddle.base.core.create_or_get_global_tcp_store()

    def _agree(self, store: Any, votes: list[tuple[str, int]], end: int, seconds: float) -> bool:
        """Report this rank's last fingerprint, and check the previous one again, which slower ranks had missed."""
        if os.getpid() != _importer or threading.current_thread() is not threading.main_thread():
            return False  # The store has one socket, on which two threads or processes would mix up their answers.
        deadline = time.monotonic() + seconds
        try:
            for number, (place, fingerprint) in enumerate(votes, 1):
                key, own = f"{self._name}/{place}", fingerprint % _FINGERPRINTS
                ranks, total = divmod(store.add(key, _VOTE + own if number == len(votes) else 0), _VOTE)
                while number == len(votes) and ranks < self._world_size and time.monotonic() < deadline:
                    time.sleep(0.005)
                    ranks, total = divmod(store.add(key, 0), _VOTE)
                if total != ranks * own:
                    break
            else:
                return True
        except (OSError, RuntimeError, ValueError):
            return False  # The store lives in rank 0, which may have finished.
        warn(
            f"The ranks read different streams, within their first {end} samples. Each rank keeps only its share of "
            "the stream, so samples are being lost and repeated. Give every rank the same files and seed=, and "
            "let the stream draw only from random and np.random. If it splits itself by rank, leave out shard=."
        )
        return False


def _call_site() -> int:
    lines, frame = [], inspect.currentframe()
    while frame is not None:
        lines.append(f"{frame.f_code.co_name}:{frame.f_lineno}")
        frame = frame.f_back
    return derive(*lines)
