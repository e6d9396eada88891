"""Warnings of a worker process, kept there and issued again in its parent."""

from __future__ import annotations

import inspect
import os
import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable
from typing import Any, NamedTuple

# What has been shown already, for modules that only a worker has imported.
_registries: defaultdict[str, dict[Any, Any]] = defaultdict(dict)


class Relayed(NamedTuple):
    """A warning, and the place that filters know it by."""

    message: Warning | str
    category: type[Warning] | None
    filename: str
    line: int
    module: str


class WarningCollector:
    """Keeps this process's warnings from now on, instead of showing them."""

    def __init__(self) -> None:
        self._kept: dict[tuple[Any, ...], Relayed] = {}
        self._show, self._filters = warnings.showwarning, list(warnings.filters)
        # The filters that count are those of the parent when it takes a result, not those from before the fork.
        warnings.resetwarnings()
        warnings.simplefilter("always")
        warnings.showwarning = self._keep
        if sys.platform != "win32":
            os.register_at_fork(after_in_child=self._withdraw)

    def take(self) -> list[Relayed]:
        """Return each distinct warning since the last call."""
        kept, self._kept = self._kept, {}
        return list(kept.values())

    def _keep(
        self,
        message: Warning | str,
        category: type[Warning],
        filename: str,
        lineno: int,
        file: object = None,
        line: object = None,
    ) -> None:
        if (key := (str(message), category, filename, lineno)) not in self._kept:
            needed = None if isinstance(message, Warning) else category
            self._kept[key] = Relayed(message, needed, filename, lineno, _module_running(filename, lineno))

    def _withdraw(self) -> None:
        """Nobody takes the warnings of a process that the worker forks, so it must show them itself."""
        warnings.resetwarnings()
        warnings.filters, warnings.showwarning = list(self._filters), self._show


def issue(relayed: Iterable[Relayed]) -> None:
    """Warn as if the code that warned had run in this thread."""
    for message, category, filename, line, name in relayed:
        module = sys.modules.get(name)
        registry = _registries[name] if module is None else vars(module).setdefault("__warningregistry__", {})
        warnings.warn_explicit(message, category or UserWarning, filename, line, name, registry)


def _module_running(filename: str, line: int) -> str:
    """Filters match the name of a module, which ``showwarning`` is not told."""
    frame = inspect.currentframe()
    while frame is not None:
        if (frame.f_code.co_filename, frame.f_lineno) == (filename, line):
            return str(frame.f_globals.get("__name__", "<string>"))
        frame = frame.f_back
    return filename.removesuffix(".py")
